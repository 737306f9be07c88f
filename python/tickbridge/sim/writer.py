"""The core's ObservationWriter, for sensors that are written one agent at a time."""

import ctypes

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.errors import InputError
from tickbridge.sim.core import CWriter, Grid, Image, core

RAY_MISS = -2
RAY_OTHER = -1

_OUT_OF_RANGE = 2**32 - 1


def _unsigned(index: int) -> int:
    return int(index) if 0 <= index < _OUT_OF_RANGE else _OUT_OF_RANGE


def ray_angles(count: int, max_degrees: float, alternating: bool = True) -> NDArray[np.float32]:
    """A fan's angles in degrees, as every engine casts them: 90 is ahead, and less is to the right.

    They go from the middle outward if `alternating`, and else from right to left.
    """
    degrees = np.zeros(count, np.float32)
    core.tb_ray_angles(count, max_degrees, not alternating, degrees.ctypes.data)
    return degrees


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

    def add_rays(self, groups: ArrayLike, fractions: ArrayLike, group_count: int | None) -> None:
        """Appends for each ray its group's one-hot, a miss flag, and its fraction.

        Args:
            groups: What each ray hit: a group's index, `RAY_OTHER` or `RAY_MISS`.
            fractions: How far along its length.
            group_count: `None` writes the fractions alone.
        """
        hits = np.empty(np.size(groups), [("group", np.int32), ("fraction", np.float32)])
        hits["group"], hits["fraction"] = groups, fractions
        if group_count is None:
            core.tb_write_ray_distances(self._address, hits.tobytes(), len(hits))
        else:
            core.tb_write_rays(self._address, hits.tobytes(), len(hits), group_count)

    def add_grid(
        self,
        positions: ArrayLike,
        groups: ArrayLike,
        cell_size: tuple[float, float] = (1.0, 1.0),
        *,
        half_sizes: ArrayLike = 0.0,
        axes: ArrayLike = (1.0, 0.0),
        radii: ArrayLike = 0.0,
        counting: bool = False,
        ml_agents_axes: bool = False,
    ) -> None:
        """Fills an `(h, w, groups)` frame that is centred on the sensor, with ahead at the top.

        Args:
            positions: `[objects, 2]`, as (right, ahead) of the sensor.
            groups: Each object's channel.
            cell_size: (width, depth).
            half_sizes: Each object's rectangle, as (width, depth).
            axes: The unit vector along each rectangle's width.
            radii: By how much each rectangle is grown.
            counting: Count the objects in a cell, rather than mark the one nearest the sensor.
            ml_agents_axes: Row 0 is on the right, and column 0 at the rear.
        """
        objects = np.empty((np.size(groups), 8), np.float32)
        objects[:, 0:2] = np.reshape(positions, (-1, 2))
        objects[:, 2:4], objects[:, 4:6], objects[:, 6] = axes, half_sizes, radii
        objects.view(np.int32)[:, 7] = groups
        rows, columns, channels = self._state.shape
        wide, deep = (rows, columns) if ml_agents_axes else (columns, rows)
        grid = Grid(wide, deep, channels, counting, ml_agents_axes, *cell_size)
        core.tb_write_grid(self._address, ctypes.byref(grid), objects.tobytes(), len(objects))

    def add_entities(self, entities: ArrayLike) -> None:
        """Fills a `(max, size)` frame with `[count, size]`; the rest is zeros, or is dropped."""
        array = np.asarray(entities, np.float32)
        size = self._state.shape[2]
        if array.size and array.shape[1:] != (size,):
            raise InputError(f"Entities must have the shape (count, {size}), not {array.shape}.")
        core.tb_write_entities(self._address, array.tobytes(), len(array) if array.size else 0)

    def add_image(self, pixels: NDArray[np.uint8], bottom_up: bool = False) -> None:
        """Fills an `(h, w, c)` frame from RGB or RGBA bytes. With c = 1 it is grey."""
        if pixels.dtype == np.uint8 and pixels.ndim == 3:
            height, width, channels = pixels.shape
            image = Image(pixels.tobytes(), width, height, channels, 0, bottom_up)
            if core.tb_write_image(self._address, ctypes.byref(image)):
                return
        raise InputError(
            f"A frame of shape {tuple(self._state.shape)} needs uint8 RGB or RGBA pixels of its "
            f"height and width, not {pixels.dtype} of shape {pixels.shape}."
        )

    def __setitem__(self, index: int | tuple[int, int, int], value: float) -> None:
        """`writer[i] = value` or `writer[h, w, c] = value`."""
        if isinstance(index, tuple):
            core.tb_write_cell(self._address, *map(_unsigned, index), value)
        else:
            core.tb_write_at(self._address, _unsigned(index), value)
