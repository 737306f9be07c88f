"""Reads and checks a scenario file, which docs/playtests.md describes."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from tickbridge.common.toml_file import read_toml
from tickbridge.common.validation import (
    Count,
    Fraction,
    NonNegative,
    Number,
    Table,
    Text,
    Texts,
    check_keys,
    check_table,
    checked,
    rules_of,
    whole,
)
from tickbridge.errors import InputError
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving.table import is_recording
from tickbridge.sim.catalog import split_world
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.playtest.expectations import MEASURES, Expectation, Subject

VERSION = 1
_DEFAULT_EPISODES = 20
_PYTHON_MODULE = re.compile(r"[^\W\d][\w.]+(?<!\.py):\w+")
_POLICY = 'a path, "random", "heuristic", "game", or a table of those by behavior'
_TIME_LIMIT = Meta(gt=0, le=86_400, description="a number of seconds above 0, up to 86,400")


@dataclass(frozen=True)
class Scenario(RunSpec):
    """A run, and how it is played and judged. The fields are the file's keys.

    Paths count from the working folder where they lie in it.

    Attributes:
        scenes: Each is a run of its own. Patterns have been expanded.
        recording: The one among its policies. The seed is then `None` if the file has none.
        explore: The keys of that table, if the scenario has it in place of a policy.
    """

    policy: Mapping[str | None, str] = field(default_factory=dict)
    scenes: Texts = ()
    episodes: Annotated[int, whole(1, 1_000_000)] | None = None
    steps: Count | None = None
    deterministic: bool = False
    time_limit: Annotated[float, _TIME_LIMIT] = 300.0
    repeatable: bool = False
    tolerance: NonNegative = 0.0
    recording: str | None = None
    ends_within: NonNegative | None = None
    explore: Table | None = None
    expectations: Sequence[Expectation] = field(default_factory=list)

    @cached_property
    def judged_behaviors(self) -> list[str]:
        return [each.name for each in self.expectations if each.subject == "behavior"]

    @cached_property
    def judges_stats(self) -> bool:
        return any(each.subject == "stat" for each in self.expectations)


# A playtest always launches its game, headless and in lockstep.
_NO_KEYS = (
    "channel",
    "show",
    "mode",
    "wait",
    "startup_timeout",
    "unattended",
    "coverage",
    "covered_addons",
    "recording",
    "expectations",
)
_SETTINGS = {key: rule for key, rule in rules_of(Scenario).items() if key not in _NO_KEYS} | {
    "game": Annotated[Text, Meta(description="a path or sim:NAME, in quotes")],
    "policy": Annotated[Text | dict[str, Text], Meta(description=_POLICY)],
}
# Files from before these were keys may have parameters of the same names.
_ALSO_PARAMETERS = (
    "scene",
    "scenes",
    "timeout",
    "renderer",
    "game_output",
    "explore",
    "ends_within",
    "saves",
    "allow",
)
_EXPECTING = ("expect", "expect_stats", "expect_ticks")
_KEYS = _SETTINGS | dict.fromkeys(_EXPECTING, Table)
_NOT_EXPLORING = ("policy", "episodes", "steps", "deterministic", "repeatable", *_EXPECTING)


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
    _check_for_strays(document)
    for key in ("scenes", "allow"):
        if isinstance(document.get(key), str):
            document[key] = [document[key]]
    document = check_table(_KEYS, document, "the scenario")
    expectations = list(_expectations(document))
    _check_combination(document)
    settings = {key: value for key, value in document.items() if key in _SETTINGS}
    policy = settings.get("policy", {})
    by_behavior = policy if isinstance(policy, dict) else {"*": policy}
    settings["policy"] = {
        None if behavior == "*" else behavior: _locate_policy(source, folder)
        for behavior, source in by_behavior.items()
    }
    settings["game"] = locate_game(settings["game"], folder)
    if "saves" in settings:
        settings["saves"] = _locate(settings["saves"], folder)
    if "scenes" in settings:
        settings["scenes"] = _expand_scenes(settings["scenes"], settings["game"])
    if recordings := set(filter(is_recording, settings["policy"].values())):
        if len(recordings) > 1:
            raise InputError("Its policies name several recordings. A run can follow only one.")
        settings = {"seed": None, **settings, "recording": recordings.pop()}
    elif "ends_within" in settings:
        raise InputError("'ends_within' is for a policy that is a recording. Leave it out.")
    elif "explore" in settings:
        _check_strays_in(settings["explore"], "[explore]")
        settings["explore"] = check_table(ExploreSettings, settings["explore"], "[explore]")
        plays = settings["explore"].get("recordings", ())
        settings["explore"]["recordings"] = [_locate(play, folder) for play in plays]
        settings.setdefault("time_limit", _TIME_LIMIT.le)  # It has limits of its own.
    elif "steps" not in settings:
        settings.setdefault("episodes", _DEFAULT_EPISODES)
    return Scenario(**settings, expectations=expectations)


def _check_combination(document: dict[str, Any]) -> None:
    if "game" not in document:
        raise InputError("It has no 'game'. That is a path or sim:NAME, in quotes.")
    if not document.get("policy") and "explore" not in document:
        raise InputError(f"It has no 'policy'. That is {_POLICY}.")
    apart = [
        ("episodes", "steps"),
        ("scene", "scenes"),
        *(("explore", key) for key in _NOT_EXPLORING),
    ]
    for one, other in apart:
        if one in document and other in document:
            raise InputError(f"It has both '{one}' and '{other}'. Keep one of them.")
    if "tolerance" in document and not document.get("repeatable"):
        raise InputError("'tolerance' is for a run that is replayed. Add repeatable = true.")


def _check_for_strays(document: dict[str, Any]) -> None:
    """A line added at the end of a file falls into its last table."""
    parameters = document.get("parameters")
    for name in parameters if isinstance(parameters, dict) else ():
        if name in _SETTINGS and name not in document and name not in _ALSO_PARAMETERS:
            raise InputError(
                f"'{name}' stands under [parameters]. Move it above the first [table]; or, if the "
                "game has a parameter of that name, give it in both places."
            )


def _check_strays_in(table: dict[str, Any], place: str) -> None:
    if stray := next((key for key in table if key in _SETTINGS), None):
        raise InputError(f"{stray!r} is not a key of {place}. Move it above the first [table].")


def _expand_scenes(patterns: Sequence[str], game: str) -> list[str]:
    scenes: list[str] = []
    for pattern in patterns:
        inside = pattern.removeprefix("res://")
        if not glob.has_magic(inside) or Path(game, inside).is_file():
            scenes.append(pattern)
            continue
        found = sorted(glob.glob(inside, root_dir=game, recursive=True))  # noqa: PTH207
        paths = [Path(each) for each in found if each.endswith(SCENE_SUFFIXES)]
        if not paths:
            raise InputError(
                f"The pattern '{pattern}' matches no scene. It counts from the project's folder, "
                f"which is to be {game}."
            )
        scenes += [f"res://{path.as_posix()}" for path in paths]
    if not scenes:
        raise InputError("'scenes' is empty. Name a scene, or leave the key out.")
    return list(dict.fromkeys(scenes))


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
    checked(_filled_table(example), table, place)
    _check_strays_in(table, f"[{place}]")
    check_keys(table, known, f"[{place}]")
    for measure, bounds in table.items():
        here = f"{place}.{measure}"
        checked(_filled_table("{ min = X }, { max = Y } or both"), bounds, here)
        check_keys(bounds, ("min", "max"), here)
        for side, bound in bounds.items():
            checked(Fraction if measure == "truncated_share" else Number, bound, f"{here}.{side}")
        sides = {"least" if side == "min" else "greatest": bound for side, bound in bounds.items()}
        expectation = Expectation(subject, name, measure, **sides)
        if expectation.least > expectation.greatest:
            raise InputError(f"{here} can never be met: its min is above its max.")
        yield expectation


def _filled_table(description: str) -> Any:
    return Annotated[dict[str, Any], Meta(min_length=1, description=description)]


def locate_game(game: str, folder: Path) -> str:
    """Counts the game's path from `folder`."""
    if not game.startswith("sim:"):
        return _locate(game, folder)
    text = game.removeprefix("sim:")
    world, _ = split_world(text)
    return f"sim:{_locate(world, folder)}{text[len(world) :]}" if world.endswith(".py") else game


def _locate_policy(source: str, folder: Path) -> str:
    if source in ("random", "heuristic", "game") or _PYTHON_MODULE.fullmatch(source):
        return source
    return _locate(source, folder)


def _locate(name: str, folder: Path) -> str:
    """A relative path keeps a report's commands right in another checkout."""
    # Unlike Path's, these two never raise, and a path that leads nowhere is reported later.
    home = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
    path = Path(os.path.realpath(folder / home))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
