"""Launches one game again and again, each time exactly as a fresh one, and quickly."""

import sys
from collections.abc import Callable, Mapping
from typing import Self

from tickbridge.bridge.hub.engine import Process
from tickbridge.running.isolation.enclosure import Enclosure
from tickbridge.running.launcher.fork_server import ForkServer, Listener, Snapshot
from tickbridge.running.launcher.game import Launchable, View


class Relauncher:
    """Give it to `open_hub`, each time with the same run and the same watch, one hub at a time.

    A headless Godot game on Linux is forked from before its first tick, which takes milliseconds.
    Any other gets a new process, though without another look at its project.

    Attributes:
        found: The game, and the view that it turned out to need.
    """

    def __init__(self) -> None:
        self.found: tuple[Launchable, View] | None = None
        self._server: ForkServer | None = None
        self._next: Snapshot | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def forks(self) -> bool:
        """Whether the next launch will be a copy."""
        return self._server is not None and self._server.can_fork(self._server.start)

    def take_snapshot(self, tell_game: Callable[[str], object]) -> Snapshot | None:
        """Keeps the running game as it is now, if it can be copied. See `ForkServer`."""
        return self._server.take_snapshot(tell_game) if self._server else None

    def return_to(self, snapshot: Snapshot) -> bool:
        """Makes the next launch a copy of the snapshot, unless that is gone."""
        self._next = snapshot if self._server and self._server.can_fork(snapshot) else None
        return self._next is not None

    def drop(self, snapshot: Snapshot) -> None:
        if self._server:
            self._server.drop(snapshot)

    def start(
        self,
        game: Launchable,
        view: View,
        variables: Mapping[str, str],
        on_line: Listener,
        enclose: Callable[[], Enclosure | None],
    ) -> Process:
        snapshot, self._next = self._next, None
        if self._server and (snapshot or self.forks) and view == "headless":
            return self._server.fork(snapshot or self._server.start, variables, on_line)
        self.close()
        enclosure = enclose()
        if sys.platform != "linux" or view != "headless" or enclosure is None:
            return game.start(view, variables, on_line, enclosure)
        self._server = ForkServer(
            lambda more, hear: game.start(view, more, hear, enclosure),
            enclosure,
            variables,
            on_line,
        )
        return self._server.copy

    def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
