"""The named notes at the end of a .tbpolicy file, which say what its instructions do not."""

import struct
import zlib
from collections.abc import Mapping

from tickbridge.errors import InputError
from tickbridge.policy.files import POLICY_MAGIC

HEADER = struct.Struct("<8sIII")  # magic, version, the file's size, CRC-32 of what follows
SETTINGS = "settings"
SKILL = "skill"
TRAINING = "training"

_WORD = struct.Struct("<I")
_END = b"NOTE"
_FIRST_VERSION = 2


def seal(body: bytes, version: int) -> bytes:
    """Puts the header before the rest of a file."""
    return HEADER.pack(POLICY_MAGIC, version, HEADER.size + len(body), zlib.crc32(body)) + body


def pack_text(text: bytes) -> bytes:
    """Its length, itself, and one to four zeros."""
    return _WORD.pack(len(text)) + text + bytes(4 - len(text) % 4)


def read_notes(data: bytes) -> dict[str, bytes]:
    """Returns the notes of a file that the core has loaded, or that `assemble` has made."""
    at, texts = _start_of_notes(data), []
    while at < len(data) - 2 * _WORD.size:
        (size,) = _WORD.unpack_from(data, at)
        texts.append(data[at + 4 : at + 4 + size])
        at += len(pack_text(texts[-1]))
    pairs = zip(texts[::2], texts[1::2], strict=False)
    return {name.decode(errors="replace"): note for name, note in pairs}


def with_notes(data: bytes, notes: Mapping[str, bytes]) -> bytes:
    """Returns such a file with these notes added, in place of any that have their names."""
    if not notes:
        return data
    if not all(0 < len(name.encode()) < 256 and "\0" not in name for name in notes):
        raise InputError(f"A note's name has 1 to 255 bytes, unlike one of {list(notes)}.")
    merged = {**read_notes(data), **notes}
    packed = b"".join(pack_text(name.encode()) + pack_text(note) for name, note in merged.items())
    body = data[HEADER.size : _start_of_notes(data)] + packed + _WORD.pack(len(packed)) + _END
    return seal(body, max(HEADER.unpack_from(data)[1], _FIRST_VERSION))


def _start_of_notes(data: bytes) -> int:
    if HEADER.unpack_from(data)[1] < _FIRST_VERSION or not data.endswith(_END):
        return len(data)
    (size,) = _WORD.unpack_from(data, len(data) - 8)
    return max(len(data) - 8 - int(size), HEADER.size)
