"""What every policy has in common."""

import zlib
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError


class Policy(Protocol):
    """Decides for one behavior."""

    def act(self, batch: Batch, /) -> Actions:
        """Returns the actions for the batch's rows, of which there may be none.

        The built-in policies return new arrays, which the caller may keep or change.
        """


def random_generator(seed: int | None, spec: BehaviorSpec) -> np.random.Generator:
    """Returns a stream of the behavior's own, so that behaviors given one seed act apart."""
    if seed is None:
        return np.random.default_rng()
    return np.random.default_rng([int(seed) % 2**64, zlib.crc32(spec.name.encode())])


def no_actions(spec: BehaviorSpec) -> Actions:
    """Returns the answer to a batch without rows."""
    return Actions(
        np.empty((0, spec.continuous_actions), np.float32) if spec.continuous_actions else None,
        np.empty((0, len(spec.discrete_branches)), np.int32) if spec.discrete_branches else None,
    )


def check_observations(spec: BehaviorSpec, obs: Mapping[str, NDArray[Any]], rows: int) -> None:
    """A model is given bare addresses, so a wrong shape would make it read past an array."""
    for sensor in spec.sensors:
        array = obs.get(sensor.name)
        if array is None or array.shape != (rows, *sensor.shape):
            found = "is missing" if array is None else f"has shape {list(array.shape)}"
            raise InputError(
                f"This policy was loaded for '{spec.name}' with the sensor {sensor}, "
                f"which {found} in this batch of {rows}. Load a policy for each behavior."
            )


def branch_columns(spec: BehaviorSpec) -> list[slice]:
    """Returns each discrete branch's columns in an action mask."""
    columns, start = [], 0
    for size in spec.discrete_branches:
        columns.append(slice(start, start + size))
        start += size
    return columns
