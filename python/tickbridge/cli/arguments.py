"""Argument types and flags that several commands share."""

import argparse
import dataclasses
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias, get_args, get_origin

from tickbridge.common import validation
from tickbridge.errors import InputError
from tickbridge.running.run_spec import LAUNCH_ONLY, MAX_ATTACHED, RunSpec

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

GAME_HELP = "a Godot project folder or one of its .tscn files, an exported game or sim:NAME"
_EVERY_RUN = (
    *("scene", "args", "parameters", "timeout", "renderer", "ignore_errors", "game_output"),
    *("saves", "allow"),
)
_METAVARS = {int: "N", float: "X", str: "TEXT"}


def reader(rule: Any, auto: Callable[[], Any] | None = None) -> Callable[[str], Any]:
    """An argparse `type` that checks a flag's value by one of `validation`'s rules."""
    kind, wanted = validation.unwrap(rule)

    def read(text: str) -> Any:
        if auto and text.lower() == "auto":
            return auto()
        with suppress(ValueError, InputError):
            if kind in (int, float):  # Also 1e6 and 1_000.
                return validation.checked(rule, int(text) if text.isdecimal() else float(text), "")
            return validation.checked(rule, text.lower() if get_args(kind) else text, "")
        raise argparse.ArgumentTypeError(f"'{text}' is not {wanted}{', or auto' if auto else ''}")

    return read


count = reader(validation.Count)


def parameter(text: str) -> tuple[str, float]:
    """`NAME=VALUE`."""
    name, _, value = text.rpartition("=")
    with suppress(argparse.ArgumentTypeError):
        if name.strip():
            return name.strip(), reader(validation.Number)(value)
    raise argparse.ArgumentTypeError(f"'{text}' is not NAME=NUMBER, such as gravity=9.8")


def add_flags(
    parser: "argparse._ActionsContainer", settings: type, names: Collection[str] | None = None
) -> None:
    """Adds a flag for each named field of a dataclass, or for each that has help.

    A flag that is not given is `None`, so that `chosen` can tell.
    """
    for field in dataclasses.fields(settings):
        if not field.metadata.get("help") or (names is not None and field.name not in names):
            continue
        kind, _ = validation.unwrap(field.type)
        options: dict[str, Any] = {"dest": field.name, "default": None}
        text = field.metadata["help"]
        if kind is bool:
            options["action"] = argparse.BooleanOptionalAction if field.default else "store_true"
        elif get_origin(kind) in (Mapping, Sequence):
            is_table = get_origin(kind) is Mapping
            options |= {"action": "append", "type": parameter if is_table else str}
            options["metavar"] = "NAME=VALUE" if is_table else "TEXT"
            if get_origin(item := get_args(kind)[-1]) is Literal:
                options |= {"type": reader(item), "metavar": "|".join(get_args(item))}
            text += "; may be repeated"
        else:
            is_choice = get_origin(kind) is Literal
            options["type"] = reader(field.type, field.metadata.get("auto"))
            options["metavar"] = "|".join(get_args(kind)) if is_choice else _METAVARS[kind]
            if field.default is not None and "(default" not in text:
                text += f" (default: {field.default})"
        if "metavar" in field.metadata:
            options["metavar"] = field.metadata["metavar"]
        parser.add_argument(_flag(field), help=text.replace("%", "%%"), **options)


def chosen(args: argparse.Namespace, settings: type) -> dict[str, Any]:
    """The fields of a dataclass whose flags were given, with their values."""
    given = {}
    for name, rule in validation.rules_of(settings).items():
        if (value := getattr(args, name, None)) is not None:
            is_table = get_origin(validation.unwrap(rule)[0]) is Mapping
            given[name] = dict(value) if is_table else value
    return given


def add_run_flags(parser: "argparse._ActionsContainer", *more: str) -> None:
    """Adds the flags of every command that starts a game, and those of these `RunSpec` fields."""
    add_flags(parser, RunSpec, (*_EVERY_RUN, *more))


def add_cluster_flag(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="run the games on the nodes of this Ray cluster: HOST:PORT of its head, or auto",
    )


def run_flags(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `RunSpec` that were given as flags."""
    given = chosen(args, RunSpec)
    for text in given.get("ignore_errors", ()):  # An empty one would ignore every error.
        validation.checked(validation.Text, text, "--ignore-error")
    return given


def run_spec(args: argparse.Namespace, **overrides: Any) -> RunSpec:
    """The run that the flags describe. GAME is `args.game`, and `None` there waits for games."""
    given = run_flags(args)
    run = RunSpec(**(given | overrides))
    if run.game is not None:
        return run
    for field in dataclasses.fields(RunSpec):
        if field.name in LAUNCH_ONLY and field.name in given:
            raise InputError(
                f"{_flag(field)} is for a game that tickbridge starts, not for one that attaches."
            )
    return dataclasses.replace(run, instances=MAX_ATTACHED, seed=(given | overrides).get("seed"))


def _flag(field: "dataclasses.Field[Any]") -> str:
    return str(field.metadata.get("flag", f"--{field.name.replace('_', '-')}"))


def add_runtime_flags(parser: "argparse._ActionsContainer") -> None:
    """Adds --provider and --threads."""
    parser.add_argument(
        "--provider",
        action="append",
        default=[],
        metavar="NAME",
        help="an ONNX Runtime provider, such as cuda; repeat it, best first (default: cpu)",
    )
    parser.add_argument(
        "--threads",
        type=count,
        default=1,
        metavar="N",
        help="threads for one inference (default: 1)",
    )


def policy_sources(values: Sequence[str]) -> dict[str | None, str]:
    """Reads `[BEHAVIOR=]SOURCE` values. A file such as `lr=0.1/a.onnx` stays whole."""
    sources: dict[str | None, str] = {}
    for value in values:
        name, equals, rest = value.partition("=")
        # Unlike Path.exists, this does not raise for a name that is too long.
        is_path = any(map(os.path.exists, (value, value.rpartition(":")[0])))
        behavior, source = (name, rest) if equals and not is_path else (None, value)
        if behavior == "" or not source:
            raise InputError(f"--policy '{value}' is not FILE or BEHAVIOR=FILE.")
        if behavior in sources:
            whom = "every behavior" if behavior is None else f"'{behavior}'"
            raise InputError(
                f"There are two policies for {whom}: {sources[behavior]} and {source}. "
                "Give each its own behavior, as --policy BEHAVIOR=FILE."
            )
        sources[behavior] = source
    return sources


def mappings(values: Sequence[str]) -> dict[str | None, dict[str, str]]:
    """Reads `[BEHAVIOR=]TENSOR=ROLE` values."""
    found: dict[str | None, dict[str, str]] = {}
    for value in values:
        words = value.rsplit("=", 2)
        if len(words) < 2 or not all(words):
            raise InputError(f"--map '{value}' is not TENSOR=ROLE or BEHAVIOR=TENSOR=ROLE.")
        *behavior, tensor, role = words
        mapping = found.setdefault(behavior[0] if behavior else None, {})
        if mapping.setdefault(tensor, role) != role:
            raise InputError(f"--map gives '{tensor}' two roles: {mapping[tensor]} and {role}.")
    return found
