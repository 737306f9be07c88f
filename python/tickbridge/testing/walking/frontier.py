"""What the player has yet to get to in one level, and which of it is the most worth a try.

Floors that are a jump away from known ground come before those beside it, so the search spreads
coarsely first. Higher ones come before lower ones, since height is hard to gain and easy to spend.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.testing.walking.ground import Cell, Ground, Point

_MOST_FLOORS = 20_000
_MOST_PULLING = 40  # targets
# In cells:
_VISITED = 0.9  # A floor this near to known ground has been visited.
_COARSE = 4.0  # One this far is wholly new.
_PULL_RANGE = 5.0
_NEIGHBOURS = 2.0  # These share in a try.
_MUCH_NEARER = 0.7  # of its gap. With such new ground, a goal is worth trying afresh.
_EVEN_PULL = 0.35  # of every place, while no target is missing
_PULL, _RISE = 6.0, 2.0  # by how much these raise a floor's worth
_COST_OF_A_TRY = 25  # decisions, beyond those of getting there
_LEAST_LUCK = 0.5
_PLANNED = 0.7  # the chance of getting to a far target over surveyed floors
_PERSISTENCE = 0.65  # A target loses its promise by failures more slowly than anything else.
_ARRIVED, _AVOIDED = 3, 10  # tries


class Kind(IntEnum):
    """`GROUND` stands for any direction from a known cell."""

    TARGET = 0
    AREA = 1
    FLOOR = 2
    GROUND = 3


_WORTH = np.array([40.0, 5.0, 0.5])  # by kind
_ROAMING, _ROAMING_BLIND = 0.1, 1.0  # the worth of ground, with and without a survey of floors
_HASH = np.array([1, 1e3 + 0.37, 1e6 + 0.11])
_ROW = np.dtype(
    [
        ("point", "f4", 3),
        ("kind", "i1"),
        ("name", "O"),
        ("tries", "f4"),
        ("gap", "f4"),  # the least effort from known ground
        ("nearest", "i4"),  # the cell that it is from
        ("tried_gap", "f4"),
        ("pull", "f4"),  # from 0 to 1: how good a place it is to reach a target from
    ]
)


class Goal(NamedTuple):
    kind: Kind
    point: Point
    name: str
    tries: float
    gap: float
    nearest: Cell
    promise: float


class Frontier:
    """Its goals are rows of one array, so that all are weighed at once.

    Args:
        climb, leap: How high and how far the player can jump, in cells.
    """

    def __init__(self, ground: Ground, climb: float, leap: float, random: Random) -> None:
        self.climb, self.leap = climb, leap
        self._ground = ground
        self._rows = np.zeros(0, _ROW)
        self._known = 0  # cells
        self._has_floors = False
        self._pulling = np.zeros((0, 3), np.float32)
        self._random = np.random.default_rng(random.getrandbits(64))

    def effort(self, starts: ArrayLike, ends: ArrayLike) -> NDArray[np.float32]:
        """A distance in which a drop counts little, and a rise beyond any jump counts much."""
        way = np.asarray(ends, np.float32) - np.asarray(starts, np.float32)
        rise = way[..., 1]
        height = np.maximum(rise, -0.35 * rise) + 8 * np.maximum(rise - self.climb, 0)
        effort: NDArray[np.float32] = np.hypot(way[..., 0], way[..., 2]) + height
        return effort

    def add(self, kind: Kind, points: Sequence[Point], names: Sequence[str] = ()) -> None:
        rows = np.zeros(len(points), _ROW)
        if not len(rows):
            return
        rows["point"], rows["kind"], rows["name"] = points, kind, names or ""
        rows["gap"] = np.inf
        rows["pull"] = self._pull(rows["point"])
        self._has_floors |= kind == Kind.FLOOR
        rows = self._measure(rows, 0, self._known)
        self._rows = np.concatenate([self._rows, rows])
        if len(self._rows) > _MOST_FLOORS:
            rank = np.where(self._rows["kind"] == Kind.FLOOR, self._rows["gap"], -1)
            self._rows = self._rows[rank < np.median(rank[rank >= 0])]

    def set_targets(self, targets: Mapping[str, Point]) -> None:
        """Those that are yet to be reached."""
        rows = self._rows
        is_target = rows["kind"] == Kind.TARGET
        known = set(rows["name"][is_target])
        self._rows = rows[~is_target | np.array([name in targets for name in rows["name"]], bool)]
        points = np.array([*targets.values()], np.float32).reshape(-1, 3)
        self._pulling = self._random.permutation(points)[:_MOST_PULLING]
        new = [name for name in targets if name not in known]
        self.add(Kind.TARGET, [targets[name] for name in new], new)
        self._rows["pull"] = self._pull(self._rows["point"])
        self._ground.rows["pull"] = self._pull(self._ground.rows["point"])

    def note_new_ground(self) -> None:
        cells, known = self._ground.rows, self._known
        if len(cells) == known:
            return
        new = cells[known:]
        new["pull"] = self._pull(new["point"])
        if known:  # Ground amid well tried ground is not worth much either.
            apart = np.linalg.norm(new["point"][:, None] - cells["point"][:known], axis=2)
            new["tries"] = (cells["tries"][:known] * (apart < _NEIGHBOURS)).max(axis=1) / 2
        self._rows, self._known = self._measure(self._rows, known, len(cells)), len(cells)
        is_nearer = self._rows["gap"] < _MUCH_NEARER * self._rows["tried_gap"] - 1
        self._rows["tries"][is_nearer] /= 3
        self._rows["tried_gap"][is_nearer] = self._rows["gap"][is_nearer]

    def note_new_progress(self) -> None:
        """A way may have opened."""
        self._rows["tries"] *= np.where(self._rows["kind"] == Kind.TARGET, 0, 0.7)

    def note_dead_ends(self, points: Sequence[Point]) -> None:
        """No plan leads to these floors."""
        if points:
            rows, keys = self._rows, np.array(points, np.float32) @ _HASH
            rows["tries"] += 2 * np.isin(rows["point"] @ _HASH, keys) * (rows["kind"] == Kind.FLOOR)

    def avoid(self, point: Point) -> None:
        for rows in (self._rows, self._ground.rows):
            rows["tries"] += _AVOIDED * (np.linalg.norm(rows["point"] - point, axis=1) < _COARSE)

    def set_back(self, cell: Cell) -> None:
        """Its goals are then tried from other cells, if there are any nearby."""
        self._ground.rows["doubt"][cell.index] += 1
        self._ground.rows["tries"][cell.index] += 1
        is_from = self._rows["nearest"] == cell.index
        rows = self._rows[is_from]
        rows["gap"] = np.inf
        self._rows = np.concatenate([self._rows[~is_from], self._measure(rows, 0, self._known)])

    def forget_floors(self) -> None:
        """After the ground has lost cells."""
        self._rows = self._rows[self._rows["kind"] != Kind.FLOOR]
        self._known = len(self._ground.cells)
        self.measure_anew()

    def measure_anew(self) -> None:
        self._rows["gap"] = np.inf
        self._rows = self._measure(self._rows, 0, self._known)

    def note_try(self, goal: Goal, has_arrived: bool, weight: float = 1) -> None:
        if goal.kind == Kind.GROUND:
            rows = self._ground.rows
            rows["tries"] += weight * self._share(rows, goal)
            return
        rows = self._rows
        is_alike = rows["kind"] == goal.kind
        share = is_alike * self._share(rows, goal)
        if has_arrived:  # Whatever is still here after that has little more to give.
            share = _ARRIVED * (share == 1)
        rows["tries"] += weight * share
        rows["tried_gap"] = np.where(share > 0, rows["gap"], rows["tried_gap"])

    def is_direct(self, start: Point, goal: Goal) -> bool:
        """Whether to try for it from there, rather than from the nearest ground."""
        is_fresh = goal.tries < 1 and goal.kind != Kind.GROUND
        return is_fresh and bool(self.effort(start, goal.point) < goal.gap + self.leap)

    def choose(
        self, costs: NDArray[np.float32], here: Point | None, pace: float, only_ground: bool
    ) -> Goal:
        """The goal with the most promise for its cost, by some luck.

        Args:
            costs: The decisions that it takes to get to each cell.
            here: Where the player could set out from without any.
            pace: The decisions that it takes to cross a cell.
            only_ground: Leave out the targets and the areas.
        """
        rows, cells = self._rows, self._ground.rows
        cost = costs[rows["nearest"]] + rows["gap"] * pace
        if here is not None:
            direct = self.effort(here, rows["point"])
            is_direct = (rows["tries"] < 1) & (direct < rows["gap"] + self.leap)
            cost = np.where(is_direct, np.minimum(cost, direct * pace), cost)
        worth = _ROAMING if self._has_floors else _ROAMING_BLIND
        roaming = worth * (0.3 + _PULL * cells["pull"] ** 2) * self._height(cells) / _wear(cells)
        is_wanted = (rows["kind"] == Kind.FLOOR) | (not only_ground)
        promise = np.concatenate([self._worth(rows) * is_wanted, roaming])
        promise /= _COST_OF_A_TRY + np.concatenate([cost, costs])
        best = int((promise * self._random.uniform(_LEAST_LUCK, 1, len(promise))).argmax())
        if best < len(rows):
            return self._goal(best, float(promise[best]))
        cell = self._ground.cells[best - len(rows)]
        tries = float(cells["tries"][cell.index])
        return Goal(Kind.GROUND, cell.point, "", tries, 0, cell, float(promise[best]))

    def choose_next(self, chosen: Sequence[Goal]) -> Goal | None:
        """A target or an area that is easy to go on to from the last of those."""
        rows = self._rows
        effort = self.effort(chosen[-1].point, rows["point"])
        is_open = (effort < self.leap) & (rows["tries"] < 2) & (rows["kind"] != Kind.FLOOR)
        for goal in chosen:
            is_open &= np.linalg.norm(rows["point"] - goal.point, axis=1) > 0.01
        if not is_open.any():
            return None
        promise = is_open * _WORTH[rows["kind"]] / _wear(rows) / (1 + effort)
        return self._goal(int(promise.argmax()), 0)

    def nearest_target(self, point: Point) -> Point | None:
        if not len(self._pulling):
            return None
        x, y, z = self._pulling[self.effort(point, self._pulling).argmin()].tolist()
        return x, y, z

    def _goal(self, index: int, promise: float) -> Goal:
        point, kind, name, tries, gap, nearest, *_ = self._rows[index].tolist()
        cell = self._ground.cells[nearest]
        return Goal(Kind(kind), tuple(point.tolist()), name, tries, gap, cell, promise)

    def _worth(self, rows: np.ndarray) -> NDArray[np.float64]:
        chance = np.minimum(1, self.leap / np.maximum(rows["gap"], 1e-3)) ** 2
        if self._has_floors:  # A plan may lead to it.
            chance = np.where(rows["kind"] == Kind.TARGET, np.maximum(chance, _PLANNED), chance)
        rise = rows["point"][:, 1] - self._ground.rows["point"][rows["nearest"], 1]
        news = np.minimum(rows["gap"] / _COARSE, 1) ** 2 * (1 + _RISE * (rise > 0.5))
        floor = news * (1 + _PULL * rows["pull"]) * self._height(rows) * chance
        wear = np.where(rows["kind"] == Kind.TARGET, _wear(rows) ** _PERSISTENCE, _wear(rows))
        worth: NDArray[np.float64] = _WORTH[rows["kind"]] * chance / wear
        return np.where(rows["kind"] == Kind.FLOOR, worth * floor, worth)

    def _height(self, rows: np.ndarray) -> NDArray[np.float32]:
        """From 1 at the lowest known ground to 2 at the highest."""
        heights = self._ground.rows["point"][:, 1]
        span = max(float(np.ptp(heights)), _COARSE)
        factor: NDArray[np.float32] = 1 + np.clip(
            (rows["point"][:, 1] - heights.min()) / span, 0, 1
        )
        return factor

    def _pull(self, points: NDArray[np.float32]) -> NDArray[np.float32]:
        if not len(self._pulling):
            return np.full(len(points), _EVEN_PULL, np.float32)
        least = self.effort(points[:, None], self._pulling).min(axis=1)
        pull: NDArray[np.float32] = 1 / (1 + least / _PULL_RANGE)
        return pull

    def _measure(self, rows: np.ndarray, first: int, end: int) -> np.ndarray:
        """Takes those cells into account, and leaves out the floors that they lie on."""
        cells = self._ground.rows[:end]
        step = max(200_000 // max(len(rows), 1), 1)
        for start in range(first, end if len(rows) else first, step):
            some = cells[start : start + step, None]
            effort = self.effort(some["point"], rows["point"]) + some["doubt"]
            is_less = (least := effort.min(axis=0)) < rows["gap"]
            rows["gap"][is_less] = least[is_less]
            rows["nearest"][is_less] = start + effort.argmin(axis=0)[is_less]
        kept: np.ndarray = rows[(rows["kind"] != Kind.FLOOR) | (rows["gap"] > _VISITED)]
        return kept

    @staticmethod
    def _share(rows: np.ndarray, goal: Goal) -> NDArray[np.float64]:
        apart = np.linalg.norm(rows["point"] - goal.point, axis=1)
        return np.where(apart < 0.01, 1, np.where(apart < _NEIGHBOURS, 0.5, 0))


def _wear(rows: np.ndarray) -> NDArray[np.float32]:
    wear: NDArray[np.float32] = (1 + rows["tries"]) ** 2
    return wear
