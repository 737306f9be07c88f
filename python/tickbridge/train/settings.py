"""A run's settings: their meanings, defaults and limits, and the TOML file that holds them."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tickbridge.errors import InputError
from tickbridge.toml_file import read_toml

DEFAULT_STEPS = 1_000_000
DEFAULT_MINUTES = 5.0

# Where an algorithm's defaults differ from those in `Settings`.
ALGORITHM_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {},
    "a2c": {"rollout": 128, "horizon": 8},
    "reinforce": {"rollout": 1024, "horizon": 1, "learning_rate": 3e-3},
}
_CRITICS = ("ppo", "a2c")


class Rule(NamedTuple):
    """The values that a setting takes."""

    kind: type
    allows: Callable[[Any], bool]
    wanted: str


def _whole(least: int, most: int) -> Rule:
    return Rule(int, lambda n: least <= n <= most, f"a whole number from {least} to {most:,}")


_ALGORITHM = Rule(str, ALGORITHM_DEFAULTS.__contains__, "ppo, a2c or reinforce")
_FRACTION = Rule(float, lambda x: 0 <= x <= 1, "a number from 0 to 1")
_POSITIVE = Rule(float, lambda x: 0 < x < math.inf, "a number above 0")
_STEPS = Rule(int, lambda n: 0 < n < 2**63, "a whole number above 0")
_SEED = Rule(int, lambda n: 0 <= n < 2**63, "a whole number from 0 to 2^63 - 1")
_ROWS = _whole(1, 10_000_000)


def _setting(default: Any, rule: Rule, help_: str, only: tuple[str, ...] = ()) -> Any:
    return dataclasses.field(default=default, metadata={"rule": rule, "help": help_, "only": only})


@dataclass(frozen=True)
class Settings:
    """Each field is a key of the TOML file and a flag. `resolve` makes one from what was chosen."""

    algo: str = _setting("ppo", _ALGORITHM, "ppo, a2c or reinforce")
    steps: int | None = _setting(
        None,
        _STEPS,
        "stop at this many agent steps, those before a --resume included (default: "
        f"{DEFAULT_STEPS:,} steps or {DEFAULT_MINUTES:g} minutes, whichever comes first)",
    )
    minutes: float | None = _setting(None, _POSITIVE, "stop after this long")
    seed: int = _setting(0, _SEED, "seeds the game, the network and its sampling")
    instances: int = _setting(1, _whole(1, 64), "copies of the game to launch")
    restarts: int = _setting(5, _whole(0, 1_000_000), "how often a lost engine is started again")
    device: str = _setting(
        "cpu", Rule(str, bool, "cpu, cuda or cuda:N"), "where to learn: cpu, cuda or cuda:N"
    )
    threads: int | None = _setting(
        None,
        _whole(1, 256),
        "PyTorch threads for the actor, and as many for the critic (default: 1 for vectors and "
        "rays, otherwise half of the cores)",
    )
    hidden: int | None = _setting(
        None, _whole(1, 4096), "units in a layer (default: 64 for up to 32 inputs, otherwise 128)"
    )
    layers: int = _setting(2, _whole(1, 16), "hidden layers")
    learning_rate: float = _setting(1e-3, _POSITIVE, "Adam's; it falls to a tenth by the last step")
    gamma: float = _setting(0.99, _FRACTION, "the discount for each decision")
    max_grad_norm: float = _setting(0.5, _POSITIVE, "longer gradients are shortened to this")
    rollout: int = _setting(2048, _ROWS, "a behavior's least agent steps between two updates")
    horizon: int = _setting(32, _ROWS, "each agent's least steps between two updates, on average")
    minibatch: int = _setting(512, _ROWS, "the most steps that go through the network at once")
    gae_lambda: float = _setting(0.95, _FRACTION, "0 trusts the critic, 1 the rewards", _CRITICS)
    entropy: float = _setting(0.005, _FRACTION, "the weight of the bonus for exploring", _CRITICS)
    epochs: int = _setting(4, _whole(1, 1000), "passes over each rollout", ("ppo",))
    clip: float = _setting(0.2, _POSITIVE, "how far a probability ratio may gain from 1", ("ppo",))
    target_kl: float = _setting(
        0.03, _POSITIVE, "the actor's update stops at 1.5 times this divergence", ("ppo",)
    )
    parameters: Mapping[str, float] = dataclasses.field(default_factory=dict)


FIELDS = {field.name: field for field in dataclasses.fields(Settings) if field.metadata}


def checked(key: str, value: Any) -> Any:
    """Returns one setting's value in its own type, or raises `InputError`."""
    if key == "parameters":
        return _checked_parameters(value)
    if key not in FIELDS:
        nearest = difflib.get_close_matches(key.lower(), [*FIELDS, "parameters"], 1, 0)[0]
        raise InputError(
            f"There is no setting '{key}'. Did you mean '{_ALIASES.get(key, nearest)}'?"
        )
    rule: Rule = FIELDS[key].metadata["rule"]
    if rule.kind is int and type(value) is float and value.is_integer():  # as in steps = 1e6
        value = int(value)
    if rule.kind is float and _is_number(value):
        value = float(value)
    if rule.kind is str and type(value) is str:  # as in algo = "PPO"
        value = value.lower()
    if type(value) is not rule.kind or not rule.allows(value):
        raise InputError(f"The setting '{key}' must be {rule.wanted}, not {value!r:.80}.")
    return value


# What other trainers call these settings, where the spelling would not lead to ours.
_ALIASES = {
    "lr": "learning_rate",
    "batch_size": "minibatch",
    "buffer_size": "rollout",
    "n_steps": "horizon",
    "ent_coef": "entropy",
    "discount": "gamma",
}


def read_file(path: Path) -> dict[str, Any]:
    """Returns the checked settings that a TOML file chooses."""
    found = read_toml(path, "settings file")
    try:
        return {key: checked(key, value) for key, value in found.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def combine(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """The later choices win, and among the parameters name by name."""
    parameters = {**earlier.get("parameters", {}), **later.get("parameters", {})}
    return {**earlier, **later, "parameters": parameters}


def resolve(chosen: Mapping[str, Any]) -> Settings:
    """Fills in the algorithm's defaults, and refuses what it would ignore."""
    values = {key: checked(key, value) for key, value in chosen.items()}
    algorithm = values.get("algo", Settings.algo)
    for key in values.keys() & FIELDS.keys():
        only = FIELDS[key].metadata["only"]
        if only and algorithm not in only:
            raise InputError(
                f"The setting '{key}' is for {' and '.join(only)}, not {algorithm}. Leave it out."
            )
    return Settings(**(ALGORITHM_DEFAULTS[algorithm] | values))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def _checked_parameters(table: Any) -> dict[str, float]:
    if not isinstance(table, Mapping):
        raise InputError("'parameters' must be a table, as in parameters = { gravity = 9.8 }.")
    for name, value in table.items():
        if not _is_number(value):
            raise InputError(f"The parameter '{name}' must be a number, not {value!r:.80}.")
    return {name: float(value) for name, value in table.items()}
