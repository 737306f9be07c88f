"""Tells the game from the other processes under its filter."""

import os
from pathlib import Path

_PLUGIN = b"/libtickbridge"
_MOST_REMEMBERED = 4096  # threads


class GameProcesses:
    """Only the game is held, with its forks.

    A wrapper script around it is the user's own, and so is a program that it was allowed to start.
    """

    def __init__(self, executable: Path) -> None:
        self._executable = os.path.realpath(executable)
        self._with_plugin: set[tuple[int, str]] = set()

    def is_game(self, thread: int) -> bool:
        return _executable_of(thread) == self._executable or self.has_plugin(thread)

    def has_plugin(self, thread: int) -> bool:
        """Godot loads it before any of the game's scripts."""
        key = (thread, _executable_of(thread))
        if key not in self._with_plugin:
            if _PLUGIN not in Path(f"/proc/{thread}/maps").read_bytes():
                return False
            if len(self._with_plugin) >= _MOST_REMEMBERED:
                self._with_plugin.clear()
            self._with_plugin.add(key)
        return True


def _executable_of(thread: int) -> str:
    return str(Path(f"/proc/{thread}/exe").readlink())
