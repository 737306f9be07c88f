"""A Godot process that stands still before its first tick, and forks a copy for each launch.

The extension's fork_server.c is the other side. Where it cannot fork, the process simply plays.
"""

import logging
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Mapping
from time import monotonic

from tickbridge.running.isolation.enclosure import Enclosure
from tickbridge.running.launcher.output_tail import OutputTail
from tickbridge.running.launcher.process import GameProcess

Listener = Callable[[str], None]
# Starts the game with these variables added to its environment.
Launch = Callable[[Mapping[str, str], Listener], GameProcess]

_REQUEST_BYTES = 4096
_FIRST_COPY, _NEXT_COPY, _KILL_COPY = b"f", b"n", b"k"
# It may follow a print that did not end its line.
_REPLY = re.compile(r"(.*)tickbridge-fork-server (ready|refused|ended) ?(.*)")
_LOOK_SECONDS = 0.05  # for the server's own death, which sends no reply
_KILL_SECONDS = 10.0
_MOST_EARLY_LINES = 10_000  # that later copies print again; the first copy has printed them all

_log = logging.getLogger("tickbridge")


class Copy:
    """One launch, as a hub's `Process`. It is the server's own process if that never forked."""

    def __init__(self, server: "ForkServer", on_line: Listener) -> None:
        self._server = server
        self._on_line = on_line
        self._output = OutputTail()
        self._status: int | None = None
        self._ended = threading.Event()

    def hear(self, line: str) -> None:
        self._output.add(line)
        self._on_line(line)

    def end(self, status: int) -> None:
        self._status = status
        self._ended.set()

    def wait(self, seconds: float) -> int | None:
        process = self._server.process
        if not self._server.is_ready:
            return process.wait(seconds)
        deadline = monotonic() + seconds
        while not self._ended.wait(min(_LOOK_SECONDS, deadline - monotonic())):
            if (status := process.wait(0)) is not None or monotonic() >= deadline:
                return status
        return self._status

    def output(self) -> str:
        return str(self._output) if self._server.is_ready else self._server.process.output()

    def stop(self) -> None:
        if self._server.is_ready and self.wait(0) is None:
            self._server.request(_KILL_COPY)
            self.wait(_KILL_SECONDS)
        if not self._ended.is_set():
            self._server.close()


class ForkServer:
    """Starts the game at once. One copy runs at a time.

    Attributes:
        copy: The latest.
        is_ready: It stands still before its first tick, and makes copies.
    """

    def __init__(
        self, launch: Launch, enclosure: Enclosure, variables: Mapping[str, str], on_line: Listener
    ) -> None:
        self.copy = Copy(self, on_line)
        self.is_ready = False
        self.enclosure = enclosure
        self._has_files = False
        self._early_lines: deque[str] = deque(maxlen=_MOST_EARLY_LINES)
        pipe = enclosure.folder.path / "fork-requests"
        os.mkfifo(pipe)
        self._requests = pipe.open("r+b", buffering=0)  # which waits for no reader
        try:
            self.process = launch({**variables, "TICKBRIDGE_FORK_SERVER": str(pipe)}, self._hear)
        except BaseException:
            self._requests.close()
            raise

    @property
    def can_fork(self) -> bool:
        return self._has_files and not self._requests.closed and self.process.wait(0) is None

    def fork(self, variables: Mapping[str, str], on_line: Listener) -> Copy:
        """The copy finds the files, and seems to print the lines, of the game's start."""
        self.copy.stop()
        self.enclosure.folder.restore()
        self.copy = Copy(self, on_line)
        for line in self._early_lines:
            self.copy.hear(line)
        settings = (os.fsencode(f"{name}={value}\0") for name, value in variables.items())
        self.request(_NEXT_COPY + b"".join(settings))
        return self.copy

    def request(self, request: bytes) -> None:
        assert len(request) < _REQUEST_BYTES
        self._requests.write(request.ljust(_REQUEST_BYTES, b"\0"))

    def close(self) -> None:
        self.process.stop()
        self._requests.close()

    def _hear(self, line: str) -> None:
        reply = _REPLY.fullmatch(line)
        if reply is None or reply[1]:
            printed = reply[1] if reply else line
            if not self.is_ready:
                self._early_lines.append(printed)
            self.copy.hear(printed)
        if reply is None:
            return
        if reply[2] == "ended":
            self.copy.end(int(reply[3]))
        elif reply[2] == "refused":
            _log.debug("Each launch needs a new process, since %s.", reply[3])
        else:
            self._begin_forking()

    def _begin_forking(self) -> None:
        try:
            self.enclosure.folder.keep()
            self._has_files = True
        except OSError as error:  # such as a full disk
            _log.debug("Each launch needs a new process, since its files cannot be kept: %s", error)
        self.is_ready = True
        self.request(_FIRST_COPY)
