"""Edits single settings in project.godot and leaves every other byte as it is."""

import re
from collections.abc import Iterator
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.running.project_settings import Entry, entries, unreadable, value_tokens

_REST_OF_LINE = re.compile(r"[^\r\n]*")
_LIST = re.compile(r"(PackedStringArray\s*\(|\[).*[)\]]", re.DOTALL)
# Bytes that are not UTF-8 pass through unchanged.
_CODEC = ("utf-8", "surrogateescape")


class GodotSettings:
    """The text of a project.godot. Values are source text, so a string includes its quotes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = path.read_bytes().decode(*_CODEC)
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        if "\0" in self._text:
            raise InputError(f"{path} is not UTF-8 text, which Godot needs. Save it as UTF-8.")
        if "\r" in self._text and "\n" not in self._text:
            raise unreadable(
                self.path, self._text, 0, "lines end in CR alone, and Godot needs LF or CRLF"
            )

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
            raise unreadable(self.path, self._text, entry.start, f"{section}/{key} is not a list")
        *tokens, _closing = value_tokens(self.path, self._text, entry.start)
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

    def _end_of_line(self, entry: Entry) -> int:
        rest = _REST_OF_LINE.match(self._text, entry.end)
        assert rest
        return rest.end()

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]

    def _find(self, section: str, key: str) -> Entry | None:
        """The last of equal keys, which is the one that Godot uses."""
        found = [entry for entry in self._entries() if (entry.section, entry.key) == (section, key)]
        return found[-1] if found else None

    def _entries(self) -> Iterator[Entry]:
        return entries(self.path, self._text)
