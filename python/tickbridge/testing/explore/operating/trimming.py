"""Leaves out the moves of a route that led nowhere, in one pass over it.

Leaving out stretches at random plays the whole route for each try, which a deep one cannot afford.
Here each move that made progress is tried with as few of those before it as seem needed. It has
worked if it changes again what it changed then.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tickbridge.testing.driver.route import Advance, ByName, Click, Drag, RouteStep
from tickbridge.testing.explore.executor import Executor
from tickbridge.testing.explore.operating.state import GameState, changes
from tickbridge.testing.explore.operating.view import Observer, digest
from tickbridge.testing.explore.playthrough import Playthrough, Waypoint

# Plays the last steps from there, and returns whether they show the finding.
Finish = Callable[[Playthrough, Sequence[RouteStep]], bool]


class _Leg(NamedTuple):
    """One move, or with no waypoint, steps of which nothing is known. Those are always kept."""

    began: int
    ticks: int
    steps: Sequence[RouteStep]
    waypoint: Waypoint | None


class Trimmer:
    """It plays in the executor's game."""

    def __init__(self, executor: Executor, observer: Observer, state: GameState) -> None:
        self._executor, self._observer, self._state = executor, observer, state
        self._dragged: set[str] = set()  # the names of what a click has not done for

    def trim(
        self, route: Sequence[RouteStep], waypoints: Sequence[Waypoint], finish: Finish
    ) -> None:
        """It gives up if the game goes another way. `OutOfTicks` may end it too."""
        restless = {digest(each) for each in self._state.restless}
        *runs, last = _split(_legs(route, waypoints), restless)
        if not any(_may_go(leg, restless) for run in (*runs, last) for leg in run):
            return
        executor = self._executor
        executor.restart()
        for run in runs:
            if not self._follow(run, restless):
                return
        base = executor.playthrough
        executor.keep()
        any(finish(base, steps) for steps in self._versions(last, base.tick, restless))

    def _follow(self, run: Sequence[_Leg], restless: set[int]) -> bool:
        """Afterwards the game has come to the end of the run, if it returns true."""
        executor, goal = self._executor, run[-1].waypoint
        base, before = executor.playthrough, self._observer.look()
        if len(run) > 1 or any(isinstance(step, Drag) for step in run[0].steps):
            executor.keep()
        for steps in self._versions(run, base.tick, restless):
            if executor.return_to(base).playthrough is not base:
                return False
            has_worked = not executor.perform(*steps).failed
            after = self._observer.look()
            if before and after and has_worked:
                changed = {digest(each) for each in changes(before, after)} | restless
                if goal is None or (after.mode == goal.mode and changed.issuperset(goal.changed)):
                    return True
        # The last version is the run as it was, so only the waypoint may be at fault.
        return has_worked and after is not None

    def _versions(
        self, run: Sequence[_Leg], tick: int, restless: set[int]
    ) -> Iterator[list[RouteStep]]:
        """Of the run from that tick on: the barest first, and last as it was."""
        every = set(range(len(run)))
        needed = {index for index in every if not _may_go(run[index], restless)} | _way(run)
        active = [i for i, leg in enumerate(run) if not (leg.waypoint and leg.waypoint.is_inert)]
        # Many orders take two moves: choose something, and then say where.
        choices = {active[at - 1] for index in needed if (at := bisect_left(active, index))}
        barest = _spell(run, tick, needed, keeps_time=False)
        drags = [each for each in barest if isinstance(each, Drag) and each.target]
        if doubtful := [each for each in drags if _name(each) not in self._dragged]:
            yield [_as_click(each) if each in doubtful else each for each in barest]
            self._dragged.update(map(_name, doubtful))
        tried = []
        for steps in (
            barest,
            _spell(run, tick, needed | choices, keeps_time=False),
            _spell(run, tick, needed, keeps_time=True),
            _spell(run, tick, needed.union(active), keeps_time=True),
            _spell(run, tick, every, keeps_time=True),
        ):
            if steps not in tried:
                tried.append(steps)
                yield steps


def _legs(route: Sequence[RouteStep], waypoints: Sequence[Waypoint]) -> Iterator[_Leg]:
    """The last has no waypoint, and may be empty."""
    starts, tick = [step.tick for step in route], 0

    def leg(began: int, end: int, waypoint: Waypoint | None) -> _Leg:
        steps = route[bisect_left(starts, began) : bisect_left(starts, end)]
        return _Leg(began, end - began, steps, waypoint)

    for waypoint in waypoints:
        if waypoint.began > tick:
            yield leg(tick, waypoint.began, None)
        yield leg(waypoint.began, waypoint.tick, waypoint)
        tick = waypoint.tick
    yield _Leg(tick, 0, route[bisect_left(starts, tick) :], None)


def _split(legs: Iterator[_Leg], restless: set[int]) -> list[list[_Leg]]:
    """Into runs that each end with a leg which has to stay."""
    runs: list[list[_Leg]] = [[]]
    for leg in legs:
        runs[-1].append(leg)
        runs += [[]] * (not _may_go(leg, restless))
    return runs[:-1]


def _may_go(leg: _Leg, restless: set[int]) -> bool:
    return leg.waypoint is not None and restless.issuperset(leg.waypoint.changed)


def _way(run: Sequence[_Leg]) -> set[int]:
    """The moves that lead from screen to screen, without those that only went and came back."""
    way: list[tuple[int, int]] = []  # each with the mode that it left
    for index, (*_, waypoint) in enumerate(run[:-1]):
        assert waypoint
        way.append((index, waypoint.earlier_mode))
        modes = [mode for _, mode in way]
        if waypoint.mode in modes:
            del way[modes.index(waypoint.mode) :]
    return {index for index, _ in way}


def _spell(run: Sequence[_Leg], tick: int, kept: set[int], *, keeps_time: bool) -> list[RouteStep]:
    """A game that goes on by itself is always given the time of the moves that are left out."""
    steps: list[RouteStep] = []
    for index, leg in enumerate(run):
        if index in kept:
            steps += [replace(step, tick=step.tick - leg.began + tick) for step in leg.steps]
        if index in kept or keeps_time or (leg.waypoint and leg.waypoint.is_live):
            tick += leg.ticks
    return [*steps, Advance(tick=tick, ticks=0)] if run[-1].ticks or not steps else steps


def _name(drag: Drag) -> str:
    return [by.name for by in (ByName(""), *drag.target) if isinstance(by, ByName)][-1]


def _as_click(drag: Drag) -> Click:
    return Click(tick=drag.tick, target=drag.target, button=drag.button, timeout=drag.timeout)
