"""Helps to test a sensor without a hub."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.bridge.c_specs import to_c_sensor
from tickbridge.bridge.specs import SensorDtype, SensorSpec
from tickbridge.sim.core import core
from tickbridge.sim.writer import Writer

UNWRITTEN = -1337

__all__ = ["UNWRITTEN", "assert_writes", "capture"]


def capture(
    write: Callable[[Writer], None], shape: tuple[int, ...], dtype: SensorDtype = "float32"
) -> tuple[NDArray[Any], int]:
    """Returns the frame that `write` fills, and how many values it gave.

    The frame starts as -1337; if it is uint8, as that number's low byte, 199.
    """
    frame = np.full(shape, UNWRITTEN).astype(dtype)
    writer = Writer()
    spec = to_c_sensor(SensorSpec("tested", shape, dtype))
    core.tb_writer_init(writer._address, frame.ctypes.data, ctypes.byref(spec))
    write(writer)
    writer._state.size = 0
    return frame, writer._state.count + writer._state.strays


def assert_writes(
    write: Callable[[Writer], None],
    expected: ArrayLike,
    *,
    dtype: SensorDtype = "float32",
    tolerance: float = 0.0,
) -> None:
    """Asserts that `write` fills a frame with `expected`, which is flat or `(h, w, c)`.

    The frame is first filled with -1337, so that cells that are never written show. The failure
    names the first position that differs.
    """
    __tracebackhide__ = True
    wanted = np.asarray(expected, np.float32)
    frame, count = capture(write, wanted.shape, dtype)
    differing = np.argwhere(~(np.abs(frame - wanted) <= tolerance))
    if len(differing):
        position = tuple(differing[0].tolist())
        found = "was never written" if frame[position] == UNWRITTEN else f"is {frame[position]!s}"
        raise AssertionError(
            f"{list(position)} {found}, but should be {wanted[position]!s} "
            f"({len(differing)} of {wanted.size} values differ)."
        )
    if count > wanted.size:
        raise AssertionError(f"{count} values were written, but the frame holds {wanted.size}.")
