"""Counts where players went, in bounded memory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.testing.maps.marks import flatten

_MOST_CELLS = 50_000
_MOST_WAITING = 20_000  # places
_FIRST_CELL_SIZE = 1 / 64  # of a pixel or a metre


class Heat:
    """Visits by cell. The cells grow as the ground that is covered does."""

    def __init__(self, most_cells: int = _MOST_CELLS) -> None:
        self._most_cells = most_cells
        self.cell_size = _FIRST_CELL_SIZE
        self._places = np.empty((0, 3))
        self._visits = np.empty(0)
        self._waiting: list[tuple[NDArray[np.float64], ArrayLike]] = []
        self._waiting_rows = 0

    def add(self, places: ArrayLike, visits: float = 1) -> None:
        """Takes rows of 2 or 3 numbers, as `Batch.place` has them."""
        flat = flatten(places)
        if len(flat):
            self._waiting.append((flat, visits))
            self._waiting_rows += len(flat)
        if self._waiting_rows > _MOST_WAITING:
            self._merge()

    def absorb(self, other: "Heat") -> None:
        self._waiting.append(other.cells())
        self.cell_size = max(self.cell_size, other.cell_size)
        self._merge()

    def cells(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """One place in each cell that was visited, as `flatten` gives them, and its visits."""
        self._merge()
        return self._places, self._visits

    def _merge(self) -> None:
        if not self._waiting:
            return
        places = np.concatenate([self._places, *(rows for rows, _ in self._waiting)])
        visits = np.concatenate([self._visits, *(np.full(len(r), n) for r, n in self._waiting)])
        self._waiting, self._waiting_rows = [], 0
        while True:
            cells = np.floor(places[:, :2] / self.cell_size)
            _, first, cell_of = np.unique(cells @ [1, 1j], return_index=True, return_inverse=True)
            if len(first) <= self._most_cells:
                break
            self.cell_size *= 2
        self._places, self._visits = places[first], np.bincount(cell_of, visits).astype(float)
