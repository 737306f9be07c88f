"""Walks up to things on the screen and tries the keys there, as one does with a door or a person.

It needs no player to be named: whatever the keys move, and time does not, is the avatar. Where a
click sends the avatar on its way, that is an errand too, which is waited out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import dist, hypot
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np

from tickbridge.testing.driver.route import Advance, Click, Hold, RouteStep
from tickbridge.testing.explore.operating.moves import WAIT, Option
from tickbridge.testing.explore.operating.view import Thing, View

ERRAND = "errand"

_LEAST_VOTES = 3  # moves of a thing that make it the avatar
_MOST_LEGS, _MOST_SLIPS = 12, 3  # of one errand, and of those that bring it no nearer
_LONGEST_LEG = 45  # ticks
_STROLL_TICKS = 20  # between two looks at an avatar that walks by itself
_MOST_TRIED = 8  # actions at the goal
_MOST_THINGS = 5000  # that are remembered
_CELL_TICKS = 20  # in which the avatar crosses a cell


class Whereabouts(NamedTuple):
    kind: str
    cell: tuple[int, ...]


class Errands:
    """Tell it of every move. `next` gives those of an errand, once one has begun."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._votes: Counter[str] = Counter()  # by path
        self._velocities: dict[str, dict[str, list[list[float]]]] = {}  # by path and action
        self._visits: Counter[tuple[str, str]] = Counter()  # by scene and path
        self._cell_sizes: dict[str, float] = {}  # by path
        self._view: View | None = None
        self._errand: Iterator[RouteStep] = iter(())

    def note_move(self, before: View, after: View, option: Option, step: RouteStep) -> None:
        is_key = isinstance(step, Hold) and step.device == "action"
        if before.scene_id != after.scene_id or not (is_key or option.verb == WAIT):
            return
        if len(self._votes) + len(self._visits) > _MOST_THINGS:
            self._votes, self._velocities, self._visits = Counter(), {}, Counter()
            self._cell_sizes = {}
        places = {thing.path: thing.place for thing in before.things}
        for thing in after.things:
            if (was := places.get(thing.path)) and dist(was, thing.place) > 0.01:
                self._votes[thing.path] += 1 if is_key else -4
                if isinstance(step, Hold):
                    samples = self._velocities.setdefault(thing.path, {}).setdefault(step.name, [])
                    velocity = np.subtract(thing.place, was) / (step.ticks + 4)
                    samples[:] = [*samples[-6:], velocity.tolist()]

    def follow(self, before: View, after: View, step: RouteStep) -> bool:
        """Returns whether the step was a click that has set the avatar going."""
        avatar = self.find_avatar(after) if isinstance(step, Click) else None
        if avatar is None or not _has_moved(avatar, before):
            return False
        self._errand = self._wait_for(avatar.path, after.screen)
        return True

    def locate(self, avatar: Thing) -> Whereabouts:
        if avatar.path not in self._cell_sizes:
            speeds = [hypot(*v) for each in self._velocities[avatar.path].values() for v in each]
            self._cell_sizes[avatar.path] = _CELL_TICKS * median(speeds)
        size = self._cell_sizes[avatar.path]
        return Whereabouts(avatar.kind, tuple(round(each / size) for each in avatar.place))

    def begin(self, view: View, actions: Sequence[str], goal: Thing | None = None) -> None:
        """With no goal it chooses one on the screen. Where there is no avatar, it does nothing."""
        self._errand = iter(())
        if (avatar := self.find_avatar(view)) is None or view.is_captured:
            return
        goals = [
            each
            for each in ([goal] if goal else view.things)
            if len(each.place) == len(avatar.place) and dist(each.place, avatar.place) > 0.01
        ]
        if goals:
            weights = [e.appeal / (1 + self._visits[view.scene, e.path]) ** 2 for e in goals]
            (goal,) = self._random.choices(goals, weights)
            self._visits[view.scene, goal.path] += 1
            self._errand = self._run(avatar.path, goal, view.screen, actions)

    def end(self) -> None:
        self._errand = iter(())

    def next(self, view: View) -> Option | None:
        self._view = view
        if (step := next(self._errand, None)) is None:
            return None
        return Option(((ERRAND,),), 1.0, lambda: [step])

    def find_avatar(self, view: View) -> Thing | None:
        avatar = max(view.things, key=lambda each: self._votes[each.path], default=None)
        return avatar if avatar and self._votes[avatar.path] >= _LEAST_VOTES else None

    def _wait_for(self, avatar: str, screen: int) -> Iterator[RouteStep]:
        for _ in range(_MOST_LEGS):
            before = self._view
            yield Advance(ticks=_STROLL_TICKS)
            assert before is not None
            assert self._view is not None
            now = next((each for each in self._view.things if each.path == avatar), None)
            if self._view.screen != screen or now is None or not _has_moved(now, before):
                return

    def _run(
        self, avatar: str, goal: Thing, screen: int, actions: Sequence[str]
    ) -> Iterator[RouteStep]:
        known = self._velocities[avatar]
        velocities = {name: np.median(each, axis=0) for name, each in known.items()}
        fastest = max(float(np.linalg.norm(each)) for each in velocities.values())
        ways = {name: v for name, v in velocities.items() if np.linalg.norm(v) > fastest / 5}
        nearest, slips = np.inf, 0
        for _ in range(_MOST_LEGS):
            assert self._view is not None
            places = {thing.path: thing.place for thing in self._view.things}
            if avatar not in places or self._view.screen != screen or not ways:
                return
            offset = np.subtract(places.get(goal.path, goal.place), places[avatar])
            distance = float(np.linalg.norm(offset))
            slips = 0 if distance < 0.98 * nearest else slips + 1
            nearest = min(nearest, distance)
            if slips == _MOST_SLIPS or distance < fastest:
                break
            # The ticks for which each way leads nearer, best first. After a slip, it sidesteps.
            legs = sorted((float(offset @ v / (v @ v)), name) for name, v in ways.items())[::-1]
            ticks, name = legs[min(slips % 2, len(legs) - 1)]
            yield Hold(device="action", name=name, ticks=round(min(max(ticks, 2), _LONGEST_LEG)))
        others = [name for name in actions if name not in ways]
        for name in self._random.sample(others, min(len(others), _MOST_TRIED)):
            assert self._view is not None
            if self._view.screen != screen:
                return
            yield Hold(device="action", name=name, ticks=2)


def _has_moved(thing: Thing, before: View) -> bool:
    return any(e.path == thing.path and dist(e.place, thing.place) > 0.01 for e in before.things)
