"""The file that a recording goes to."""

import contextlib
import io
from pathlib import Path
from time import monotonic
from typing import Any

import msgpack

from tickbridge.errors import BridgeError, InputError
from tickbridge.recording.layout import MAGIC, PREAMBLE, RECORD, VERSION, Kind

_MOST_WAITING_BYTES = 1 << 14  # little enough to be written while the engine ticks
_LONGEST_WAIT_SECONDS = 0.1  # about how much of a run a kill can cost


class CannotWriteError(BridgeError):
    """No `InputError`, which a live game would take for its policy's fault and play through."""

    exit_status = InputError.exit_status


class Sink:
    """Records wait in memory, and go out together: a system call costs more than a small step.

    Attributes:
        add: Copies one record's pieces.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            _refuse_to_overwrite_other_files(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb")
        except OSError as error:
            raise InputError(f"Cannot record to {path}: {error.strerror}.") from error
        # It is rewound and never shrunk, since fresh pages cost more than the copy itself.
        self._waiting = io.BytesIO()
        self._due = 0.0
        self.add = self._waiting.writelines
        self.add([PREAMBLE.pack(MAGIC, VERSION)])

    def add_event(self, kind: str, /, **fields: Any) -> None:
        data = msgpack.packb({"type": kind, **fields})
        self.add([RECORD.pack(Kind.EVENT, len(data)), data])

    def flush_if_due(self) -> None:
        if self._waiting.tell() >= _MOST_WAITING_BYTES or monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        """After a failure the sink drops what it is given, so that the hub can still be used."""
        size = self._waiting.tell()
        self._waiting.seek(0)
        self._due = monotonic() + _LONGEST_WAIT_SECONDS
        if self._file.closed:
            return
        try:
            with self._waiting.getbuffer() as data:
                self._file.write(data[:size])
            self._file.flush()
        except OSError as error:
            with contextlib.suppress(OSError):
                self._file.close()
            raise CannotWriteError(
                f"Cannot write the recording {self._path}: {error.strerror}. It can be read up to "
                "its last whole step. Free some space, or record to another disk."
            ) from error

    def close(self) -> None:
        self.add_event("end")
        self.flush()
        self._file.close()


def _refuse_to_overwrite_other_files(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise InputError(
                    f"{path} exists and is not a recording, so it is left as it is. Remove it, or "
                    "choose another name, such as run.tbrec."
                )
