"""All that the search knows of one level."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from math import dist
from random import Random

import numpy as np

from tickbridge.testing.walking.floor_map import FloorMap
from tickbridge.testing.walking.frontier import Frontier, Goal, Kind
from tickbridge.testing.walking.ground import Arrival, Cell, Edge, Grid, Ground, Point, key_of
from tickbridge.testing.walking.motion import Motion
from tickbridge.testing.walking.moves import Survey
from tickbridge.testing.walking.planner import Planner
from tickbridge.testing.walking.trail import SAME_HEIGHT, Place, Trail

# The size of a cell, in strides. A volume has many more of them.
_STRIDES_2D, _STRIDES_3D = 1.5, 2.5
_LEAST_CLIMB, _LEAST_LEAP = 0.7, 5.0  # cells
_STILL = 0.01  # strides
_BLOCK, _BLOCK_HEIGHT = 6, 24  # cells that are surveyed together
_MOST_BLOCKS = 150  # in one survey
_MOST_BETWEEN = 400  # blocks that are surveyed for the sake of targets
_KNOWN_WAY = 0.2  # the cost of known ground, beside that of a plan
_MOST_AREAS, _MOST_CLIFFS = 200, 60
_ELSEWHERE = 0.5  # a chance
_MOST_PLANS = 6  # in one choice
_BESIDE = 1.5  # cells; a goal this near needs no plan
_MOST_STATES = 64  # of progress
_FLIGHT = 20  # decisions. A player who still rises after as many can fly or swim.
_REMEMBERED = 600  # places of a walk


@dataclass(eq=False)
class Walk:
    """A running game, and what the search remembers along it.

    Attributes:
        trail: The last.
        terrain: `None` until it is known how the player moves.
        cell: Where the player last stood, which was at `stood_at`.
        flight: The controls that were held in each decision since.
        still: For how many decisions the player has not moved.
        earned: The ticks of detour that have paid, by reaching a target.
        arrival: The one that it has just returned to.
        is_spent: It is of no more use, though the game may go on.
    """

    trail: Trail
    terrain: "Terrain | None" = None
    cell: Cell | None = None
    stood_at: Place = ()
    flight: list[int] = field(default_factory=list)
    places: deque[Place] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    still: int = 0
    earned: float = 0
    arrival: tuple[Cell, Arrival] | None = None
    is_spent: bool = False
    has_probed: bool = False

    def note_target(self) -> None:
        """It has just reached a new one."""
        if self.cell:
            self.cell.has_outcome = True
            self.earned = self.trail.tick - min(each.tick for each in self.cell.arrivals.values())


class Terrain:
    """It takes in trails.

    Attributes:
        states: Each progress that the player has had here, with a cell where it had that.
        cliffs: As in a `Burst`.
        promise: That of the last goal that was chosen here.
    """

    def __init__(self, scene: str, motion: Motion, random: Random) -> None:
        strides = _STRIDES_3D if motion.dimensions == 3 else _STRIDES_2D
        size = strides * motion.stride
        self.scene, self.motion = scene, motion
        self.grid = Grid(size, motion.dimensions, motion.is_flat, motion.up)
        self.ground = Ground()
        self.floors = FloorMap(motion.dimensions)
        self.frontier = Frontier(self.ground, _LEAST_CLIMB, _LEAST_LEAP, random)
        self.planner = Planner(motion, self.grid, self.ground, random)
        self.states: dict[int, Cell] = {}
        self.cliffs: deque[tuple[Place, Place]] = deque(maxlen=_MOST_CLIFFS)
        self.promise = np.inf
        self._random = random
        self._areas: set[str] = set()
        self._blocks: set[tuple[int, int, int]] = set()
        self._unsurveyed: list[tuple[int, int, int]] = []
        self._note_jumps()

    def take(self, walk: Walk, trail: Trail, count: int) -> None:
        """Notes the first `count` samples of the walk's next trail."""
        samples, known = trail.samples, len(self.ground.cells)
        for index in range(1, count):
            before, now = samples[index - 1], samples[index]
            assert before.place
            assert now.place
            walk.places.append(now.place)
            is_still = dist(before.place, now.place) < _STILL * self.motion.stride
            walk.still = walk.still + 1 if is_still else 0
            walk.flight.append(now.held & ~self.motion.steering.controls)
            rise = (now.place[1] - before.place[1]) * self.grid.up
            flies = len(walk.flight) > _FLIGHT and rise > 0
            stands = self.grid.is_flat or now.on_floor or abs(rise) < SAME_HEIGHT or flies
            if stands and not now.outside:
                self.stand(walk, trail, index)
        self._note_jumps()
        floors = [self.grid.point(place) for place in trail.floors]
        self.floors.add(floors)
        self.frontier.add(Kind.FLOOR, floors)
        self._note_new_ground(known)

    def stand(self, walk: Walk, trail: Trail, index: int) -> None:
        """Notes that the player stood at that sample."""
        now, known = trail.samples[index], len(self.ground.cells)
        assert now.place
        tick = trail.tick - (len(trail.samples) - 1 - index) * trail.period
        cell = self.ground.enter(
            now.place, self.grid.point(now.place), now.progress, trail.route, tick
        )
        if now.progress not in self.states and len(self.states) < _MOST_STATES:
            self.states[now.progress] = cell
            self.frontier.note_new_progress()
        if walk.cell and walk.cell is not cell:
            self._link(walk, cell, now.place)
            if len(self.ground.cells) > known and len(walk.flight) > 2 and any(walk.flight):
                self.planner.remember(walk.flight[:_FLIGHT])
        elif walk.cell is None:
            self._note_new_ground(known)
        walk.cell, walk.stood_at, walk.flight = cell, now.place, []

    def add_areas(self, areas: dict[str, Place]) -> None:
        new = [name for name in areas if name not in self._areas]
        new = [name for name in new if len(areas[name]) == self.grid.dimensions]
        new = new[: _MOST_AREAS - len(self._areas)]
        self._areas.update(new)
        self.frontier.add(Kind.AREA, [self.grid.point(areas[name]) for name in new], new)

    def set_targets(self, places: dict[str, Place]) -> None:
        """Those that are yet to be reached."""
        fitting = {name: at for name, at in places.items() if len(at) == self.grid.dimensions}
        points = {name: self.grid.point(at) for name, at in fitting.items()}
        self.frontier.set_targets(points)
        if points and not self.grid.is_flat:
            self._survey_between([self.ground.cells[0].point, *points.values()])

    def note_slip(self, cells: Sequence[Cell], trail: Trail) -> None:
        """A move through these cells has failed. It blames the edge that it came to."""
        places = (sample.place for sample in trail.samples)
        passed = {self.find(at) for at in places if at and len(at) == self.grid.dimensions}
        last = max((index for index, cell in enumerate(cells[:-1]) if cell in passed), default=0)
        if len(cells) > 1:
            cells[last].note_failure(cells[last + 1])

    @property
    def lacks_survey(self) -> bool:
        return bool(self._unsurveyed)

    def take_survey(self) -> Survey | None:
        """The blocks near new ground, whose floors are not known yet."""
        blocks, self._unsurveyed = self._unsurveyed[:_MOST_BLOCKS], self._unsurveyed[_MOST_BLOCKS:]
        corners = [
            self.grid.place((x * _BLOCK + 0.5, (y + 0.5) * _BLOCK_HEIGHT, z * _BLOCK + 0.5))
            for x, y, z in blocks
        ]
        size = self.grid.size
        return Survey(corners, _BLOCK, size, _BLOCK_HEIGHT * size / 2) if corners else None

    def choose_goal(self, costs: np.ndarray, here: Point | None) -> tuple[Goal, Cell, list[Point]]:
        """With the cell to set out from, and any floors that are planned on from there.

        Args:
            costs: The decisions that it takes to get to each cell.
            here: Where the player could set out from without any.
        """
        can_plan = self.floors and self.motion.steering.headings
        only_ground = False
        for plans in range(_MOST_PLANS):
            only_ground |= plans >= _MOST_PLANS / 2
            goal = self.frontier.choose(costs, here, self.planner.pace, only_ground)
            # The way to a target that keeps failing may begin elsewhere, as at a lift.
            if can_plan and goal.name and goal.tries >= 2 and self._random.random() < _ELSEWHERE:
                only_ground = True
                continue
            self.promise = goal.promise
            # Rays do not see a spring or a lift, so some tries go straight for the goal.
            is_near = goal.gap < self.frontier.leap
            is_wild = goal.tries >= 2 and self._random.random() < (0.4 if is_near else 0.1)
            if goal.kind == Kind.GROUND or goal.gap < _BESIDE or is_wild or not can_plan:
                break
            if plan := self._plan(goal, costs):
                return goal, *plan
            if is_near and goal.kind != Kind.FLOOR:
                break
            self.frontier.note_try(goal, has_arrived=False, weight=2)
        return goal, self._choose_takeoff(goal), []

    def _plan(self, goal: Goal, costs: np.ndarray) -> tuple[Cell, list[Point]] | None:
        """`None` if no floors seem to lead there."""

        def cost_from(point: Point) -> float:
            cell = self.ground.by_key.get(key_of(point))
            if cell is None or cell.is_excluded:
                return np.inf
            getting_there = _KNOWN_WAY * costs[cell.index] / self.planner.pace
            return float(getting_there + 3 * doubts[cell.index])

        doubts = self.ground.rows["doubt"]
        stones, dead_ends = self.floors.plan(goal.point, goal.nearest.point, cost_from)
        self.frontier.note_dead_ends([*dead_ends])
        return (self.ground.by_key[key_of(stones[0])], stones) if stones else None

    def _choose_takeoff(self, goal: Goal) -> Cell:
        """The nearest cell at first. The more a goal has failed, the farther one may be."""
        if goal.kind == Kind.GROUND or goal.tries < 1:
            return goal.nearest
        rows = self.ground.rows
        effort = self.frontier.effort(rows["point"], goal.point) + rows["doubt"]
        near = np.flatnonzero(effort <= goal.gap + min(1 + goal.tries, self.frontier.leap))
        cell = self.ground.cells[self._random.choice(near.tolist() or [goal.nearest.index])]
        return goal.nearest if cell.is_excluded else cell

    def choose_progress(self, goal: Goal) -> int | None:
        """After a goal has failed, it may take a key: by preference all that the player has had."""
        if len(self.states) < 2 or goal.tries < 2 or goal.kind == Kind.GROUND:
            return None
        random = self._random
        return random.choice((None, max(self.states), random.choice([*self.states])))

    def choose_arrival(self, takeoff: Cell, progress: int | None) -> tuple[Cell, Arrival]:
        """Where to return to, so as to set out from the take-off with that progress."""
        if progress is None:
            best = min(takeoff.arrivals.values(), key=lambda each: (each.misses > 1, each.tick))
            return takeoff, best
        cells = [cell for cell in self.ground.cells if progress in cell.arrivals]
        if not cells:
            return self.choose_arrival(takeoff, None)
        cell = min(cells, key=lambda each: dist(each.point, takeoff.point))
        return cell, cell.arrivals[progress]

    def note_miss(self, cell: Cell, arrival: Arrival) -> None:
        """A return was of no use. The floor may have been falling away already."""
        arrival.misses += 1
        if arrival.misses > 1 and self.find(cell.place) is cell:  # It may have been forgotten.
            self.frontier.set_back(cell)

    def note_ending(
        self, walk: Walk, is_broken: bool, is_disrupted: bool, goal: Place | None
    ) -> None:
        """After `take`. A death or a teleport has broken the trail, or a key has disrupted it."""
        trail, cell = walk.trail, walk.cell
        if walk.arrival and (is_broken or walk.flight or walk.still >= len(trail.samples) - 1):
            self.note_miss(*walk.arrival)
        walk.arrival = None
        if cell is None:
            return
        cell.endings += 1
        cell.has_outcome |= is_broken and not is_disrupted
        has_fallen = len(walk.flight) > 2 and (is_broken or trail.samples[-1].outside)
        if has_fallen and not walk.flight[0]:
            self.cliffs.append((walk.stood_at, walk.places[-1]))
        if trail.has_crashed:  # Each costs a launch or a time-out, so the search keeps away.
            for point in (cell.point, *([self.grid.point(goal)] if goal else [])):
                self.frontier.avoid(point)

    def exclude(self, cells: set[Cell]) -> None:
        for cell in (cell for cell in cells if self.find(cell.place) is cell):
            cell.is_excluded = True
            self.ground.rows["tick"][cell.index] = np.inf

    def forget_half(self) -> None:
        self.ground.keep_least_tried(len(self.ground.cells) // 2)
        self.frontier.forget_floors()
        self._blocks.clear()

    def find(self, place: Place) -> Cell | None:
        return self.ground.by_key.get(key_of(self.grid.point(place)))

    def _link(self, walk: Walk, cell: Cell, place: Place) -> None:
        assert walk.cell
        if len(walk.flight) > 1:
            buttons = tuple(walk.flight[:_FLIGHT])
            walk.cell.link(cell, Edge(len(walk.flight), buttons, walk.stood_at, place))
            return
        decisions = dist(walk.cell.point, cell.point) * self.planner.pace
        walk.cell.link(cell, Edge(decisions))
        if abs(walk.cell.point[1] - cell.point[1]) < 0.8 and walk.cell not in cell.exits:
            cell.exits[walk.cell] = Edge(decisions)  # Most steps can be taken back.

    def _note_jumps(self) -> None:
        jumps, frontier = self.motion.jumps, self.frontier
        climb = max(1.05 * jumps.climb / self.grid.size, _LEAST_CLIMB)
        frontier.leap = max(jumps.airtime / self.planner.pace + climb / 2, _LEAST_LEAP)
        self.floors.climb, self.floors.leap = climb / 1.05, jumps.airtime / self.planner.pace
        if abs(climb - frontier.climb) > 0.15 * frontier.climb:
            frontier.climb = climb
            frontier.measure_anew()

    def _note_new_ground(self, known: int) -> None:
        self.frontier.note_new_ground()
        if self.grid.is_flat:
            return
        far, high = min(self.frontier.leap, 2 * _BLOCK), self.frontier.climb + 2
        across = (-far, -far / 2, 0, far / 2, far)
        along = across if self.grid.dimensions == 3 else (0,)
        for x, y, z in {(x // 2 * 2, y, z // 2 * 2) for x, y, z in self._new_keys(known)}:
            for dx, dy, dz in product(across, (-high, high), along):
                block = (
                    int((x + dx) // _BLOCK),
                    int((y + dy) // _BLOCK_HEIGHT),
                    int((z + dz) // _BLOCK),
                )
                self._ask_for(block)

    def _survey_between(self, points: Sequence[Point]) -> None:
        size = np.array([_BLOCK, _BLOCK_HEIGHT, _BLOCK])
        margin = np.array([_BLOCK, _BLOCK / 2, _BLOCK * (self.grid.dimensions == 3)])
        first, last = (
            (np.min(points, axis=0) - margin) // size,
            (np.max(points, axis=0) + margin) // size,
        )
        if np.prod(last - first + 1) <= _MOST_BETWEEN:
            for x, y, z in product(
                *(range(int(a), int(b) + 1) for a, b in zip(first, last, strict=True))
            ):
                self._ask_for((x, y, z))

    def _ask_for(self, block: tuple[int, int, int]) -> None:
        if block not in self._blocks:
            self._blocks.add(block)
            self._unsurveyed.append(block)

    def _new_keys(self, known: int) -> list[tuple[int, int, int]]:
        return [key_of(cell.point) for cell in self.ground.cells[known:]]
