"""How a policy is to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class PolicyOptions:
    """The keyword arguments of `load_policy`, which documents them."""

    deterministic: bool = False
    skill: float = 1.0
    seed: int | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    providers: tuple[str, ...] = ()
    threads: int = 1
    watch: bool = False
