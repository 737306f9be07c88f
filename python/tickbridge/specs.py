"""What a behavior observes and how it acts."""

from dataclasses import dataclass
from math import prod
from typing import Literal

SensorKind = Literal["vector", "rays", "grid", "buffer", "image"]
ActionKind = Literal["continuous", "discrete"]
SensorDtype = Literal["float32", "uint8"]


@dataclass(frozen=True)
class SensorSpec:
    """One sensor.

    Attributes:
        shape: One agent's observation, stack included: `(n,)`, `(rows, n)` or `(h, w, c)`.
        dtype: A `uint8` value stands for value / 255.
        stack: How many frames lie on the last axis, oldest first.
        kind: What the values mean, so that a learner can choose a network.
    """

    name: str
    shape: tuple[int, ...]
    dtype: SensorDtype = "float32"
    stack: int = 1
    kind: SensorKind = "vector"

    @property
    def size(self) -> int:
        """The number of values in one agent's observation."""
        return prod(self.shape)

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """The shape of one frame of the stack."""
        return (*self.shape[:-1], self.shape[-1] // self.stack)

    def __str__(self) -> str:
        stacked = f", {self.stack} frames" if self.stack > 1 else ""
        return f"{self.name} {self.dtype}{list(self.shape)}{stacked}"


@dataclass(frozen=True)
class BehaviorSpec:
    """A named kind of agent.

    Attributes:
        sensors: In the engine's order.
        continuous_actions: How many there are.
        discrete_branches: The number of choices of each discrete action.
        action_order: Where the game names its actions, `(name, "continuous" or "discrete", size)`
            for each, in the game's order.
    """

    name: str
    sensors: tuple[SensorSpec, ...]
    continuous_actions: int = 0
    discrete_branches: tuple[int, ...] = ()
    action_order: tuple[tuple[str, ActionKind, int], ...] = ()

    def __str__(self) -> str:
        sensors = "; ".join(map(str, self.sensors)) or "none"
        return (
            f"sensors: {sensors}; {self.continuous_actions} continuous actions; "
            f"discrete branches {list(self.discrete_branches)}"
        )
