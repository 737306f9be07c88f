"""What isolation must know of a kind of game."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from tickbridge.running.isolation.private_folder import DATA


@dataclass(frozen=True)
class Footprint:
    """Where a game keeps its files, and what can hold it.

    Attributes:
        executable: What the launcher starts.
        folder: Stays as it is: a project's folder, or an exported game's.
        is_project: The folder is res://.
        user_folder: Finds the path of its saves from the top of a private folder.
        shader_cache: Outlasts the private folder, for a Godot game that draws.
        why_not_rewritten: Says which part of it escapes the rewrite of scripts, if any does.
    """

    executable: Path
    folder: Path | None = None
    is_project: bool = False
    user_folder: Callable[[], Path] = lambda: DATA
    shader_cache: Path | None = None
    why_not_rewritten: Callable[[], str | None] = lambda: "it is not a Godot project"

    def protected_folders(self) -> list[Path]:
        """Its own, each that is linked into a project, and the real saves of every Godot game."""
        real_saves = user_data_path(roaming=True) / "godot"
        folders = [real_saves, *filter(None, [self.folder])]
        if self.folder and self.is_project:
            for parent, names, _ in os.walk(self.folder):
                names[:] = [name for name in names if name[0] != "."]
                folders += filter(Path.is_symlink, (Path(parent, name) for name in names))
        return folders


def shared_shader_cache() -> Path:
    """For games that have no project to keep one in."""
    return user_cache_path("tickbridge", appauthor=False) / "shaders"
