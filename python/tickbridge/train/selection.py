"""Scores a behavior's policy on fresh episodes, and keeps the best one and a few earlier ones."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tickbridge.bridge.batch import Batch
from tickbridge.running.serving.tally import Tally
from tickbridge.train.network.actor_critic import Actor, Snapshot

_MIN_EPISODES, _MAX_EPISODES = 20, 200  # of one score
_EARLIER_KEPT = 6
_FIRST_KEPT_UPDATE = 8  # and then each power of two, since skill grows with the log of the steps


class Score(NamedTuple):
    """A mean return, with its standard error."""

    mean: float
    error: float

    @classmethod
    def of(cls, returns: Sequence[float]) -> "Score":
        return cls(float(np.mean(returns)), float(np.std(returns)) / math.sqrt(len(returns)))

    def beats(self, other: "Score", errors: float = 3.0) -> bool:
        """By more than so many standard errors."""
        margin = errors * math.hypot(self.error, other.error) + 1e-6 * abs(self.mean)
        return self.mean - other.mean > margin


class Candidate(NamedTuple):
    steps: int
    snapshot: Snapshot


class Selection:
    """A score is of the first episodes to start after an update. The first to end would be the
    short ones, and those that were under way were partly played by earlier policies.

    Attributes:
        first: The first score, as `latest` is the last.
        scores: How many there have been.
        best: The policy that had `best_score`.
        verdict: Whether `best` is better than the last policy, if a playoff has shown that.
        earlier: Oldest first.
        dropped: The steps of those that are no longer kept.
    """

    def __init__(self, behavior: str) -> None:
        self._behavior = behavior
        self.earlier: list[Candidate] = []
        self.dropped: list[int] = []
        self.first: Score | None = None
        self.scores = 0
        self._recent: deque[Score] = deque(maxlen=4)
        self._episodes_before = 0
        self._returns: list[float] = []  # toward the next score
        self._wanted = self._begun_at = self._half_done_at = 0  # episodes; updates; updates
        self.restart()

    def restart(self) -> None:
        """Forgets the scores, because the game is another one from here on."""
        if self.first:  # The policy has learned something, whatever it scores next.
            self.first = Score(-math.inf, 0.0)
        self.verdict: bool | None = None
        self.latest: Score | None = None
        self.best_score: Score | None = None
        self.best: Candidate | None = None
        self._tally: Tally | None = None

    def has_improved(self) -> bool:
        """Since the first score. The last few are pooled, and doubt counts in favour."""
        if not (self.first and self._recent):
            return True
        means, errors = zip(*self._recent, strict=True)
        pooled = Score(float(np.mean(means)), math.hypot(*errors) / len(errors))
        return pooled.beats(self.first, errors=2) or self._recent[-1].beats(self.first)

    def has_declined(self, errors: float = 3.0) -> bool:
        return bool(self.best_score and self.latest and self.best_score.beats(self.latest, errors))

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

    def judge(self, best: Score, last: Score) -> None:
        """Takes the result of a playoff."""
        self.best_score, self.latest, self.verdict = best, last, best.beats(last, errors=1)

    def forget(self, engine: int | None) -> None:
        if self._tally and engine is not None:
            self._tally.forget_engine(engine)

    def note_policy(self, actor: Actor, steps: int, updates: int, episodes: int) -> None:
        """Call it whenever the policy has changed, with the behavior's counts so far."""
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
        scores = {"first": self.first, "latest": self.latest, "best_score": self.best_score}
        return {
            "scores": {name: tuple(score) for name, score in scores.items() if score},
            "verdict": self.verdict,
            "best": self.best and tuple(self.best),
            "earlier": list(map(tuple, self.earlier)),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        for name, score in saved["scores"].items():
            setattr(self, name, Score(*score))
        self.verdict = saved["verdict"]
        self.best = saved["best"] and Candidate(*saved["best"])
        self.earlier = [Candidate(*each) for each in saved["earlier"]]

    def _begin_score(self, episodes: int) -> Tally:
        self._wanted = min(max(episodes, _MIN_EPISODES), _MAX_EPISODES)
        self._returns = []
        self._tally = Tally(
            self._behavior, self._wanted, lambda each: self._returns.append(each.episode_return)
        )
        return self._tally

    def _score(self) -> None:
        self.latest = score = Score.of(self._returns)
        self.first = self.first or score
        self.scores += 1
        self._recent.append(score)
        self.verdict = None
        # The bound, so that a lucky score of a few episodes does not stand for ever.
        best = self.best_score
        if best is None or score.mean - score.error >= best.mean - best.error:
            self.best_score, self.best = score, self._candidate
        self._tally = None
