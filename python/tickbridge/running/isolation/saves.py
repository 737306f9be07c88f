"""Copies a folder of saves, so that nothing in the copy leads back to the original."""

import shutil
from pathlib import Path

from tickbridge.errors import InputError

SHADER_CACHES = ("shader_cache", "vulkan")  # the folders that Godot keeps in user://


def find_saves(saves: str) -> Path:
    folder = Path(saves).expanduser().absolute()
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InputError(
            f"The saves {saves} {problem}. Give the folder whose files user:// begins with."
        )
    return folder


def copy_saves(source: Path, target: Path) -> None:
    """A link becomes a copy of what it leads to, and every file becomes writable.

    Shader caches are left out, and so is what has no content: a broken link, a pipe or a socket.
    """
    try:
        _copy(source, target, (target.resolve(),), SHADER_CACHES)
    except OSError as error:
        raise InputError(f"Cannot copy the saves in {source}: {error}.") from error


def _copy(
    source: Path, target: Path, entered: tuple[Path, ...], left_out: tuple[str, ...] = ()
) -> None:
    target.mkdir(parents=True, exist_ok=True)
    entered = (*entered, source.resolve())
    for path in source.iterdir():
        if path.is_file():
            shutil.copyfile(path, target / path.name)
        elif path.is_dir() and path.name not in left_out:
            # A link to a folder above would never end.
            real = path.resolve()
            if not any(folder.is_relative_to(real) for folder in entered):
                _copy(path, target / path.name, entered)
