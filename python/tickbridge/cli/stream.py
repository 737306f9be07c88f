"""The stream of JSON lines that `--json-lines` makes of a command. docs/json-lines.md defines it.

A command calls `emit` wherever it has news. Without the flag that does nothing.
"""

import io
import json
import math
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from tickbridge.cli import process
from tickbridge.common.text import printable

VERSION = 1

_PERIOD_SECONDS = 0.25  # between two events of a kind that only replaces the one before


class _Stream:
    def __init__(self, file: io.TextIOBase) -> None:
        self.file = file
        self.lock = threading.Lock()
        self.due_at: dict[str, float] = {}


class _Printed(io.TextIOBase):
    """Stands in for stdout, and makes an event of each line that is printed."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._pending = ""

    def write(self, text: str) -> int:
        *lines, self._pending = (self._pending + text).split("\n")
        for line in lines:
            emit("output", text=line)
        return len(text)

    def finish(self) -> None:
        if self._pending:
            self.write("\n")


_stream: _Stream | None = None


def is_open() -> bool:
    return _stream is not None


def is_due(event: str) -> bool:
    """Whether it is time for another of these events. Ask before working out a frequent one."""
    if _stream is None or time.monotonic() < _stream.due_at.get(event, 0.0):
        return False
    _stream.due_at[event] = time.monotonic() + _PERIOD_SECONDS
    return True


def emit(event: str, /, **fields: Any) -> None:
    """Writes one event. A `Path` becomes an absolute path, and a number that is not finite null."""
    if (stream := _stream) is None:
        return
    line = json.dumps({"event": event, **_plain(fields)})
    with stream.lock:
        try:
            stream.file.write(f"{line}\n")
            stream.file.flush()
        except OSError:  # The reader has gone. The run still gets to save.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), stream.file.fileno())
            process.interrupt()


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        value = value.tolist()
    if isinstance(value, str | Path):
        return printable(value if isinstance(value, str) else value.absolute().as_posix())
    if isinstance(value, Mapping):
        return {printable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def opened(arguments: list[str]) -> Iterator[None]:
    """Keeps stdout for the events. What a library or a child writes there goes to stderr."""
    from importlib.metadata import version

    global _stream  # noqa: PLW0603
    process.flush(sys.stdout)
    with open(os.dup(1), "w", encoding="ascii", newline="\n") as file:  # noqa: PTH123
        os.dup2(2, 1)
        _stream, printed = _Stream(file), _Printed()
        try:
            emit("start", version=VERSION, tickbridge=version("tickbridge"), arguments=arguments)
            with redirect_stdout(printed):
                yield
        finally:
            _stream = None
            with suppress(OSError):
                os.dup2(file.fileno(), 1)


def end(status: int) -> None:
    if isinstance(sys.stdout, _Printed):
        sys.stdout.finish()
    emit("end", status=status)
