"""Puts tickbridge's engine plugin into a game's project."""

import os
from collections.abc import Callable
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.install import godot, unity
from tickbridge.install.files import Installation

__all__ = ["Installation", "install"]

# The file by which each engine's projects are known, and what installs into them.
_INSTALLERS: dict[str, Callable[[Path], Installation]] = {
    godot.PROJECT_FILE: godot.install,
    unity.PROJECT_FILE: unity.install,
}


def install(game_dir: str | os.PathLike[str]) -> Installation:
    """Copies the plugin into a project and enables it. Safe to repeat, and to upgrade with.

    Raises:
        InputError: The folder is not a game's project, or cannot be read or written.
    """
    folder = Path(game_dir)
    try:
        for marker, installer in _INSTALLERS.items():
            if (folder / marker).is_file():
                return installer(folder)
        raise InputError(_why_not_a_game(folder))
    except OSError as error:
        raise InputError(
            f"Cannot install into {folder}: {error}. Check that you may write there, close the "
            "editor and the game, and install again."
        ) from error


def _why_not_a_game(folder: Path) -> str:
    markers = " or ".join(_INSTALLERS)
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        return f"{folder} {problem}. Give the folder that holds your game's {markers}."
    return f"{folder} is not a game: it has no {markers}. Give the folder that holds that file."
