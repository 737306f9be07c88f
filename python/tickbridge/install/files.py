"""File changes that every engine's installer needs. None leaves a file half written."""

import shutil
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Installation:
    """What `install` did.

    Attributes:
        plugin_dir: Where the plugin now lies.
        platforms: Those that it has a library for, such as "linux-x86_64".
        changed: The files that were written or removed; none if all was up to date.
    """

    plugin_dir: Path
    platforms: tuple[str, ...]
    changed: tuple[Path, ...]


def write_if_different(path: Path, content: bytes) -> bool:
    """Replaces a file in one step, keeping its permissions. Returns whether it had to.

    An equal file keeps its time stamp, so the engine has nothing to import again.
    """
    path = path.resolve()  # A link stays a link.
    if path.is_file() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return True


def read_folder(folder: Path) -> dict[str, bytes]:
    """Every file under a folder, by its relative path with forward slashes."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def mirror(files: Mapping[str, bytes], folder: Path, keep: Callable[[str], bool]) -> list[Path]:
    """Makes a folder hold `files`, and of its others only those to `keep`. Returns the changes."""
    changed = [folder / name for name in files if write_if_different(folder / name, files[name])]
    for path in sorted(folder.rglob("*"), reverse=True):  # Children come before their folders.
        name = path.relative_to(folder).as_posix()
        if path.is_dir():
            if not path.is_symlink() and not any(path.iterdir()):
                path.rmdir()
        elif name not in files and not keep(name):
            path.unlink()
            changed.append(path)
    return changed
