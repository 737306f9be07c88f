"""Judges whether the player has left the world, or is stuck. Both take patience to be sure of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, product
from math import ceil, dist
from typing import Any, TypeAlias

from tickbridge.testing.walking.ground import Cell, enclosure, key_of
from tickbridge.testing.walking.moves import Move, Play
from tickbridge.testing.walking.terrain import Terrain, Walk
from tickbridge.testing.walking.trail import DECISIONS_PER_SECOND, OFF_AN_OPEN_MAP, Place

FALL_SECONDS = 10  # that a game gets to handle a player who is outside its world
STRUGGLE_SECONDS = 60  # of input that fails to free a player
MESSAGES = {
    "out_of_world": (
        f"The player left the world here, and the game had not reacted {FALL_SECONDS} s later."
    ),
    "stuck": (
        f"The player is stuck here: {STRUGGLE_SECONDS} s of input found no way out, and the game "
        "went on."
    ),
}
# In decisions:
_WALKING_ON = _LONG_FALL = 3 * DECISIONS_PER_SECOND
_SHOWN_STRUGGLE = 3 * DECISIONS_PER_SECOND
_SUSPICION = 4
# In cells:
_TRAP_WIDTH = 12  # Anything larger is a part of the level.
_FAR, _RIM = 8, 3
_SAME_PLACE, _SAME_EDGE_3D = 4, 12  # A level in 3D may be open all round.
_ENDINGS_IN_A_TRAP = 4
_MOST_PLACES, _MOST_HANDLED = 200, 500

Player: TypeAlias = Callable[[Walk, list[Move]], Play[None]]


@dataclass(eq=False)
class Hazard:
    """One hole, edge or trap.

    Attributes:
        tick: Of the route, at which it begins. The rest shows that the game does not react.
        end: Where the player is after that.
        places: All where it has happened. Anything within `radius` of them is the same hazard.
    """

    kind: str
    scene: str
    position: Place
    radius: float
    route: Any
    tick: int
    end: Place
    player: str
    trail: list[Place]
    places: list[Place] = field(default_factory=list)
    count: int = 1

    @property
    def tolerance(self) -> float:
        """How near to `end` a fresh game must come."""
        return self.radius / _SAME_PLACE

    def is_near(self, scene: str, place: Place) -> bool:
        return scene == self.scene and any(dist(each, place) <= self.radius for each in self.places)


class Hazards:
    """It plays on with a walk for as long as that looks like one.

    Args:
        play: Plays moves in a walk, and lets the search learn from them.
        has_bounds: The engine tells when the player is outside the world.
        is_won: Whether a target lies at that place of that level.
    """

    def __init__(
        self, play: Player, has_bounds: bool, is_won: Callable[[Terrain, Place], bool]
    ) -> None:
        self.found: list[Hazard] = []
        self.news: list[Hazard] = []  # for the search's owner to take
        self._play = play
        self._has_bounds = has_bounds
        self._is_won = is_won
        self._handled: list[tuple[str, Place]] = []

    def seems_to_leave(self, walk: Walk) -> bool:
        """Where the engine does not know the world's bounds, only a long fall tells."""
        now = walk.trail.samples[-1]
        if self._has_bounds or now.outside:
            return bool(now.outside)
        terrain = walk.terrain
        return bool(terrain and len(walk.flight) >= _LONG_FALL and _is_falling(walk, terrain))

    def judge_fall(self, walk: Walk, terrain: Terrain) -> Play[None]:
        """Goes on as before for a while, and waits. Is the player still out, and farther away?"""
        gap, left, size = _find_gap(walk, terrain), walk.trail.place, terrain.grid.size
        assert left
        if walk.cell:
            walk.cell.has_outcome = True
        if self._is_known("out_of_world", terrain, gap):
            return
        # Once may have been chance, as when a counter showed up during the fall.
        if sum(s == terrain.scene and dist(at, gap) < 2 * size for s, at in self._handled) > 1:
            return
        trail, first, tick = list(walk.places), walk.trail.samples[-1], walk.trail.tick
        buttons = [first.held & terrain.motion.steering.controls] * _WALKING_ON
        buttons += [0] * (FALL_SECONDS * DECISIONS_PER_SECOND - _WALKING_ON)
        yield from self._play(walk, [Move(buttons=buttons)])
        samples, end = walk.trail.samples, walk.trail.place
        is_out = walk.terrain is terrain and len(samples) > len(buttons) and not samples[-1].is_held
        # One may walk off a map without walls, or fly beyond all ground, but not fall for ever.
        if terrain.grid.is_flat:
            is_out &= samples[-1].outside != OFF_AN_OPEN_MAP
        else:
            is_out = is_out and _is_falling(walk, terrain)
        if end and is_out and self.seems_to_leave(walk) and dist(left, end) > _FAR * size:
            self._add("out_of_world", terrain, gap, walk, trail, tick)
            return
        self._handled = [*self._handled[-_MOST_HANDLED:], (terrain.scene, gap)]

    def seems_frozen(self, walk: Walk) -> bool:
        return walk.still >= _SUSPICION

    def judge_freeze(self, walk: Walk, terrain: Terrain, is_thorough: bool) -> Play[None]:
        """Afterwards the player has moved, or the walk is of no more use."""
        place, motion = walk.trail.place, terrain.motion
        tick = walk.trail.tick
        assert place
        each_way = [bits for bits, _, _ in motion.steering.headings][: 2 * motion.steering.axes]
        for bits in each_way:
            yield from self._play(walk, [Move(buttons=[bits])])
            if not (walk.still and walk.trail.place):
                return
        shown, trail = None, list(walk.places)
        # With no steering, nobody knows whether the player should move.
        while each_way and walk.still and walk.trail.place and not walk.trail.samples[-1].is_held:
            if walk.still > _SHOWN_STRUGGLE and shown is None:
                shown = walk.trail
                if not is_thorough or self._is_won(terrain, place):
                    break
                if self._is_known("stuck", terrain, place):
                    terrain.exclude({walk.cell} if walk.cell else set())
                    break
            if shown and walk.still > STRUGGLE_SECONDS * DECISIONS_PER_SECOND:
                walk.trail = shown
                self._add("stuck", terrain, place, walk, trail, tick)
                terrain.exclude({walk.cell} if walk.cell else set())
                break
            yield from self._play(walk, [terrain.planner.mash(_SHOWN_STRUGGLE)])

    def judge_trap(self, walk: Walk, terrain: Terrain) -> Play[None]:
        """Struggles on for as long as the ground has no known way out."""
        trap, began, shown = _find_trap(walk, terrain), walk.trail, None
        if not trap or sum(cell.endings for cell in trap) < _ENDINGS_IN_A_TRAP:
            return
        assert walk.cell
        place, trail = walk.cell.place, list(walk.places)
        if self._is_known("stuck", terrain, place):
            terrain.exclude(trap)
            return
        second = began.period * DECISIONS_PER_SECOND
        while walk.trail.tick - began.tick < STRUGGLE_SECONDS * second:
            yield from self._play(walk, terrain.planner.roam(walk.cell.point, None))
            trap = _find_trap(walk, terrain)
            if not (trap and walk.trail.place) or walk.terrain is not terrain:
                return
            if walk.trail.samples[-1].is_held:
                return
            shown = shown or walk.trail
        walk.trail = shown or began
        assert trap
        hazard = self._add("stuck", terrain, place, walk, trail, began.tick)
        hazard.places += [cell.place for cell in trap]
        terrain.exclude(trap)

    def _is_known(self, kind: str, terrain: Terrain, place: Place) -> bool:
        for hazard in self.found:
            if hazard.kind == kind and hazard.is_near(terrain.scene, place):
                hazard.count += 1
                if all(dist(each, place) > hazard.radius / 4 for each in hazard.places):
                    hazard.places = [*hazard.places, place][:_MOST_PLACES]
                return True
        return False

    def _add(
        self, kind: str, terrain: Terrain, place: Place, walk: Walk, trail: list[Place], tick: int
    ) -> Hazard:
        """It ends the walk."""
        cells = _SAME_EDGE_3D if kind == "out_of_world" and len(place) == 3 else _SAME_PLACE
        shown, radius = walk.trail, cells * terrain.grid.size
        assert shown.place
        hazard = Hazard(
            kind,
            terrain.scene,
            place,
            radius,
            shown.route,
            tick,
            shown.place,
            shown.player,
            trail,
            [place],
        )
        self.found.append(hazard)
        self.news.append(hazard)
        walk.is_spent = True
        return hazard


