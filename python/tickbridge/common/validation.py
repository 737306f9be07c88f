"""Checks settings that people write, in files and on command lines, against a dataclass.

A field is `name: Annotated[TYPE, RULE] = setting(default, help)`. msgspec does the checking, and a
rule's `description` says in an error what was wanted.
"""

import dataclasses
import difflib
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta

from tickbridge.errors import InputError

_LARGEST = sys.float_info.max


def whole(minimum: int, maximum: int = 2**63 - 1) -> Meta:
    """The rule for an `int` within bounds."""
    highest = "2^63 - 1" if maximum == 2**63 - 1 else f"{maximum:,}"
    return Meta(ge=minimum, le=maximum, description=f"a whole number from {minimum} to {highest}")


Count = Annotated[int, Meta(ge=1, le=2**63 - 1, description="a whole number above 0")]
Seed = Annotated[int, whole(0)]
Number = Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST, description="a finite number")]
Positive = Annotated[float, Meta(gt=0, le=_LARGEST, description="a number above 0")]
NonNegative = Annotated[float, Meta(ge=0, le=_LARGEST, description="a number from 0 up")]
Fraction = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Seconds = Annotated[float, Meta(gt=0, le=_LARGEST, description="a number of seconds above 0")]
Text = Annotated[
    str, Meta(pattern=r"\A(?=\s*\S)[^\x00]*\Z", description="a text that is not empty")
]
Texts = Annotated[Sequence[Text], Meta(description='a list of texts, such as ["one", "two"]')]
Table = Annotated[dict[str, Any], Meta(description="a table")]
Parameters = Annotated[
    Mapping[str, Number], Meta(description="a table of numbers, such as { gravity = 9.8 }")
]


def setting(default: Any, description: str | None = None, **metadata: Any) -> Any:
    """A dataclass field. With a description, which is its help, it can also be a flag.

    Args:
        default: A value, or `dict` for an empty table.
        metadata: `flag` and `metavar` replace those that follow from its name and type.
            `auto` is a function that gives the flag's value for that word.
    """
    metadata["help"] = description
    if default is dict:
        return dataclasses.field(default_factory=dict, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


@cache
def rules_of(settings: type) -> dict[str, Any]:
    """Each field's annotation, by name."""
    return {field.name: field.type for field in dataclasses.fields(settings)}


def unwrap(rule: Any) -> tuple[Any, str]:
    """A rule's type, without `Annotated` and `| None`, and the words for what it allows."""
    inner = get_args(rule)
    if get_origin(rule) is Annotated:
        kind, wanted = unwrap(inner[0])
        return kind, inner[-1].description or wanted
    if type(None) in inner:
        return unwrap(inner[0])
    if get_origin(rule) is Literal:
        *others, last = inner
        return rule, f"{', '.join(others)} or {last}" if others else last
    return rule, {bool: "true or false", str: "a text"}.get(rule, f"of type {rule}")


def checked(rule: Any, value: Any, place: str) -> Any:
    """Returns the value in the rule's type, or raises an `InputError` that names `place`."""
    kind, wanted = unwrap(rule)
    if get_origin(kind) is Mapping and isinstance(value, Mapping):
        return {
            key: checked(get_args(kind)[1], each, f"{place}.{key}") for key, each in value.items()
        }
    try:
        # Only a float is converted leniently, so that `steps = 1e6` is a whole number.
        return msgspec.convert(value, rule, strict=not isinstance(value, float))
    except (msgspec.ValidationError, UnicodeError):
        quotes = ", without quotes" if isinstance(value, str) and kind in (int, float, bool) else ""
        raise InputError(f"{place} must be {wanted}{quotes}, not {value!r:.80}.") from None


def check_keys(
    table: Collection[str],
    known: Collection[str],
    place: str,
    aliases: Mapping[str, str] | None = None,
) -> None:
    """Refuses a key that is not known. `aliases` has other tools' words for the known ones."""
    for key in table:
        if key not in known:
            alias = (aliases or {}).get(key)
            near = [alias] if alias else difflib.get_close_matches(key.lower(), known, 1)
            guess = f"Did you mean '{near[0]}'? " if near else ""
            raise InputError(
                f"{key!r} is not a key of {place}. {guess}The keys there are {', '.join(known)}."
            )


def check_table(
    rules: type | Mapping[str, Any],
    table: Mapping[str, Any],
    place: str,
    aliases: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Returns the table with each value checked, by a dataclass's fields or by rules by key."""
    by_key = rules_of(rules) if isinstance(rules, type) else rules
    check_keys(table, by_key, place, aliases)
    return {key: checked(by_key[key], value, key) for key, value in table.items()}
