"""Makes up the moves that may get the player to a goal."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, cos, dist, hypot, sin, tau
from random import Random

from tickbridge.testing.walking.floor_map import FloorMap, is_step
from tickbridge.testing.walking.frontier import Goal
from tickbridge.testing.walking.ground import Cell, Grid, Ground, Point, key_of
from tickbridge.testing.walking.motion import Motion
from tickbridge.testing.walking.moves import AT_ONCE, Move
from tickbridge.testing.walking.trail import Place

_MOST_SKILLS = 20
_STRAIGHT = 6  # cells; the longest stretch between two waypoints
_DIRECTIONS_WEIGHED = 3
# Chances:
_SKILL, _OTHER_BUTTON, _HELD_BUTTON = 0.3, 0.2, 0.15
_MASHING, _WAITING = 0.08, 0.04


class Planner:
    """A first try at a goal is the plainest that may work. Later ones vary more and more."""

    def __init__(self, motion: Motion, grid: Grid, ground: Ground, random: Random) -> None:
        self._motion, self._grid, self._ground, self._random = motion, grid, ground, random
        self._skills: deque[Sequence[int]] = deque(maxlen=_MOST_SKILLS)
        self.pace = grid.size / motion.stride  # the decisions that it takes to cross a cell

    def remember(self, buttons: Sequence[int]) -> None:
        """Keeps a jump that led to new ground, to try it in other places."""
        self._skills.append(buttons)

    def approach(self, start: Point, goal: Goal) -> Move:
        return self._approach(start, goal.point, goal.name, goal.tries)

    def _approach(self, start: Point, end: Point, name: str, tries: float) -> Move:
        motion, random = self._motion, self._random
        is_plain = tries < 1
        rise = end[1] - start[1]
        apart = hypot(end[0] - start[0], end[2] - start[2])
        # It takes off so as to be at the top of its jump by the goal.
        presses = 2 if motion.jumps.are_double and rise > self._climb / 2 else 1
        decisions = presses * motion.jumps.apex * (1 if is_plain else random.uniform(0.1, 1.8))
        jumps = rise > 0.7 or (not is_plain and random.random() < 0.4)
        return Move(
            goal=self._grid.place(end),
            touch=name,
            buttons=self.jump(is_plain),
            hold=0 if is_plain else self._held_button(),
            takeoff=decisions * motion.stride if jumps else -1,
            jumps_gaps=rise > -1.5 or apart > 3 - rise / 2 if is_plain else random.random() < 0.7,
            steers_from=0
            if is_plain or random.random() < 0.7
            else random.randint(1, motion.jumps.apex),
            lead=self._lead * (1 if is_plain else random.uniform(0.3, 2)),
            within=self._grid.size * (0.4 if name else 0.8),
            limit=self._limit(apart + abs(rise)),
            must_arrive=True,
        )

    def follow(self, way: Sequence[Cell]) -> Iterator[tuple[Move, Sequence[Cell]]]:
        """The moves along known edges, each with the cells that it goes through."""
        first = 0
        for index, (cell, after) in enumerate(pairwise(way)):
            edge = cell.exits[after]
            if edge.buttons is not None:
                if index or dist(cell.place, edge.takeoff) > self._motion.stride:
                    yield self._walk(way[first].point, edge.takeoff), way[first : index + 1]
                flight = self._walk(cell.point, edge.landing)
                flight.buttons, flight.lead = edge.buttons, self._lead
                flight.takeoff, flight.jumps_gaps = AT_ONCE, False
                yield flight, way[index : index + 2]
                first = index + 1
            elif index > first and not _is_straight([c.point for c in way[first : index + 2]]):
                yield self._walk(way[first].point, cell.place), way[first : index + 1]
                first = index
        if first < len(way) - 1:
            yield self._walk(way[first].point, way[-1].place), way[first:]

    def cross(
        self, stones: Sequence[Point], floors: FloorMap
    ) -> Iterator[tuple[Move, Point, Point]]:
        """The moves over a plan's floors, each with the step that is to blame if it fails."""
        first = index = 0
        while index < len(stones) - 1:
            stone, after = stones[index : index + 2]
            index += 1
            if is_step(stone, after):
                goes_on = index + 1 < len(stones) and is_step(after, stones[index + 1])
                if not (goes_on and _is_straight(stones[first : index + 2])):
                    yield self._walk(stones[first], self._grid.place(after)), stone, after
                    first = index
                continue
            # It is safer to land well within a platform than on its rim.
            index += index + 1 < len(stones) and is_step(after, stones[index + 1])
            slips, first = floors.count_slips(stone, after), index
            yield self._approach(stone, stones[index], "", slips), stone, after

    def roam(self, start: Point, target: Point | None) -> list[Move]:
        """A few moves in any direction, by preference to new ground and toward the target."""
        motion, random = self._motion, self._random
        style = random.random()
        if style < _MASHING or not motion.steering.headings:
            return [self.mash(random.randint(8, 20))]
        if style < _MASHING + _WAITING and not motion.is_flat:  # A platform may come, or go.
            return [Move(buttons=[0] * random.randint(5, 20))]
        moves = []
        for _ in range(random.randint(1, 3)):
            ends = [self._somewhere(start) for _ in range(_DIRECTIONS_WEIGHED)]
            weights = [self._weigh(start, end, target) for end in ends]
            end = random.choices(ends, weights)[0]
            apart = dist(start, end)
            jumps = random.random() < (0.6 if motion.jumps.controls else 0.2)
            move = Move(
                goal=self._grid.place(end),
                buttons=self.jump(is_plain=False),
                hold=self._held_button(),
                takeoff=apart * self._grid.size * random.uniform(0.5, 1.5) if jumps else -1,
                jumps_gaps=random.random() < 0.6,
                steers_from=random.choice((0, 0, 0, random.randint(1, 2 * motion.jumps.apex))),
                lead=random.choice((0, self._lead)),
                within=self._grid.size,
                limit=self._limit(apart),
            )
            moves.append(move)
            start = end
        return moves

    def mash(self, decisions: int) -> Move:
        """Any controls, as a person presses them who has no better idea."""
        motion, random = self._motion, self._random
        headings = [bits for bits, _, _ in motion.steering.headings]
        turns = [bit for bit, _ in motion.steering.turns]
        singles = motion.others + motion.jumps.controls * 4
        buttons: list[int] = []
        while len(buttons) < decisions:
            held = random.choice([0, *headings * 3]) | random.choice([0, 0, *turns])
            for _ in range(1 if headings else random.randint(1, 3)):
                held |= random.choice([0, *singles])
            buttons += [held] * random.randint(1, 5)
        return Move(buttons=buttons[:decisions])

    def jump(self, is_plain: bool) -> list[int]:
        """In a game without jumps, it presses some other button, which may open what is there."""
        motion, random = self._motion, self._random
        others, apex = motion.others, motion.jumps.apex
        if not motion.jumps.controls:
            return [random.choice(others)] * 2 if others else []
        bit = motion.jumps.controls[0] if is_plain else random.choice(motion.jumps.controls)
        if is_plain:
            return [bit] * apex + ([0] + [bit] * apex) * motion.jumps.are_double
        if self._skills and random.random() < _SKILL:
            return list(random.choice(self._skills))
        buttons = [bit] * random.choice((apex, apex, apex + 1, random.randint(1, apex)))
        more = random.choice((0, 1, 1, 1, 1, 3) if motion.jumps.are_double else (0, 0, 0, 0, 1, 3))
        for _ in range(more):
            buttons += [0] * random.choice((1, 1, 1, 2, random.randint(1, apex))) + [bit] * apex
        if others and random.random() < _OTHER_BUTTON:
            other, first = random.choice(others), random.randrange(len(buttons))
            buttons[first : first + 2] = [each | other for each in buttons[first : first + 2]]
        return buttons

    @property
    def _climb(self) -> float:
        return self._motion.jumps.climb / self._grid.size

    @property
    def _lead(self) -> float:
        return min(0.2 + self._motion.inertia, 3.0)

    def _limit(self, cells: float) -> int:
        turning = 20 * bool(self._motion.steering.turns)
        return ceil(1.5 * self.pace * min(cells, 40)) + 8 + turning + self._motion.jumps.airtime

    def _held_button(self) -> int:
        others = self._motion.others
        return self._random.choice(others) if others and self._random.random() < _HELD_BUTTON else 0

    def _walk(self, start: Point, place: Place) -> Move:
        return Move(
            goal=place,
            buttons=self.jump(is_plain=True) if self._motion.jumps.controls else (),
            lead=self._lead / 3,
            within=(0.5 + self._lead / 3) * self._motion.stride + 0.15 * self._grid.size,
            limit=self._limit(dist(start, self._grid.point(place))),
            must_arrive=True,
        )

    def _somewhere(self, start: Point) -> Point:
        random = self._random
        cells = random.uniform(2, 9)
        if self._grid.dimensions == 2 and not self._grid.is_flat:
            return start[0] + cells * random.choice((-1, 1)), start[1], 0.0
        angle = random.uniform(0, tau)
        return start[0] + cells * cos(angle), start[1], start[2] + cells * sin(angle)

    def _weigh(self, start: Point, end: Point, target: Point | None) -> float:
        along = ([a + (b - a) * n / 4 for a, b in zip(start, end, strict=True)] for n in (2, 3, 4))
        unknown = sum(key_of(point) not in self._ground.by_key for point in along)
        return (1 + unknown**2) * (2 if target and dist(end, target) < dist(start, target) else 1)


def _is_straight(points: Sequence[Point]) -> bool:
    """Whether a line from the first to the last stays near all of them."""
    (x, _, z), (end_x, _, end_z) = points[0], points[-1]
    length = hypot(end_x - x, end_z - z)
    if not 0 < length <= _STRAIGHT:
        return False
    aside = ((p[0] - x) * (end_z - z) - (p[2] - z) * (end_x - x) for p in points)
    return max(map(abs, aside)) / length < 0.5
