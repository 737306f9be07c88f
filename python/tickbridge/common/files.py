"""Reads and replaces files. None is ever left half written."""

import errno
import shutil
import uuid
from pathlib import Path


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


def is_disk_full(error: BaseException | None) -> bool:
    """Whether it says that there is no room: on the disk, in a quota or under a size limit."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
