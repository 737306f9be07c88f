"""`[[lessons]]`: a curriculum of the game's parameters, which advances as the agents learn."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.hub import Hub, Stat
from tickbridge.common.statistics import Score
from tickbridge.policy.base import branch_columns
from tickbridge.train.algorithms.base import Objective
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import ACTION_LIMIT, FIRST_LOG_DEVIATION, Actor
from tickbridge.train.network.backend import NUMPY, assign, to_numpy
from tickbridge.train.rollout import Rollout
from tickbridge.train.self_play import SelfPlay
from tickbridge.train.steps import Steps

if TYPE_CHECKING:
    from tickbridge.train.games import Games

_MIN_SAMPLES = 20  # of a stat, before it is judged
# The share of the maximum entropy that a policy gets back: in a new lesson, and when it is stuck.
_ENTROPY_AT_START, _ENTROPY_WHEN_STUCK = 0.25, 0.6
_PATIENCE = 10  # updates with no progress before it is stuck; it doubles each time

_log = logging.getLogger("tickbridge")


class Lessons:
    """
    Args:
        lessons: As `settings.check` returns them.

    Attributes:
        index: Of the current lesson, from 0.
    """

    def __init__(self, lessons: Sequence[Mapping[str, Any]], index: int, seed: int) -> None:
        self._lessons = lessons
        self._random = np.random.default_rng(seed)
        self._judged = 0
        self._stats: Mapping[str, Stat] = {}
        self._to_loosen: dict[str, float] = {}
        self._passed_with: dict[str, Score] = {}
        self.enter(min(index, len(lessons) - 1))

    def __str__(self) -> str:
        name = self._lessons[self.index].get("name")
        return f"lesson {self.index + 1} of {len(self._lessons)}" + (f" ({name})" if name else "")

    @property
    def is_last(self) -> bool:
        return self.index == len(self._lessons) - 1

    def draw_parameters(self) -> dict[str, float]:
        return {
            name: float(self._random.uniform(*value) if isinstance(value, tuple) else value)
            for name, value in self._parameters.items()
        }

    def redraw(self, hub: Hub, batches: Mapping[str, Batch]) -> None:
        """Episodes that have begun have read their ranges, so the next ones get new values."""
        if self._has_ranges and any(batch.first.any() for batch in batches.values()):
            hub.set_parameters(self.draw_parameters())

    def reseed(self, hub: Hub, seed: int) -> None:
        """Makes the draws from here on repeat."""
        self._random = np.random.default_rng(seed)
        hub.set_parameters(self.draw_parameters())

    def is_passed(
        self, games: "Games", learners: Mapping[str, Learner], self_play: SelfPlay | None
    ) -> bool:
        """Judges the lesson's goal, whenever there is something new to judge it by."""
        if "behavior" in self._until:
            learners = {n: each for n, each in learners.items() if n == self._until["behavior"]}
        clock = sum(t.selection.scores if t.episodes else t.updates for t in learners.values())
        if self.is_last or clock == self._judged:
            return False
        self._judged = clock
        reached = [self._stats_are_reached(games.stats)]
        if self_play and "elo" in self._until:
            reached.append(self_play.elo >= self._until["elo"])
        if "mean_return" in self._until:
            scores = [each.selection.latest for each in learners.values() if each.steps]
            # Less its error, or one wild reward would pass a lesson.
            reached += [bool(s and s.mean - s.error >= self._until["mean_return"]) for s in scores]
        return all(reached)

    def advance(self, games: "Games", learners: Mapping[str, Learner], steps: int) -> None:
        """Resets the game, so that no episode of the old lesson is counted for the new one."""
        self.enter(self.index + 1)
        _log.info("At %s steps, %s begins.", f"{steps:,}", self)
        games.begin_anew()
        self._stats = games.stats
        self._to_loosen = dict.fromkeys(learners, _ENTROPY_AT_START)
        self._passed_with = {n: s for n, t in learners.items() if (s := t.selection.latest)}

    def guide(self, learner: Learner, rollout: Rollout, objective: Objective) -> None:
        """Has the next rollout explored, if a lesson is new or the policy is stuck in it."""
        name, latest = learner.spec.name, learner.selection.latest
        mark, waited, patience = self._progress.get(name, (None, 0, _PATIENCE))
        if latest and (mark is None or latest.beats(mark)):
            mark, waited = latest, 0
        # The last lesson has no goal, so there it must be doing far worse than in the one before.
        before = self._passed_with.get(name)
        falls_short = not self.is_last or (before and latest and before.beats(latest, 10))
        if waited >= patience and self.index and falls_short:
            self._to_loosen[name], waited, patience = _ENTROPY_WHEN_STUCK, 0, 2 * patience
        self._progress[name] = mark, waited + 1, patience
        if share := self._to_loosen.pop(name, None):
            steps = learner.algorithm.load(rollout)
            sample = next(steps.minibatches(learner.settings.minibatch, self._random))
            objective.afterwards = lambda: loosen(learner.actor, sample, share)

    def describe_goal(self, stats: Mapping[str, Stat]) -> str:
        """For a run that ends before its last lesson."""
        goal = {key: value for key, value in self._until.items() if key != "stats"}
        text = ", ".join(f"{k} = {v}" for k, v in (goal | self._until.get("stats", {})).items())
        if unknown := self._until.get("stats", {}).keys() - stats.keys():
            text += f"; the game never reported the stat {', '.join(map(repr, sorted(unknown)))}"
        return f"The run ended in {self}, short of its goal ({text})."

    def enter(self, index: int) -> None:
        self.index = index
        self._until: Mapping[str, Any] = self._lessons[index].get("until", {})
        # A parameter keeps its value until a later lesson changes it, as it does in the game.
        self._parameters = {
            name: value
            for lesson in self._lessons[: index + 1]
            for name, value in lesson["parameters"].items()
        }
        self._has_ranges = any(isinstance(value, tuple) for value in self._parameters.values())
        self._progress: dict[str, tuple[Score | None, int, int]] = {}

    def _stats_are_reached(self, stats: Mapping[str, Stat]) -> bool:
        reached = True
        for name, goal in self._until.get("stats", {}).items():
            now, before = (each.get(name, Stat(0, 0, 0, 0, 0)) for each in (stats, self._stats))
            if now.count - before.count < _MIN_SAMPLES:
                return False
            reached &= (now.total - before.total) / (now.count - before.count) >= goal
        self._stats = stats
        return reached


