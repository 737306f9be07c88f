"""What a recurrent model remembers of each agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch
from tickbridge.policy.batching import InputLayout

_NOBODY = -1


class Memory:
    """Rows of state by agent slot, so its size follows the most agents alive at once.

    A row counts as zeros at an episode's start, and for any agent but the one that wrote it.
    """

    def __init__(self, layouts: Mapping[str, InputLayout]) -> None:
        self._owners = np.empty(0, np.int64)
        self._states = {
            name: np.zeros((0, layout.width), layout.tensor.dtype)
            for name, layout in layouts.items()
        }

    def recall(self, targets: Mapping[str, NDArray[Any]], batch: Batch) -> None:
        """Fills each `[rows, width]` target with the state of the batch's agents."""
        slots = batch.slot
        try:
            owners = self._owners[slots]
        except IndexError:
            self._grow(2 * (int(slots.max()) + 1))
            owners = self._owners[slots]
        fresh = slots[(owners != batch.agent_id) | batch.first]
        if len(fresh):
            self._owners[slots] = batch.agent_id
            for state in self._states.values():
                state[fresh] = 0
        for name, target in targets.items():
            self._states[name].take(slots, axis=0, out=target, mode="clip")

    def store(self, values: Mapping[str, Any], batch: Batch) -> None:
        """Keeps the next state of the agents last recalled."""
        slots = batch.slot
        for name, value in values.items():
            self._states[name][slots] = value

    def inherit(self, old: "Memory") -> None:
        """Takes over the states that have the same name and size. The others start as zeros."""
        self._grow(len(old._owners))
        self._owners[:] = old._owners
        for name, state in self._states.items():
            if name in old._states and old._states[name].shape == state.shape:
                state[:] = old._states[name]

    def _grow(self, slots: int) -> None:
        more = slots - len(self._owners)
        self._owners = np.pad(self._owners, (0, more), constant_values=_NOBODY)
        self._states = {name: np.pad(s, ((0, more), (0, 0))) for name, s in self._states.items()}
