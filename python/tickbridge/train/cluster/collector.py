"""On a node: one game, and a replica of the run that plays it and learns nothing."""

import dataclasses
import math
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import Score
from tickbridge.policy.base import Policy
from tickbridge.running.launcher import open_hub
from tickbridge.train.assignment import Encoders
from tickbridge.train.cluster.messages import EpisodeLog, Harvest, Orders
from tickbridge.train.folder import RunFolder
from tickbridge.train.games import LocalGames
from tickbridge.train.learner import Learner
from tickbridge.train.rollout import Rollout
from tickbridge.train.run import Run


class Collector:
    """
    Args:
        saved: The run, as a checkpoint has it.
        out: The run's folder, which only messages name.
    """

    def __init__(self, game: str, saved: Mapping[str, Any], encoder: Encoders, out: Path) -> None:
        self._run = run = Run(RunFolder(out), saved["chosen"], saved, encoder=encoder)
        self._held = ExitStack()
        self._hub = self._held.enter_context(open_hub(run.describe(game=game)))
        self._games = LocalGames(self._hub, run, self)
        self._orders = Orders({}, 1, math.inf, math.inf, 0, begin_anew=False)
        self._rollouts: dict[str, list[Rollout]] = {}
        self._episodes: dict[str, EpisodeLog] = {}
        self._lost_episodes = False
        self._with_weights: set[str] = set()  # Others' rollouts are not those of the run's policy.
        self._whole_rollouts: dict[str, int] = {}
        self._ends_at = self._deadline = math.inf
        self._pool_sent = -1
        for spec in self._hub.behaviors.values():
            self.policy_for(spec)

    def report(self) -> Harvest:
        games, self_play = self._games, self._run.assignment.self_play
        harvest = Harvest(dict(games.behaviors), games.engines, dict(games.stats), games.stopped)
        harvest.rollouts = {n: r for n, r in self._rollouts.items() if n in self._with_weights}
        harvest.episodes, harvest.lost_episodes = self._episodes, self._lost_episodes
        if self_play and self_play.pool:
            newest = self_play.pool[-1].number
            harvest.self_play = self_play.standing(with_pool=newest != self._pool_sent)
            self._pool_sent = newest
        self._rollouts, self._episodes, self._lost_episodes = {}, {}, False
        return harvest

    def collect(self, orders: Orders) -> Harvest:
        """Plays until some behavior has its share of a rollout."""
        self._follow(orders)
        self._ends_at = self._run.budget.steps + orders.steps
        self._deadline = perf_counter() + orders.seconds
        self._games.play()
        return self.report()

    def collect_the_rest(self) -> Harvest:
        for learner in self._run.assignment.learners.values():
            learner.learn()
        return self.report()

    def measure(self, behavior: str, saved: Mapping[str, Any], seconds: float) -> Score | None:
        self._catch_up(saved, seconds)
        learner = self._run.assignment.learners.get(behavior)
        return self._games.measure(learner) if learner else None

    def assess(self, saved: Mapping[str, Any], seconds: float) -> dict[str, dict[str, Any]]:
        """Returns each behavior's selection."""
        self._catch_up(saved, seconds)
        self._games.assess()
        return {name: each.selection.saved() for name, each in self._run.trained.items()}

    def close(self) -> None:
        self._held.close()

    def policy_for(self, spec: BehaviorSpec) -> Policy:
        assignment = self._run.assignment
        if assignment.needs_learner(spec):
            assignment.add_learner(spec, {*self._hub.behaviors})
        if (learner := assignment.learners.get(spec.name)) and not learner.on_rollout:
            learner.on_rollout = partial(self._keep, spec.name)
            learner.on_batch = lambda batch: self._log_of(spec.name).add(batch)
            self._whole_rollouts[spec.name] = learner.settings.rollout
            self._share_rollout(learner)
        return assignment.policy_for(spec)

    def after_exchange(self) -> None:
        if self._rollouts or self._run.budget.steps >= self._ends_at:
            self._games.pause()

    def review(self) -> None:
        if perf_counter() >= self._deadline:
            self._games.pause()

    def save_and_go_on(self) -> None:
        self._lost_episodes = True

    def _keep(self, behavior: str, rollout: Rollout) -> None:
        self._rollouts.setdefault(behavior, []).append(rollout)

    def _log_of(self, behavior: str) -> EpisodeLog:
        return self._episodes.setdefault(behavior, EpisodeLog())

    def _share_rollout(self, learner: Learner) -> None:
        share = math.ceil(self._whole_rollouts[learner.spec.name] / self._orders.collectors)
        learner.settings = dataclasses.replace(learner.settings, rollout=share)

    def _follow(self, orders: Orders) -> None:
        self._orders, run = orders, self._run
        for name, learner in run.assignment.learners.items():
            if learner.on_rollout:
                self._share_rollout(learner)
            if weights := orders.weights.get(name):
                learner.actor.restore(weights.actor)
                learner.gamma = weights.gamma
                learner.sampler.refresh()
                self._with_weights.add(name)
        if run.lessons and run.lessons.index != orders.lesson:
            run.lessons.enter(orders.lesson)
        if orders.begin_anew:
            self._games.begin_anew()

    def _catch_up(self, saved: Mapping[str, Any], seconds: float) -> None:
        """Makes the replica what the run is now, as far as an evaluation can tell."""
        run = self._run
        for behavior in saved["behaviors"]:
            if learner := run.assignment.learners.get(behavior["spec"]["name"]):
                learner.restore(behavior)
                learner.steps = behavior["steps"]
                learner.sampler.refresh()
        run.budget.steps = sum(each["steps"] for each in saved["behaviors"])
        run.budget.seconds = seconds
        if run.lessons:
            run.lessons.enter(saved["lesson"])
