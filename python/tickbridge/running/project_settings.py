"""Reads project.godot and override.cfg as Godot does.

The files only look like INI: a value may span lines, and hold anything inside its strings.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tickbridge.errors import InputError

# A value of any other type, such as a list, is kept as its source text.
Value = bool | int | float | str

_STRING = r'"(?:[^"\\]|\\.)*+"'
_BLANK = re.compile(r"(?:[\s\ufeff]|;[^\n]*+)*+")
_SECTION = re.compile(r"\[([^\]\n]*)\]")
_KEY = re.compile(rf'({_STRING}|[^=\n"]++)[ \t]*=[ \t]*', re.DOTALL)
_TOKEN = re.compile(rf'{_STRING}|;[^\n]*|[^\s";()\[\]{{}},]+|[^"]', re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6}|.)", re.DOTALL)
_ESCAPED_LETTERS = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r"}


@dataclass(frozen=True)
class Entry:
    """A setting and where its value lies, or, with no key, a section's heading."""

    section: str
    key: str | None
    start: int
    end: int
    key_start: int


def unreadable(path: Path, text: str, position: int, problem: str) -> InputError:
    line = text.count("\n", 0, position) + 1
    return InputError(f"{path}, line {line}: {problem}. Fix the file. Nothing was changed.")


def entries(path: Path, text: str) -> Iterator[Entry]:
    """`path` only names the file in errors."""
    section, position = "", 0
    while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
        if heading := _SECTION.match(text, blank.end()):
            section = heading[1].strip()
            entry = Entry(section, None, *heading.span(), heading.start())
        elif key := _KEY.match(text, blank.end()):
            end = value_tokens(path, text, key.end())[-1].end()
            entry = Entry(section, key[1].strip().strip('"'), key.end(), end, key.start())
        else:
            raise unreadable(path, text, blank.end(), "expected [section], key=value or ; comment")
        yield entry
        position = entry.end


def value_tokens(path: Path, text: str, start: int) -> list[re.Match[str]]:
    """The value at `start`, less blanks and comments. It ends with its line or its brackets."""
    tokens = []
    depth, position = 0, start
    while (token := _TOKEN.match(text, position)) and (depth or token[0] != "\n"):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if not token[0].isspace() and not token[0].startswith(";"):
            tokens.append(token)
        position = token.end()
    if depth or not tokens or text.startswith('"', position):
        problem = "the value is missing, or a bracket or quote is left open"
        raise unreadable(path, text, start, problem)
    return tokens


def unquote(literal: str) -> str:
    """The value of a string as Godot writes them in settings and scenes."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED_LETTERS.get(code, code)

    return _ESCAPE.sub(character, literal[1:-1])


def _value(source: str) -> Value:
    if re.fullmatch(rf"[&^]?{_STRING}", source, re.DOTALL):
        return unquote(source.lstrip("&^"))
    if re.fullmatch(r"-?\d+", source):
        return int(source)
    if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]?\d+)?", source):
        return float(source)
    return {"true": True, "false": False}.get(source, source)


def read_values(path: Path) -> dict[str, Value]:
    """By their full names, such as `application/config/name`. A missing file has none."""
    text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
    return {
        f"{entry.section}/{entry.key}".removeprefix("/"): _value(text[entry.start : entry.end])
        for entry in entries(path, text)
        if entry.key is not None
    }


class ProjectSettings:
    """The settings that a game runs with.

    Args:
        values: Those of project.godot, or of an export's pack.
        folder: Where its override.cfg would be.
        features: The feature tags of the Godot that runs it.
    """

    def __init__(self, values: dict[str, Value], folder: Path, features: Iterable[str]) -> None:
        self.values = dict(values)
        self._features = {*features, *str(values.get("_custom_features", "")).split(",")}
        if not self.get("application/config/disable_project_settings_override"):
            self.values |= read_values(folder / "override.cfg")
            if own := self.get("application/config/project_settings_override"):
                self.values |= read_values(folder / str(own).removeprefix("res://"))

    def get(self, name: str) -> Value | None:
        """The first override, such as `name.pc`, that has one of the game's features wins."""
        for key, value in self.values.items():
            if key.startswith(f"{name}.") and self._features.intersection(key.split(".")[1:]):
                return value
        return self.values.get(name)
