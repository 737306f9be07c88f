"""A sweep's file: the settings that its runs share, and those that they vary."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from tickbridge.common.toml_file import read_toml
from tickbridge.common.validation import (
    Number,
    Seed,
    Table,
    Text,
    check_table,
    checked,
    unwrap,
    whole,
)
from tickbridge.errors import InputError
from tickbridge.train.settings import KEYS, check, check_file, combine, resolve

MAX_TRIALS, MAX_SEEDS, MAX_JOBS = 1000, 100, 1024
_DEFAULT_SEEDS, _DEFAULT_TRIALS = 3, 12
_Seeds = Annotated[
    Annotated[int, Meta(ge=1, le=MAX_SEEDS)]
    | Annotated[list[Seed], Meta(min_length=1, max_length=MAX_SEEDS)],
    Meta(description=f"a number of seeds from 1 to {MAX_SEEDS}, or a list such as [1, 2, 3]"),
]
Jobs = Annotated[int, whole(1, MAX_JOBS)]
_SWEEP = {
    "seeds": _Seeds,
    "trials": Annotated[int, whole(1, MAX_TRIALS)],
    "jobs": Jobs,
    "behavior": Text,
    "stop_early": bool,
    "vary": Table,
}
_RANGE = {"min": Number, "max": Number, "log": bool}
_DEPTHS = {"parameters": 2, "policies": 2, "behaviors": 3}  # the keys that lead to one value
_NOT_VARIED = {"seed": "Set `seeds` in [sweep].", "lessons": "Make a sweep for each curriculum."}


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool
    is_whole: bool


@dataclass(frozen=True)
class Dimension:
    """One setting that varies. `path` leads to it, as ("parameters", "gravity") does."""

    path: tuple[str, ...]
    values: list[Any] | Range

    @property
    def name(self) -> str:
        return ".".join(self.path)

    def setting(self, value: Any) -> dict[str, Any]:
        table: dict[str, Any] = reduce(lambda inner, key: {key: inner}, self.path[::-1], value)
        return table


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        shared: The checked settings of every run.
        trials: How many there are to be.
        is_grid: They are every combination of the listed values.
        behavior: Whose returns are compared, if the file says so.
        base: The folder from which the file's paths count.
    """

    shared: dict[str, Any]
    dimensions: list[Dimension]
    seeds: list[int]
    trials: int
    is_grid: bool
    jobs: int | None
    behavior: str | None
    stop_early: bool
    base: Path

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The checked settings of a trial, given its value for each dimension."""
        tables = (each.setting(values[each.name]) for each in self.dimensions)
        return combine(self.shared, check(reduce(combine, tables, {}), self.base))

    def examples(self) -> Iterator[dict[str, Any]]:
        """Settings that together have each listed value, and both ends of each range."""
        ends = {
            each.name: [values.low, values.high] if isinstance(values, Range) else values
            for each in self.dimensions
            for values in [each.values]
        }
        first = {name: values[0] for name, values in ends.items()}
        others = (first | {name: value} for name, each in ends.items() for value in each[1:])
        return map(self.settings, (first, *others))


def read_plan(path: Path, flags: Mapping[str, Any]) -> Plan:
    """`flags` are checked settings, which override the file's shared ones."""
    found = read_toml(path, "sweep file")
    if not found:
        raise InputError(f"{path} is empty. It needs at least a line such as steps = 100_000.")
    table = found.pop("sweep", {})
    try:
        _refuse_strays(found, table := checked(Table, table, "[sweep]"))
        own = check_table(_SWEEP, table, "[sweep]")
        dimensions = [*_dimensions(own.get("vary", {}), ())]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    shared = combine(check_file(found, path), flags)
    first, seeds = shared.pop("seed", 0), own.get("seeds", _DEFAULT_SEEDS)
    sizes = [math.inf if isinstance(d.values, Range) else len(d.values) for d in dimensions]
    combinations = math.prod(sizes)
    trials = min(
        own.get("trials", _DEFAULT_TRIALS if math.inf in sizes else math.inf), combinations
    )
    if trials > MAX_TRIALS:
        raise InputError(
            f"{path}: [sweep.vary] has {trials:,} combinations, and a sweep tries {MAX_TRIALS:,} "
            "at most. Set `trials` in [sweep], and the tuner chooses that many."
        )
    plan = Plan(
        shared,
        dimensions,
        [*dict.fromkeys(seeds if isinstance(seeds, list) else range(first, first + seeds))],
        int(trials),
        is_grid=trials == combinations,
        jobs=own.get("jobs"),
        behavior=own.get("behavior"),
        stop_early=own.get("stop_early", True),
        base=path.parent,
    )
    try:
        _check_every_value(plan)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return plan


def _refuse_strays(shared: Mapping[str, Any], own: Mapping[str, Any]) -> None:
    for key, value in (*shared.items(), *own.items()):
        if key in KEYS and isinstance(value, list) and unwrap(KEYS[key])[0] in (int, float, bool):
            raise InputError(_NOT_VARIED.get(key, f"To vary {key}, put it in [sweep.vary]."))
    if key := next((key for key in shared if key in _SWEEP), ""):
        raise InputError(f"'{key}' belongs under [sweep]. Move it there.")
    if key := next((key for key in own if key in KEYS and key != "seed"), ""):
        raise InputError(f"'{key}' is not a key of [sweep]. Move it above the first [table].")


def _dimensions(table: Mapping[str, Any], above: tuple[str, ...]) -> Iterator[Dimension]:
    for key, value in table.items():
        # In quotes, "parameters.gravity" is one key to TOML, but means the same to a person.
        dots = 0 if above else _DEPTHS.get(key.partition(".")[0], 1) - 1
        path = (*above, *key.split(".", dots))
        place = f"In [sweep.vary], {'.'.join(path)}"
        if path[0] in _NOT_VARIED:
            raise InputError(f"{place} cannot vary. {_NOT_VARIED[path[0]]}")
        if isinstance(value, list) and value:
            yield Dimension(path, [v for n, v in enumerate(value) if v not in value[:n]])
        elif isinstance(value, dict) and len(path) < _DEPTHS.get(path[0], 1):
            yield from _dimensions(value, path)
        elif isinstance(value, dict):
            yield Dimension(path, _range(value, path, place))
        else:
            raise InputError(
                f"{place} must be a list such as [1, 2], or a range such as "
                f"{{ min = 1, max = 2 }}, not {value!r:.80}."
            )


def _range(table: Mapping[str, Any], path: Sequence[str], place: str) -> Range:
    values = check_table(_RANGE, table, f"the range of {'.'.join(path)}")
    if not values.get("min", math.inf) < values.get("max", -math.inf):
        raise InputError(f"{place} needs a min, and a max that is above it.")
    if (log := values.get("log", False)) and values["min"] <= 0:
        raise InputError(f"{place} has log = true, so its min must be above 0.")
    is_whole = path[0] != "parameters" and unwrap(KEYS.get(path[-1], float))[0] is int
    return Range(values["min"], values["max"], log, is_whole)


def _check_every_value(plan: Plan) -> None:
    """So that a mistake shows at once, and not hours later in the trial that has it."""
    for settings in plan.examples():
        chosen: dict[str, Any] = settings | {"seed": plan.seeds[-1]}
        for behavior in (None, *chosen.get("behaviors", {})):
            if resolve(chosen, behavior).until_return is not None:
                raise InputError("A sweep compares runs of one length. Leave until_return out.")
