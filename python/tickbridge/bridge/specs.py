"""What a behavior observes and how it acts."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from math import prod
from typing import Any, Literal

SensorKind = Literal["vector", "rays", "grid", "buffer", "image"]
ActionKind = Literal["continuous", "discrete"]
SensorDtype = Literal["float32", "uint8"]
Settings = tuple[tuple[str, str], ...]

MAX_SETTINGS_BYTES = 65536


@dataclass(frozen=True)
class SensorSpec:
    """One sensor.

    Attributes:
        shape: One agent's observation, stack included: `(n,)`, `(rows, n)` or `(h, w, c)`.
        dtype: A `uint8` value stands for value / 255.
        stack: How many frames lie on the last axis, oldest first.
        kind: What the values mean, so that a learner can choose a network.
        labels: What the first values of a frame's last axis stand for, if the game says so.
    """

    name: str
    shape: tuple[int, ...]
    dtype: SensorDtype = "float32"
    stack: int = 1
    kind: SensorKind = "vector"
    labels: tuple[str, ...] = field(default=(), compare=False)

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
        model: The path of a model that the game itself gives this behavior, if it does.
        settings: `(name, value)` for what gives the observations and actions their meaning, such
            as `("Rays.ray_length", "200")`. A name is repeated where agents differ.
    """

    name: str
    sensors: tuple[SensorSpec, ...]
    continuous_actions: int = 0
    discrete_branches: tuple[int, ...] = ()
    action_order: tuple[tuple[str, ActionKind, int], ...] = ()
    model: str = field(default="", compare=False)
    settings: Settings = field(default=(), compare=False)

    @property
    def trainable(self) -> bool:
        """False if the game plays this behavior with a model of its own."""
        return not self.model

    def __str__(self) -> str:
        sensors = "; ".join(map(str, self.sensors)) or "none"
        return (
            f"sensors: {sensors}; {self.continuous_actions} continuous actions; "
            f"discrete branches {list(self.discrete_branches)}"
        )


def spec_fields(spec: BehaviorSpec) -> dict[str, Any]:
    """The spec as plain values, for a file. Labels, a model and settings only if it has any."""
    fields = asdict(spec)
    for optional in ("model", "settings"):
        if not fields[optional]:
            del fields[optional]
    for sensor in fields["sensors"]:
        if not sensor["labels"]:
            del sensor["labels"]
    return fields


def pack_settings(settings: Iterable[tuple[str, str]]) -> bytes:
    """The lines that the core reads, as many as fit."""
    plain = str.maketrans("\t\n\0", "   ")
    text = "".join(
        f"{name.translate(plain)}\t{value.translate(plain)}\n" for name, value in settings
    )
    packed = text.encode(errors="replace")
    return packed[: packed.rfind(b"\n", 0, MAX_SETTINGS_BYTES) + 1]


def read_settings(packed: bytes) -> Settings:
    """The inverse of `pack_settings`."""
    lines = (line.partition("\t") for line in packed.decode(errors="replace").split("\n"))
    return tuple((name, value) for name, tab, value in lines if tab)


def read_spec(fields: Mapping[str, Any]) -> BehaviorSpec:
    """The inverse of `spec_fields`. Keys that it does not know are passed over.

    Raises:
        ValueError: A field is missing, or is of the wrong type. The message names it.
    """
    import msgspec

    try:
        return msgspec.convert(fields, BehaviorSpec)
    except msgspec.ValidationError as error:
        raise ValueError(f"the behavior's spec is invalid: {error}") from error
