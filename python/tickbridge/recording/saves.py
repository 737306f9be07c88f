"""The saves that a recorded game began with, on their way into a recording and out again."""

import logging
import os
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePath

from tickbridge.errors import InputError
from tickbridge.running.isolation.saves import copy_saves, find_saves

MOST_BYTES = 16 << 20  # of the files and their names together
LIMIT_TEXT = f"{MOST_BYTES >> 20} MiB"

# Each file's content by its path, with forward slashes. A folder's is `None`.
PackedSaves = Mapping[bytes, bytes | None]

_log = logging.getLogger("tickbridge")


def pack_saves(saves: str) -> PackedSaves | None:
    """What a game gets of that folder, or `None` if it is too large."""
    with tempfile.TemporaryDirectory(prefix="tickbridge-saves-") as scratch:
        copy_saves(find_saves(saves), Path(scratch))
        paths = {
            os.fsencode(path.relative_to(scratch).as_posix()): path
            for path in sorted(Path(scratch).rglob("*"))
        }
        sizes = (path.stat().st_size for path in paths.values() if path.is_file())
        if sum(map(len, paths)) + sum(sizes) > MOST_BYTES:
            _warn_of_size(saves)
            return None
        return {name: path.read_bytes() if path.is_file() else None for name, path in paths.items()}


@cache  # A run may make many recordings.
def _warn_of_size(saves: str) -> None:
    _log.warning(
        "The saves in %s take more than %s, so the recording does not keep them. Keep that folder "
        "as it is, and give it to a replay with --saves.",
        *(saves, LIMIT_TEXT),
    )


def unpack_saves(packed: PackedSaves, folder: Path, recording: Path) -> None:
    """`folder` must be empty: with no links in it, a path's text tells where it leads."""
    for name, content in packed.items():
        try:
            inside = PurePath(os.fsdecode(name))
            # Windows drops the dots and spaces that end a name, and a colon names a stream.
            is_odd = os.name == "nt" and any(":" in p or not p.strip(". ") for p in inside.parts)
            if inside.anchor or ".." in inside.parts or is_odd:
                raise ValueError("it would lie outside their folder")
            if content is None:
                (folder / inside).mkdir(parents=True, exist_ok=True)
            else:
                (folder / inside).parent.mkdir(parents=True, exist_ok=True)
                (folder / inside).write_bytes(content)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot unpack {name.decode(errors='replace')!r} of the saves in {recording} "
                f"({error}). Give the saves with --saves."
            ) from error
