"""The ground that the player has stood on in one level, and the known ways over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from math import dist, floor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tickbridge.testing.walking.trail import Place

_OFF_THE_GRID = 0.37  # of a cell. Floors lie at round heights, where cells must not meet.
_MOST_STATES = 8  # of progress, for which one cell keeps a route
_MISSES_TO_FORGET = 2
_FAILURES_TO_FORGET = 3
_SLIP_COST = 8  # decisions, beyond those of the edge that failed
_MOST_PLANNED = 600  # cells in one search for ways

Point: TypeAlias = tuple[float, float, float]  # in cells: across, up, and along


class Grid(NamedTuple):
    """Turns the places of any game into points, whose second number is the height, and back."""

    size: float
    dimensions: int
    is_flat: bool
    up: int

    def point(self, place: Place) -> Point:
        x, y, size = place[0], place[1], self.size
        if self.is_flat:
            return x / size, 0.0, y / size
        return x / size, self.up * y / size, place[2] / size if len(place) == 3 else 0.0

    def place(self, point: Sequence[float]) -> Place:
        x, up, z = (float(number) * self.size for number in point)
        return (x, z) if self.is_flat else (x, self.up * up, z)[: self.dimensions]


def key_of(point: Sequence[float]) -> tuple[int, int, int]:
    return floor(point[0]), floor(point[1] + _OFF_THE_GRID), floor(point[2])


@dataclass(slots=True)
class Arrival:
    """The earliest that a game has come to a cell. `misses` counts the returns that were no use."""

    route: Any
    tick: int
    misses: int = 0


@dataclass(slots=True)
class Edge:
    """A way that once led from one cell to another. It may not do so again.

    Attributes:
        buttons: `None` on foot. For a flight, the controls of each decision that did not steer.
        takeoff, landing: Of a flight.
    """

    decisions: float
    buttons: tuple[int, ...] | None = None
    takeoff: Place = ()
    landing: Place = ()
    failures: float = 0

    @property
    def cost(self) -> float:
        risk = (self.buttons is not None) * 0.5 + self.failures
        return self.decisions + (self.decisions + _SLIP_COST) * risk**2


@dataclass(slots=True, eq=False)
class Cell:
    """A small square or cube in which the player has stood.

    Attributes:
        index: Its row in `Ground.rows`.
        arrivals: By the player's progress.
        endings: How many bursts have left the player here.
        has_outcome: From here the player has died, or reached a target.
        is_excluded: It traps the player, or crashes the game.
    """

    index: int
    place: Place
    point: Point
    arrivals: dict[int, Arrival] = field(default_factory=dict)
    exits: dict["Cell", Edge] = field(default_factory=dict)
    endings: int = 0
    has_outcome: bool = False
    is_excluded: bool = False

    def link(self, other: "Cell", edge: Edge) -> None:
        known = self.exits.get(other)
        if known is None or edge.cost < known.cost:
            self.exits[other] = edge

    def note_failure(self, other: "Cell") -> None:
        if edge := self.exits.get(other):
            edge.failures += 1
            if edge.failures >= _FAILURES_TO_FORGET and not edge.landing:
                del self.exits[other]


class Ground:
    """It is Go-Explore's archive (Ecoffet et al., 2019), with the ways between its cells.

    Attributes:
        rows: For each cell, what choosing needs. `tick` is that of its earliest arrival,
            and `doubt` counts as effort on every way from there.
    """

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.by_key: dict[tuple[int, int, int], Cell] = {}
        fields = [
            ("point", "f4", 3),
            ("tick", "f4"),
            ("tries", "f4"),
            ("pull", "f4"),
            ("doubt", "f4"),
        ]
        self._rows = np.zeros(64, fields)

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: len(self.cells)]

    def enter(self, place: Place, point: Point, progress: int, route: Any, tick: int) -> Cell:
        """Keeps the route if it is the best one there."""
        cell = self.by_key.get(key := key_of(point))
        if cell is None:
            cell = self.by_key[key] = Cell(len(self.cells), place, point)
            if cell.index == len(self._rows):
                self._rows = np.concatenate([self._rows, np.zeros_like(self._rows)])
            self._rows[cell.index] = (point, tick, 0, 0, 0)
            self.cells.append(cell)
        known = cell.arrivals.get(progress)
        if known is None or tick < known.tick or known.misses >= _MISSES_TO_FORGET:
            cell.arrivals[progress] = Arrival(route, tick)
            if len(cell.arrivals) > _MOST_STATES:
                del cell.arrivals[max(cell.arrivals, key=lambda state: cell.arrivals[state].tick)]
            earliest = min(each.tick for each in cell.arrivals.values())
            self._rows["tick"][cell.index] = np.inf if cell.is_excluded else earliest
        return cell

    def ways_from(
        self, start: Cell, goal: Cell | None = None
    ) -> tuple[dict[Cell, float], dict[Cell, Cell]]:
        """The decisions to each cell nearby, and the cell before it on the way."""
        costs: dict[Cell, float] = {}
        before: dict[Cell, Cell] = {}
        queue, order = [(0.0, 0, start, start)], 0
        while queue and goal not in costs and len(costs) < _MOST_PLANNED * (4 if goal else 1):
            cost, _, cell, previous = heappop(queue)
            if cell in costs:
                continue
            costs[cell], before[cell] = cost, previous
            for other, edge in cell.exits.items():
                if other not in costs and not other.is_excluded:
                    order += 1
                    heappush(queue, (cost + edge.cost, order, other, cell))
        return costs, before

    def keep_least_tried(self, count: int) -> None:
        rows = self.rows
        indices = np.sort(np.argsort(rows["tries"], kind="stable")[:count])
        self._rows = np.concatenate([rows[indices], np.zeros_like(rows[indices])])
        self.cells = [self.cells[index] for index in indices]
        kept = set(self.cells)
        self.by_key = {key: cell for key, cell in self.by_key.items() if cell in kept}
        for index, cell in enumerate(self.cells):
            cell.index = index
            cell.has_outcome |= not cell.exits.keys() <= kept  # so that it never looks like a trap
            cell.exits = {other: edge for other, edge in cell.exits.items() if other in kept}


def enclosure(cell: Cell, width: float) -> set[Cell] | None:
    """All the ground that is known to be reachable from a cell, if none is `width` away."""
    found, pending = {cell}, [cell]
    while pending:
        for other in pending.pop().exits.keys() - found:
            if dist(other.point, cell.point) > width:
                return None
            found.add(other)
            pending.append(other)
    return found


def way_to(goal: Cell, before: dict[Cell, Cell]) -> Iterator[Cell]:
    """Backwards, as `ways_from` has found it."""
    yield goal
    while before[goal] is not goal:
        goal = before[goal]
        yield goal
