"""Judges whether the player has left the world, or is stuck. Both take patience to be sure of."""

from collections.abc import Iterator
from itertools import islice, pairwise, product
from math import ceil, dist

from tickbridge.testing.explore.agent.archive import Archive, Cell
from tickbridge.testing.explore.agent.outing import Outing
from tickbridge.testing.explore.agent.walk import DECISIONS_PER_SECOND, Input, Place, Play, Walk

FALL_SECONDS = 10  # that a game gets to handle a player who is outside its world
STRUGGLE_SECONDS = 40  # of input that fails to free a player
FROZEN_SUSPICION = 15  # decisions
_TRAP_WIDTH = 12  # cells; anything larger is a part of the level
_LONG_FALL = 3 * DECISIONS_PER_SECOND
_FAR = 8  # cells
_RIM = 3  # cells
_WALKING_ON = 3 * DECISIONS_PER_SECOND


def seems_to_leave(walk: Walk, has_bounds: bool) -> bool:
    """Where the engine does not know the world's bounds, only a long fall tells."""
    if has_bounds or walk.now.outside:
        return bool(walk.now.outside)
    recent = [moment.place for moment in walk.moments[-_LONG_FALL:] if moment.place]
    if len(recent) < _LONG_FALL:
        return False
    drops = [after[1] - before[1] for before, after in pairwise(recent)]
    return all(drop > 0 for drop in drops) or all(drop < 0 for drop in drops)


def has_left(walk: Walk, rest: Input, cell_size: float, has_bounds: bool) -> Play[bool]:
    """Goes on as before for a while, and waits. Is the player still out, and farther away?"""
    left, stage, last = walk.now.place, walk.now.stage, walk.route.last or rest
    for decision in range(FALL_SECONDS * DECISIONS_PER_SECOND):
        yield from walk.step(last if decision < _WALKING_ON else rest)
        now = walk.now
        if now.over or not now.place or now.stage != stage or not seems_to_leave(walk, has_bounds):
            return False
        # One may walk off a map without walls, but not fall from it for ever.
        if now.outside == 1 and decision > _WALKING_ON and walk.stands:
            return False
    assert left is not None
    assert walk.now.place is not None
    return dist(left, walk.now.place) > _FAR * cell_size


def find_gap(walk: Walk, archive: Archive) -> Place | None:
    """Where a player who is outside last passed by known ground: the hole, or the edge."""
    places = [moment.place for moment in walk.moments if moment.place]
    if not archive.size or not places:
        return walk.last_place
    reach = range(-_RIM, _RIM + 1)
    beside = list(product([0], reach, [0], *[reach] * (len(places[-1]) - 2)))
    for place in _backwards(places, archive.size / 2):
        spot = archive.spot(walk.now.stage, place)
        if any(tuple(map(sum, zip(spot, to, strict=False))) in archive.ground for to in beside):
            return place
    return places[0]


def _backwards(places: list[Place], spacing: float) -> Iterator[Place]:
    for after, before in islice(pairwise(reversed(places)), 20 * DECISIONS_PER_SECOND):
        if len(after) != len(before):
            return
        parts = min(ceil(dist(after, before) / spacing), 20)
        for part in range(parts):
            yield tuple(a + (b - a) * part / parts for a, b in zip(after, before, strict=True))


def is_frozen(walk: Walk, decisions: int) -> bool:
    """Whether a player who could move before has stood on one point for so long."""
    place = walk.now.place
    if place is None or len(walk.moments) <= decisions:
        return False
    if any(not m.place or dist(m.place, place) > 1e-2 for m in walk.moments[-decisions:]):
        return False
    # It must have been steered: a player who only drops to the ground may be the wrong node.
    return any(m.place and m.place[::2] != place[::2] for m in walk.moments)


def seems_trapped(outing: Outing, archive: Archive, since: int) -> bool:
    """Frozen ever since so many inputs, or on ground with no known way out."""
    walk = outing.walk
    if not walk.now.place or not archive.size:
        return False
    if is_frozen(walk, walk.route.length - since + FROZEN_SUSPICION):
        return not _has_won(walk, walk.now.place, archive.size)
    return find_trap(outing, archive) is not None


def find_trap(outing: Outing, archive: Archive) -> set[Cell] | None:
    """A little ground with no known way out, in a level that has much more."""
    trap = outing.ground and archive.enclosure(outing.ground, _TRAP_WIDTH)
    if not trap or any(cell.has_outcome for cell in trap):
        return None
    level = sum(spot[0] == outing.walk.now.stage for spot in archive.ground)
    return trap if level > 3 * len({cell.spot for cell in trap}) else None


def _has_won(walk: Walk, place: Place, cell_size: float) -> bool:
    """A game may well hold the player at a target that was the last thing to be touched."""
    for moment in reversed(walk.moments):
        if any(sighting.kind == "reached" for sighting in moment.sightings):
            return dist(moment.place or place, place) < 3 * cell_size
    return False
