"""Learns what each control does to the player: which steer, turn and jump, and which disrupt.

It goes by what follows a press, and never by what a control is called.
"""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise
from math import dist

import numpy as np

from tickbridge.testing.walking.headings import Steering, find_steering
from tickbridge.testing.walking.jumps import Jumps
from tickbridge.testing.walking.moves import Burst, Control, Move, Survey
from tickbridge.testing.walking.trail import SAME_HEIGHT, Place, Sample, Trail

LOOKS = (Control("look", "-80"), Control("look", "80"))
# For a game that reads its keys itself.
USUAL_KEYS = ("Left", "Right", "Up", "Down", "W", "A", "S", "D", "Space")

_MOST_ROWS = 2_000
_REFIT = 1.5  # times as many rows
_ROUNDS = 3  # of probes
_SHORT_PRESS, _LONG_PRESS, _REST = 3, 5, 2  # decisions of a probe
_PROMPT = 3  # decisions in which a press may be the cause of a disruption
_LEAST_PULLS = 2
_MOST_PROBED = 200
_TELEPORT = 3  # times as far as the player mostly moves in a decision


class Motion:
    """How one kind of player moves. It presses each control alone, and then learns from all play.

    Args:
        spare: Controls to try only if the others do not steer.

    Attributes:
        is_new: The probes have yet to be done once. They begin anew until the player has moved.
        is_known: They are done, and the player has moved.
        starts: Where the player has first been seen, in each level.
        stride: How far the player moves in a decision.
        inertia: The decisions for which it coasts, as if at full speed.
    """

    def __init__(
        self, controls: Sequence[Control], spare: Sequence[Control], dimensions: int
    ) -> None:
        self.controls = [*controls, *spare, *LOOKS]
        self.dimensions = dimensions
        self.is_new = True
        self.is_known = self.is_flat = False
        self.up = 1 if dimensions == 3 else -1
        self.stride = self.inertia = 0.0
        self.steering = Steering()
        self.jumps = Jumps()
        self.starts: set[Place] = set()
        bits = [1 << index for index in range(len(self.controls))]
        self._own, self._spare = bits[: len(controls)], bits[len(controls) : -len(LOOKS)]
        self._looks = sum(bits[-len(LOOKS) :])
        self._has_looked = False
        self._probes: deque[list[int]] = deque()
        self._round = 0
        self._probed: deque[Sequence[Sample]] = deque(maxlen=_MOST_PROBED)
        self._rows: list[tuple[int, list[float]]] = []
        self._fitted = 0
        self._pull = self._floored = 0
        self._uses: Counter[int] = Counter()
        self._disruptions: Counter[int] = Counter()

    @property
    def others(self) -> list[int]:
        """The controls that neither steer nor jump, and that seldom quit, pause or restart."""
        known = self.steering.controls | sum(self.jumps.controls)
        return [bit for bit in self._own if not bit & known and not self._disrupts(bit)]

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
        return (
            Move(buttons=[*self._probes.popleft(), *[0] * min(self._round, _REST)])
            if self._probes
            else None
        )

    def learn(self, burst: Burst, trail: Trail, is_probe: bool) -> bool:
        """Returns whether a control that neither steers nor jumps has ended the burst."""
        count = trail.count_unbroken(burst.stride)
        samples = [
            sample for sample in trail.samples[:count] if sample.place and not sample.outside
        ]
        if self.is_known and len(self._rows) < _MOST_ROWS:
            self._add_rows(samples)
        if not self.is_known:
            self._probed.append(samples)
        elif not self.is_flat:
            self.jumps.note(samples, self.up, self.steering.controls)
            self.jumps.fit(sum(self.jumps.controls or self.others))
        if self.is_known and (is_probe or len(self._rows) > _REFIT * self._fitted):
            self._fit()
        held = [sample.held for sample in trail.samples[: count + 1]]
        if trail.is_over and len(held) == 1:  # The game could not tell.
            held += [burst.moves[0].buttons[0]] if is_probe else []
        return self._blame(held, count < len(trail.samples) or trail.is_over)

    @property
    def _is_whole(self) -> bool:
        """It can steer in every direction."""
        needed = 1 if self.dimensions == 2 and not self.is_flat else 2
        return self.steering.axes >= needed or bool(self.steering.turns)

    def _begin_round(self) -> None:
        self._round += 1
        if self._round > 1:
            self._fit()
        steering, is_whole = self.steering, self._is_whole
        is_inert = self._round > 2 and not self._rows
        if (
            is_inert
            or self._round > _ROUNDS + 1
            or (self._round > _ROUNDS and not self.jumps.controls)
        ):
            self.is_known, self.is_new, self._round = self.stride > 0, False, 0
            return
        if self._round > _ROUNDS or (is_whole and self._round > 2):
            self._round = _ROUNDS + 1
            press = self.jumps.controls[:1] * self.jumps.apex
            self._probes += [[*press, 0, *press]] if press else []
            if not self._probes:
                self._begin_round()
            return
        if is_whole:
            bits = [bits for bits, _, _ in steering.headings if bits.bit_count() == 1]
            bits += self.jumps.controls[:1]
        else:
            bits = self._own + (self._spare if self._round > 1 or not self._own else [])
        # The second time, the player stands elsewhere, and so is not stopped by the same wall.
        bits = bits[::-1] if self._round % 2 == 0 else bits
        length = _SHORT_PRESS if self._round == 1 else _LONG_PRESS
        self._probes += [[bit] * length for bit in bits if not self._disrupts(bit)]

    def _read_probes(self) -> None:
        """A key that leads back to the start would seem to steer or jump, so it is left out."""
        ways = [
            [dist(a.place or (), b.place or ()) for a, b in pairwise(each)] for each in self._probed
        ]
        moved = [way for each in ways for way in each if way > SAME_HEIGHT]
        usual = float(np.median([way for way in moved if way > max(moved) / 50] or [0]))
        self._rows, self._pull, self._floored = [], 0, 0
        for index, samples in enumerate(list(self._probed)):
            for count, (last, way) in enumerate(pairwise([0.0, *ways[index]]), 1):
                now = samples[count]
                if way > 2 * last + _TELEPORT * usual and self._is_at_start(now, usual):
                    self._disruptions[now.held] += 2
                    self._probed[index] = samples[:count]
                    break
            earlier = self._probed[index - 1] if index else ()
            follows = len(earlier) > 1 and samples and earlier[-1].place == samples[0].place
            self._add_rows(self._probed[index], earlier[-2] if follows else None)

    def _is_at_start(self, now: Sample, tolerance: float) -> bool:
        return any(
            dist((now.place or ())[::2], start[::2]) < tolerance / 4 for start in self.starts
        )

    def _add_rows(self, samples: Sequence[Sample], earlier: Sample | None = None) -> None:
        """`earlier` came just before them, and tells whether the player was still coasting."""
        last = _way(earlier, samples[0]) if earlier else [0.0, 0.0, 0.0]
        for index, (before, now) in enumerate(pairwise(samples)):
            way, angles = _way(before, now), [before.body, now.body, before.camera, now.camera]
            has_turned = now.held and angles[::2] != angles[1::2]
            has_moved = any(abs(part) > SAME_HEIGHT for part in way)
            if (has_moved or has_turned) and (index or not self.is_known):
                self._rows.append((now.held, [*way, *last, *angles]))
            if not self.is_known:
                self._floored += 1 if now.on_floor else -1
                is_at_rest = index and not (before.held or now.held or now.on_floor)
                if is_at_rest and abs(way[1]) > 1.05 * abs(last[1]) + SAME_HEIGHT:
                    self._pull += 1 if way[1] > 0 else -1
            last = way

    def _fit(self) -> None:
        if not self.is_known:
            self._read_probes()
        self._fitted = len(self._rows)
        if not self._rows:
            return
        held = [bits for bits, _ in self._rows]
        rows = np.array([numbers for _, numbers in self._rows])
        if self.dimensions == 2 and not self.is_known:
            self._find_gravity(held, rows)
        if self.is_known:
            self._revise(held, rows)
            return
        self.steering = find_steering(self.controls, held, rows, self.dimensions, self.is_flat)
        level = np.hypot(rows[:, 0], rows[:, 1 if self.is_flat else 2])
        level = level[(level > SAME_HEIGHT) & np.array([bool(bits) for bits in held])]
        if len(level) < _SHORT_PRESS and self._round > _ROUNDS:  # It may only go up and down.
            level = np.linalg.norm(rows[:, :3], axis=1)[[bool(bits) for bits in held]]
        self.stride = float(np.percentile(level, 85)) if len(level) >= _SHORT_PRESS else 0.0
        is_level = np.abs(rows[:, 1]) <= (np.inf if self.is_flat else self.stride / 10)
        coasting = rows[is_level & [not bits for bits in held]]
        way, last = (coasting[:, [first, first + (1 if self.is_flat else 2)]] for first in (0, 3))
        kept = min(max((way * last).sum() / max((last**2).sum(), 1e-12), 0), 0.8)
        self.inertia = float(kept / (1 - kept))
        self._find_jumps()

    def _revise(self, held: list[int], rows: np.ndarray) -> None:
        """Play presses controls together, so it tells them apart less well than the probes did.

        But only play may show what the camera does, and a way that a wall has hidden.
        """
        old = self.steering
        if self._is_whole:
            known = sum(bits for bits, _, _ in old.headings if bits.bit_count() == 1)
            known |= sum(bit for bit, _ in old.turns) | self._looks
            held = [bits & known for bits in held]
        new = find_steering(self.controls, held, rows, self.dimensions, self.is_flat)
        has_grown = (new.axes, len(new.turns)) > (old.axes, len(old.turns))
        if has_grown or (new.axes == old.axes and new.frame != old.frame):
            self.steering = new._replace(controls=new.controls | old.controls)

    def _find_gravity(self, held: list[int], rows: np.ndarray) -> None:
        falls = abs(self._pull) >= _LEAST_PULLS
        self.up = 1 if falls and self._pull < 0 else -1
        from_above = find_steering(self.controls, held, rows, 2, is_flat=True)
        goes_up = any(abs(y) > 0.9 for _, _, y in from_above.headings) or bool(from_above.turns)
        self.is_flat = not falls and (goes_up or self._floored <= 0)

    def _find_jumps(self) -> None:
        """While the controls are probed, it is not known yet which way is up."""
        self.jumps = Jumps()
        for samples in [] if self.is_flat else self._probed:
            self.jumps.note(samples, self.up, self.steering.controls)
        self.jumps.fit(sum(bit for bit in self._own + self._spare if not self._disrupts(bit)))

    def _blame(self, held: list[int], is_disrupted: bool) -> bool:
        known = self.steering.controls | sum(self.jumps.controls) | self._looks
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


def _way(before: Sample, now: Sample) -> list[float]:
    way = [b - a for a, b in zip(before.place or (), now.place or (), strict=True)]
    return [*way, 0.0][:3]
