"""Walks the player to a node: the way is searched for in copies of the game, and then played.

The search is that of `explore`. Its chance has a fixed seed and its budget is in ticks, so a test
finds the same way in every run.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from random import Random
from typing import Any

import msgspec

from tickbridge.bridge.hub import Event
from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.testing.driver.driver import Driver, SavedGame
from tickbridge.testing.driver.route import Advance, RouteStep, Steer, Switch, WalkTo
from tickbridge.testing.driver.timing import UNTIL_SEEN
from tickbridge.testing.scripted.failure import NoWayError
from tickbridge.testing.walking import steering
from tickbridge.testing.walking.moves import Burst, Return
from tickbridge.testing.walking.search import WalkingSearch
from tickbridge.testing.walking.terrain import Walk
from tickbridge.testing.walking.trail import Place, Trail

_LAUNCH_TICKS = 60  # what a copy's start takes from the budget
_END = Steer()
_DIFFERS = (
    "a copy of the game was given the same input and has come out otherwise, so its ways are of no "
    "use. Heed any warning about threads or the clock. A copy also gets nothing that `allow` gives."
)


class _Start(msgspec.Struct, frozen=True):
    """What the game tells when a walk begins. `actions` are those that it plays with."""

    actions: list[str]
    name: str
    goal: Place
    has_arrived: bool
    trail: list[Any]


def walk(driver: Driver, step: WalkTo, budget: int, relauncher: Relauncher) -> None:
    """Raises `NoWayError` if no way is found within the budget, or if it leads elsewhere."""
    if driver.run.seed is None:
        raise InputError("walk_to needs a game that repeats itself, so open it with a seed.")
    reply = driver.perform(step)
    if reply is None:  # A script error has cut it short.
        return
    start = msgspec.convert(reply, _Start)
    way: list[RouteStep] = []
    try:
        if not start.has_arrived:
            with closing(_Copies(driver, relauncher)) as copies:
                way = [*_find_way(copies, step, start, budget), Advance(ticks=UNTIL_SEEN)]
    finally:
        has_arrived = driver.perform(*way, _END)
    if has_arrived is False:
        raise NoWayError(_DIFFERS)


class _Copies:
    """One copy of the test's game at a time. A route is the steps since the walk began.

    Attributes:
        ticks: That they have played, with something for each start.
        way: The shortest route that has arrived.
    """

    def __init__(self, original: Driver, relauncher: Relauncher) -> None:
        self.ticks = 0
        self.way: list[RouteStep] | None = None
        self.period = steering.period_of(original.tick_rate)
        self.first_tick = original.tick
        self._original, self._relauncher = original, relauncher
        self._driver: Driver | None = None
        self._saved: SavedGame | None = None
        self._route: list[RouteStep] = []
        self._events: list[Event] = []

    def close(self) -> None:
        self._end()
        if self._saved:
            self._saved.close()

    def hear_error(self, engine: int, error: ScriptError) -> None:
        """Script errors count only in the test's own game."""

    def hear_event(self, event: Event) -> None:
        self._events.append(event)

    def play(self, request: Burst | Return, most_ticks: int) -> Trail:
        if isinstance(request, Return):
            self.follow(steering.cut_short(request.route, request.tick, request.tick))
            request, most_ticks = Burst(moves=[], controls=[], is_flat=True), 0
        start = self._tick
        reply = self._perform(steering.step_of(request, self.period, most_ticks))
        told = (event.text for event in self._events if event.kind == steering.HELD)
        end = self._driver.tick if self._driver else None
        steps, end = steering.as_played(request.controls, told, start, end, self.period)
        self._extend(steps, end - start)
        trail = steering.read_trail(reply, self._route, end, self.period)
        trail.replayed = 0 if request.moves else end
        return trail

    def follow(self, route: Sequence[RouteStep]) -> bool:
        """Returns whether it has arrived."""
        self._restart()
        self._perform(*route)
        return self._extend(route, route[-1].tick - self.first_tick)

    @property
    def _tick(self) -> int:
        return self._route[-1].tick

    def _extend(self, steps: Sequence[RouteStep], ticks: int) -> bool:
        self.ticks += ticks
        self._route = [*self._route, *steps]
        arrivals = [int(each.source) for each in self._events if each.kind == steering.ARRIVED]
        if arrivals:
            way = steering.cut_short(self._route, self.first_tick + arrivals[0] + 1, self._tick)
            self.way = way if self.way is None or way[-1].tick < self.way[-1].tick else self.way
        return bool(arrivals)

    def _perform(self, *steps: RouteStep) -> Any:
        """Gives `None` once the game has quit or crashed."""
        self._events = []
        with suppress(EngineLostError):
            if self._driver:
                return self._driver.perform(*steps)
        self._end()
        return None

    def _restart(self) -> None:
        self._end()
        self.ticks += _LAUNCH_TICKS
        self._route = []
        if self._saved:
            self._driver = Driver.resume(self._saved, listener=self, quiet=True)
        if self._driver is None:
            # Nothing is let out hundreds of times.
            run = replace(self._original.run, show=False, game_output=False, allow=())
            self._driver = Driver(run, relauncher=self._relauncher, listener=self, quiet=True)
            for turn in self._original.turns:
                self._driver.repeat(turn)
            if self._driver.tick != self.first_tick:
                raise NoWayError(_DIFFERS)
            self._saved = self._saved or self._driver.snapshot()

    def _end(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            driver.close()


def _find_way(copies: _Copies, step: WalkTo, start: _Start, budget: int) -> list[RouteStep]:
    is_named = step.actions or step.keys
    controls = steering.controls_of(step.actions if is_named else start.actions, step.keys)
    spare = [] if is_named else steering.usual_keys()
    search = WalkingSearch(controls, spare, Random(0), has_bounds=True, judges=False)
    tick = copies.first_tick
    first = steering.read_trail(start.trail, [Advance(tick=tick, ticks=0)], tick, copies.period)
    search.announce(start.name, first.scene, start.goal)
    search.offer(first)
    if copies.play(Return(first.route, tick), 0).place != first.place:
        raise NoWayError(_DIFFERS)
    walk: Walk | None = None
    # A way that the probes of the controls have come by is no plain one.
    while copies.ticks < budget and (copies.way is None or not search.has_tried):
        play = search.advance(walk)
        try:
            request = next(play)
            while True:
                request = play.send(copies.play(request, budget - copies.ticks))
        except StopIteration as end:
            walk = end.value
    if copies.way is None:
        names = ", ".join(control.name for control in controls or spare)
        raise NoWayError(_explain(search, start, budget, names))
    return _simplify(copies, search.needless_controls)


def _simplify(copies: _Copies, names: Sequence[str]) -> list[RouteStep]:
    """Leaves out each of those controls that the way does not need, such as one that shoots."""
    way = copies.way or []
    for name in names:
        plainer = [step for step in way if not (isinstance(step, Switch) and step.name == name)]
        if len(plainer) < len(way) and copies.follow(plainer):
            way = plainer
    return way


def _explain(search: WalkingSearch, start: _Start, budget: int, controls: str) -> str:
    text = f"no way was found within the budget of {budget:,} ticks."
    if effort := search.describe_effort(search.targets[start.name]):
        return (
            f"{text} With {controls}, the player {effort}. If there is a way, walk first to a "
            "node along it, or pass a larger budget=."
        )
    return (
        f"{text} The player hardly moved for {controls}. Name the right ones with player=, "
        "actions= or keys=."
    )