def loosen(actor: Actor, steps: Steps, share: float) -> None:
    """Makes a policy that is sure of itself explore again. Its most likely choices stay."""
    with steps.backend.predicting():
        mean, branches = actor.forward(steps)
    if actor.means is not None:
        minimum = FIRST_LOG_DEVIATION + np.log(share / _ENTROPY_WHEN_STUCK)
        assign(actor.log_deviation, to_numpy(actor.log_deviation).clip(min=minimum))
        # Noise on a mean far beyond the limit is all clipped away.
        excess = np.median(np.abs(to_numpy(mean)), 0) / ACTION_LIMIT
        actor.means.scale_outputs(1 / excess.clip(min=1))
    factors = []
    for log_p, columns in zip(map(to_numpy, branches), branch_columns(actor.spec), strict=True):
        choices = to_numpy(steps["action_mask"])[:, columns].sum(1)
        wanted, factor = share * np.log(choices).mean(), 1.0
        while factor > 1e-3 and _entropy(log_p * factor) < wanted:
            factor *= 0.9
        factors += [factor] * log_p.shape[1]
    if actor.logits is not None:
        actor.logits.scale_outputs(np.array(factors))


def _entropy(logits: NDArray[np.float32]) -> float:
    log_p = NUMPY.log_softmax(logits)
    return -float((np.exp(log_p) * log_p).sum(1).mean())
