"""What a hub tells each engine that it welcomes."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

from numpy.random import SeedSequence

from tickbridge.bridge.hub.info import Event
from tickbridge.bridge.transport.doorbell import MAX_ENGINES
from tickbridge.errors import InputError

Mode = Literal["lockstep", "realtime"]
Wait = Literal["auto", "zmq"]


def checked_seed(seed: int | None) -> int | None:
    if seed is None:
        return None
    if not hasattr(seed, "__index__") or not 0 <= seed < 2**64:
        raise InputError(f"A seed is a whole number from 0 to 2**64 - 1, not {seed!r}.")
    return operator.index(seed)


def checked_parameters(parameters: Mapping[str, float]) -> dict[str, float]:
    for name, value in parameters.items():
        if not (isinstance(name, str) and isinstance(value, Real) and math.isfinite(value)):
            raise InputError(f"The parameter {name!r} must be a finite number, not {value!r}.")
    return {name: float(value) for name, value in parameters.items()}


@dataclass
class Settings:
    mode: Mode
    wait: Wait
    max_engines: int
    seed: int | None
    parameters: dict[str, float] = field(default_factory=dict)
    profile: bool = False
    startup_timeout: float | None = None  # seconds; these two bind launched engines alone
    hang_timeout: float | None = None
    epoch: int = 0  # resets so far
    reset_seed: int | None = None  # of the latest reset that had one
    episode_stats: bool = False  # for `Hub.stats_of`; each sample then travels by itself
    on_event: Callable[[Event], None] | None = None  # by default each is logged once

    def __post_init__(self) -> None:
        if self.mode not in ("lockstep", "realtime"):
            raise InputError(f"The mode is 'lockstep' or 'realtime', not {self.mode!r}.")
        if self.wait not in ("auto", "zmq"):
            raise InputError(f"The way to wait is 'auto' or 'zmq', not {self.wait!r}.")
        if not isinstance(self.max_engines, int) or not 1 <= self.max_engines <= MAX_ENGINES:
            raise InputError(f"A hub has 1 to {MAX_ENGINES} engines, not {self.max_engines!r}.")
        self.seed = checked_seed(self.seed)
        self.parameters = checked_parameters(self.parameters)

    @property
    def spins(self) -> bool:
        return self.mode == "lockstep" and self.wait == "auto"

    def seed_for(self, engine: int, restarts: int) -> int | None:
        """The seed of an engine that connects now."""
        follows_reset = restarts and self.reset_seed is not None
        return engine_seed(self.reset_seed if follows_reset else self.seed, engine, restarts)


def engine_seed(seed: int | None, engine: int, restarts: int = 0) -> int | None:
    """The seed of one engine of a run: `seed + engine`, until the engine is started again.

    A restart must repeat neither the engine's own episodes nor those of a neighbour, which may
    have a hub of its own. So it gets a hash, small enough for any game's generator.
    """
    if seed is None:
        return None
    own = (seed + engine) % 2**64
    return int(SeedSequence([own, restarts]).generate_state(1)[0]) >> 1 if restarts else own


def seed_field(seed: int | None) -> dict[str, int]:
    return {} if seed is None else {"seed": seed}
