"""Scores a behavior's policy on fresh episodes, and keeps the best one and a few earlier ones."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tickbridge.bridge.batch import Batch
from tickbridge.common.statistics import Score
from tickbridge.running.serving.tally import Tally
from tickbridge.train.network.actor_critic import Actor, Snapshot

_MIN_EPISODES, _MAX_EPISODES = 20, 200  # of one score
_EARLIER_KEPT = 6
_FIRST_KEPT_UPDATE = 8  # and then each power of two, since strength grows with their log
_RECENT_SCORES, _LEAST_RECENT_SCORES = 24, 7  # from which their scatter is judged
_MEDIAN_BEND = 0.6745 * math.sqrt(6)  # of the second differences of noise whose deviation is 1


class Candidate(NamedTuple):
    steps: int
    snapshot: Snapshot


class Assessment(NamedTuple):
    """What play on fresh seeds showed of the policy to use, at the end of a run.

    Attributes:
        steps: The behavior's, at that time. More training makes it out of date.
        score: Its mean return; None where its agents play against each other, or time ran out.
        handicaps: The calibration of its skill, which may be empty.
        skill_text: Says how that went.
    """

    steps: int
    score: Score | None = None
    handicaps: Sequence[float] = ()
    skill_text: str = ""


class Selection:
    """A score is of the first episodes to start after an update. The first to end would be the
    short ones, and those that were under way were partly played by earlier policies.

    Those episodes may all share one world and its luck, so these scores only nominate a policy.
    `evaluation` judges it.

    Attributes:
        scores: How many there have been, of which `latest` is the last.
        best: The policy that had `best_score`.
        verdict: Whether `best` is better than the last policy, if a playoff has shown that.
        assessment: None until the run has ended.
        earlier: Oldest first.
        dropped: The steps of those that are no longer kept.
    """

    def __init__(self, behavior: str) -> None:
        self._behavior = behavior
        self.earlier: list[Candidate] = []
        self.dropped: list[int] = []
        self.scores = 0
        self._episodes_before = 0
        self._returns: list[float] = []  # toward the next score
        self._wanted = self._begun_at = self._half_done_at = 0  # episodes; updates; updates
        self.restart()

    def restart(self) -> None:
        """Forgets the scores, because the game is another one from here on."""
        self.verdict: bool | None = None
        self.latest: Score | None = None
        self.best_score: Score | None = None
        self.best: Candidate | None = None
        self.assessment: Assessment | None = None
        self._means: deque[float] = deque(maxlen=_RECENT_SCORES)
        self._tally: Tally | None = None

    def has_declined(self, errors: float = 3.0) -> bool:
        best, latest = self.best_score, self.latest
        return bool(best and latest and self._widened(best).beats(self._widened(latest), errors))

    def watch(self, batch: Batch) -> None:
        if (tally := self._tally) is None:
            return
        if len(batch.ended.agent_id):
            tally.finish(batch.ended)
        if tally.enrolling and (starting := batch.first.tobytes().count(1)):
            # Episodes that start together make a surer score, and take no longer to play.
            if not self._returns and self._wanted < min(starting, _MAX_EPISODES):
                tally = self._begin_score(starting)
            tally.enrol(batch)
        if tally.complete:
            self._score()

    def judge(self, best: Score, last: Score, verdict: bool) -> None:
        """Takes the result of a playoff."""
        self.best_score, self.latest, self.verdict = best, last, verdict

    def forget(self, engine: int | None) -> None:
        if self._tally and engine is not None:
            self._tally.forget_engine(engine)

    def note_policy(self, actor: Actor, steps: int, updates: int, episodes: int) -> None:
        """Call it whenever the policy has changed, with the behavior's counts so far."""
        if self.assessment and self.assessment.steps != steps:
            self.assessment = None
        is_due = updates >= _FIRST_KEPT_UPDATE and updates.bit_count() == 1
        if is_due and all(each.steps != steps for each in self.earlier):
            self.earlier = [*self.earlier, Candidate(steps, actor.snapshot())]
            if len(self.earlier) > _EARLIER_KEPT:
                self.dropped.append(self.earlier.pop(0).steps)
        if self._tally is not None:
            # An agent that is paused for good must not hold the scores up for ever.
            if 2 * len(self._returns) < self._wanted:
                self._half_done_at = updates
            elif updates - self._half_done_at > 10 + 3 * (self._half_done_at - self._begun_at):
                self._score()
        if self._tally is None:
            self._candidate = Candidate(steps, actor.snapshot())
            self._begin_score(episodes - self._episodes_before)
            self._begun_at = self._half_done_at = updates
        self._episodes_before = episodes

    def saved(self) -> dict[str, Any]:
        scores = {"latest": self.latest, "best_score": self.best_score}
        return {
            "scores": {name: tuple(score) for name, score in scores.items() if score},
            "verdict": self.verdict,
            "best": self.best and tuple(self.best),
            "assessment": self.assessment and self.assessment._asdict(),
            "earlier": list(map(tuple, self.earlier)),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        scores = {name: Score(*score) for name, score in saved["scores"].items()}
        self.latest, self.best_score = scores.get("latest"), scores.get("best_score")
        self.verdict = saved["verdict"]
        self.best = saved["best"] and Candidate(*saved["best"])
        if assessed := saved.get("assessment"):
            score = assessed["score"] and Score(*assessed["score"])
            self.assessment = Assessment(**assessed | {"score": score})
        self.earlier = [Candidate(*each) for each in saved["earlier"]]

    def _widened(self, score: Score) -> Score:
        """Agents that share a world agree with each other, and so make a score look sure. How
        scores jump from one to the next shows their real error, whatever their trend.
        """
        if len(self._means) < _LEAST_RECENT_SCORES or self.verdict is not None:
            return score
        scatter = float(np.median(np.abs(np.diff(self._means, 2)))) / _MEDIAN_BEND
        return score._replace(error=max(score.error, scatter))

    def _begin_score(self, episodes: int) -> Tally:
        self._wanted = min(max(episodes, _MIN_EPISODES), _MAX_EPISODES)
        self._returns = []
        self._tally = Tally(
            self._behavior, self._wanted, lambda each: self._returns.append(each.episode_return)
        )
        return self._tally

    def _score(self) -> None:
        self.latest = score = Score.of(self._returns)
        self.scores += 1
        self._means.append(score.mean)
        self.verdict = None
        # The bound, so that a lucky score of a few episodes does not stand for ever.
        best = self.best_score
        if best is None or score.mean - score.error >= best.mean - best.error:
            self.best_score, self.best = score, self._candidate
        self._tally = None
