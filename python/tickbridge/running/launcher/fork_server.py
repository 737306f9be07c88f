"""Godot processes that stand still, and fork a copy for each launch.

The extension's fork_server.c is the other side. Where it cannot fork, the process simply plays.
"""

import logging
import os
import re
import shutil
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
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


class Snapshot:
    """A game that stands still, with its files. It holds memory until it is closed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.pipe, self.files = folder / "requests", folder / "files"
        self.has_files = False
        self.is_answered = threading.Event()
        self.is_wanted = True
        folder.mkdir()
        os.mkfifo(self.pipe)
        self._requests = self.pipe.open("r+b", buffering=0)  # which waits for no reader

    @property
    def can_fork(self) -> bool:
        return self.has_files and self.is_wanted

    def request(self, request: bytes) -> None:
        assert len(request) < _REQUEST_BYTES
        self._requests.write(request.ljust(_REQUEST_BYTES, b"\0"))

    def end(self) -> None:
        """Its process ends, and with it the copy that is running."""
        self._requests.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class Copy:
    """One launch, as a hub's `Process`. It is the server's own process if that never forked.

    Attributes:
        parent: The snapshot whose process it is a child of.
    """

    def __init__(self, server: "ForkServer", on_line: Listener) -> None:
        self.parent: Snapshot | None = None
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
        if self.parent is None:
            return process.wait(seconds)
        deadline = monotonic() + seconds
        while not self._ended.wait(min(_LOOK_SECONDS, deadline - monotonic())):
            if (status := process.wait(0)) is not None or monotonic() >= deadline:
                return status
        return self._status

    def output(self) -> str:
        return str(self._output) if self.parent else self._server.process.output()

    def stop(self) -> None:
        if self.parent and self.wait(0) is None:
            self.parent.request(_KILL_COPY)
            self.wait(_KILL_SECONDS)
        if not self._ended.is_set():
            self._server.close()


class ForkServer:
    """Starts the game at once. One copy runs at a time.

    Attributes:
        copy: The latest.
        start: The game before its first tick.
    """

    def __init__(
        self, launch: Launch, enclosure: Enclosure, variables: Mapping[str, str], on_line: Listener
    ) -> None:
        self.copy = Copy(self, on_line)
        self._folder = enclosure.folder
        self._snapshots: set[Snapshot] = set()
        self._made = 0
        self._early_lines: deque[str] = deque(maxlen=_MOST_EARLY_LINES)
        self.start = self._awaited = self._add_snapshot()
        try:
            pipe = str(self.start.pipe)
            self.process = launch({**variables, "TICKBRIDGE_FORK_SERVER": pipe}, self._hear)
        except BaseException:
            self.start.end()
            raise

    def can_fork(self, snapshot: Snapshot) -> bool:
        return snapshot in self._snapshots and snapshot.can_fork and self.process.wait(0) is None

    def fork(self, snapshot: Snapshot, variables: Mapping[str, str], on_line: Listener) -> Copy:
        """The copy finds the snapshot's files. One of the start seems to print its lines too."""
        self.copy.stop()
        self._folder.restore(snapshot.files)
        self.copy = Copy(self, on_line)
        self.copy.parent = snapshot
        self._end_unwanted()
        for line in self._early_lines if snapshot is self.start else ():
            self.copy.hear(line)
        settings = (os.fsencode(f"{name}\0{value}\0") for name, value in variables.items())
        snapshot.request(_NEXT_COPY + b"".join(settings))
        return self.copy

    def take_snapshot(self, tell_game: Callable[[str], object]) -> Snapshot | None:
        """`tell_game` gives the running copy a pipe, and returns when it plays on."""
        if self.copy.parent is None:
            return None
        try:
            snapshot = self._awaited = self._add_snapshot()
        except OSError as error:  # such as a full disk
            _log.debug("No snapshot can be taken: %s", error)
            return None
        try:
            tell_game(str(snapshot.pipe))
            snapshot.is_answered.wait(_KILL_SECONDS)
        finally:
            snapshot.is_wanted = snapshot.has_files
            self._end_unwanted()
        return snapshot if snapshot.can_fork else None

    def drop(self, snapshot: Snapshot) -> None:
        snapshot.is_wanted = False
        self._end_unwanted()

    def close(self) -> None:
        self.process.stop()
        while self._snapshots:
            self._snapshots.pop().end()

    def _add_snapshot(self) -> Snapshot:
        self._made += 1
        snapshot = Snapshot(self._folder.path / f"snapshot-{self._made}")
        self._snapshots.add(snapshot)
        return snapshot

    def _end_unwanted(self) -> None:
        """The running copy's parent has to wait for the next copy."""
        for snapshot in list(self._snapshots):
            if not snapshot.is_wanted and snapshot is not self.copy.parent:
                self._snapshots.remove(snapshot)
                snapshot.end()

    def _hear(self, line: str) -> None:
        reply = _REPLY.fullmatch(line)
        if reply is None or reply[1]:
            printed = reply[1] if reply else line
            if not self.start.is_answered.is_set():
                self._early_lines.append(printed)
            self.copy.hear(printed)
        if reply is None:
            return
        if reply[2] == "ended":
            self.copy.end(int(reply[3]))
        elif reply[2] == "refused":
            _log.debug("The game cannot be copied, since %s.", reply[3])
            self._awaited.is_answered.set()
        else:
            self._begin_forking(self._awaited)

    def _begin_forking(self, snapshot: Snapshot) -> None:
        try:
            self._folder.keep(snapshot.files)
            snapshot.has_files = True
        except OSError as error:  # such as a full disk
            _log.debug("The game cannot be copied, since its files cannot be kept: %s", error)
        self.copy.parent = snapshot
        snapshot.is_answered.set()
        snapshot.request(_FIRST_COPY)
