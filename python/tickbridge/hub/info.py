"""What engines report besides their batches."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Stat:
    """All the samples of one named number that a game has reported."""

    count: int
    total: float
    least: float
    greatest: float
    last: float

    @property
    def mean(self) -> float:
        return self.total / self.count


def add_stats(totals: dict[str, Stat], more: Mapping[str, Stat]) -> None:
    for name, new in more.items():
        old = totals.get(name)
        totals[name] = new
        if old is not None:
            totals[name] = Stat(
                old.count + new.count,
                old.total + new.total,
                min(old.least, new.least),
                max(old.greatest, new.greatest),
                new.last,
            )


@dataclass(frozen=True)
class EngineInfo:
    """One engine's totals since it connected, as of its last exchange.

    Attributes:
        exchanges: Those with nothing to decide included.
        busy_seconds: The time of its ticks, less what it waited for the hub. A game that plays
            at normal speed counts its sleep between frames here too.
        longest_wait_seconds: In one frame.
        late_answers: Real time: answers that came after the frame's budget.
        fallback_decisions: Real time: decisions that the heuristic made because the hub was slow.
        sensor_seconds: By behavior and sensor; zeros unless the hub profiles.
    """

    index: int
    name: str
    pid: int
    ticks: int
    exchanges: int
    busy_seconds: float
    wait_seconds: float
    longest_tick_seconds: float
    longest_wait_seconds: float
    late_answers: int
    fallback_decisions: int
    sensor_seconds: Mapping[str, Mapping[str, float]]
