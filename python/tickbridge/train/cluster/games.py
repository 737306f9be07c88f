"""A run's games on the nodes of a cluster."""

import dataclasses
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from tickbridge.bridge.hub import EngineInfo, Stat
from tickbridge.bridge.hub.info import add_stats
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import Score
from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.cluster import Actor, Cluster, NodeLostError, Shipment, connect
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.run_spec import MAX_INSTANCES
from tickbridge.train.cluster.collector import Collector
from tickbridge.train.cluster.messages import Harvest, Orders, Weights
from tickbridge.train.cluster.shipping import ship_settings
from tickbridge.train.learner import Learner
from tickbridge.train.rollout import Rollout, joined
from tickbridge.train.run import Run

_ONLY_FOR_LEARNING = ("demos", "init_from", "curiosity", "device")
_CLOSING_SECONDS = 3.0  # A collector that takes longer is killed, and its game ends with it.

_log = logging.getLogger("tickbridge")


@contextmanager
def open_cluster_games(run: Run, address: str, game: str) -> Iterator["ClusterGames"]:
    saved, shipment = run.saved(), Shipment()
    if unsendable := run.assignment.fixed_behaviors - saved["policies"].keys():
        raise InputError(f"On a cluster, the policy of '{min(unsendable)}' must be a file.")
    sent_game = str(shipment.run(run.describe(game=game)).game)
    chosen = _for_playing(saved["chosen"]) | {"policies": saved["policies"]}
    chosen = ship_settings(chosen, shipment) | {"instances": 1}
    saved |= {"policies": chosen.pop("policies"), "chosen": chosen}
    with connect(address, shipment) as cluster:
        wanted = run.saved()["chosen"].get("instances")
        count = cluster.count_workers(None if wanted == "auto" else wanted, MAX_INSTANCES)
        games = ClusterGames(run, cluster, game, [cluster.actor() for _ in range(count)])
        try:
            games.start(sent_game, saved)
            yield games
        finally:
            games.close()


def _for_playing(chosen: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in chosen.items() if key not in _ONLY_FOR_LEARNING}
    behaviors = {name: _for_playing(own) for name, own in chosen.get("behaviors", {}).items()}
    return kept | ({"behaviors": behaviors} if behaviors else {})


@dataclass
class _Worker:
    """`updates` has, by behavior, those of the weights that it plays with."""

    actor: Actor
    updates: dict[str, int] = field(default_factory=dict)
    begins_anew: bool = False


