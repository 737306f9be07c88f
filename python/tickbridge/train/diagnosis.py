"""Notices what keeps a behavior from learning, and says what is likely to help."""

import logging

import numpy as np

from tickbridge.bridge.batch import Ended
from tickbridge.train.rollout import Floats
from tickbridge.train.selection import Selection
from tickbridge.train.settings import TrainingSettings

_SPARSE = 0.002  # the share of steps with a notable reward
_MIN_SCORES = 3
_REMOVALS_TO_WARN = 8  # exchanges that have any

_log = logging.getLogger("tickbridge")


def notable_share(rewards: Floats) -> float:
    """The share of rewards that are not the usual one, which may be 0 or a cost of time."""
    return float(np.mean(rewards != np.median(rewards)))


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
        self._rollouts = 0
        self._notable = 0.0
        self._removals = 0

    def note_rewards(self, rewards: Floats) -> None:
        self.was_rewarded = self.was_rewarded or bool(rewards.any())
        self._rollouts += 1
        self._notable += notable_share(rewards)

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

    def advice(self, settings: TrainingSettings, selection: Selection, teams: set[int]) -> str:
        """What to say at the end of a run, if anything. `teams` are all that learned."""
        name = self._behavior
        if settings.demos and not (self.was_rewarded or settings.curiosity) and self._rollouts:
            return f"'{name}' got no reward, so it has only cloned its demonstrations."
        if len(teams) > 1 and not settings.self_play:
            return (
                f"'{name}' learned against a team that was also learning. Returns then say nothing "
                "of strength, and both can end worse than random. Use --self-play."
            )
        if settings.self_play or settings.demos or settings.init_from:
            return ""  # Their first score is not that of chance.
        if self._rollouts < _MIN_SCORES:
            return ""
        is_flat = selection.scores >= _MIN_SCORES and not selection.has_improved()
        if self.was_rewarded and not is_flat:
            return ""
        if self._notable < _SPARSE * self._rollouts:
            switches = "--demos" if settings.curiosity else "--curiosity, --demos"
            cure = f"Its rewards hardly ever vary. Try {switches}, or easier [[lessons]] first."
        elif settings.memory:
            cure = "Check its sensors with `tickbridge inspect`, or try more --steps or --demos."
        else:
            cure = (
                "If it must act on what it saw earlier, try --memory. If its goal is hard to find "
                "by chance, try --curiosity or --demos."
            )
        return f"'{name}' seems to have learned nothing: its score has not clearly risen. {cure}"
