"""Learns how a player jumps from the flights that it has made."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tickbridge.testing.walking.trail import Sample

_MOST_FLIGHTS = 40  # for each control, and each number of presses
_WEAKEST = 0.4  # of the highest jump
_HIGHER = 1.25  # times as high as one press gets
# Of the flights by height, this one counts. A roof cuts some short, and a spring lifts a few.
_RANK = 0.8


class _Flight(NamedTuple):
    rise: float
    apex: int
    decisions: int


class Jumps:
    """Heights are in the game's units, and times in decisions.

    Attributes:
        controls: Those that lift the player, as bits, with the strongest first.
        apex: How long one press makes it rise for.
        climb, airtime: Of its highest jump.
        are_double: A second press in the air lifts it further.
    """

    def __init__(self) -> None:
        self.controls: list[int] = []
        self.apex, self.airtime = 3, 0
        self.climb = 0.0
        self.are_double = False
        self._flights: dict[tuple[int, bool], deque[_Flight]] = defaultdict(
            lambda: deque(maxlen=_MOST_FLIGHTS)
        )

    def note(self, samples: Sequence[Sample], up: int, steering: int) -> None:
        """Takes the flights that one control has begun, beside those that steer."""
        for bit, flight in _split_flights(samples, up, steering):
            heights = [(sample.place or (0, 0))[1] * up for sample in flight]
            heights = [height - heights[0] for height in heights]
            presses = (
                i for i in range(2, len(flight)) if flight[i].held & ~flight[i - 1].held & bit
            )
            second = next(presses, len(flight))
            parts = {False: heights[:second]} | ({True: heights} if second < len(flight) else {})
            for is_double, part in parts.items():
                rise = max(part)
                self._flights[bit, is_double].append(_Flight(rise, part.index(rise), len(flight)))

    def fit(self, allowed: int) -> None:
        """Only these controls can be jumps."""
        typical = {key: _typical(each) for key, each in self._flights.items() if key[0] & allowed}
        singles = {bit: flight for (bit, is_double), flight in typical.items() if not is_double}
        ranked = sorted(singles, key=lambda bit: -singles[bit].rise)
        self.controls = [
            bit for bit in ranked if singles[bit].rise > _WEAKEST * singles[ranked[0]].rise
        ]
        if self.controls:
            single = singles[ranked[0]]
            double = max(typical.get((bit, True), single) for bit in self.controls)
            self.are_double = double.rise > _HIGHER * single.rise
            self.climb, _, self.airtime = double if self.are_double else single
            self.apex = max(single.apex, 2)


def _typical(flights: Sequence[_Flight]) -> _Flight:
    return sorted(flights)[int(_RANK * len(flights))]


def _split_flights(
    samples: Sequence[Sample], up: int, steering: int
) -> Iterator[tuple[int, Sequence[Sample]]]:
    """Each from the last sample on the ground to the first after it."""
    first = 0
    while first < len(samples) - 1:
        before, now = samples[first : first + 2]
        bit, last = now.held & ~(before.held | steering), first + 1
        rises = before.place and now.place and (now.place[1] - before.place[1]) * up > 0
        if rises and bit.bit_count() == 1 and not now.on_floor and (before.on_floor or not first):
            while last < len(samples) - 1 and not samples[last].on_floor:
                last += 1
            yield bit, samples[first : last + 1]
        first = last
