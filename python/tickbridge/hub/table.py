"""One behavior's tables in one engine's segment, as batches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Batch, Ended
from tickbridge.transport.messages import bounded
from tickbridge.transport.segment import Columns

BATCH_COLUMNS = ("agent_id", "reward", "first", "action_mask")
ENDED_COLUMNS = ("agent_id", "reward", "truncated", "gone", "episode_return", "length")
MOST_REMEMBERED = 256  # different row counts


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """The views for one exchange's row counts."""

    table: "Table"
    size: int
    batch: Batch
    continuous: NDArray[np.float32]
    discrete: NDArray[np.int32]
    heuristic: NDArray[np.bool_]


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
        self.columns = columns
        self.branches = np.array(request.spec.discrete_branches, np.uint64)
        self.has_heuristic_rows = False  # left by a send that was refused, perhaps
        self.continuous_address: int = columns.fixed["continuous"].ctypes.data
        # Both counts as one word: read once, they cannot change between a check and their use.
        self._counts = columns.fixed["counts"].data.cast("B").cast("Q")
        self._engine = np.full(max(request.rows, request.ended_rows), engine, np.int32)
        self._remembered: dict[int, Rows] = {}
        self._obs: dict[int, dict[str, NDArray[Any]]] = {}

    def read(self) -> Rows | None:
        """This exchange's rows, or `None` if it has none."""
        counts = self._counts[0]
        return self._remembered.get(counts) or (self._view(counts) if counts else None)

    def _view(self, counts: int) -> Rows:
        request, fixed = self.columns.request, self.columns.fixed
        size = bounded(counts & 0xFFFFFFFF, "the count of deciding rows", 0, request.rows)
        ended = bounded(counts >> 32, "the count of ended rows", 0, request.ended_rows)
        if len(self._remembered) >= MOST_REMEMBERED:
            self._remembered.clear()
            self._obs.clear()
        if size not in self._obs:
            self._obs[size] = {name: read_only(a, size) for name, a in self.columns.obs.items()}
        batch = Batch(
            engine=read_only(self._engine, size),
            obs=self._obs[size],
            ended=Ended(
                engine=read_only(self._engine, ended),
                obs={name: read_only(a, ended) for name, a in self.columns.ended_obs.items()},
                **{name: read_only(fixed[f"ended_{name}"], ended) for name in ENDED_COLUMNS},
            ),
            **{name: read_only(fixed[name], size) for name in BATCH_COLUMNS},
        )
        actions = (fixed[name][:size] for name in ("continuous", "discrete", "heuristic"))
        rows = self._remembered[counts] = Rows(self, size, batch, *actions)
        return rows
