"""Walks the player to a node: the way is searched for in copies of the game, and then played.

A copy repeats the test so far, returns to a promising cell of the archive, and tries the pilot's
manoeuvres from there. Chance has a fixed seed and the budget is in ticks, so a test finds the same
way in every run.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import dist, inf
from random import Random

import msgspec

from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import Steer, WalkTo
from tickbridge.testing.explore.agent.archive import Archive, Goal
from tickbridge.testing.explore.agent.outing import Outing, manoeuvre
from tickbridge.testing.explore.agent.pilot import Controls, Pilot
from tickbridge.testing.explore.agent.walk import (
    DECISIONS_PER_SECOND,
    Input,
    Place,
    Route,
    Situation,
    Walk,
)
from tickbridge.testing.scripted.failure import NoWayError

_LAUNCH_TICKS = 200  # what a copy's start takes from the budget
_STRIDES_A_CELL = {2: 1.5, 3: 2.5}  # by the number of dimensions
_FRESH_VISITS = 2  # Ground with fewer is news.
# In decisions:
_PATIENCE = 30  # without news
_LESSON = 100  # of a walk that only teaches the pilot the controls
_LESSONS = 3
_BLOCKED = 5  # without getting nearer
_DIFFERS = (
    "a copy of the game was given the same input and has come out otherwise, so its ways are of no "
    "use. Heed any warning about threads or the clock. A copy also gets nothing that `allow` gives."
)


class _Report(msgspec.Struct, frozen=True):
    """What the game tells after each step of a walk. With no `place`, the walk cannot go on."""

    controls: list[str]
    place: Place | None
    goal: Place | None
    on_floor: bool
    progress: int
    has_arrived: bool


def walk(driver: Driver, step: WalkTo, budget: int, relauncher: Relauncher) -> None:
    """Raises `NoWayError` if no way is found within the budget, or if it leads elsewhere."""
    if driver.run.seed is None:
        raise InputError("walk_to needs a game that repeats itself, so open it with a seed.")
    reply = driver.perform(step)
    if reply is None:  # A script error has cut it short.
        return
    start = msgspec.convert(reply, _Report)
    search = _WaySearch(driver, start, budget, relauncher)
    way: Sequence[Input] = ()
    try:
        way = () if start.has_arrived else search.find()
    finally:
        reply = driver.perform(search.steer(way, is_last=True))
    if reply is not None and not msgspec.convert(reply, _Report).has_arrived:
        raise NoWayError(_DIFFERS)


class _WaySearch:
    def __init__(
        self, original: Driver, start: _Report, budget: int, relauncher: Relauncher
    ) -> None:
        self._original = original
        self._start = start
        self._budget = budget
        self._relauncher = relauncher
        # Script errors count only in the test's own game. Nothing is let out hundreds of times.
        self._run = replace(
            original.run, show=False, game_output=False, allow=(), ignore_errors=("",)
        )
        self._ticks_a_move = max(round(original.tick_rate / DECISIONS_PER_SECOND), 1)
        self._random = Random(0)
        self._pilot = Pilot(Controls((2,) * len(start.controls)), self._random, lambda *_: 1.0)
        self._archive = Archive()
        self._spent = 0
        self._goal = start.goal or ()
        self._nearest: tuple[float, Place] = (inf, ())
        self._way: list[Input] | None = None

    def steer(self, inputs: Iterable[Input], *, is_last: bool = False) -> Steer:
        moves = (tuple(index for index, held in enumerate(each) if held) for each in inputs)
        return Steer(moves=tuple(moves), ticks=self._ticks_a_move, is_last=is_last)

    def find(self) -> list[Input]:
        lessons = 0
        while self._has_budget and not self._pilot.headings and lessons < _LESSONS:
            self._roam(Route(), _LESSON)
            lessons += 1
        if self._pilot.headings:
            self._go_straight()
        while self._has_budget and self._way is None:
            cell = self._archive.choose(self._random, [Goal(0, self._goal)], {})
            if cell:
                cell.tries += 1
            self._roam(cell.route if cell else Route(), inf)
        if self._way is None:
            raise NoWayError(self._explain())
        return self._simplify(self._way)

    @property
    def _has_budget(self) -> bool:
        return self._spent < self._budget

    def _roam(self, route: Route, most: float) -> None:
        """Follows a route, and goes on for as long as it comes to new ground."""
        pilot, archive = self._pilot, self._archive
        with self._copy() as copy:
            outing = Outing(Walk(self._play(copy, route.inputs(), route)), lambda walk: True)
            walk, idle = outing.walk, 0
            walk.route = route
            outing.cell = archive.enter(walk)
            while not walk.now.over and idle < _PATIENCE and walk.route.length < most:
                goals = [Goal(0, self._goal)]
                for pressed in manoeuvre(outing, pilot, archive, goals, self._random):
                    self._step(copy, outing, pressed)
                    idle = 0 if outing.has_news or most < inf else idle + 1
                    if walk.now.over:
                        break

    def _go_straight(self) -> None:
        """Most ways are plain, and then the player should do nothing else."""
        with self._copy() as copy:
            outing = Outing(Walk(self._play(copy, [], Route())), lambda walk: True)
            least, blocked = inf, 0
            while (here := outing.walk.now.place) and blocked < _BLOCKED:
                apart = [there - each for each, there in zip(here, self._goal, strict=True)]
                heading = max(self._pilot.headings, key=lambda h: _dot(h.direction, apart))
                chosen = dict(heading.choices)
                pressed = tuple(chosen.get(index, 0) for index in range(len(self._start.controls)))
                distance = dist(here, self._goal)
                least, blocked = (distance, 0) if distance < least else (least, blocked + 1)
                self._step(copy, outing, pressed)

    def _simplify(self, way: list[Input]) -> list[Input]:
        """Leaves out each control that the way does not need, such as shooting."""
        for control in range(len(self._start.controls)):
            if any(pressed[control] for pressed in way):
                plainer = [(*each[:control], 0, *each[control + 1 :]) for each in way]
                with self._copy() as copy:
                    report = self._ask(copy, plainer)
                    way = plainer if report and report.has_arrived else way
        return way

    def _step(self, copy: Driver, outing: Outing, pressed: Input) -> None:
        walk, archive = outing.walk, self._archive
        before = walk.now.place
        walk.route = Route(walk.route, pressed, walk.route.length + 1)
        walk.now = self._play(copy, [pressed], walk.route)
        walk.moments.append(walk.now)
        if before and (place := walk.now.place):
            self._pilot.learn(pressed, before, place)
            archive.size = archive.size or self._pilot.stride * _STRIDES_A_CELL[len(place)]
        outing.cell = cell = archive.enter(walk)
        outing.has_news = bool(cell and walk.stands and cell.visits < _FRESH_VISITS)
        if cell:
            cell.visits += 1
            archive.visits[cell.spot] += 1

    def _play(self, copy: Driver, inputs: Sequence[Input], route: Route) -> Situation:
        """Plays the last inputs of a route."""
        report = self._ask(copy, inputs)
        if report and report.has_arrived:
            if self._way is None or route.length < len(self._way):
                self._way = route.inputs()
            return Situation(None, over=True)
        if not (report and report.place and report.goal and self._has_budget):
            return Situation(None, over=True)
        self._goal = report.goal
        self._nearest = min(self._nearest, (dist(report.place, report.goal), report.place))
        # Seen from above, the player steers along the second axis too, and nothing is a fall.
        is_flat = any(abs(each.direction[1]) > 0.9 for each in self._pilot.headings)
        return Situation(report.place, report.on_floor or is_flat, progress=report.progress)

    def _ask(self, copy: Driver, inputs: Sequence[Input]) -> _Report | None:
        """None if the game has quit, crashed or failed a check of its own."""
        self._spent += len(inputs) * self._ticks_a_move
        with suppress(EngineLostError):
            if (reply := copy.perform(self.steer(inputs))) is not None:
                return msgspec.convert(reply, _Report)
        return None

    @contextmanager
    def _copy(self) -> Iterator[Driver]:
        with Driver(self._run, relauncher=self._relauncher, quiet=True) as copy:
            for turn in self._original.turns:
                copy.repeat(turn)
            if copy.tick != self._original.tick or self._ask(copy, []) != self._start:
                raise NoWayError(_DIFFERS)
            self._spent += _LAUNCH_TICKS + copy.tick
            yield copy

    def _explain(self) -> str:
        controls = ", ".join(self._start.controls)
        text = f"no way was found within the budget of {self._budget:,} ticks."
        if not self._pilot.stride:
            return (
                f"{text} The player hardly moved for {controls}. Name the right ones with "
                "player=, actions= or keys=."
            )
        distance, place = self._nearest
        where = ", ".join(f"{number:.1f}" for number in place)
        return (
            f"{text} With {controls}, the player came nearest at ({where}), {distance:.1f} away. "
            "If there is a way, walk first to a node along it, or pass a larger budget=."
        )


def _dot(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))
