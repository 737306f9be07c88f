"""Finds an exported Godot game's pack as Godot does, and reads the project's settings from it."""

import os
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from tickbridge.running.launcher.godot_project import machine_features
from tickbridge.running.project_settings import ProjectSettings, Value

_MAGIC = b"GDPC"
_CONSOLE_WRAPPER = re.compile(r"[._ ]?console\.exe$", re.IGNORECASE)
_SECTION_SIZE = 40  # bytes of an entry in a Windows executable's section table
_ENCRYPTED, _RELATIVE_OFFSETS = 1, 2  # flags of a pack; the first is a file's too
_WIDE = 1 << 16
# The layout of a stored value, by the header that gives its type.
_NUMBERS = {1: "<?", 2: "<i", 2 | _WIDE: "<q", 3: "<f", 3 | _WIDE: "<d"}
_STRING = 4


def find_pack(executable: Path) -> Path | None:
    """The file that holds the pack of this executable, or of the one that it is a console for."""
    wrapped = executable.with_name(_CONSOLE_WRAPPER.sub(".exe", executable.name))
    return _own_pack(executable) or _own_pack(wrapped)


def is_export(executable: Path) -> bool:
    return find_pack(executable) is not None


def read_settings(executable: Path, pack: Path) -> ProjectSettings:
    """Those that are numbers or text. An encrypted pack gives none, and the game corrects for it.

    Nothing outside a template tells a debug build from a release, so it counts as a release.
    """
    values: dict[str, Value] = {}
    with pack.open("rb") as file, suppress(struct.error):
        if _seek_settings(file) and file.read(4) == b"ECFG":
            for _ in range(*_unpack(file, "<I")):
                name, stored = _read_sized(file).decode(errors="replace"), _read_sized(file)
                kind, length = struct.unpack_from("<II", stored.ljust(8, b"\0"))
                if kind in _NUMBERS:
                    (values[name],) = struct.unpack_from(_NUMBERS[kind], stored, 4)
                elif kind == _STRING:
                    values[name] = stored[8 : 8 + length].decode(errors="replace")
    features = [*machine_features(), "template", "template_release", "release"]
    return ProjectSettings(values, executable.parent, features)


def _unpack(file: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))


def _read_sized(file: BinaryIO) -> bytes:
    return file.read(*_unpack(file, "<I"))


def _seek_settings(file: BinaryIO) -> bool:
    start = _pack_start(file)
    if start is None:
        return False
    file.seek(start)
    version, flags, files_at, directory_at = _unpack(file, "<4xI12xIQQ56x")
    if version < 2 or flags & _ENCRYPTED:
        return False
    if version > 2:
        file.seek(start + directory_at)
    for _ in range(*_unpack(file, "<I")):
        path = _read_sized(file).rstrip(b"\0")
        offset, file_flags = _unpack(file, "<Q24xI")
        if path.removeprefix(b"res://") == b"project.binary":
            file.seek(files_at + offset + (start if flags & _RELATIVE_OFFSETS else 0))
            return not file_flags & _ENCRYPTED
    return False


def _pack_start(file: BinaryIO) -> int | None:
    """A pack is a file of its own, or the end of an executable, or a section of one."""
    if file.read(len(_MAGIC)) == _MAGIC:
        return 0
    trailer_at = max(0, file.seek(0, os.SEEK_END) - 8 - len(_MAGIC))
    file.seek(trailer_at)
    trailer = file.read()
    if trailer.endswith(_MAGIC):
        return max(0, trailer_at - int.from_bytes(trailer[:8], "little"))
    return _pack_section(file)


def _own_pack(executable: Path) -> Path | None:
    for folder in (executable.parent, executable.parent.parent / "Resources"):  # a macOS bundle's
        for name in (executable.stem, executable.name):
            if (pack := folder / f"{name}.pck").is_file():
                return pack
    if not executable.is_file():
        return None
    with executable.open("rb") as file:
        return None if _pack_start(file) is None else executable


def _pack_section(file: BinaryIO) -> int | None:
    """A signature follows the pack in a signed Windows executable, so its end tells nothing."""
    file.seek(0)
    try:
        start, header_offset = struct.unpack("<2s58xI", file.read(64))
        file.seek(header_offset)
        signature, count, optional_size = struct.unpack("<4s2xH12xH2x", file.read(24))
        if (start, signature) != (b"MZ", b"PE\0\0"):
            return None
        file.seek(optional_size, 1)
        sections = struct.iter_unpack("<8s12xI16x", file.read(count * _SECTION_SIZE))
        offset = next((at for name, at in sections if name.rstrip(b"\0") == b"pck"), None)
    except struct.error:
        return None
    if offset is None:
        return None
    file.seek(offset)
    padding = file.read(8 + len(_MAGIC)).find(_MAGIC)  # The pack starts at a multiple of 8 bytes.
    return None if padding < 0 else offset + padding
