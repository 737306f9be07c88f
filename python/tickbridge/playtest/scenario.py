"""Reads and checks a scenario file, which docs/playtests.md describes."""

import difflib
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tickbridge.errors import InputError
from tickbridge.playtest.expectations import MEASURES, Expectation, Subject
from tickbridge.toml_file import read_toml
from tickbridge.transport.doorbell import MAX_ENGINES

VERSION = 1
_MOST_EPISODES = 1_000_000
_LONGEST_TIME_LIMIT = 86_400
_DEFAULT_EPISODES = 20
_PYTHON_MODULE = re.compile(r"[^\W\d][\w.]+(?<!\.py):\w+")


@dataclass(frozen=True)
class Scenario:
    """The fields are the file's keys. Paths count from the working folder where they lie in it."""

    game: str
    policy: dict[str | None, str]
    seed: int = 0
    episodes: int | None = None
    steps: int | None = None
    instances: int = 1
    deterministic: bool = False
    time_limit: float = 300.0
    repeatable: bool = False
    tolerance: float = 0.0
    args: list[str] = field(default_factory=list)
    ignore_errors: list[str] = field(default_factory=list)
    parameters: dict[str, float] = field(default_factory=dict)
    expectations: list[Expectation] = field(default_factory=list)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_policy(value: Any) -> bool:
    sources = list(value.values()) if isinstance(value, dict) else [value]
    return bool(sources) and _is_texts(sources)


Rule = tuple[Callable[[Any], bool], str]


def _whole(least: int, most: int) -> Rule:
    wanted = f"a whole number from {least} to {most:,}"
    return lambda value: type(value) is int and least <= value <= most, wanted


_NUMBER: Rule = (_is_number, "a finite number, without quotes")
_SWITCH: Rule = (lambda value: isinstance(value, bool), "true or false")
_TABLE: Rule = (lambda value: isinstance(value, dict), "a table")
_TEXTS: Rule = (_is_texts, 'a list of texts, such as ["one", "two"]')
_SETTINGS: dict[str, Rule] = {
    "game": (_is_text, "a path or sim:NAME, in quotes"),
    "policy": (_is_policy, 'a path, "random", "heuristic", or a table of those by behavior'),
    "seed": _whole(0, 2**63 - 1),
    "episodes": _whole(1, _MOST_EPISODES),
    "steps": _whole(1, 2**63 - 1),
    "instances": _whole(1, MAX_ENGINES),
    "deterministic": _SWITCH,
    "time_limit": (
        lambda value: _is_number(value) and 0 < value <= _LONGEST_TIME_LIMIT,
        f"a number of seconds above 0, up to {_LONGEST_TIME_LIMIT:,}",
    ),
    "repeatable": _SWITCH,
    "tolerance": (lambda value: _is_number(value) and value >= 0, "a number from 0 up"),
    "args": _TEXTS,
    "ignore_errors": _TEXTS,
    "parameters": _TABLE,
}
_KEYS = {**_SETTINGS, **dict.fromkeys(("expect", "expect_stats", "expect_ticks"), _TABLE)}


