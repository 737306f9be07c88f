"""The floors that rays have found, and plans over them for where the player has never been.

A plan is only a guess, since rays from above miss thin walls. Each slip makes that step dearer.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import product
from math import ceil, floor, hypot, inf, sqrt
from typing import NamedTuple

from tickbridge.testing.walking.ground import Point

_MOST_COLUMNS = 60_000
_MOST_EXPANDED = 2_500  # floors in one plan
# In cells, and so are the costs:
_STEP = 0.6  # A greater rise takes a jump.
_TOUCH = 0.8  # how far beyond a jump's top a thing may be
_FARTHEST = 6
_JUMP_COST, _ROOF_COST, _SLIP_COST = 1.5, 6, 6
_GREED = 1.2  # of the search, for floors that lie toward the known ground


class Plan(NamedTuple):
    """`stones` lead from known ground to the last floor before the goal.

    With none, `dead_ends` are all the floors from which the goal can be reached.
    """

    stones: list[Point]
    dead_ends: Iterable[Point] = ()


class FloorMap:
    """Floors lie in columns, one for each cell across and along.

    Attributes:
        climb, leap: How high the player can jump, and how far on level ground.
    """

    def __init__(self, dimensions: int) -> None:
        self.climb = self.leap = 1.0
        self._columns: dict[tuple[int, int], list[Point]] = defaultdict(list)
        self._rims: dict[Point, bool] = {}
        self._slips: Counter[tuple[float, ...]] = Counter()
        across = range(-_FARTHEST, _FARTHEST + 1)
        offsets = product(across, across if dimensions == 3 else [0])
        self._offsets = sorted((hypot(x, z), x, z) for x, z in offsets)
        self._sides = [(x, z) for apart, x, z in self._offsets if apart == 1]

    def __bool__(self) -> bool:
        return bool(self._columns)

    def add(self, points: Iterable[Point]) -> None:
        for point in points if len(self._columns) < _MOST_COLUMNS else ():
            column = self._columns[floor(point[0]), floor(point[2])]
            if all(abs(point[1] - other[1]) > _STEP for other in column):
                column.append(point)
                self._rims.clear()

    def note_slip(self, start: Point, end: Point) -> None:
        self._slips[_coarse(start, end)] += 1

    def count_slips(self, start: Point, end: Point) -> int:
        return self._slips.get(_coarse(start, end), 0)

    def plan(self, goal: Point, toward: Point, cost_from: Callable[[Point], float]) -> Plan:
        """A* search, backwards. `cost_from` is infinite for a floor that is not known ground."""
        after: dict[Point, Point] = {}
        costs = {goal: 0.0}
        queue: list[tuple[float, bool, Point, Point]] = [(0.0, False, goal, goal)]
        while queue and len(after) < _MOST_EXPANDED:
            _, is_start, point, later = heappop(queue)
            if is_start:
                stones = [point]
                while after[stones[-1]] != goal:
                    stones.append(after[stones[-1]])
                return Plan(stones)
            if point in after:
                continue
            after[point] = later
            if point != goal and (start := cost_from(point)) < inf:
                heappush(queue, (costs[point] + start, True, point, later))
            for earlier, step in self._steps_to(point, point == goal):
                cost = costs[point] + step
                if cost < costs.get(earlier, inf):
                    costs[earlier] = cost
                    rest = _GREED * hypot(earlier[0] - toward[0], earlier[2] - toward[2])
                    heappush(queue, (cost + rest, False, earlier, point))
        return Plan([], () if queue else after)

    def _steps_to(self, end: Point, is_goal: bool) -> Iterator[tuple[Point, float]]:
        x, z, columns = floor(end[0]), floor(end[2]), self._columns
        climb = self.climb + _TOUCH * is_goal
        farthest = min(1.3 * self.leap + 1, _FARTHEST) if is_goal or self._is_rim(end) else 1.5
        for apart, dx, dz in self._offsets:
            if apart > farthest:
                return
            for start in columns.get((x + dx, z + dz), ()):
                rise = end[1] - start[1]
                if apart < 1.5 and abs(rise) <= _STEP:
                    cost = apart
                elif rise > climb or not (apart < 1.5 or self._is_rim(start)):
                    continue
                else:
                    reach = 1 + self.leap * (1 + sqrt(1 - rise / climb)) / 2
                    if apart > reach:
                        continue
                    risk = 8 * (apart / reach) ** 4 + 4 * (max(rise, 0) / climb) ** 4
                    cost = apart + _JUMP_COST + risk + self._obstacles(start, end, apart)
                yield (
                    start,
                    cost + _SLIP_COST * (self.count_slips(start, end) if self._slips else 0) ** 2,
                )

    def _obstacles(self, start: Point, end: Point, apart: float) -> float:
        """The cost of the walls between two floors, and of a floor that is over the lower one."""
        low, high = sorted((start, end), key=lambda point: point[1])
        over = self._columns.get((floor(low[0]), floor(low[2])), ())
        cost = _ROOF_COST * any(low[1] + _STEP < each[1] <= high[1] + _STEP for each in over)
        parts = ceil(apart)
        for part in range(1, parts):
            x, z = (start[i] + (end[i] - start[i]) * part / parts for i in (0, 2))
            column = self._columns.get((floor(x), floor(z)))
            if column and min(each[1] for each in column) > high[1] + _STEP:
                return inf
        return cost

    def _is_rim(self, point: Point) -> bool:
        if point not in self._rims:
            x, z = floor(point[0]), floor(point[2])
            beside = (self._columns.get((x + dx, z + dz), ()) for dx, dz in self._sides)
            self._rims[point] = not all(
                any(abs(each[1] - point[1]) <= _STEP for each in column) for column in beside
            )
        return self._rims[point]


def is_step(start: Point, end: Point) -> bool:
    """Whether a plan walks between two floors, and does not jump."""
    return abs(end[1] - start[1]) <= _STEP and hypot(end[0] - start[0], end[2] - start[2]) < 1.5


def _coarse(start: Point, end: Point) -> tuple[float, ...]:
    """A slip also tells of the steps beside it."""
    (a, b, c), (d, e, f) = start, end
    return a // 2, b // 2, c // 2, d // 2, e // 2, f // 2
