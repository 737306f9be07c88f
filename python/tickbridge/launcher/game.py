"""What a GAME is, and the command lines that start it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tickbridge.errors import InputError
from tickbridge.launcher import godot
from tickbridge.sim.catalog import find_world

# "drawn" is unthrottled like "headless", but with a renderer, for cameras.
View = Literal["headless", "drawn", "shown"]

_WHAT_A_GAME_IS = (
    "A game is a folder with a project.godot, an exported Godot or Unity executable, or sim:NAME."
)


@dataclass(frozen=True)
class Game:
    commands: Mapping[View, list[str]]
    environment: Mapping[str, str] = field(default_factory=dict)
    draws: bool = True


def _same_for_every_view(command: list[str]) -> dict[View, list[str]]:
    return {"headless": command, "drawn": command, "shown": command}


def _simulator(name: str, args: list[str]) -> Game:
    find_world(name)
    command = [sys.executable, "-P", "-u", "-m", "tickbridge.sim", name, *args]
    # numpy's worker threads would only take the hub's core.
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    return Game(_same_for_every_view(command), environment, draws=False)


def _godot(command: list[str], tick_rate: int, args: list[str]) -> Game:
    unthrottled = ["--fixed-fps", str(tick_rate)]
    drawn = ["--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--disable-vsync"]
    # The window is drawn along with the cameras, so it is kept small.
    drawn += ["--windowed", "--resolution", "64x64"]
    user_args = ["--", *args] if args else []
    return Game(
        {
            "headless": [*command, "--headless", *unthrottled, *user_args],
            "drawn": [*command, *drawn, *unthrottled, *user_args],
            "shown": [*command, *user_args],
        }
    )


def _unity(executable: Path, args: list[str]) -> Game:
    command = [str(executable), "-logFile", "-", *args]
    return Game(
        {
            "headless": [*command, "-batchmode", "-nographics"],
            "drawn": [*command, "-batchmode"],
            "shown": command,
        }
    )


def _executable(path: Path, args: list[str]) -> Game:
    resources = path.parent.parent / "Resources"  # in a macOS bundle
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable. {_WHAT_A_GAME_IS}")
    if path.with_name(f"{path.stem}_Data").is_dir() or (resources / "Data").is_dir():
        return _unity(path, args)
    if godot.is_export(path) or (resources / f"{path.name}.pck").is_file():
        return _godot([str(path)], godot.DEFAULT_TICK_RATE, args)
    return Game(_same_for_every_view([str(path), *args]), draws=False)


def find_game(game: str, args: list[str]) -> Game:
    """Also imports a Godot project that needs it."""
    if game.startswith("sim:"):
        return _simulator(game.removeprefix("sim:"), args)
    path = Path(game).expanduser().absolute()
    if path.name == "project.godot":
        path = path.parent
    if (path / "project.godot").is_file():
        return _godot(godot.prepare_project(path), godot.tick_rate(path), args)
    if path.suffix == ".app" and (inside := sorted(path.glob("Contents/MacOS/*"))):
        return _executable(inside[0], args)
    if path.is_file():
        return _executable(path, args)
    if (path / "ProjectSettings").is_dir():
        raise InputError(
            f"{game} is a Unity project. Build a player and launch that, or press Play."
        )
    problem = "is not a game: it has no project.godot" if path.exists() else "does not exist"
    raise InputError(f"{game} {problem}. {_WHAT_A_GAME_IS}")
