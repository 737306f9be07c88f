"""Turns the routes of a routes.json of version 1 or 2 into today's steps.

They are the choices of an agent, ten a second. In Godot that was an agent which `explore` added,
with a branch for each action and a last one for clicks.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import msgspec

from tickbridge.errors import BridgeError, InputError
from tickbridge.running.launcher import Relauncher
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import (
    Advance,
    AnyStep,
    Point,
    RouteStep,
    Switch,
)
from tickbridge.testing.explore.candidates import TARGET, Candidate
from tickbridge.testing.explore.executor import as_explored
from tickbridge.testing.walking.hazards import MESSAGES
from tickbridge.testing.walking.moves import Control, choice_name
from tickbridge.testing.walking.steering import period_of, switches

_EXPLORER = "tickbridge.explore"  # With this parameter, the addon knows how that agent clicked.
_GRACE = 10  # decisions after a route's end, in which its target could still be reached


class _OldRoute(msgspec.Struct):
    kind: str
    cause: str
    inputs: list[tuple[int, ...]]
    trail: list[tuple[float, ...] | None]


class _OldRoutes(msgspec.Struct):
    actions: list[str]
    controls: tuple[int, ...]
    routes: list[_OldRoute]


def migrate_routes(text: str, tick_rate: int, run: RunSpec | None) -> list[Candidate]:
    """`run` is that of a Godot game, which is asked where each click went."""
    try:
        old = msgspec.json.decode(text, type=_OldRoutes)
    except msgspec.DecodeError as error:
        raise InputError(f"routes.json does not hold an exploration's routes: {error}.") from None
    period, candidates = period_of(tick_rate), []
    with Relauncher() as relauncher:
        for route in old.routes:
            end = (len(route.inputs) + _GRACE * (route.kind == TARGET)) * period
            steps = [
                *_press(old, route.inputs, period, run is not None),
                Advance(tick=end, ticks=0),
            ]
            if run:
                clicks = [each[-1] if len(each) > len(old.actions) else 0 for each in route.inputs]
                steps = _add_clicks(steps, clicks, run, relauncher)
            trail = [place for place in route.trail if place]
            candidate = Candidate(
                route.kind,
                route.cause,
                MESSAGES.get(route.kind, route.cause),
                position=trail[-1] if trail else None,
                route=cast("list[AnyStep]", steps),
                tick=end,
                trail=trail + trail[-1:] * _GRACE * (route.kind == TARGET),
            )
            candidates.append(candidate)
    return candidates


def _press(
    old: _OldRoutes, inputs: Sequence[tuple[int, ...]], period: int, is_godot: bool
) -> Iterator[RouteStep]:
    def name(branch: int, choice: int) -> str:
        return old.actions[branch] if is_godot else choice_name(branch, choice)

    branches = len(old.actions if is_godot else old.controls)
    held = [{name(b, c) for b, c in enumerate(each[:branches]) if c} for each in inputs]
    names = sorted(set().union(*held))
    bits = [sum(1 << names.index(each) for each in pressed) for pressed in held]
    changes = [(index * period, each) for index, each in enumerate([*bits, 0])]
    return switches([Control("action", each) for each in names], changes)


def _add_clicks(
    steps: list[RouteStep], choices: Sequence[int], run: RunSpec, relauncher: Relauncher
) -> list[RouteStep]:
    """Plays the route, and asks at each decision. Clicks after the game's end are left out."""
    played: list[RouteStep] = []
    parameters = {**run.parameters, _EXPLORER: 1}
    run = replace(as_explored(run), show=False, ignore_errors=("",), parameters=parameters)
    with suppress(BridgeError), Driver(run, relauncher=relauncher, quiet=True) as driver:
        for index, choice in enumerate(choices):
            tick = index * period_of(driver.tick_rate)
            driver.perform(Advance(tick=tick, ticks=0))
            due = [step for step in steps if step.tick <= tick]
            steps = steps[len(due) :]
            for x, y in driver.hub.call(f"{_EXPLORER}.aim", choice):
                due.append(Point(tick=tick, position=(x, y)))
                due += [
                    Switch(tick=tick, device="mouse", name="left", down=d) for d in (True, False)
                ]
            played += due
            driver.perform(*due)
    return played + steps
