"""The inputs and words that a script mentions, which are a fuzzer's dictionary."""

from collections.abc import Iterable

from msgspec import Struct, field

from tickbridge.running.rewriting.script import Script

_LONGEST = 32  # characters of a string that somebody might type
_NOT_KEYS = ("KEY_MASK_", "KEY_LOCATION_", "KEY_CODE_MASK", "KEY_MODIFIER_MASK")
_NOT_PRESSED = ("KEY_NONE", "KEY_SPECIAL", "KEY_UNKNOWN", "MOUSE_BUTTON_NONE")
_READS_ACTIONS = ("is_action", "get_action_", "get_axis", "get_vector")
_COMPARING = frozenset(("==", "!=", "in"))
_COMPARES = frozenset(
    {"begins_with", "ends_with", "contains", "containsn", "match", "matchn", "has"}
    | {"find", "findn", "nocasecmp_to", "casecmp_to", "similarity"}
)


class Mentions(Struct, omit_defaults=True):
    """Each list is sorted.

    Attributes:
        keys: Godot's constants, such as `KEY_ESCAPE`.
        mouse_buttons: The same, such as `MOUSE_BUTTON_RIGHT`. A mask counts as its button.
        actions: The names that it asks `Input` or an event about.
        compared: Short strings that it compares with, matches or searches for.
        strings: Its other short strings, but for paths. A constant or a list may hold an answer.
    """

    keys: list[str] = field(default_factory=list)
    mouse_buttons: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    compared: list[str] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)


def join_mentions(parts: Iterable[Mentions]) -> Mentions:
    parts = list(parts)
    names = Mentions.__struct_fields__
    return Mentions(*(sorted({each for p in parts for each in getattr(p, n)}) for n in names))


def find_mentions(script: Script) -> Mentions:
    constants = [
        name
        for name, places in script.names.items()
        if name.startswith(("KEY_", "MOUSE_BUTTON_"))
        and name not in _NOT_PRESSED
        and not name.startswith(_NOT_KEYS)
        and not any(script.is_declaration(at) or script.is_member(at) for at in places)
    ]
    found = Mentions(
        [name for name in constants if name.startswith("KEY_")],
        [name.replace("_MASK", "") for name in constants if name.startswith("MOUSE_")],
    )
    for at, token in enumerate(script.tokens):
        if token.kind != "string" or token.text[0] == "^":
            continue
        text = token.text.lstrip("r&")[1:-1]
        opening = next(script.brackets(at), None)
        before = "" if opening is None else script.text(opening - 1)
        if before.startswith(_READS_ACTIONS):
            found.actions.append(text)
        elif 0 < len(text) <= _LONGEST and not ("://" in text or "\\" in text or "\n" in text):
            is_compared = before in _COMPARES or _is_compared(script, at, before)
            (found.compared if is_compared else found.strings).append(text)
    return join_mentions([found])


def _is_compared(script: Script, at: int, before_bracket: str) -> bool:
    statement, *around = map(script.text, script.headings(at))
    if not _COMPARING.isdisjoint((script.text(at - 1), script.text(at + 1), before_bracket)):
        return statement != "for"
    is_pattern = around[:1] == ["match"] and not any(script.brackets(at))
    return is_pattern and script.text(at + 1) in (":", ",", "when")
