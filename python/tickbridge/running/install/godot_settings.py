"""Edits single settings in project.godot and leaves every other byte as it is.

The file only looks like INI: a value may span lines, and hold anything inside its strings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tickbridge.errors import InputError

_STRING = r'"(?:[^"\\]|\\.)*+"'
_BLANK = re.compile(r"(?:[\s\ufeff]|;[^\n]*+)*+")
_SECTION = re.compile(r"\[([^\]\n]*)\]")
_KEY = re.compile(rf'({_STRING}|[^=\n"]++)[ \t]*=[ \t]*')
_TOKEN = re.compile(rf'{_STRING}|;[^\n]*|[^\s";()\[\]{{}},]+|[^"]', re.DOTALL)
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_LIST = re.compile(r"(PackedStringArray\s*\(|\[).*[)\]]", re.DOTALL)
# Bytes that are not UTF-8 pass through unchanged.
_CODEC = ("utf-8", "surrogateescape")


@dataclass(frozen=True)
class _Entry:
    """A setting and where its value lies, or, with no key, a section's heading."""

    section: str
    key: str | None
    start: int
    end: int
    key_start: int


class GodotSettings:
    """The text of a project.godot. Values are source text, so a string includes its quotes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = path.read_bytes().decode(*_CODEC)
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        if "\0" in self._text:
            raise InputError(f"{path} is not UTF-8 text, which Godot needs. Save it as UTF-8.")
        if "\r" in self._text and "\n" not in self._text:
            raise self._unreadable(0, "lines end in CR alone, and Godot needs LF or CRLF")

    def to_bytes(self) -> bytes:
        return self._text.encode(*_CODEC)

    def get(self, section: str, key: str) -> str | None:
        entry = self._find(section, key)
        return self._text[entry.start : entry.end] if entry else None

    def set(self, section: str, key: str, value: str) -> None:
        """Replaces a value, or adds the setting at the end of its section."""
        if entry := self._find(section, key):
            self._splice(entry.start, entry.end, value)
        elif siblings := [entry for entry in self._entries() if entry.section == section]:
            end = self._end_of_line(siblings[-1])
            gap = self._newline * (1 if siblings[-1].key else 2)
            self._splice(end, end, f"{gap}{key}={value}")
        else:
            lines = ["", f"[{section}]", "", f"{key}={value}"]
            lines = [*lines, ""] if self._text.endswith("\n") else ["", *lines]
            self._text += self._newline.join(lines)

    def add_to_list(self, section: str, key: str, item: str) -> None:
        """Appends a quoted string to a list of strings that lacks it."""
        entry = self._find(section, key)
        if entry is None:
            self.set(section, key, f"PackedStringArray({item})")
            return
        if not _LIST.fullmatch(self._text, entry.start, entry.end):
            raise self._unreadable(entry.start, f"{section}/{key} is not a list")
        *tokens, _closing = self._value_tokens(entry.start)
        if item not in (token[0] for token in tokens):
            separator = {"(": "", "[": "", ",": " "}.get(tokens[-1][0], ", ")
            self._splice(tokens[-1].end(), tokens[-1].end(), separator + item)

    def move_to_top(self, section: str, key: str) -> bool:
        """Makes a setting's line the first of its section. Returns whether it had to move."""
        heading, first, *_ = (entry for entry in self._entries() if entry.section == section)
        entry = self._find(section, key)
        if entry is None or first.key == key:
            return False
        end = self._end_of_line(entry)
        line = self._text[entry.key_start : end]
        self._splice(len(self._text[: entry.key_start].rstrip()), end, "")
        top = len(self._text) - len(self._text[self._end_of_line(heading) :].lstrip())
        self._splice(top, top, line + self._newline)
        return True

    def _end_of_line(self, entry: _Entry) -> int:
        rest = _REST_OF_LINE.match(self._text, entry.end)
        assert rest
        return rest.end()

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]

    def _find(self, section: str, key: str) -> _Entry | None:
        """The last of equal keys, which is the one that Godot uses."""
        found = [entry for entry in self._entries() if (entry.section, entry.key) == (section, key)]
        return found[-1] if found else None

    def _entries(self) -> Iterator[_Entry]:
        section, position = "", 0
        while (blank := _BLANK.match(self._text, position)) and blank.end() < len(self._text):
            if heading := _SECTION.match(self._text, blank.end()):
                section = heading[1].strip()
                entry = _Entry(section, None, *heading.span(), heading.start())
            elif key := _KEY.match(self._text, blank.end()):
                end = self._value_tokens(key.end())[-1].end()
                entry = _Entry(section, key[1].strip().strip('"'), key.end(), end, key.start())
            else:
                raise self._unreadable(blank.end(), "expected [section], key=value or ; comment")
            yield entry
            position = entry.end

    def _value_tokens(self, start: int) -> list[re.Match[str]]:
        """The value at `start`, less blanks and comments. It ends with its line or its brackets."""
        tokens = []
        depth, position = 0, start
        while (token := _TOKEN.match(self._text, position)) and (depth or token[0] != "\n"):
            depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
            if not token[0].isspace() and not token[0].startswith(";"):
                tokens.append(token)
            position = token.end()
        if depth or not tokens or self._text.startswith('"', position):
            raise self._unreadable(
                start, "the value is missing, or a bracket or quote is left open"
            )
        return tokens

    def _unreadable(self, position: int, problem: str) -> InputError:
        line = self._text.count("\n", 0, position) + 1
        return InputError(
            f"{self.path}, line {line}: {problem}. Fix the file, then install again. "
            "Nothing was changed."
        )
