"""Picks script errors out of what engines print."""

import re
import threading
from collections.abc import Callable, Sequence

_MOST_KEPT = 5  # different errors
_MOST_LINES = 30  # of one

# The unmistakable ones may follow a print that did not end its line.
_MESSAGE = re.compile(
    r"^(USER )?(SHADER )?ERROR: |^[\w.]*Exception: |SCRIPT ERROR: |Traceback \(most recent call"
)
# Godot's own "ERROR:" lines, as on audio or leaks at exit, count only if a script caused them.
_FROM_SCRIPT = re.compile(
    r"^(USER|SCRIPT|SHADER) |^Traceback |^(ERROR: )?[\w.]*Exception: "
    r"|^\s+at: push_error |^\s+(GDScript|C#) backtrace",
    re.MULTILINE,
)


class ScriptErrors:
    """Hears every line of every engine, on the threads that read them.

    Args:
        ignored: An error that contains one of these texts does not count.
        on_error: Called when an error has been printed whole.
    """

    def __init__(self, ignored: Sequence[str], on_error: Callable[[], None]) -> None:
        self._ignored = ignored
        self._on_error = on_error
        self._lock = threading.Lock()
        self._open: dict[int, list[str]] = {}  # by engine, the message that may have more lines
        self._counts: dict[str, int] = {}

    def hear(self, engine: int, line: str) -> None:
        with self._lock:
            lines = self._open.get(engine)
            if lines and line[:1].isspace():
                if len(lines) < _MOST_LINES:
                    lines.append(line)
            elif lines and lines[0].startswith("Traceback"):
                lines.append(line)  # Python names the exception last.
                self._close(engine)
            else:
                self._close(engine)
                if found := _MESSAGE.search(line):
                    self._open[engine] = [line[found.start() :]]
            # What is yet to come of a message could show that it is to be ignored.
            if not self._ignored and self._counts_as_error(self._open.get(engine, [])):
                self._on_error()

    def describe(self) -> str:
        """The first few different errors, or nothing. Call it once the engines have ended."""
        with self._lock:
            for engine in list(self._open):
                self._close(engine)
            return "\n".join(
                f"{text}\n   ({count:,} times)" if count > 1 else text
                for text, count in self._counts.items()
            )

    def _counts_as_error(self, lines: list[str]) -> bool:
        text = "\n".join(lines)
        return bool(_FROM_SCRIPT.search(text)) and not any(part in text for part in self._ignored)

    def _close(self, engine: int) -> None:
        lines = self._open.pop(engine, [])
        if self._counts_as_error(lines):
            text = "\n".join(lines)
            if text in self._counts or len(self._counts) < _MOST_KEPT:
                self._counts[text] = self._counts.get(text, 0) + 1
            self._on_error()
