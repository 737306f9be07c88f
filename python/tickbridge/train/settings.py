"""A run's settings: their meanings, defaults and limits, and the TOML file that holds them."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from tickbridge.common.toml_file import read_toml
from tickbridge.common.validation import (
    Count,
    Fraction,
    Number,
    Parameters,
    Positive,
    Seed,
    Table,
    Text,
    Texts,
    check_table,
    checked,
    rules_of,
    setting,
    whole,
)
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec, automatic_instances

DEFAULT_STEPS = 1_000_000
DEFAULT_MINUTES = 5.0
RECORD_KEY, RECORD_VERSION = "run", 1  # of the table that `run_file` adds to the settings
_POLICY_FILES = (".onnx", ".tbpolicy", ".py")

# Where an algorithm's defaults differ from those in `TrainingSettings`.
_ALGORITHM_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {},
    "a2c": {"rollout": 128, "horizon": 8},
    "reinforce": {"rollout": 1024, "horizon": 1, "learning_rate": 3e-3, "entropy": 0.0},
}
_ONLY_FOR = {
    **dict.fromkeys(("gae_lambda", "entropy"), ("ppo", "a2c")),
    **dict.fromkeys(("epochs", "clip", "target_kl"), ("ppo",)),
}
# What other trainers call these settings, where the spelling would not lead to ours.
_ALIASES = {
    "lr": "learning_rate",
    "batch_size": "minibatch",
    "buffer_size": "rollout",
    "n_steps": "horizon",
    "ent_coef": "entropy",
    "discount": "gamma",
    "curriculum": "lessons",
    "init_path": "init_from",
}
_NOT_KEYS = (
    "game",
    "channel",
    "mode",
    "wait",
    "startup_timeout",
    "unattended",
    "coverage",
    "covered_addons",
)
_OF_THE_WHOLE_RUN = (
    *rules_of(RunSpec),
    "repeatable",
    "policies",
    "calibrate",
    *("steps", "minutes", "restarts", "device", "self_play", "init_from", "lessons", "behaviors"),
)

Rows = Annotated[int, whole(1, 10_000_000)]
Tables = Annotated[Sequence[Table], Meta(description="a list of tables")]
Sources = Annotated[Mapping[str, Text], Meta(description='a table such as { foe = "foe.onnx" }')]
_Bounds = Annotated[tuple[Number, Number], Meta(description="a number, or a range such as [1, 3]")]
_LESSON = {"name": Text, "parameters": Table, "until": Table}
_UNTIL = {"mean_return": Number, "elo": Number, "stats": Parameters, "behavior": Text}


@dataclass(frozen=True)
class TrainingSettings(RunSpec):
    """Each field is a key of the TOML file, and one with help is a flag. `resolve` makes one."""

    seed: Seed = setting(0, "Seed of the game, the first weights and the sampling.")
    steps: Count | None = setting(
        None,
        "Stop at this many agent steps, those before a --resume included. (default: "
        f"{DEFAULT_STEPS:,} steps or {DEFAULT_MINUTES:g} minutes, whichever comes first)",
    )
    minutes: Positive | None = setting(None, "Stop after this long.")
    until_return: Number | None = setting(
        None, "Stop earlier, once play on fresh seeds confirms this mean return."
    )
    restarts: Annotated[int, whole(0, 1_000_000)] = setting(
        5, "How often a lost engine is started again."
    )
    repeatable: bool = setting(
        False, "Keep several instances in step, so that a seed repeats the run. It is slower."
    )
    calibrate: bool = setting(True, "At the end, calibrate each policy's skill by play.")

    self_play: bool = setting(False, "Train each team against a pool of its past opponents.")
    memory: bool = setting(False, "Add a recurrent layer (LSTM), for what is seen only once.")
    curiosity: bool = setting(False, "Reward new observations (RND), for sparse rewards.")
    demos: Texts = setting((), "A recording or an ML-Agents .demo file to imitate", metavar="FILE")
    init_from: Text | None = setting(None, "Start from another run's weights.", metavar="DIR")
    lessons: Tables = ()
    behaviors: Table = setting(dict)
    policies: Sources = setting(dict)

    algo: Literal["ppo", "a2c", "reinforce"] = setting("ppo", "Learning algorithm.")
    device: Text = setting("cpu", "Where updates run: cpu, cuda or cuda:N.", metavar="NAME")
    threads: Annotated[int, whole(1, 256)] | None = setting(
        None,
        "PyTorch threads for the actor, and as many for the critic. (default: 1 for vectors and "
        "rays, otherwise half of the cores)",
    )
    hidden: Annotated[int, whole(1, 4096)] | None = setting(
        None, "Units in a hidden layer. (default: 64 for up to 32 inputs, otherwise 128)"
    )
    layers: Annotated[int, whole(1, 16)] = setting(2, "Number of hidden layers.")
    normalise: bool = setting(True, "Scale observations by their running mean and deviation.")
    learning_rate: Positive = setting(
        1e-3, "Learning rate of Adam. Decays linearly to 10%. (default: 0.001, reinforce 0.003)"
    )
    gamma: Fraction | None = setting(
        None, "Discount factor for each decision. (default: 0.99 to 0.999, by episode length)"
    )
    max_grad_norm: Positive = setting(0.5, "Maximum norm for gradient clipping.")
    rollout: Rows = setting(
        2048, "Minimum agent steps between updates. (default: 2048, a2c 128, reinforce 1024)"
    )
    horizon: Rows = setting(
        32, "Minimum steps of each agent between updates. (default: 32, a2c 8, reinforce 1)"
    )
    minibatch: Rows = setting(512, "Maximum steps that go through the network at once.")
    gae_lambda: Fraction = setting(0.95, "Lambda of generalised advantage estimation (ppo, a2c).")
    entropy: Fraction | None = setting(
        None, "Weight of the entropy bonus (ppo, a2c). (default: 0.005, more in self-play)"
    )
    epochs: Annotated[int, whole(1, 1000)] = setting(4, "Passes over each rollout (ppo).")
    clip: Positive = setting(0.2, "Clipping range of the probability ratio (ppo).")
    target_kl: Positive = setting(0.03, "Stop an update at 1.5 times this KL divergence (ppo).")


KEYS = {key: rule for key, rule in rules_of(TrainingSettings).items() if key not in _NOT_KEYS}
_BEHAVIOR_KEYS = {key: rule for key, rule in KEYS.items() if key not in _OF_THE_WHOLE_RUN}


def check(table: Mapping[str, Any], base: Path = Path()) -> dict[str, Any]:
    """Returns chosen settings as checked, plain values. Paths are taken from `base`."""
    table = dict(table)
    automatic = {"instances": table.pop("instances")} if table.get("instances") == "auto" else {}
    values = _check(KEYS, table, "the settings", base) | automatic
    if "behaviors" in values:
        values["behaviors"] = {
            name: _check(_BEHAVIOR_KEYS, checked(Table, each, place), place, base)
            for name, each in values["behaviors"].items()
            for place in [f"[behaviors.{name}]"]
        }
    if lessons := values.get("lessons"):
        values["lessons"] = [
            _check_lesson(lesson, number, is_last=number == len(lessons))
            for number, lesson in enumerate(lessons, 1)
        ]
    return values


def read_file(path: Path) -> dict[str, Any]:
    """Returns the checked settings that a TOML file chooses."""
    return check_file(read_toml(path, "settings file"), path)


def check_file(found: Mapping[str, Any], path: Path) -> dict[str, Any]:
    found = dict(found)
    try:
        is_record = isinstance(record := found.get(RECORD_KEY), dict) and "version" in record
        if is_record and (version := found.pop(RECORD_KEY)["version"]) != RECORD_VERSION:
            raise InputError(
                f"Its [{RECORD_KEY}] has the version {version!r:.20}, and this tickbridge reads "
                f"version {RECORD_VERSION}. Remove that table, or upgrade tickbridge."
            )
        return check(found, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def combine(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """The later choices win; among parameters and behaviors, name by name."""
    combined = dict(earlier)
    for key, value in later.items():
        is_table = isinstance(value, Mapping)
        combined[key] = combine(combined.get(key, {}), value) if is_table else value
    return combined


def resolve(chosen: Mapping[str, Any], behavior: str | None = None) -> TrainingSettings:
    """Fills in the defaults for the run or for one behavior, and refuses what would be ignored."""
    values = check(chosen)
    own = values.get("behaviors", {}).get(behavior, {})
    algorithm = (values | own).get("algo", TrainingSettings.algo)
    # What the run chose for its own algorithm does not stand in the way of a behavior's.
    for key in (own if "algo" in own else values | own).keys() & _ONLY_FOR.keys():
        if algorithm not in _ONLY_FOR[key]:
            raise InputError(
                f"The setting '{key}' is for {' and '.join(_ONLY_FOR[key])}, not {algorithm}. "
                "Leave it out."
            )
    if values.get("instances") == "auto":
        values["instances"] = automatic_instances()
    settings = TrainingSettings(**(_ALGORITHM_DEFAULTS[algorithm] | values | own))
    if not settings.self_play and any("elo" in each.get("until", {}) for each in settings.lessons):
        raise InputError("A lesson waits for an Elo, which only --self-play gives.")
    if settings.self_play and settings.until_return is not None:
        raise InputError(
            "In self-play the opponent improves too, so a return says nothing of strength. Leave "
            "until_return out."
        )
    if settings.memory and "horizon" not in values | own:
        # Gradients flow back no farther than to the last update.
        return dataclasses.replace(settings, horizon=2 * settings.horizon)
    return settings


def defaults(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """The learning settings that were not chosen, where a default is one value."""
    settings = resolve(chosen)
    return {
        key: value
        for key in _BEHAVIOR_KEYS
        if key not in chosen and settings.algo in _ONLY_FOR.get(key, [settings.algo])
        if (value := getattr(settings, key)) not in (None, ())
    }


def absolute_source(source: str | Path, base: Path = Path()) -> str:
    """A policy's source, so that it holds from any folder."""
    file = str(source).rpartition(":")[0] if ".py:" in str(source) else source
    return str((base / source).absolute() if Path(file).suffix in _POLICY_FILES else source)


