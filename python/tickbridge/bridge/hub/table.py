"""One behavior's tables in one engine's segment, as batches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.columns import DECIDING_NAMES, ENDED_NAMES
from tickbridge.bridge.transport.messages import bounded
from tickbridge.bridge.transport.segment import Columns

MOST_REMEMBERED = 256  # different row counts
_ANSWER_NAMES = ("continuous", "discrete", "heuristic", "decider")


def _noting_change(method: Callable[..., Any]) -> Any:
    def change(self: "_Observations", *arguments: Any, **keywords: Any) -> Any:
        self.is_changed = True
        return method(self, *arguments, **keywords)

    return change


class _Observations(dict[str, NDArray[Any]]):
    """A batch's `obs`. Once a program has changed it, it is that program's, and is not reused."""

    is_changed = False
    __setitem__ = _noting_change(dict.__setitem__)
    __delitem__ = _noting_change(dict.__delitem__)
    __ior__ = _noting_change(dict.__ior__)
    clear = _noting_change(dict.clear)
    pop = _noting_change(dict.pop)
    popitem = _noting_change(dict.popitem)
    setdefault = _noting_change(dict.setdefault)
    update = _noting_change(dict.update)


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """The views for one exchange's row counts. `obs` and `ended_obs` are the batch's."""

    table: "Table"
    size: int
    batch: Batch
    obs: _Observations
    ended_obs: _Observations
    continuous: NDArray[np.float32]
    discrete: NDArray[np.int32]
    heuristic: NDArray[np.uint8]
    decider: NDArray[np.uint8]

    def observed(self) -> list[NDArray[Any]]:
        """What the engine wrote: the deciding rows' columns and sensors, then the ended rows'."""
        columns, ended = self.table.columns, self.batch.ended
        return [
            *(getattr(self.batch, name) for name in DECIDING_NAMES),
            *(array[: self.size] for array in columns.obs.values()),
            *(getattr(ended, name) for name in ENDED_NAMES),
            *(array[: len(ended)] for array in columns.ended_obs.values()),
        ]


def read_only(array: NDArray[Any], rows: int) -> NDArray[Any]:
    view = array[:rows]
    view.flags.writeable = False
    return view


class Table:
    """Making views costs more than the rest of an exchange, so they are remembered."""

    def __init__(self, columns: Columns, engine: int) -> None:
        request = columns.request
        self.spec = request.spec
        self.name = request.spec.name
        self.engine = engine
        self.columns = columns
        self.branches = np.array(request.spec.discrete_branches, np.uint64)
        self.leaves_rows = False  # to the game, in the last send, which may have been refused
        self.continuous_address: int = columns.fixed["continuous"].ctypes.data
        # Both counts as one word: read once, they cannot change between a check and their use.
        self._counts = columns.fixed["counts"].data.cast("B").cast("Q")
        self._engine = np.full(max(request.rows, request.ended_rows), engine, np.int32)
        self._remembered: dict[int, Rows] = {}
        self._obs: dict[int, dict[str, NDArray[Any]]] = {}
        self._deciding: dict[int, dict[str, NDArray[Any]]] = {}
        self._ended: dict[int, dict[str, NDArray[Any]]] = {}

    def read(self) -> Rows | None:
        """This exchange's rows, or `None` if it has none."""
        counts = self._counts[0]
        rows = self._remembered.get(counts)
        if rows and not (rows.obs.is_changed or rows.ended_obs.is_changed):
            return rows
        return self._view(counts) if counts else None

    def _view(self, counts: int) -> Rows:
        request, fixed = self.columns.request, self.columns.fixed
        size = bounded(counts & 0xFFFFFFFF, "the count of deciding rows", 0, request.rows)
        ended = bounded(counts >> 32, "the count of ended rows", 0, request.ended_rows)
        if len(self._remembered) >= MOST_REMEMBERED:
            for cache in (self._remembered, self._obs, self._deciding, self._ended):
                cache.clear()
        if size not in self._obs:
            self._obs[size] = {name: read_only(a, size) for name, a in self.columns.obs.items()}
            self._deciding[size] = self._views(DECIDING_NAMES, "", size)
        if ended not in self._ended:
            self._ended[ended] = self._views(ENDED_NAMES, "ended_", ended)
        obs = _Observations(self._obs[size])
        ended_obs = _Observations(
            {name: read_only(array, ended) for name, array in self.columns.ended_obs.items()}
        )
        batch = Batch(
            obs=obs, ended=Ended(obs=ended_obs, **self._ended[ended]), **self._deciding[size]
        )
        answers = (fixed[name][:size] for name in _ANSWER_NAMES)
        rows = self._remembered[counts] = Rows(self, size, batch, obs, ended_obs, *answers)
        return rows

    def _views(self, names: tuple[str, ...], prefix: str, rows: int) -> dict[str, NDArray[Any]]:
        views = {name: read_only(self.columns.fixed[prefix + name], rows) for name in names}
        return views | {"engine": read_only(self._engine, rows)}
