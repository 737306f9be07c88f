"""Messages and the progress line, which share stderr. Text is never read as markup."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from tickbridge.cli import stream
from tickbridge.cli.process import flush
from tickbridge.common.text import printable

_LEVELS = ("warning", "error")  # with which a message may begin


class _ProgressLine:
    """One line that is redrawn in place. It costs microseconds, so a live game does not notice."""

    def __init__(self) -> None:
        self._length = 0

    @property
    def is_shown(self) -> bool:
        """Whether stderr is a terminal, or the line goes into the stream of JSON lines."""
        return stream.is_open() or sys.stderr.isatty()

    def show(self, text: str) -> None:
        """Replaces the line. Does nothing unless it `is_shown`."""
        if stream.is_due("status"):
            stream.emit("status", text=text)
        if stream.is_open() or not sys.stderr.isatty():
            return
        with suppress(OSError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            text = printable(text)[: columns - 1]
            _write(f"\r{text:{self._length}}" if self._length else text)
            self._length = len(text)

    def clear(self) -> None:
        """Removes the line."""
        if self._length:
            _write(f"\r{'':{self._length}}\r")
            self._length = 0


progress = _ProgressLine()


def say(message: str) -> None:
    """Writes a line for the person, apart from a command's result."""
    if stream.is_open():
        level = next((each for each in _LEVELS if message.startswith(f"{each}: ")), None)
        stream.emit("message", level=level or "info", text=message.removeprefix(f"{level}: "))
        return
    progress.clear()
    _write(f"{printable(message)}\n")


def _write(text: str) -> None:
    """A terminal that has been closed must not keep a run from saving."""
    with suppress(OSError):
        try:
            sys.stderr.write(text)
        finally:
            flush(sys.stderr)


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Lines cells up: the first columns to the left, and the numbers after them to the right."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


_MOST_REMEMBERED = 10_000


class _Handler(logging.Handler):
    """Every instance and every relaunch of a game warns alike, so each such text shows once."""

    def __init__(self) -> None:
        super().__init__()
        self._game_warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if text := getattr(record, "game_warning", None):
            if text in self._game_warnings:
                return
            if len(self._game_warnings) < _MOST_REMEMBERED:
                self._game_warnings.add(text)
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        say(level + record.getMessage())


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Shows the library's notes, warnings and errors."""
    logger, handler = logging.getLogger("tickbridge"), _Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        progress.clear()
        logger.removeHandler(handler)
        logger.setLevel(level)