def _check(
    rules: Mapping[str, Any], table: Mapping[str, Any], place: str, base: Path
) -> dict[str, Any]:
    def tidy(key: str, value: Any) -> Any:
        if key in ("algo", "device") and isinstance(value, str):
            return value.lower()
        if key in ("demos", "allow"):
            return [tidy("", v) for v in (value if isinstance(value, list | tuple) else [value])]
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def absolute(path: str) -> str:  # A run may be resumed from another folder.
        return str((base / Path(path).expanduser()).absolute())

    values = check_table(rules, {k: tidy(k, v) for k, v in table.items()}, place, _ALIASES)
    if "demos" in values:
        values["demos"] = list(map(absolute, values["demos"]))
    if "policies" in values:
        values["policies"] = {n: absolute_source(s, base) for n, s in values["policies"].items()}
    for key in ("init_from", "saves"):
        if values.get(key):
            values[key] = absolute(values[key])
    return values


def _check_lesson(lesson: Mapping[str, Any], number: int, *, is_last: bool) -> dict[str, Any]:
    place = f"lesson {number}"
    values = check_table(_LESSON, lesson, place)
    parameters = values["parameters"] = dict(values.get("parameters", {}))
    for name, value in parameters.items():
        rule = Number if isinstance(value, int | float) else _Bounds
        parameters[name] = checked(rule, value, f"In {place}, {name}")
        if rule is _Bounds and value[0] > value[1]:
            raise InputError(f"In {place}, the range of {name} must be [minimum, maximum].")
    if is_last and "until" in values:
        raise InputError(f"The last lesson, {place}, goes on to the end. Leave its 'until' out.")
    if not is_last:
        until = values["until"] = check_table(_UNTIL, values.get("until", {}), f"{place}'s until")
        if not (until.keys() & {"mean_return", "elo"} or until.get("stats")):
            raise InputError(
                f"Lesson {number} would never end. Add a goal, such as until = "
                "{ mean_return = 0.8 }, { stats.won = 0.9 } or { elo = 1400 }."
            )
    return values
