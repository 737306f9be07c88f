"""The cells of the level that the player has been in, each with the shortest route there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from math import dist, floor
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickbridge.testing.explore.agent.walk import Input, Place, Route, Situation, Walk

MAX_CELLS = 50_000
MAX_ROUTE = 6_000  # decisions
_MOST_WEIGHED = 2_000  # cells in one choice
_MOST_IN_THE_AIR = 30  # of them
_MISSES_TO_FORGET = 2
_LONGEST_HOP = 40  # decisions
_SLIP_COST = 5  # decisions, beyond those of the hop that failed
_COST_OF_A_TRY = 40  # decisions, beyond those of getting there
_VISITS_PER_TRY = 5
_AIR_PROMISE, _GOAL_PROMISE = 0.05, 6  # beside 1 for plain ground
_GOAL_RANGE = 5  # cells
_GREED = 4  # the power to which a cell's promise is raised for its chance

Spot: TypeAlias = tuple[int, ...]  # the stage, and the cell's index on each axis


class Goal(NamedTuple):
    """Where a target is that has not been reached."""

    stage: int
    place: Place


@dataclass(slots=True)
class Hop:
    """Inputs that once led from one cell's ground to another's. They may not do so again."""

    inputs: list[Input]
    failures: float = 0

    @property
    def cost(self) -> float:
        return len(self.inputs) + (len(self.inputs) + _SLIP_COST) * self.failures**2


@dataclass(slots=True, eq=False)
class Cell:
    """A small square or cube of a scene, at one state of progress.

    Attributes:
        place: Where its route ends. `None` for a menu.
        visits: Decisions that exploring spent here, not counting returns.
        tries: How often the search returned here.
        misses: How often its route led elsewhere.
        exits: The cells where the player stood next after standing here.
        has_outcome: From here the player has died, or reached a target.
        shunned: Entering it hangs the game or traps the player.
        headings: How often each was taken from here.
    """

    spot: Spot
    place: Place | None
    route: Route
    stands: bool
    visits: int = 0
    tries: int = 0
    misses: int = 0
    was_missed_by_hops: bool = False
    exits: dict["Cell", Hop] = field(default_factory=dict)
    has_outcome: bool = False
    shunned: bool = False
    headings: Counter[object] = field(default_factory=Counter)

    def note_hop(self, end: "Cell", inputs: list[Input]) -> None:
        hop, known = Hop(inputs[:_LONGEST_HOP]), self.exits.get(end)
        if known is None or (hop.cost < known.cost and hop.inputs != known.inputs):
            self.exits[end] = hop


class Archive:
    """At most `MAX_CELLS` cells.

    Attributes:
        size: Of a cell, in the game's units. With 0 it is not known yet, and no place is kept.
        visits: By spot, whatever the player's progress.
        ground: The spots where the player has stood.
        has_forgotten: There were more cells than it keeps.
    """

    def __init__(self) -> None:
        self.size = 0.0
        self.cells: dict[tuple[int, Spot], Cell] = {}
        self.visits: Counter[Spot] = Counter()
        self.ground: set[Spot] = set()
        self.has_forgotten = False

    def spot(self, stage: int, place: Place | None) -> Spot:
        return (stage, *(floor(number / self.size) for number in place or ()))

    def find(self, moment: Situation) -> Cell | None:
        if moment.place and not self.size:
            return None
        return self.cells.get((moment.progress, self.spot(moment.stage, moment.place)))

    def enter(self, walk: Walk) -> Cell | None:
        """Notes where the walk is, and keeps its route if that is the best one there."""
        now = walk.now
        if now.over or now.outside or (now.place and not self.size):
            return None
        spot, stands = self.spot(now.stage, now.place), walk.stands
        cell = self.cells.get((now.progress, spot))
        if cell is None:
            if len(self.cells) >= MAX_CELLS:
                self._forget_half()
            cell = self.cells[now.progress, spot] = Cell(spot, now.place, walk.route, stands)
        elif (stands, -walk.route.length) > (cell.stands, -cell.route.length) or (
            cell.misses >= _MISSES_TO_FORGET and stands >= cell.stands
        ):
            cell.place, cell.route, cell.stands, cell.misses = now.place, walk.route, stands, 0
        if stands:
            self.ground.add(spot)
        return cell

    def choose(
        self, random: Random, goals: Sequence[Goal], costs: Mapping[Cell, float]
    ) -> Cell | None:
        """A rarely tried cell, by preference on the ground, near a goal and quick to get to.

        Args:
            costs: The decisions that it takes to get to some cells without a restart.
        """
        usable = [c for c in self.cells.values() if not c.shunned and c.route.length < MAX_ROUTE]
        cells = _some([cell for cell in usable if cell.stands], _MOST_WEIGHED, random)
        cells += _some([cell for cell in usable if not cell.stands], _MOST_IN_THE_AIR, random)
        if not cells:
            return None
        effort = [1 + c.tries + (c.visits + self.visits[c.spot]) / _VISITS_PER_TRY for c in cells]
        way = [_COST_OF_A_TRY + min(c.route.length, costs.get(c, MAX_ROUTE)) for c in cells]
        ground = np.where([cell.stands for cell in cells], 1, _AIR_PROMISE)
        promise = ground * (1 + _GOAL_PROMISE * self._nearness(cells, goals)) / effort / way
        return random.choices(cells, (promise**_GREED).tolist())[0]

    def ways_from(
        self, start: Cell, goal: Cell | None = None
    ) -> tuple[dict[Cell, float], dict[Cell, Cell]]:
        """The cost of hopping to each cell nearby, and the cell before it on the way."""
        costs: dict[Cell, float] = {}
        before: dict[Cell, Cell] = {}
        queue, order = [(0.0, 0, start, start)], 0
        while queue and goal not in costs and len(costs) < _MOST_WEIGHED:
            cost, _, cell, previous = heappop(queue)
            if cell in costs:
                continue
            costs[cell], before[cell] = cost, previous
            for other, hop in cell.exits.items():
                if other not in costs and not other.shunned:
                    order += 1
                    heappush(queue, (cost + hop.cost, order, other, cell))
        return costs, before

    def enclosure(self, cell: Cell, width: float) -> set[Cell] | None:
        """All the ground that is known to be reachable from a cell, if none is `width` away."""
        found, pending = {cell}, [cell]
        while pending:
            for other in pending.pop().exits.keys() - found:
                if other.spot[0] != cell.spot[0] or dist(other.spot, cell.spot) > width:
                    return None
                found.add(other)
                pending.append(other)
        return found

    def _nearness(self, cells: list[Cell], goals: Sequence[Goal]) -> NDArray[np.float64]:
        """From 0 to 1, which the ground that is nearest to some goal has, however far that is."""
        places = np.array([(*(cell.place or ()), 0, 0, 0)[:3] for cell in cells], np.float64)
        stages = np.array([cell.spot[0] if cell.stands else np.nan for cell in cells])
        nearness = np.zeros(len(cells))
        for stage, goal in goals:
            if (here := stages == stage).any():
                apart = np.linalg.norm(places[here] - (*goal, 0)[:3], axis=1) / self.size
                near = np.exp((apart.min() - apart) / _GOAL_RANGE)
                nearness[here] = np.maximum(nearness[here], near)
        return nearness

    def _forget_half(self) -> None:
        """Keeps the ground before the air, and the rarely visited before the well known."""
        self.has_forgotten = True
        ranked = sorted(self.cells.items(), key=lambda item: (not item[1].stands, item[1].visits))
        self.cells = dict(ranked[: MAX_CELLS // 2])
        kept = set(self.cells.values())
        for cell in kept:
            cell.has_outcome |= not cell.exits.keys() <= kept  # so that it never looks like a trap
            cell.exits = {other: hop for other, hop in cell.exits.items() if other in kept}
        spots = {cell.spot for cell in kept}
        self.ground &= spots
        self.visits = Counter({spot: self.visits[spot] for spot in spots})


def _some(cells: list[Cell], most: int, random: Random) -> list[Cell]:
    """The newest, and a sample of the others."""
    if len(cells) <= most:
        return cells
    return cells[-most // 2 :] + random.sample(cells[: -most // 2], most // 2)
