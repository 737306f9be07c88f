"""A run's folder, and the checkpoint in it."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from tickbridge.errors import InputError

VERSION = 1
_FORMAT = "tickbridge checkpoint"
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*%\x00-\x1f]')


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint = path / "checkpoint.pt"
        self.curve = path / "learning_curve.png"
        self.logs = path / "tensorboard"

    def model(self, behavior: str) -> Path:
        """What some system forbids in a file's name is written as in a URL."""
        stem = _NOT_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", behavior)
        return self.path / f"{stem}.onnx"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Makes the folder, and keeps other runs out of it."""
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is training in {self.path}. Choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be written to ({error.strerror}). Choose another --out."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def save_checkpoint(self, contents: dict[str, Any]) -> None:
        """The contents are tensors and Python's plain values."""
        data = io.BytesIO()
        torch.save({"format": _FORMAT, "version": VERSION, **contents}, data)
        write_atomically(self.checkpoint, data.getvalue())

    def load_checkpoint(self) -> dict[str, Any]:
        """Runs no code from the file."""
        if not self.checkpoint.is_file():
            raise InputError(
                f"There is nothing to resume: {self.checkpoint} does not exist. "
                "Check --out, or leave out --resume."
            )
        try:
            contents = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except Exception as error:  # What a damaged file raises has no narrower base.
            raise self.damaged() from error
        if not isinstance(contents, dict) or contents.get("format") != _FORMAT:
            raise self.damaged()
        if contents.get("version") != VERSION:
            raise InputError(
                f"{self.checkpoint} has version {contents.get('version')}, and this tickbridge "
                f"reads version {VERSION}. Upgrade tickbridge."
            )
        return contents

    def damaged(self) -> InputError:
        return InputError(
            f"{self.checkpoint} is damaged, or is not a checkpoint of tickbridge. "
            "Restore it, or start again with --overwrite."
        )


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, the file is the old one or the new one, whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
