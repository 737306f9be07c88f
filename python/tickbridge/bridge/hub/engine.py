"""The hub's view of one engine."""

from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import GroupTotal
from tickbridge.bridge.hub.info import EngineInfo, Stat
from tickbridge.bridge.hub.table import Rows, Table
from tickbridge.bridge.transport import doorbell
from tickbridge.bridge.transport.messages import Message, bounded
from tickbridge.bridge.transport.segment import Segment
from tickbridge.errors import BridgeError


class Process(Protocol):
    """An engine that was launched."""

    def wait(self, seconds: float) -> int | None:
        """Its exit status, or `None` if it still runs after that long."""

    def output(self) -> str:
        """The last lines that it printed."""

    def stop(self) -> None:
        """Ends it and whatever it started."""


class LeftRows(NamedTuple):
    """Those of an answered exchange that the game decides for. The next one overwrites the ids."""

    rows: Rows
    places: NDArray[np.intp]
    agent_id: NDArray[np.int64]


@dataclass(eq=False, slots=True)
class Engine:
    """Lives from its launch, or from its hello if it attaches, until it is lost.

    Attributes:
        connection: How many engines had this index before it.
        peer: Its address on the socket, once it has been welcomed.
        progress: Changes while it makes progress; `progress_at` is when it last did.
        ended_at: When its process or its connection was first seen to be over.
        episode_stats: By episode, until its ended row comes.
        group_totals: These and `left_rows` wait for its next exchange to be read.
    """

    index: int
    connection: int
    process: Process | None = None
    restarts: int = 0
    peer: bytes | None = None
    name: str = ""
    pid: int = 0
    seed: int | None = None
    segment: Segment | None = None
    tables: list[Table] = field(default_factory=list)
    messages_sent: int = 0
    said_goodbye: bool = False
    disconnected: bool = False
    progress: object = None
    progress_at: float = field(default_factory=monotonic)
    ended_at: float | None = None
    failed_at: int = -1  # its `answers` when it last reported an error
    loss: BridgeError | None = None
    result: Message | None = None
    stat_names: list[str] = field(default_factory=list)
    stat_values: NDArray[Any] = field(default_factory=lambda: np.zeros((0, 5)))
    episode_stats: dict[int, dict[str, Stat]] = field(default_factory=dict)
    group_totals: list[GroupTotal] = field(default_factory=list)
    left_rows: list[LeftRows] = field(default_factory=list)

    def __str__(self) -> str:
        return f"Engine {self.index}" + (f" ({self.name})" if self.name else "")

    @property
    def ticket(self) -> str:
        """What a launched engine finds in TICKBRIDGE_LAUNCHED, and repeats in its hello."""
        return f"{self.index}.{self.connection}"

    @property
    def exchanges(self) -> int:
        return self.segment.words[doorbell.RING] if self.segment else 0

    @property
    def answers(self) -> int:
        return self.segment.words[doorbell.ANSWER] if self.segment else 0

    @property
    def epoch(self) -> int:
        """The resets that it had followed when it last rang."""
        return self.segment.words[doorbell.EPOCH] if self.segment else 0

    @property
    def has_rung(self) -> bool:
        """Whether it waits for an answer. To read its tables, ask the doorbell instead."""
        return self.exchanges != self.answers

    def read(self, epoch: int) -> list[Rows]:
        """The rows of the exchange that it has opened, unless that came before the last reset."""
        segment = self.segment
        assert segment is not None
        if stat_count := segment.words[doorbell.STAT_COUNT]:
            bounded(stat_count, "the count of stats", 0, len(self.stat_names))
            self.stat_values = segment.stats[:stat_count].copy()
        if segment.words[doorbell.EPOCH] != epoch:
            return []
        return [rows for table in self.tables if (rows := table.read())]

    def stats(self) -> dict[str, Stat]:
        return {
            name: Stat(int(count), *rest)
            for name, (count, *rest) in zip(
                self.stat_names, self.stat_values.tolist(), strict=False
            )
            if 1 <= count < 2**63
        }

    def info(self) -> EngineInfo:
        totals = list(self.segment.words[doorbell.TOTALS]) if self.segment else [0] * 7
        ticks, busy, waited, longest_tick, longest_wait, late, fallbacks = totals
        sensor_seconds = {
            table.name: dict(
                zip(
                    table.columns.obs,
                    (table.columns.fixed["sensor_ns"] / 1e9).tolist(),
                    strict=True,
                )
            )
            for table in self.tables
        }
        return EngineInfo(
            index=self.index,
            name=self.name,
            pid=self.pid,
            ticks=ticks,
            exchanges=self.exchanges,
            busy_seconds=busy / 1e9,
            wait_seconds=waited / 1e9,
            longest_tick_seconds=longest_tick / 1e9,
            longest_wait_seconds=longest_wait / 1e9,
            late_answers=late,
            fallback_decisions=fallbacks,
            sensor_seconds=sensor_seconds,
            seed=self.seed,
        )
