"""The core's ObservationWriter, for sensors that are written one agent at a time."""

import ctypes

import numpy as np
from numpy.typing import ArrayLike

from tickbridge.sim.core import CWriter, core

_OUT_OF_RANGE = 2**32 - 1


def _unsigned(index: int) -> int:
    return int(index) if 0 <= index < _OUT_OF_RANGE else _OUT_OF_RANGE


class Writer:
    """Writes one frame of one sensor. What does not fit is cut, with a warning."""

    def __init__(self) -> None:
        self._state = CWriter()
        self._address = ctypes.addressof(self._state)

    def add(self, values: ArrayLike) -> None:
        """Appends a number or an array of them. A uint8 value stands for value / 255."""
        array = np.asarray(values)
        if array.dtype == np.uint8:
            core.tb_write_bytes(self._address, array.tobytes(), array.size)
        else:
            core.tb_write_floats(self._address, array.astype(np.float32).tobytes(), array.size)

    def add_one_hot(self, index: int, count: int) -> None:
        """Appends `count` values: 1 at `index`, if that is in range, and 0 elsewhere."""
        core.tb_write_one_hot(self._address, int(index) if 0 <= index < count else -1, count)

    def __setitem__(self, index: int | tuple[int, int, int], value: float) -> None:
        """`writer[i] = value` or `writer[h, w, c] = value`."""
        if isinstance(index, tuple):
            core.tb_write_cell(self._address, *map(_unsigned, index), value)
        else:
            core.tb_write_at(self._address, _unsigned(index), value)
