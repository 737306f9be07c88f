"""What runs in a cluster's worker processes, around the work itself."""

import itertools
import logging
import os
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tickbridge.errors import BridgeError
from tickbridge.running.cluster.shipment import Layout
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.godot import find_godot
from tickbridge.running.run_spec import RunSpec

_MOST_MESSAGES = 200  # of one call
_GODOT_SECONDS = 60


class Reply(NamedTuple):
    """Ray would wrap an error in a traceback, and show a worker's log only as its output."""

    value: Any
    error: BridgeError | None
    messages: list[tuple[int, str]]  # each with its level


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.heard: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.heard) < _MOST_MESSAGES:
            self.heard.append((record.levelno, record.getMessage()))


@cache
def _settle(working_folder: str) -> tuple[Path, _Messages]:
    """Ray starts a worker in the folder of the unpacked shipment, which this returns."""
    top, messages, logger = Path.cwd(), _Messages(), logging.getLogger("tickbridge")
    (top / working_folder).mkdir(parents=True, exist_ok=True)
    os.chdir(top / working_folder)
    logger.addHandler(messages)
    logger.setLevel(logging.INFO)
    return top, messages


def call(working_folder: str, function: Callable[..., Any], *arguments: Any) -> Reply:
    _, messages = _settle(working_folder)
    value = error = None
    try:
        value = function(*arguments)
    except BridgeError as raised:
        error = raised
    heard, messages.heard = messages.heard, []
    return Reply(value, error, heard)


class Host:
    """A Ray actor that holds one object between calls."""

    def __init__(self, working_folder: str) -> None:
        self._working_folder = working_folder

    def make(self, factory: Callable[..., Any], *arguments: Any) -> Reply:
        reply = call(self._working_folder, factory, *arguments)
        self._held = reply.value
        return reply._replace(value=None)

    def use(self, method: str, *arguments: Any) -> Reply:
        return call(self._working_folder, getattr(self._held, method), *arguments)


def godot_version() -> str | None:
    """As in 4.4.1.stable, without the build's name, which differs between systems."""
    if (godot := find_godot()) is None:
        return None
    try:
        said = subprocess.run(
            [godot, "--version"], capture_output=True, check=False, timeout=_GODOT_SECONDS
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return None
    parts = (said.split() or ["unknown"])[-1].split(".")
    numbers = [*itertools.takewhile(str.isdecimal, parts)]
    return ".".join(parts[: len(numbers) + 1])


def prepare(layout: Layout, runs: Sequence[RunSpec]) -> None:
    """Gets the games ready to be launched. A Godot project is imported here, once for each node."""
    top, _ = _settle(layout.working_folder)
    for name in layout.executables:
        (top / name).chmod(0o755)
    for run in runs:
        find_game(run)