def read_scenario(path: Path) -> Scenario:
    """Raises `InputError` for anything that is not understood."""
    document = read_toml(path, "scenario")
    try:
        return _scenario(document, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _scenario(document: dict[str, Any], folder: Path) -> Scenario:
    version = document.pop("version", VERSION)
    if version != VERSION:
        raise InputError(
            f"Its version is {version!r}, and this tickbridge reads version {VERSION}. "
            "Correct that, or upgrade tickbridge."
        )
    _check_keys(document, _KEYS, "the scenario")
    for key, value in document.items():
        _require(_KEYS[key], value, key)
    _check_parameters(document)
    expectations = list(_expectations(document))
    for key in ("game", "policy"):
        if key not in document:
            raise InputError(f"It has no '{key}'. That is {_KEYS[key][1]}.")
    if "episodes" in document and "steps" in document:
        raise InputError("It has both 'episodes' and 'steps'. Keep one of them.")
    if "tolerance" in document and not document.get("repeatable"):
        raise InputError("'tolerance' is for a run that is replayed. Add repeatable = true.")
    settings = {key: value for key, value in document.items() if key in _SETTINGS}
    if "steps" not in settings:
        settings.setdefault("episodes", _DEFAULT_EPISODES)
    policy = settings["policy"]
    by_behavior = policy if isinstance(policy, dict) else {"*": policy}
    settings["policy"] = {
        None if behavior == "*" else behavior: _locate_policy(source, folder)
        for behavior, source in by_behavior.items()
    }
    settings["game"] = locate_game(settings["game"], folder)
    return Scenario(**settings, expectations=expectations)


def _require(rule: Rule, value: Any, place: str) -> None:
    allows, wanted = rule
    if not allows(value):
        raise InputError(f"{place} must be {wanted}, not {value!r:.80}.")


def _check_keys(table: dict[str, Any], known: Collection[str], place: str) -> None:
    for key in table:
        if key in known:
            continue
        if key in _SETTINGS:
            cure = "Move it above the first [table]."
        else:
            near = difflib.get_close_matches(key.lower(), known, 1)
            cure = f"Did you mean '{near[0]}'? " if near else ""
            cure += f"The keys there are {', '.join(known)}."
        raise InputError(f"{key!r} is not a key of {place}. {cure}")


def _check_parameters(document: dict[str, Any]) -> None:
    for name, value in document.get("parameters", {}).items():
        # A line added at the end of a file falls into its last table.
        if name in _SETTINGS and name not in document:
            raise InputError(
                f"'{name}' stands under [parameters]. Move it above the first [table]; or, if the "
                "game has a parameter of that name, give it in both places."
            )
        _require(_NUMBER, value, f"parameters.{name}")


def _expectations(document: dict[str, Any]) -> Iterator[Expectation]:
    for name, table in document.get("expect", {}).items():
        if name in MEASURES["behavior"]:
            raise InputError(f"'{name}' needs its behavior. Put it under [expect.BEHAVIOR].")
        yield from _measures("behavior", name, table, f"expect.{name}")
    for name, table in document.get("expect_stats", {}).items():
        yield from _measures("stat", name, table, f"expect_stats.{name}")
    if "expect_ticks" in document:
        yield from _measures("ticks", "ticks", document["expect_ticks"], "expect_ticks")


def _measures(subject: Subject, name: str, table: Any, place: str) -> Iterator[Expectation]:
    known = MEASURES[subject]
    example = f"a table with a line such as {next(iter(known))} = {{ min = 1 }}"
    _require((_is_filled_table, example), table, place)
    _check_keys(table, known, f"[{place}]")
    for measure, bounds in table.items():
        here = f"{place}.{measure}"
        _require((_is_filled_table, "{ min = X }, { max = Y } or both"), bounds, here)
        _check_keys(bounds, ("min", "max"), here)
        for side, bound in bounds.items():
            _require(_NUMBER, bound, f"{here}.{side}")
            if measure == "truncated_share":
                _require((lambda x: 0 <= x <= 1, "a share from 0 to 1"), bound, f"{here}.{side}")
        sides = {"least" if side == "min" else "greatest": bound for side, bound in bounds.items()}
        expectation = Expectation(subject, name, measure, **sides)
        if expectation.least > expectation.greatest:
            raise InputError(f"{here} can never be met: its min is above its max.")
        yield expectation


def _is_filled_table(value: Any) -> bool:
    return isinstance(value, dict) and bool(value)


def locate_game(game: str, folder: Path) -> str:
    """Counts the game's path from `folder`."""
    if not game.startswith("sim:"):
        return _locate(game, folder)
    world, mark, options = game.removeprefix("sim:").partition("?")
    return f"sim:{_locate(world, folder)}{mark}{options}" if world.endswith(".py") else game


def _locate_policy(source: str, folder: Path) -> str:
    if source in ("random", "heuristic") or _PYTHON_MODULE.fullmatch(source):
        return source
    return _locate(source, folder)


def _locate(name: str, folder: Path) -> str:
    """A relative path keeps a report's commands right in another checkout."""
    # Unlike Path's, these two never raise, and a path that leads nowhere is reported later.
    home = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
    path = Path(os.path.realpath(folder / home))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
