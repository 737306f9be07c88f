"""Judges the calls that start a program."""

import errno
import os
import shlex
import signal
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import PurePath

from tickbridge.running.isolation.linux.processes import GameProcesses
from tickbridge.running.isolation.linux.seccomp import Answer, Call

_MOST_ARGUMENTS = 256  # that are read
# Godot runs these to find the user's folders, and to name the frames of a crash.
_ENGINES_OWN = ("xdg-user-dir", "addr2line")
_SHELL = ["sh", "-c"]  # how popen begins a command
_OPENS_LINKS = "xdg-open"
# Godot tries these next for the same link, or before it moves a file to the trash by itself.
_ALTERNATIVES = (
    *(["gio", "open"], ["gvfs-open"], ["kde-open5"], ["kde-open"]),
    *(["gio", "trash"], ["kioclient5", "move"], ["gvfs-trash"]),
)


class ProgramJudge:
    CALLS = ("execve", "execveat")

    def __init__(
        self, command: Sequence[str], processes: GameProcesses, on_stop: Callable[[str], None]
    ) -> None:
        self._arguments = list(command[1:])
        self._processes = processes
        self._on_stop = on_stop
        self._launched: int | None = None

    def __call__(self, call: Call) -> Answer | None:
        if self._launched is None:
            self._launched = call.thread
            return None
        if not self._processes.is_game(call.thread):
            return None
        given = _arguments_of(call)
        if self._is_wrapper(call.thread, given):
            return None
        words = _without_shell(given)
        name, *arguments = words or [""]
        name = PurePath(name).name
        if name in _ENGINES_OWN:
            return None
        if not any([name, *arguments][: len(start)] == start for start in _ALTERNATIVES):
            self._on_stop(" ".join(arguments) if name == _OPENS_LINKS else shlex.join(words))
        if call.thread != self._launched and given[:2] != _SHELL:
            # This fork was to become the program. Unlike popen's, it would answer an error by
            # trying the rest of PATH, and then by logging through the game's link to the hub.
            os.kill(call.thread, signal.SIGKILL)
        return Answer(error=errno.EACCES)

    def _is_wrapper(self, thread: int, words: list[str]) -> bool:
        """Whether this is a version manager's shim, or the like, that hands over to the game."""
        passes_on = bool(self._arguments) and words[-len(self._arguments) :] == self._arguments
        return (thread == self._launched or passes_on) and not self._processes.has_plugin(thread)


def _arguments_of(call: Call) -> list[str]:
    table = call.read(call.arguments[1 if call.name == "execve" else 2], 8 * _MOST_ARGUMENTS)
    addresses = takewhile(bool, struct.unpack_from(f"={len(table) // 8}Q", table))
    return [call.text(address) for address in addresses]


def _without_shell(words: list[str]) -> list[str]:
    """Godot's OS.execute quotes each word, and gives them to a shell."""
    if words[:2] == _SHELL and words[-1].startswith('"'):
        with suppress(ValueError):
            return [word for word in shlex.split(words[-1]) if not word.startswith("2>")]
    return words
