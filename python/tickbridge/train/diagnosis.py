"""Notices what keeps a behavior from learning. It says only what the run has shown."""

import logging
import math
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from tickbridge.bridge.batch import Ended
from tickbridge.common.statistics import Score
from tickbridge.common.text import counted, number
from tickbridge.train.rollout import Floats, Rollout

if TYPE_CHECKING:
    from tickbridge.train.learner import Learner

_SPARSE = 0.002  # the share of steps with a notable reward
_MIN_ROLLOUTS = 3  # before a game's rewards are judged
_MIN_SCORES = 5  # before the scores are
# A first score that took more informative rollouts was partly earned by a policy that had learned.
_UNTRAINED_ROLLOUTS = 4
_SMALL_GAIN = 0.5  # in deviations of an episode's return
_RARE_FACTOR = 10.0  # of a reward over every recent return
_REMOVALS_TO_WARN = 8  # exchanges that have any

_log = logging.getLogger("tickbridge")


def notable_share(rewards: Floats) -> float:
    """The share of rewards that are not the usual one, which may be 0 or a cost of time."""
    return float(np.mean(rewards != np.median(rewards)))


def pooled(scores: Sequence[Score]) -> Score:
    errors = [each.error for each in scores]
    return Score(fmean(each.mean for each in scores), math.hypot(*errors) / len(scores))


def is_flat(scores: Sequence[Score], deviation: float) -> bool:
    """Nothing points to a gain, and a gain worth having is ruled out. Doubt alone is not enough.

    Args:
        scores: From the untrained policy's to the last.
        deviation: Of the latest episodes' returns.
    """
    if len(scores) < _MIN_SCORES:
        return False
    first, half = scores[0], len(scores) // 2
    early, late = pooled(scores[:half]), pooled(scores[half:])
    last = pooled(scores[-max(len(scores) // 4, 2) :])
    if late.beats(early, 2) or last.beats(first, 2) or any(s.beats(first, 4) for s in scores):
        return False
    if first.beats(last):  # It has learned something, perhaps to gamble on a rare reward.
        return False
    greatest_gain = last.mean - first.mean + math.hypot(first.error, last.error)
    return greatest_gain <= _SMALL_GAIN * deviation + 1e-6 * abs(first.mean)


class Diagnosis:
    """
    Attributes:
        was_rewarded: Any reward has not been 0.
        teams: Those of the agents whose episodes have ended.
    """

    def __init__(self, behavior: str) -> None:
        self._behavior = behavior
        self.was_rewarded = False
        self.teams: set[int] = set()
        self._informative_rollouts = self._steps = self._notable_steps = self._rollouts = 0
        self._scores: list[Score] | None = []  # None if the first was not the untrained policy's
        self._removals = 0

    def note_rollout(self, rollout: Rollout) -> None:
        self.was_rewarded = self.was_rewarded or bool(rollout.reward.any())
        self._informative_rollouts += rollout.is_informative
        self._rollouts += 1
        self._steps += len(rollout)
        self._notable_steps += round(notable_share(rollout.reward) * len(rollout))

    def note_score(self, latest: Score | None) -> None:
        """Call it at each update, with the latest score on fresh episodes."""
        scores = self._scores
        if scores is None or (scores and scores[-1] is latest):
            return
        if not scores and self._informative_rollouts > _UNTRAINED_ROLLOUTS:
            self._scores = None
        elif latest:
            scores.append(latest)

    def forget_scores(self) -> None:
        """The game has become another one, so its scores cannot be held against the first."""
        if self._scores:
            self._scores = None

    def note_ends(self, ended: Ended) -> None:
        """Warns once. A game that quits removes all its agents at one time, which is no fault."""
        self.teams.update(ended.team.tolist())
        if 1 not in ended.gone.tobytes():
            return
        suspect = ended.gone & ended.truncated & (ended.reward != 0) & (ended.group_episode == 0)
        if suspect.any():
            self._removals += 1
            if self._removals == _REMOVALS_TO_WARN:
                _log.warning(
                    "Agents of '%s' leave with a reward and are cut short, as by a reload of their "
                    "scene. That costs them none of their future rewards, so they may learn to "
                    "die. If they died or won, call end_episode() before you reload it.",
                    self._behavior,
                )

    def advice(self, learner: "Learner", teams: set[int]) -> list[str]:
        """What to say at the end of a run. `teams` are all that learned."""
        return [*filter(None, (self._of_wild_rewards(learner), self._of_learning(learner, teams)))]

    def _of_wild_rewards(self, learner: "Learner") -> str:
        if not (wild := learner.reward_scale.wild()):
            return ""
        return (
            f"'{self._behavior}' got {counted(wild.rewards, 'wild reward')}: "
            f"{number(wild.largest.value)}, shortly before its step {wild.largest.steps:,}, where "
            f"no other was larger than {number(wild.others)}. Training kept that outlier out of "
            "its scale. If it is a bug, fix it in the game. If it is real, it was found too "
            "seldom to be learned: train for longer, or make it easier with [[lessons]]."
        )

    def _of_learning(self, learner: "Learner", teams: set[int]) -> str:
        name, settings = self._behavior, learner.settings
        if settings.demos and not (self.was_rewarded or settings.curiosity) and self._rollouts:
            return f"'{name}' got no reward, so it has only cloned its demonstrations."
        if len(teams) > 1 and not settings.self_play:
            return (
                f"'{name}' learned against a team that was also learning. Returns then say nothing "
                "of strength, and both can end worse than random. Use --self-play."
            )
        # With these, the first policy was not that of chance.
        has_head_start = settings.demos or settings.init_from or learner.updates > self._rollouts
        if has_head_start or self._rollouts < _MIN_ROLLOUTS:
            return ""
        switches = "--demos" if settings.curiosity else "--curiosity, --demos"
        easier = f"If its goal is hard to find by chance, try {switches} or easier [[lessons]]."
        if not self.was_rewarded:
            return (
                f"'{name}' has learned nothing: it got no reward in {self._steps:,} steps. Check "
                f"that the game calls add_reward(). {easier}"
            )
        scores = self._scores or []
        returns = np.array([total for total, _ in learner.recent] or [0])
        deviation = float(returns.std())
        # A score says little of a game whose greatest rewards are too rare to show in it.
        is_lottery = deviation and learner.reward_scale.reach > _RARE_FACTOR * abs(returns).max()
        if settings.self_play or is_lottery or not is_flat(scores, deviation):
            return ""
        if not self._informative_rollouts:
            cause = f"Every step earned the same, whatever it did. {easier}"
        elif not learner.actor.normalisers.have_varied:
            cause = "Its observations never changed. Check its sensors with `tickbridge inspect`."
        elif self._notable_steps < _SPARSE * self._steps:
            cause = f"Only {self._notable_steps:,} of its steps earned anything unusual. {easier}"
        else:
            cause = (
                "Its rewards and observations do vary, so the run does not show why. `tickbridge "
                "inspect` shows whether it observes what it needs."
            )
        return (
            f"'{name}' has learned nothing in {self._steps:,} steps: fresh episodes scored "
            f"{scores[0]} at first, and {scores[-1]} at the end. {cause}"
        )
