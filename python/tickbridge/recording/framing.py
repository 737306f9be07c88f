"""Splits a recording's file into records, and tells one that was cut off from a damaged one."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tickbridge.errors import InputError
from tickbridge.recording import layout
from tickbridge.recording.layout import CHUNK, END_RECORD, MAGIC, PREAMBLE, RECORD, VERSION, Kind

_FIRST_WITH_CHUNKS = 3  # version
_FEWEST_LOST_BYTES = 8  # Fewer zeros at a file's end are not taken for a power cut's.
_SEARCH_BYTES = 1 << 16


class RawRecord(NamedTuple):
    """`data` is shorter than `size` only for the last record of an old file that was cut off."""

    position: int
    kind: int
    size: int
    data: bytes | memoryview


def damage_error(path: Path, position: int, reason: object) -> InputError:
    return InputError(
        f"The recording {path} is damaged at byte {position:,} ({reason}). Copy it again, as a "
        "binary file, or record it again."
    )


def read_version(path: Path) -> int:
    """Of a file that `split_records` accepts."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(PREAMBLE.size)[len(MAGIC) :], "little")


def split_records(path: Path) -> Iterator[RawRecord]:
    """Stops where the file was cut off, and raises `InputError` where it is damaged."""
    try:
        with path.open("rb") as file:
            yield from _Splitter(path, file).records()
    except OSError as error:
        raise InputError(f"Cannot read the recording {path}: {error.strerror}.") from error


class _Splitter:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._size = os.fstat(file.fileno()).st_size  # It may still be growing.
        # A file system leaves zeros where a power cut lost what was written last.
        self._zeros_from = self._find_last_zeros()
        file.seek(max(0, self._zeros_from - len(END_RECORD)))
        self._was_closed = file.read(min(len(END_RECORD), self._zeros_from)) == END_RECORD
        file.seek(0)

    def records(self) -> Iterator[RawRecord]:
        preamble = self._file.read(PREAMBLE.size)
        if not MAGIC.startswith(preamble[: len(MAGIC)]):
            raise InputError(
                f"{self._path} is not a tickbridge recording. `tickbridge serve --record` "
                "makes one."
            )
        if len(preamble) < PREAMBLE.size:
            return
        version = PREAMBLE.unpack(preamble)[1]
        if version > VERSION:
            raise InputError(
                f"{self._path} is a recording of format version {version}, and this tickbridge "
                f"reads versions up to {VERSION}. Upgrade tickbridge."
            )
        if version == 0 and self._zeros_from > PREAMBLE.size:
            raise damage_error(self._path, len(MAGIC), "there is no version 0")
        yield from self._in_chunks(preamble) if version >= _FIRST_WITH_CHUNKS else self._bare()

    def _in_chunks(self, preamble: bytes) -> Iterator[RawRecord]:
        position, checksum = PREAMBLE.size, zlib.crc32(preamble)
        while position < self._zeros_from:
            start = position + CHUNK.size
            if start > self._size:
                return self._require_open(position)
            head = self._file.read(CHUNK.size)
            size, expected, _ = CHUNK.unpack(head)
            if head != layout.chunk_head(size, expected):
                return self._require_lost(position, start)
            if start + size > self._size:
                return self._require_open(position)
            data = memoryview(self._file.read(size))
            checksum = zlib.crc32(data, checksum)
            if checksum != expected:
                return self._require_lost(position, start + size)
            yield from self._within(data, start)
            position = start + size
        return None

    def _within(self, chunk: memoryview, start: int) -> Iterator[RawRecord]:
        at = 0
        while at + RECORD.size <= len(chunk):
            kind, size = RECORD.unpack_from(chunk, at)
            end = at + RECORD.size + size
            if end > len(chunk):
                break
            yield RawRecord(start + at, kind, size, chunk[at + RECORD.size : end])
            at = end
        if at != len(chunk):
            raise damage_error(self._path, start + at, "a record runs past the end of its chunk")

    def _bare(self) -> Iterator[RawRecord]:
        """With no checksums, it is for the reader to see that each size fits its record."""
        position = PREAMBLE.size
        while position < self._zeros_from:
            start = position + RECORD.size
            if start > self._size:
                return self._require_open(position)
            kind, size = RECORD.unpack(self._file.read(RECORD.size))
            if kind == Kind.NOTHING:
                raise damage_error(self._path, position, "zeros lie where a record should begin")
            end = start + size
            if end > self._size or self._zeros_from < end < self._size:
                self._require_open(position)
                known = max(0, self._zeros_from - start)
                if size:
                    yield RawRecord(position, kind, size, self._file.read(known))
                return None
            yield RawRecord(position, kind, size, self._file.read(size))
            position = end
        return None

    def _require_open(self, position: int) -> None:
        """For what runs past the file's end. Only a crash may have done that."""
        if self._was_closed:
            raise damage_error(self._path, position, "a piece is missing, or a size is wrong")

    def _require_lost(self, position: int, end: int) -> None:
        """For what does not match its checksum. Only a power cut may have done that."""
        if end <= self._zeros_from or self._size - self._zeros_from < _FEWEST_LOST_BYTES:
            raise damage_error(self._path, position, "a checksum does not match")
        self._require_open(position)

    def _find_last_zeros(self) -> int:
        end = self._size
        while end:
            start = self._file.seek(max(0, end - _SEARCH_BYTES))
            if kept := len(self._file.read(end - start).rstrip(b"\0")):
                return start + kept
            end = start
        return 0
