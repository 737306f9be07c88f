"""Steers through a burst one decision at a time, for a game that is played through its agent.

Godot's addon has the same pilot in `walking/pilot.gd`, where it can also turn.
"""

from collections.abc import Generator
from math import dist, hypot, inf
from typing import NamedTuple, TypeAlias, TypeVar

from tickbridge.testing.walking.moves import LONGEST_LANDING, Burst, Move
from tickbridge.testing.walking.trail import SAME_HEIGHT, Place, Sample, is_teleport

_BLOCKED, _NO_NEARER = 2, 5  # decisions
_STANDSTILL, _NEAR_AN_EDGE = 0.08, 1.0  # strides
_LEAST_FIT, _LOYALTY = 0.3, 0.04  # cosines

_Result = TypeVar("_Result")


class Answer(NamedTuple):
    """What follows a decision. `is_last` says that the game cannot go on, or has changed scenes."""

    sample: Sample
    reached: frozenset[str] = frozenset()
    is_last: bool = False


Piloting: TypeAlias = Generator[int, Answer, _Result]  # It yields the controls to hold.


class Pilot:
    """For one burst. Its attributes are those of the trail."""

    def __init__(self, burst: Burst, first: Sample) -> None:
        self.samples = [first]
        self.begun = 0
        self.has_failed = False
        self._burst = burst
        self._place: Place = first.place or ()
        self._way: Place = (0.0,) * len(self._place)
        self._heading = 0
        self._reached: set[str] = set()
        self._is_over = first.place is None

    def steer(self) -> Piloting[None]:
        for move in self._burst.moves:
            if self._is_over or self.has_failed:
                break
            self.begun += 1
            self.has_failed = not (yield from self._make(move)) and move.must_arrive
        for _ in range(LONGEST_LANDING):
            if self._is_over or self._stands:
                break
            yield from self._decide(self._heading)

    @property
    def _stands(self) -> bool:
        is_level = len(self.samples) > 1 and abs(self._way[1]) < SAME_HEIGHT
        return self._burst.is_flat or self.samples[-1].on_floor or is_level

    def _make(self, move: Move) -> Piloting[bool]:
        if move.goal is None:
            self._heading = 0
            for buttons in move.buttons:
                yield from self._decide(buttons)
            return True
        stride, last = self._burst.stride, len(self.samples) + move.limit
        may_jump, takeoff, nearest, idle, blocked = bool(move.buttons), move.takeoff, inf, 0, 0
        while not self._is_over and len(self.samples) < last and not self._has_arrived(move):
            distance = dist(move.goal, self._place)
            idle = 0 if distance < nearest - _STANDSTILL * stride else idle + 1
            nearest = min(nearest, distance)
            is_stalled = blocked >= _BLOCKED or idle >= _NO_NEARER
            is_due = self._stands and (is_stalled or self._apart(move) <= takeoff)
            if may_jump and (is_due or (move.jumps_gaps and self._is_at_edge(move))):
                yield from self._jump(move)
                may_jump = dist(move.goal, self._place) < nearest - stride
                takeoff = min(takeoff, self._apart(move) / 2)
                idle, blocked = 0 if may_jump else _NO_NEARER - _BLOCKED, 0
            elif is_stalled and (self._stands or idle > LONGEST_LANDING):
                return False
            else:
                if blocked and not any(self._way):  # A game of tiles may want a press for each.
                    yield from self._decide(0)
                yield from self._decide(move.hold | self._choose_keys(move))
                is_still = hypot(*self._level(self._way)) < _STANDSTILL * stride
                blocked = blocked + 1 if is_still else 0
        return self._has_arrived(move)

    def _jump(self, move: Move) -> Piloting[None]:
        has_flown = False
        for index in range(len(move.buttons) + LONGEST_LANDING):
            keys = move.hold | (move.buttons[index] if index < len(move.buttons) else 0)
            yield from self._decide(keys | self._choose_keys(move) * (index >= move.steers_from))
            if self._is_over or (self._stands and (has_flown or index + 1 >= len(move.buttons))):
                return
            has_flown |= not self._stands

    def _is_at_edge(self, move: Move) -> bool:
        """Or has just stepped off one, where many games still allow a jump."""
        if not self._stands:
            was_on_floor = len(self.samples) > 1 and self.samples[-2].on_floor
            return was_on_floor and self._way[1] * self._burst.up < 0
        for edge, below in self._burst.cliffs:
            if dist(edge, self._place) < _NEAR_AN_EDGE * self._burst.stride:
                (x, y), (to_x, to_y) = self._level(edge), self._level(below)
                goal_x, goal_y = self._level(move.goal or ())
                if (to_x - x) * (goal_x - x) + (to_y - y) * (goal_y - y) > 0:
                    return True
        return False

    def _has_arrived(self, move: Move) -> bool:
        if move.touch or move.goal is None:
            return move.touch in self._reached
        reach = max(move.within, 1.5 * self._burst.stride)
        is_level = self._burst.is_flat or abs(move.goal[1] - self._place[1]) <= reach
        is_near = self._apart(move) <= move.within and (is_level or not move.must_arrive)
        return is_near and self._stands

    def _apart(self, move: Move) -> float:
        return dist(self._level(move.goal or ()), self._level(self._place))

    def _choose_keys(self, move: Move) -> int:
        parts = zip(move.goal or (), self._place, self._way, strict=True)
        x, y = self._level(tuple(goal - at - way * move.lead for goal, at, way in parts))
        length, held = hypot(x, y), self._heading
        self._heading, best = 0, _LEAST_FIT
        for bits, along_x, along_y in (
            self._burst.headings if length >= self._burst.stride / 4 else ()
        ):
            if (fit := (along_x * x + along_y * y) / length + _LOYALTY * (bits == held)) > best:
                self._heading, best = bits, fit
        return self._heading

    def _decide(self, keys: int) -> Piloting[None]:
        if self._is_over:
            return
        before = self.samples[-1]
        now, reached, self._is_over = yield keys
        self.samples.append(now)
        self._reached |= reached
        if self._is_over or now.place is None or len(now.place) != len(self._place):
            self._is_over = True
            return
        has_jumped = is_teleport(
            dist(now.place, self._place), hypot(*self._way), self._burst.stride
        )
        self._is_over = has_jumped or now.outside > before.outside
        self._way = tuple(b - a for a, b in zip(self._place, now.place, strict=True))
        self._place = now.place

    def _level(self, vector: Place) -> tuple[float, float]:
        return vector[0], vector[1] if self._burst.is_flat else (*vector, 0.0)[2]
