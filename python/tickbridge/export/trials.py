"""Made-up batches, on which an export is compared with its model."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.policy.base import branch_columns

ROWS = 9  # Some go through the interpreter's tiles of rows, and one is left over.
# A model may only take some of these: one with an embedding takes no negative index, for example.
_STYLES = ("normal", "unit", "sparse", "binary", "normal", "unit")


class Trial(NamedTuple):
    """What several agents see at one decision."""

    obs: Mapping[str, NDArray[Any]]
    mask: NDArray[np.bool_]


def made_up_trials(spec: BehaviorSpec, rows: int = ROWS) -> Iterator[Trial]:
    random = np.random.default_rng(0)
    for style in _STYLES:
        mask = random.random((rows, sum(spec.discrete_branches))) < 0.7
        for columns in branch_columns(spec):
            mask[np.arange(rows), random.integers(columns.start, columns.stop, rows)] = True
        yield Trial({s.name: _observations(s, style, rows, random) for s in spec.sensors}, mask)


def _observations(
    sensor: SensorSpec, style: str, rows: int, random: np.random.Generator
) -> NDArray[Any]:
    shape = (rows, *sensor.shape)
    values: NDArray[Any]
    if style == "binary":
        values = random.integers(0, 2, shape)
    elif sensor.dtype == "uint8":
        values = random.integers(0, 256, shape)
    else:
        values = random.random(shape) if style == "unit" else random.normal(size=shape)
    if style == "sparse":
        # As in a list of entities that is empty, partly filled or full.
        for row in range(rows):
            values[row, row * shape[1] // (rows - 1) :] = 0
    return values.astype(sensor.dtype)
