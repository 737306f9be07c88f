"""The file that a recording goes to."""

import contextlib
import io
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO

from tickbridge.common.files import is_disk_full
from tickbridge.errors import BridgeError, InputError
from tickbridge.recording.layout import MAGIC, PREAMBLE, VERSION, chunk_head, event_record

_MOST_WAITING_BYTES = 1 << 14  # little enough to be written while the engine ticks
_FILE_BUFFER_BYTES = 1 << 16
_PREAMBLE = PREAMBLE.pack(MAGIC, VERSION)
_LONGEST_WAIT_SECONDS = 0.1  # about how much of a run a kill can cost

_log = logging.getLogger("tickbridge")


class CannotWriteError(BridgeError):
    """No `InputError`, which a live game would take for its policy's fault and play through."""

    exit_status = InputError.exit_status


class Sink:
    """Records wait in memory, and go out together: a system call costs more than a small step.

    Each step is a chunk with a checksum of its own, so a file that is cut off loses no whole step.

    Args:
        on_failure: Gets the `CannotWriteError`, which is otherwise raised.

    Attributes:
        add: Copies one record's pieces.
    """

    def __init__(
        self, path: Path, on_failure: Callable[[CannotWriteError], None] | None = None
    ) -> None:
        self._path = path
        self._on_failure = on_failure
        self._file: BinaryIO | None = None
        self._spares_earlier = False
        # It is rewound and never shrunk, since fresh pages cost more than the copy itself.
        self._waiting = io.BytesIO()
        self._due = 0.0
        self.add = self._waiting.writelines
        self._chunk_ends: list[int] = []  # in `_waiting`
        self._checksum = zlib.crc32(_PREAMBLE)
        self._written = 0  # bytes
        self._is_writing = False

    def open(self) -> None:
        """An earlier recording stays whole, and records wait, until something has been played."""
        try:
            self._spares_earlier = _is_earlier_recording(self._path)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open(
                "r+b" if self._spares_earlier else "wb", _FILE_BUFFER_BYTES
            )
        except OSError as error:
            if not is_disk_full(error):
                raise InputError(f"Cannot record to {self._path}: {error.strerror}.") from error
            self._fail(error)

    def add_event(self, kind: str, /, **fields: Any) -> None:
        self.add([event_record(kind, **fields)])

    def flush_if_due(self) -> None:
        """Call it when a step is whole."""
        self._chunk_ends.append(size := self._waiting.tell())
        if size >= _MOST_WAITING_BYTES or monotonic() >= self._due:
            self._write()

    def flush(self, *, has_played: bool = False) -> None:
        self._chunk_ends.append(self._waiting.tell())
        if has_played or not self._spares_earlier:
            self._write()

    def _write(self) -> None:
        """After a failure the sink drops what it is given, so that the hub can still be used."""
        self._due = monotonic() + _LONGEST_WAIT_SECONDS
        written, checksum = self._written, self._checksum
        try:
            if self._file is not None and not self._file.closed:
                written, checksum = self._write_chunks(self._file)
        except OSError as error:
            self._fail(error)
        # Nothing has changed before here, so a write that Ctrl-C broke off is simply done again.
        self._written, self._checksum, self._is_writing = written, checksum, False
        self._chunk_ends = []
        self._waiting.seek(0)

    def _fail(self, error: OSError) -> None:
        if self._file is not None:
            with contextlib.suppress(OSError):
                self._file.close()
        failure = CannotWriteError(
            f"Cannot write the recording {self._path}: {error.strerror}. It can be read up to "
            "its last whole step. Free some space, or record to another disk."
        )
        if self._on_failure is None:
            raise failure from error
        self._on_failure(failure)

    def _write_chunks(self, file: BinaryIO) -> tuple[int, int]:
        """Returns the file's new size and checksum."""
        if self._spares_earlier:
            file.truncate(0)
            self._spares_earlier = False
        if self._is_writing:
            file.seek(self._written)
        self._is_writing = True
        written, checksum, start = self._written or file.write(_PREAMBLE), self._checksum, 0
        with self._waiting.getbuffer() as data:
            for end in self._chunk_ends:
                if end > start:
                    checksum = zlib.crc32(data[start:end], checksum)
                    written += file.write(chunk_head(end - start, checksum))
                    written += file.write(data[start:end])
                start = end
        file.flush()
        return written, checksum

    def close(self) -> None:
        self._chunk_ends.append(self._waiting.tell())
        self.add_event("end")
        self.flush()
        if self._file is not None:
            self._file.close()
        if self._spares_earlier:
            _log.warning("Nothing was played, so %s still holds the earlier recording.", self._path)


def _is_earlier_recording(path: Path) -> bool:
    """Refuses a file that holds anything else."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(len(MAGIC))
    if not MAGIC.startswith(start):
        raise InputError(
            f"{path} exists and is not a recording, so it is left as it is. Remove it, or "
            "choose another name, such as run.tbrec."
        )
    return bool(start)