def _is_falling(walk: Walk, terrain: Terrain) -> bool:
    recent = islice(reversed(walk.places), _LONG_FALL)
    return all((before[1] - after[1]) * terrain.grid.up > 0 for after, before in pairwise(recent))


def _find_trap(walk: Walk, terrain: Terrain) -> set[Cell] | None:
    """A little ground with no known way out, in a level that has much more."""
    trap = walk.cell and enclosure(walk.cell, _TRAP_WIDTH)
    if not trap or any(cell.has_outcome for cell in trap):
        return None
    return trap if len(terrain.ground.cells) > 3 * len(trap) else None


def _find_gap(walk: Walk, terrain: Terrain) -> Place:
    """Where a player who is outside last passed by known ground: the hole, or the edge."""
    reach = range(-_RIM, _RIM + 1)
    beside = list(product(reach, reach if terrain.grid.dimensions == 3 else [0]))
    for place in _backwards(walk, terrain.grid.size / 2):
        x, y, z = key_of(terrain.grid.point(place))
        if any((x + dx, y, z + dz) in terrain.ground.by_key for dx, dz in beside):
            return place
    return walk.stood_at or walk.trail.samples[-1].place or ()


def _backwards(walk: Walk, spacing: float) -> Iterator[Place]:
    for after, before in islice(pairwise(reversed(walk.places)), len(walk.flight)):
        parts = min(ceil(dist(after, before) / spacing), 20)
        for part in range(parts):
            yield tuple(a + (b - a) * part / parts for a, b in zip(after, before, strict=True))
