"""Argument types and flags that several commands share."""

import argparse
import math
import os
from collections.abc import Sequence
from typing import TypeAlias

from tickbridge.errors import InputError

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

HEADLESS_TIMEOUT = 60.0  # seconds
_SEED_LIMIT = 2**63


def count(text: str) -> int:
    """A whole number above 0."""
    return _whole_number(text, 1, math.inf, "a whole number above 0")


def seed(text: str) -> int:
    """A seed that every engine can take."""
    return _whole_number(text, 0, _SEED_LIMIT, "a whole number from 0 to 2^63 - 1")


def seconds(text: str) -> float:
    """A time above 0."""
    value = _number(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")
    return value


def parameter(text: str) -> tuple[str, float]:
    """`NAME=VALUE`."""
    name, _, value = text.rpartition("=")
    if not name.strip() or not math.isfinite(_number(value)):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=NUMBER, such as gravity=9.8")
    return name.strip(), float(value)


def add_parameter_flag(parser: "argparse._ActionsContainer") -> None:
    """Adds --parameter, whose value is a list of names and numbers."""
    parser.add_argument(
        "--parameter",
        type=parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a number that the game reads; may be repeated",
    )


def add_timeout_flag(parser: "argparse._ActionsContainer", when: str | None = None) -> None:
    """Adds --timeout. With `when`, which ends its help, the command applies the default itself."""
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=None if when else HEADLESS_TIMEOUT,
        metavar="SECONDS",
        help="give up on a game that does not start, hangs or asks for no decision for this long "
        f"(default: {HEADLESS_TIMEOUT:g}{f' {when}' if when else ''})",
    )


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


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _whole_number(text: str, least: int, limit: float, wanted: str) -> int:
    number = int(text) if text.isdecimal() else _number(text)  # Also 1e6 and 1_000.
    if not (least <= number < limit and number == int(number)):
        raise argparse.ArgumentTypeError(f"'{text}' is not {wanted}")
    return int(number)
