"""Shortens the route to a candidate, and then proves it in a fresh game, which is recorded."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.explore.candidates import TARGET, Candidate
from tickbridge.testing.explore.executor import OutOfTicks
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.operating.trimming import Trimmer
from tickbridge.testing.explore.playthrough import START, Playthrough, least_end
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.explore.shortening import ending_at, stretches, without

NO_TICKS = "The budget ran out before a fresh game could confirm it. Raise --ticks."
_NOT_REPEATED = (
    "Given the same input, a fresh game did not repeat it. It probably depends on chance that the "
    "seed does not reach, on threads, on the real clock or on the machine's load."
)
_AFTERMATH = 30  # ticks that a recording goes on for
_SLACK = 100  # ticks, by which a step's worst case may exceed what it takes
_CRASH_TRIES, _OTHER_TRIES = 8, 30  # of shorter routes; a crash costs a launch each time
_LEAST_SHORTENING = 3000  # ticks


def _aimed(candidate: Candidate) -> list[RouteStep]:
    return [step for step in candidate.route or () if getattr(step, "target", ())]


class Prover:
    """`prefix` keeps the names of its recordings in `folder` apart from other workers'."""

    def __init__(self, fuzzer: Fuzzer, folder: Path, prefix: str, trimmer: Trimmer | None) -> None:
        self._fuzzer = fuzzer
        self._executor = fuzzer.executor
        self._folder = folder
        self._prefix = prefix
        self._trimmer = trimmer
        self._recordings = 0
        self._copies_are_true = False  # A new process has repeated a route to a target.

    def cost(self, candidate: Candidate) -> int:
        """The most ticks that confirming it takes."""
        longest_wait = max((getattr(step, "timeout", 0) for step in _aimed(candidate)), default=0)
        beyond = self._objective(candidate).cost(candidate) + _AFTERMATH + _SLACK
        return candidate.tick + longest_wait + beyond

    def shortening_cost(self, candidate: Candidate) -> int:
        """The ticks that are worth spending on a shorter route."""
        may_shorten = self._objective(candidate).may_shorten(candidate)
        return _LEAST_SHORTENING + candidate.tick if may_shorten else 0

    def prove(self, candidate: Candidate, spare_ticks: float) -> None:
        """Shortening may take the spare ticks, and whatever it saves."""
        found = candidate.route, candidate.tick
        deadline = self._executor.ticks + spare_ticks + self.cost(candidate)
        with suppress(OutOfTicks):
            if self.shortening_cost(candidate):
                self._trim(candidate, deadline)
                self._shorten(candidate, deadline)
        candidate.waypoints = []
        if self._is_dismissed(candidate):
            return
        self.confirm(candidate)
        if not candidate.confirmed and candidate.route is not found[0]:
            candidate.route, candidate.tick = found
            if self._executor.ticks + self.cost(candidate) < self._executor.limit:
                self.confirm(candidate)
        if not self._is_dismissed(candidate):
            self._objective(candidate).settle(candidate)

    def try_earlier(self, candidate: Candidate) -> str:
        """Confirms an earlier run's route. If that is broken, it returns what is to be said."""
        objective = self._objective(candidate)
        self.confirm(candidate)
        if candidate.confirmed:
            objective.settle(candidate)
            return ""
        self._fuzzer.candidates.remove(candidate)
        return "" if candidate.doubt == NO_TICKS else objective.describe_break(candidate)

    def confirm(self, candidate: Candidate) -> None:
        """Plays its route as it is. The recording stays even if nothing shows."""
        executor = self._executor
        candidate.is_settled, candidate.doubt = True, ""
        if executor.ticks + candidate.tick > executor.limit:
            candidate.doubt = NO_TICKS
            return
        candidate.recording = candidate.recording or self._name(candidate)
        # Copies share any chance from before the first tick, which a replay would not repeat.
        is_new_process = candidate.kind != TARGET or not self._copies_are_true
        executor.restart(self._folder / candidate.recording, is_new_process=is_new_process)
        try:
            route = ending_at(candidate.route or (), candidate.tick)
            candidate.confirmed = self._objective(candidate).shows(candidate, route)
            executor.perform(Advance(ticks=_AFTERMATH))
        except OutOfTicks:
            candidate.doubt = "" if candidate.confirmed else NO_TICKS
        executor.end()
        candidate.errors_met = dict(executor.errors_met)
        self._copies_are_true |= candidate.confirmed and candidate.kind == TARGET
        candidate.doubt = "" if candidate.confirmed else candidate.doubt or _NOT_REPEATED

    def _shorten(self, candidate: Candidate, deadline: float) -> None:
        tries = _CRASH_TRIES if candidate.kind == "crash" else _OTHER_TRIES
        failed: list[Sequence[RouteStep]] = []

        def improves(route: Sequence[RouteStep]) -> bool:
            nonlocal tries
            ticks = least_end(route) + self._objective(candidate).cost(candidate)
            is_affordable = self._executor.ticks + ticks + self.cost(candidate) <= deadline
            if not (tries and is_affordable) or route in failed or self._is_dismissed(candidate):
                return False
            tries -= 1
            has_worked = self._try(candidate, START, route)
            failed.extend([] if has_worked else [route])
            return has_worked

        while any(
            improves(without(route, stretch))
            for route in [self._route(candidate)]
            for stretch in stretches(route)
        ):
            pass

    def _trim(self, candidate: Candidate, deadline: float) -> None:
        executor, limit = self._executor, self._executor.limit
        if self._trimmer is None or not candidate.waypoints:
            return
        executor.limit = min(deadline - self.cost(candidate), limit)
        try:
            finish = partial(self._try, candidate)
            route = [*(candidate.route or ()), Advance(tick=candidate.tick, ticks=0)]
            with suppress(OutOfTicks):
                self._trimmer.trim(route, candidate.waypoints, finish)
        finally:
            executor.limit = limit

    def _try(self, candidate: Candidate, base: Playthrough, steps: Sequence[RouteStep]) -> bool:
        """Takes those steps after `base` as its route, if they show it and are shorter."""
        before, tick = candidate.route, candidate.tick
        if base is START:
            self._executor.restart()
        elif self._executor.return_to(base).playthrough is not base:
            return False
        if not self._objective(candidate).shows(candidate, steps):
            return False
        if candidate.route is before:
            candidate.take_route(Playthrough(base, tuple(steps), least_end(steps, base.tick)))
        lengths = [len(ending_at(each or (), 0)) for each in (candidate.route, before)]
        if candidate.tick < tick or lengths[0] < lengths[1]:
            return True
        candidate.route, candidate.tick = before, tick
        return False

    def _route(self, candidate: Candidate) -> list[RouteStep]:
        return ending_at(candidate.route or (), candidate.tick)

    def _is_dismissed(self, candidate: Candidate) -> bool:
        return self._fuzzer.candidates.get(candidate.kind, candidate.cause) is not candidate

    def _objective(self, candidate: Candidate) -> Objective:
        return next(each for each in self._fuzzer.objectives if candidate.kind in each.kinds)

    def _name(self, candidate: Candidate) -> str:
        label = candidate.cause if candidate.kind == TARGET else candidate.kind
        label = re.sub(r"[^A-Za-z0-9_]+", "-", label)[-60:].strip("-")
        self._recordings += 1
        return f"{self._recordings}{self._prefix}-{label}.tbrec"
