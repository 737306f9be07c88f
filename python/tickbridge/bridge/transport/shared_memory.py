"""Memory that another process of this user can map by name."""

import mmap
import os
import shutil
import sys
from pathlib import Path

from tickbridge.errors import InputError


def segment_folder(channel_folder: Path) -> Path:
    """Where segments have their names: in RAM on Linux, else beside the channel files."""
    if moved := os.environ.get("TICKBRIDGE_SHM_DIR"):
        return Path(moved).absolute()
    return Path("/dev/shm") if os.access("/dev/shm", os.W_OK) else channel_folder


def _no_room(path: Path, size: int, reason: str) -> InputError:
    cure = "Use fewer agents or smaller observations"
    if sys.platform != "win32":
        cure += (
            f", give {path.parent} more room (Docker: --shm-size), "
            "or set TICKBRIDGE_SHM_DIR to a folder that has it"
        )
    return InputError(
        f"The game needs {size / 2**20:,.1f} MiB ({size:,} bytes) of shared memory: "
        f"{reason}. {cure}."
    )


if sys.platform == "win32":

    def _create(path: Path, size: int) -> tuple[mmap.mmap, str]:
        name = f"Local\\{path.name}"
        return mmap.mmap(-1, size, tagname=name), name

else:

    def _create(path: Path, size: int) -> tuple[mmap.mmap, str]:
        free = shutil.disk_usage(path.parent).free
        if size > free:
            raise _no_room(path, size, f"{path.parent} has {free / 2**20:,.1f} MiB free")
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "r+b") as file:
            # Every page is claimed now. One that is missing later would be a SIGBUS.
            if sys.platform == "linux":
                os.posix_fallocate(file.fileno(), 0, size)
            else:
                for _ in range(0, size, 1 << 16):
                    file.write(bytes(1 << 16))
                file.flush()
            return mmap.mmap(file.fileno(), size), str(path)


def create(path: Path, size: int) -> tuple[mmap.mmap, str]:
    """Returns zeroed memory, and the name that an engine opens. It lives as long as its views."""
    try:
        return _create(path, size)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise _no_room(path, size, str(error.strerror)) from error
