"""`--memory`: each agent's state while the game is played, and the sequences to learn from."""

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended

MEMORY_IN, MEMORY_OUT = "memory_in", "memory_out"


def sequence_starts(continues: NDArray[np.bool_], max_length: int) -> NDArray[np.bool_]:
    """Splits rows into the sequences that gradients flow through: episodes, or parts of them."""
    rows = np.arange(len(continues))
    begins = np.append(True, ~continues[:-1])
    starts: NDArray[np.bool_] = (rows - np.maximum.accumulate(rows * begins)) % max_length == 0
    return starts


class AgentStates:
    """The state with which each agent makes its next decision, by slot."""

    def __init__(self, state_size: int) -> None:
        self._states = np.zeros((0, state_size), np.float32)

    def recall(self, rows: Batch | Ended) -> NDArray[np.float32]:
        slots = rows.slot
        if len(slots) and (missing := int(slots.max()) + 1 - len(self._states)) > 0:
            self._states = np.pad(self._states, ((0, missing + len(self._states)), (0, 0)))
        states = self._states[slots]
        if isinstance(rows, Batch):
            states[rows.first] = 0
        return states

    def store(self, batch: Batch, states: NDArray[np.float32]) -> None:
        self._states[batch.slot] = states
