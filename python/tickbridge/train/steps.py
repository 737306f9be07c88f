"""Named columns of steps on a backend, which is what networks and losses read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.train.network.backend import NUMPY, Array, Backend, backend_of, to_numpy

Arrays = Mapping[str, NDArray[Any]]
Rows = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Steps:
    """A row for each step. `steps[name]` is one of the columns that its maker gave it:

    - `action_mask`, `continuous`, `discrete`, `log_prob` and `memory`, as in `Experience`;
    - `starts`, with memory: the row begins a sequence, whose rows lie together;
    - `advantages`: how much better than expected each step turned out;
    - `returns`: what the critic should say, in its own units.
    """

    obs: Mapping[str, Array]
    columns: Mapping[str, Array]

    @classmethod
    def load(cls, obs: Arrays, columns: Arrays, backend: Backend = NUMPY) -> "Steps":
        return cls(*({n: backend.load(a) for n, a in arrays.items()} for arrays in (obs, columns)))

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(next(iter(self.obs.values())))

    @property
    def backend(self) -> Backend:
        return backend_of(next(iter(self.obs.values())))

    def with_columns(self, **columns: NDArray[Any]) -> "Steps":
        added = {name: self.backend.load(c.astype(np.float32)) for name, c in columns.items()}
        return Steps(self.obs, {**self.columns, **added})

    def only(self, *names: str) -> "Steps":
        """Without the other columns, which every minibatch would copy."""
        return Steps(self.obs, {name: self[name] for name in names if name in self.columns})

    def select(self, rows: Rows) -> "Steps":
        take = self.backend.take
        return Steps(
            {name: take(column, rows) for name, column in self.obs.items()},
            {name: take(column, rows) for name, column in self.columns.items()},
        )

    def split(self, size: int, random: np.random.Generator | None = None) -> list[Rows]:
        """The rows of minibatches of about that size, shuffled if `random` is given.

        Sequences stay whole, so with memory a minibatch may be larger.
        """
        count, order = len(self), random.permutation if random else np.arange
        if count <= size:
            return [np.arange(count)]
        if "starts" not in self.columns:
            return np.array_split(order(count), -(-count // size))
        sequence = to_numpy(self["starts"]).cumsum() - 1
        rows = np.argsort(order(sequence[-1] + 1)[sequence], kind="stable")
        starts = np.flatnonzero(np.diff(sequence[rows], prepend=-1))
        wanted = np.linspace(0, count, -(-count // size), endpoint=False)
        return np.split(rows, np.unique(starts[starts.searchsorted(wanted, "right") - 1])[1:])

    def minibatches(
        self, size: int, random: np.random.Generator | None = None
    ) -> Iterator["Steps"]:
        return map(self.select, self.split(size, random))

    def predict(self, function: Callable[["Steps"], Array], size: int) -> NDArray[np.float64]:
        """A number for each row, computed a minibatch at a time."""
        if not len(self):
            return np.zeros(0)
        with self.backend.predicting():
            results = [to_numpy(function(part)) for part in self.minibatches(size)]
        return np.concatenate(results, dtype=np.float64)
