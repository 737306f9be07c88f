"""Tells an exported Godot game from other programs, as Godot itself finds its pack."""

import mmap
import re
import struct
from pathlib import Path
from typing import BinaryIO

_MAGIC = b"GDPC"
_CONSOLE_WRAPPER = re.compile(r"[._ ]?console\.exe$", re.IGNORECASE)
_SECTION_SIZE = 40  # bytes of an entry in a Windows executable's section table


def find_pack(executable: Path) -> Path | None:
    """The file that holds the pack of this executable, or of the one that it is a console for."""
    wrapped = executable.with_name(_CONSOLE_WRAPPER.sub(".exe", executable.name))
    return _own_pack(executable) or _own_pack(wrapped)


def is_export(executable: Path) -> bool:
    return find_pack(executable) is not None


def lists_file(pack: Path, name: str) -> bool:
    """False too if the pack's list of files is encrypted."""
    if not pack.stat().st_size:
        return False
    with pack.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.rfind(name.encode()) >= 0


def _own_pack(executable: Path) -> Path | None:
    for folder in (executable.parent, executable.parent.parent / "Resources"):  # a macOS bundle's
        for name in (executable.stem, executable.name):
            if (pack := folder / f"{name}.pck").is_file():
                return pack
    if not executable.is_file():
        return None
    with executable.open("rb") as file:
        file.seek(max(0, executable.stat().st_size - len(_MAGIC)))
        return executable if file.read() == _MAGIC or _has_pack_section(file) else None


def _has_pack_section(file: BinaryIO) -> bool:
    """A signature follows the pack in a signed Windows executable, so its end tells nothing."""
    file.seek(0)
    try:
        start, header_offset = struct.unpack("<2s58xI", file.read(64))
        file.seek(header_offset)
        signature, count, optional_size = struct.unpack("<4s2xH12xH2x", file.read(24))
        if (start, signature) != (b"MZ", b"PE\0\0"):
            return False
        file.seek(optional_size, 1)
        sections = struct.iter_unpack("<8s12xI16x", file.read(count * _SECTION_SIZE))
        offset = next((at for name, at in sections if name.rstrip(b"\0") == b"pck"), None)
    except struct.error:
        return False
    if offset is None:
        return False
    file.seek(offset)
    return _MAGIC in file.read(8 + len(_MAGIC))  # The pack starts at a multiple of 8 bytes.
