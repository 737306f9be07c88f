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


def add_sample(totals: dict[str, Stat], name: str, value: float) -> None:
    add_stats(totals, {name: Stat(1, value, value, value, value)})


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
        fallback_decisions: Real time: decisions that the game made because the hub was slow.
        sensor_seconds: By behavior and sensor; zeros unless the hub profiles.
        seed: The one that it was welcomed with.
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
    seed: int | None = None


@dataclass(frozen=True)
class Event:
    """Something that happened in a game, such as a script error or a failed check.

    Attributes:
        kind: "script_error", "failed", or a word of the game's own.
        source: Such as "res://door.gd:12" or a node's path; may be empty.
        position: 2 or 3 numbers in the game's world, or none.
        in_callback: An agent's or a sensor's own code raised it.
        count: How many equal events this one stands for.
        tick: The engine's ticks since it connected.
    """

    kind: str
    text: str
    source: str = ""
    position: tuple[float, ...] = ()
    in_callback: bool = False
    count: int = 1
    engine: int = 0
    tick: int = 0

    def __str__(self) -> str:
        return f"{self.text} ({self.source})" if self.source else self.text
