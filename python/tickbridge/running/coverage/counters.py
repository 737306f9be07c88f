"""Reads the counters of a hub's games. They lie in shared memory, and so outlive a crash."""

import secrets
import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.transport import shared_memory
from tickbridge.bridge.transport.channel import channel_folder
from tickbridge.running.coverage.code_map import CodeMap

Counts = NDArray[np.int64]
# AFL's buckets begin at these counts.
_BUCKET_STARTS = np.array([1, 2, 3, 4, 8, 16, 32, 128])


class Hits(NamedTuple):
    """The counters that have grown, in rising order, and by how much."""

    counters: Counts
    times: Counts

    @property
    def buckets(self) -> Counts:
        """From 0 to 7, for 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more times."""
        return np.searchsorted(_BUCKET_STARTS, self.times, side="right") - 1


class Counters:
    """A hub's `coverage`. It can still be read once the hub is closed."""

    def __init__(self, code_map: CodeMap) -> None:
        self.map = code_map
        self._shared: dict[int, Counts] = {}
        self._taken: dict[int, Counts] = {}
        self._of_ended = np.zeros(code_map.size, np.int64)
        self._names: list[Path] = []
        weakref.finalize(self, _remove, self._names)

    def begin(self, engine: int) -> dict[str, str]:
        """Makes fresh counters for a process that is about to start, and returns its variables."""
        size = self.map.size
        if not size:
            return {}
        path = shared_memory.segment_folder(channel_folder())
        path /= f"tickbridge-{secrets.token_hex(6)}.coverage"
        memory, name = shared_memory.create(path, size * self._of_ended.itemsize)
        self._names.append(path)
        if engine in self._shared:
            self._of_ended += self._shared[engine]
        self._shared[engine] = np.frombuffer(memory, np.int64)
        self._taken[engine] = np.zeros(size, np.int64)
        return {"TICKBRIDGE_COVERAGE": name, "TICKBRIDGE_COUNTERS": str(size)}

    def remove_names(self) -> None:
        """Call it once the games have opened their first tick, so that no file can stay behind."""
        _remove(self._names)

    def take_hits(self, engine: int = 0) -> Hits:
        """What has run since the last call, or since the game began. The game is not disturbed."""
        if not self.map.size:
            return Hits(self._of_ended, self._of_ended)
        now, before = self._shared[engine].copy(), self._taken[engine]
        self._taken[engine] = now
        grown = np.flatnonzero(now != before)
        return Hits(grown, now[grown] - before[grown])

    def totals(self) -> Counts:
        """Each counter, summed over every game that the hub has launched."""
        return sum(self._shared.values(), self._of_ended.copy())


def _remove(names: list[Path]) -> None:
    while names:
        names.pop().unlink(missing_ok=True)
