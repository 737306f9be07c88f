"""Learns what each control does to the player: which steer, turn and jump, and which disrupt.

It goes by what follows a press, and never by what a control is called.
"""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise
from math import dist

import numpy as np

from tickbridge.testing.walking.headings import Steering, find_steering
from tickbridge.testing.walking.moves import Burst, Control, Move, Survey
from tickbridge.testing.walking.trail import SAME_HEIGHT, Sample, Trail

LOOKS = (Control("look", "-80"), Control("look", "80"))
# For a game that reads its keys itself.
USUAL_KEYS = ("Left", "Right", "Up", "Down", "W", "A", "S", "D", "Space")

_MOST_ROWS = 2_000
_REFIT = 1.5  # times as many rows
_ROUNDS = 3  # of probes
_SHORT_PRESS, _LONG_PRESS, _REST = 3, 5, 2  # decisions of a probe
_PROMPT = 3  # decisions in which a press may be the cause of a disruption
_LEAST_PULLS = 2
_WEAKEST_JUMP = 0.4  # of the highest


class Motion:
    """How one kind of player moves. It presses each control alone, and then learns from all play.

    Args:
        spare: Controls to try only if the others do not steer.

    Attributes:
        is_known: The probes are done, and the player has moved.
        stride: How far the player moves in a decision.
        inertia: The decisions for which it coasts, as if at full speed.
        jumps: The controls that lift it, as bits.
        apex: The decisions that a jump rises for.
        climb: The height of its highest jump.
        airtime: The decisions of its longest.
        jumps_twice: A second press in the air lifts it further.
    """

    def __init__(
        self, controls: Sequence[Control], spare: Sequence[Control], dimensions: int
    ) -> None:
        self.controls = [*controls, *spare, *LOOKS]
        self.dimensions = dimensions
        self.is_known = self.is_flat = self.jumps_twice = False
        self.up = 1 if dimensions == 3 else -1
        self.stride = self.climb = self.inertia = 0.0
        self.steering = Steering()
        self.jumps: list[int] = []
        self.apex = _SHORT_PRESS
        self.airtime = 0
        bits = [1 << index for index in range(len(self.controls))]
        self._own, self._spare = bits[: len(controls)], bits[len(controls) : -len(LOOKS)]
        self._looks = sum(bits[-len(LOOKS) :])
        self._has_looked = False
        self._probes: deque[list[int]] = deque()
        self._round = 0
        self._heights: list[tuple[list[int], list[float]]] = []  # each probe's, after its buttons
        self._rows: list[tuple[int, list[float]]] = []
        self._fitted = 0
        self._pull = self._floored = 0
        self._uses: Counter[int] = Counter()
        self._disruptions: Counter[int] = Counter()

    @property
    def others(self) -> list[int]:
        """The controls that neither steer nor jump, and that seldom quit, pause or restart."""
        known = self.steering.controls | sum(self.jumps)
        return [bit for bit in self._own if not bit & known and not self._disrupts(bit)]

    @property
    def has_given_up(self) -> bool:
        """Nothing has moved the player. The next probe begins anew."""
        return not (self.is_known or self._round or self._probes)

    def burst(self, moves: list[Move], now: Sample, survey: Survey | None = None) -> Burst:
        steering = self.steering
        return Burst(
            moves=moves,
            controls=self.controls,
            looks=self._looks,
            is_flat=self.is_flat,
            up=self.up,
            stride=self.stride if self.is_known else 0.0,
            frame=steering.frame,
            headings=steering.headings,
            turns=[turn for turn in steering.turns if now.is_captured or not turn[0] & self._looks],
            survey=survey,
        )

    def next_probe(self, now: Sample) -> Move | None:
        if now.is_captured and self.dimensions == 3 and not self._has_looked:
            self._has_looked = True
            first = self._looks & -self._looks
            self._probes += [[first] * _SHORT_PRESS, [first << 1] * _SHORT_PRESS]
        if not (self._probes or self.is_known):
            self._begin_round()
        return Move(buttons=[*self._probes.popleft(), *[0] * _REST]) if self._probes else None

    def learn(self, burst: Burst, trail: Trail, is_probe: bool) -> bool:
        """Returns whether a control that neither steers nor jumps has ended the burst."""
        count = trail.count_unbroken(burst.stride)
        samples = [sample for sample in trail.samples[:count] if not sample.outside]
        if len(self._rows) < _MOST_ROWS:
            self._add_rows(samples)
        if is_probe:
            self._note_heights(list(burst.moves[0].buttons), samples)
        if self.is_known and (is_probe or len(self._rows) > _REFIT * self._fitted):
            self._fit()
        held = [sample.held for sample in trail.samples[: count + 1]]
        if trail.is_over and len(held) == 1:  # The game could not tell.
            held += [burst.moves[0].buttons[0]] if is_probe else []
        return self._blame(held, count < len(trail.samples) or trail.is_over)

    def _begin_round(self) -> None:
        self._round += 1
        if self._round > 1:
            self._fit()
        steering = self.steering
        needed = 1 if self.dimensions == 2 and not self.is_flat else 2
        is_whole = steering.axes >= needed or bool(steering.turns)
        if self._round > _ROUNDS + 1 or (self._round > _ROUNDS and not self.jumps):
            self.is_known, self._round = self.stride > 0, 0
            return
        if self._round > _ROUNDS or (is_whole and self._round > 2):
            self._round = _ROUNDS + 1
            self._probes += [[bit] * self.apex + [0] + [bit] * self.apex for bit in self.jumps[:1]]
            if not self._probes:
                self._begin_round()
            return
        if is_whole:
            bits = [bit for bit in self._own + self._spare if bit & steering.controls] + self.jumps
        else:
            bits = self._own + (self._spare if self._round > 1 or not self._own else [])
        # The second time, the player stands elsewhere, and so is not stopped by the same wall.
        bits = bits[::-1] if self._round % 2 == 0 else bits
        length = _SHORT_PRESS if self._round == 1 else _LONG_PRESS
        self._probes += [[bit] * length for bit in bits if not self._disrupts(bit)]

    def _add_rows(self, samples: Sequence[Sample]) -> None:
        last = [0.0, 0.0, 0.0]
        for index, (before, now) in enumerate(pairwise(samples)):
            way = [b - a for a, b in zip(before.place or (), now.place or (), strict=True)]
            way = [*way, 0.0][:3]
            # How fast the player was before a burst is not known, unless it then stood still.
            if any(abs(part) > SAME_HEIGHT for part in way) and (index or not self.is_known):
                angles = [before.body, now.body, before.camera, now.camera]
                self._rows.append((now.held, [*way, *last, *angles]))
            elif now.held and (now.body, now.camera) != (before.body, before.camera):
                angles = [before.body, now.body, before.camera, now.camera]
                self._rows.append((now.held, [*way, *way, *angles]))
            if not self.is_known:
                self._floored += 1 if now.on_floor else -1
                is_at_rest = index and not (before.held or now.held)
                if is_at_rest and abs(way[1]) > 1.05 * abs(last[1]) + SAME_HEIGHT:
                    self._pull += 1 if way[1] > 0 else -1
            last = way

    def _note_heights(self, buttons: list[int], samples: Sequence[Sample]) -> None:
        heights = [sample.place[1] for sample in samples if sample.place]
        flies = not all(sample.on_floor for sample in samples)
        if flies and len(heights) > 1:
            self._heights.append((buttons, [height - heights[0] for height in heights]))

    def _fit(self) -> None:
        self._fitted = len(self._rows)
        if not self._rows:
            return
        held = [bits for bits, _ in self._rows]
        rows = np.array([numbers for _, numbers in self._rows])
        if self.dimensions == 2 and not self.is_known:
            self._find_gravity(held, rows)
        steering = find_steering(self.controls, held, rows, self.dimensions, self.is_flat)
        if steering.axes >= self.steering.axes or not self.is_known:
            self.steering = steering
        if self.is_known:
            return
        level = np.hypot(rows[:, 0], rows[:, 1 if self.is_flat else 2])
        level = level[(level > SAME_HEIGHT) & np.array([bool(bits) for bits in held])]
        if len(level) < _SHORT_PRESS and self._round > _ROUNDS:  # It may only go up and down.
            level = np.linalg.norm(rows[:, :3], axis=1)[[bool(bits) for bits in held]]
        self.stride = float(np.percentile(level, 85)) if len(level) >= _SHORT_PRESS else 0.0
        coasting = rows[[not bits for bits in held]]
        way, last = (coasting[:, [first, first + (1 if self.is_flat else 2)]] for first in (0, 3))
        kept = min(max((way * last).sum() / max((last**2).sum(), 1e-12), 0), 0.8)
        self.inertia = float(kept / (1 - kept))
        self._find_jumps()

    def _find_gravity(self, held: list[int], rows: np.ndarray) -> None:
        falls = abs(self._pull) >= _LEAST_PULLS
        self.up = 1 if falls and self._pull < 0 else -1
        from_above = find_steering(self.controls, held, rows, 2, is_flat=True)
        goes_up = any(abs(y) > 0.9 for _, _, y in from_above.headings) or bool(from_above.turns)
        self.is_flat = not falls and (goes_up or self._floored <= 0)

    def _find_jumps(self) -> None:
        rises: dict[int, float] = {}
        for buttons, heights in [] if self.is_flat else self._heights:
            bit, ups = buttons[0], [height * self.up for height in heights]
            rise = max(ups)
            if bit & self.steering.controls or ups[1] <= 0 or self._disrupts(bit):
                continue
            if rise > self.climb:
                is_double = 0 in buttons[: buttons.count(bit)]
                self.jumps_twice = is_double and rise > 1.25 * self.climb
                self.apex = self.apex if is_double else max(ups.index(rise), 2)
                self.climb, self.airtime = rise, len(ups)
            rises[bit] = max(rise, rises.get(bit, 0))
        ranked = sorted(rises, key=lambda bit: -rises[bit])
        self.jumps = [bit for bit in ranked if rises[bit] > _WEAKEST_JUMP * rises[ranked[0]]]

    def _blame(self, held: list[int], is_disrupted: bool) -> bool:
        known = self.steering.controls | sum(self.jumps) | self._looks
        presses = [now & ~before & ~known for before, now in pairwise(held)]
        blamed = False
        for index, pressed in enumerate(presses):
            for bit in (bit for bit in self._own + self._spare if bit & pressed) if pressed else ():
                self._uses[bit] += 1
                if is_disrupted and index >= len(presses) - _PROMPT:
                    self._disruptions[bit] += 1
                    blamed = True
        return blamed

    def _disrupts(self, bit: int) -> bool:
        return 2 * self._disruptions[bit] > self._uses[bit]


def is_still(before: Sample, now: Sample) -> bool:
    return bool(before.place and now.place and dist(before.place, now.place) < SAME_HEIGHT)