class ClusterGames:
    """`Games`, with one collector for each."""

    def __init__(self, run: Run, cluster: Cluster, name: str, actors: list[Actor]) -> None:
        self.name: str | None = name
        self.lost_for_good = False
        self.waiting_seconds = 0.0
        self.behaviors: dict[str, BehaviorSpec] = {}
        self._run, self._cluster = run, cluster
        self._workers = dict(enumerate(map(_Worker, actors)))  # those that are alive
        self._latest: dict[int, Harvest] = {}  # also of the others
        self._rollouts: dict[str, list[Rollout]] = {}
        self._is_paused = False

    @property
    def stats(self) -> Mapping[str, Stat]:
        totals: dict[str, Stat] = {}
        for harvest in self._latest.values():
            add_stats(totals, harvest.stats)
        return totals

    @property
    def engines(self) -> list[EngineInfo]:
        return [
            dataclasses.replace(engine, index=index)
            for index, harvest in self._latest.items()
            for engine in harvest.engines
        ]

    @property
    def stopped(self) -> list[Stop]:
        return [stop for harvest in self._latest.values() for stop in harvest.stopped]

    def start(self, game: str, saved: Mapping[str, Any]) -> None:
        def make(index: int, worker: _Worker) -> Future[Any]:
            entropy = np.random.SeedSequence([self._run.settings.seed, index])
            chosen = saved["chosen"] | {"seed": int(entropy.generate_state(1)[0])}
            run = self._run
            replica = {**saved, "chosen": chosen}, run.assignment.encoders, run.folder.path
            return worker.actor.make(Collector, game, *replica)

        self._ask_all(make)
        self._take(self._ask_all(lambda index, worker: worker.actor.call("report")))

    def play(self) -> None:
        self._is_paused = False
        self._run.after_exchange()  # which starts its clock
        while not self._is_paused:
            weights = {
                name: Weights(learner.actor.snapshot(), learner.gamma)
                for name, learner in self._run.assignment.learners.items()
            }
            harvests = self._ask_all(lambda _, worker: self._order(worker, weights))  # noqa: B023
            began = perf_counter()
            self._take(harvests)
            self._learn(lambda learner, shares: len(shares) >= len(self._workers))
            self._run.after_exchange()
            self._run.review()
            self.waiting_seconds += perf_counter() - began

    def pause(self) -> None:
        self._is_paused = True

    def begin_anew(self) -> None:
        self._run.assignment.forget(None)
        for worker in self._workers.values():
            worker.begins_anew = True

    def learn_the_rest(self) -> None:
        self._take(self._ask_all(lambda _, worker: worker.actor.call("collect_the_rest")))
        self._learn(lambda learner, shares: learner.is_worth_an_update(sum(map(len, shares))))

    def measure(self, learner: Learner) -> Score | None:
        run, index = self._run, min(self._workers)
        question = learner.spec.name, run.saved(), run.budget.seconds
        score: Score | None = self._ask(
            index, self._workers[index].actor.call("measure", *question)
        )
        run.assignment.forget(index)
        return score

    def assess(self) -> None:
        run, selections = self._run, None
        while selections is None:
            index = min(self._workers)
            asked = self._workers[index].actor.call("assess", run.saved(), run.budget.seconds)
            selections = self._ask(index, asked)
        for name, learner in run.trained.items():
            if name in selections:
                learner.selection.restore(selections[name])

    def close(self) -> None:
        closing = [worker.actor.call("close") for worker in self._workers.values()]
        futures.wait(closing, _CLOSING_SECONDS)

    def _order(self, worker: _Worker, weights: dict[str, Weights]) -> Future[Any]:
        run, count = self._run, len(self._workers)
        updates = {name: learner.updates for name, learner in run.assignment.learners.items()}
        orders = Orders(
            {
                name: each
                for name, each in weights.items()
                if worker.updates.get(name) != updates[name]
            },
            count,
            (run.budget.goal - run.budget.steps) / count,
            run.budget.seconds_left,
            run.lessons.index if run.lessons else 0,
            worker.begins_anew,
        )
        worker.updates, worker.begins_anew = updates, False
        return worker.actor.call("collect", orders)

    def _ask_all(self, ask: Callable[[int, _Worker], Future[Any]]) -> dict[int, Any]:
        """The answers of those that live, in their order, so that a seed repeats a run."""
        asked = {index: ask(index, worker) for index, worker in self._workers.items()}
        answers = {index: self._ask(index, future) for index, future in asked.items()}
        return {index: answer for index, answer in answers.items() if index in self._workers}

    def _ask(self, index: int, future: Future[Any]) -> Any:
        """`None` if that worker is lost."""
        try:
            return self._cluster.result(future)
        except EngineLostError as error:
            self._workers.pop(index).actor.end()
            self._run.assignment.forget(index)
            self.lost_for_good |= not isinstance(error, NodeLostError)
            if not self._workers:
                raise
            cause = error if isinstance(error, NodeLostError) else "Its restarts are used up."
            _log.warning(
                "Game %d is lost, and the other %d go on. %s", index, len(self._workers), cause
            )
            self._run.save_and_go_on()
            return None

    def _take(self, harvests: dict[int, Harvest]) -> None:
        assignment = self._run.assignment
        for index, harvest in harvests.items():
            self._latest[index] = harvest
            self.behaviors |= harvest.behaviors
            for spec in harvest.behaviors.values():
                self._run.admit(spec, {*self.behaviors})
            for name, log in harvest.episodes.items():
                log.replay(assignment.learners[name], index)
            for name, rollouts in harvest.rollouts.items():
                self._rollouts.setdefault(name, []).extend(rollouts)
            if harvest.lost_episodes:
                assignment.forget(index)
        standings = [harvest.self_play for harvest in harvests.values() if harvest.self_play]
        if assignment.self_play and standings:
            assignment.self_play.adopt(standings)

    def _learn(self, is_due: Callable[[Learner, list[Rollout]], bool]) -> None:
        for name, shares in list(self._rollouts.items()):
            if is_due(learner := self._run.assignment.learners[name], shares):
                learner.learn_from(joined(self._rollouts.pop(name)))
