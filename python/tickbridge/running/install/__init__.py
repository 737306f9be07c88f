"""Puts tickbridge's engine plugin into a game's project."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from tickbridge.errors import BridgeError, InputError
from tickbridge.running.install import godot, unity
from tickbridge.running.install.installation import Installation
from tickbridge_build import BuildError, MissingCompilerError

__all__ = ["Installation", "install"]

# The file by which each engine's projects are known, and what installs into them.
_INSTALLERS: dict[str, Callable[[Path, Iterable[str]], Installation]] = {
    godot.PROJECT_FILE: godot.install,
    unity.PROJECT_FILE: unity.install,
}


def install(game_dir: str | os.PathLike[str], platforms: Iterable[str] = ()) -> Installation:
    """Copies the plugin into a project and enables it. Safe to repeat, and to upgrade with.

    It removes only what an earlier install put there, and keeps a copy of any file that was edited.

    Args:
        game_dir: The project's folder.
        platforms: Systems such as "web", or "all", whose libraries are built if they are missing.

    Raises:
        InputError: The folder is not a game's project, or cannot be read or written.
    """
    folder, platforms = Path(game_dir), list(platforms)
    try:
        for marker, installer in _INSTALLERS.items():
            if (folder / marker).is_file():
                return installer(folder, platforms)
        raise InputError(_why_not_a_game(folder))
    except MissingCompilerError as error:
        flags = " ".join(f"--platform {name}" for name in platforms)
        raise InputError(
            "That library must be built, with Zig's compiler from pip. Nothing was changed. Run:\n"
            f'"{sys.executable}" -m pip install ziglang && tickbridge install "{folder}" {flags}'
        ) from error
    except BuildError as error:
        raise BridgeError(f"Cannot build a library: {error} Nothing was changed.") from error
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
