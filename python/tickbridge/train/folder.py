"""A run's folder. Everything that training writes, moves or deletes goes through here."""

import itertools
import logging
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tickbridge.common.output_folder import OutputFolder, hide_from_godot
from tickbridge.errors import InputError
from tickbridge.train import checkpoint

MODEL_SUFFIXES = (".onnx", ".tbpolicy")
LAST, EARLIER = "last", "earlier"
# The latest first. A run that began with checkpoints 1 or 2 keeps its .pt files as they were.
_CHECKPOINTS = (
    "checkpoint.npz",
    "checkpoint.previous.npz",
    "checkpoint.pt",
    "checkpoint.previous.pt",
)
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*%\x00-\x1f]')
_MAX_NAME_BYTES = 255

_log = logging.getLogger("tickbridge")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint, self.previous_checkpoint = (path / name for name in _CHECKPOINTS[:2])
        self.curve = path / "learning_curve.png"
        self.logs = path / "tensorboard"
        self._replaced = self._unused_backup_folder()
        self._checkpoint_is_damaged = False

    @property
    def holds_a_run(self) -> bool:
        return bool(self._checkpoints())

    def model(self, behavior: str, suffix: str = ".onnx", within: str = "") -> Path:
        """What some system forbids in a file's name is written as in a URL.

        A name that is then too long is cut, and ends in a checksum that keeps it apart.
        """
        stem = _NOT_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", behavior)
        if len(f"{stem}{suffix}".encode()) > _MAX_NAME_BYTES:
            suffix = f"-{zlib.crc32(behavior.encode()):08x}{suffix}"
            stem = stem.encode()[: _MAX_NAME_BYTES - len(suffix)].decode(errors="ignore")
        return self.path / within / f"{stem}{suffix}"

    @property
    def settings_file(self) -> Path:
        """A file of that name that the user wrote or edited stays as it is."""
        return self.path / self._output.free_name("run.toml")

    def files_of(self, behavior: str) -> list[Path]:
        """What training a behavior would write over."""
        models = (self.model(behavior, s, within) for within in ("", LAST) for s in MODEL_SUFFIXES)
        return [path for path in models if path.exists()]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Makes the folder, and keeps other runs out of it."""
        with OutputFolder(self.path, "train") as self._output:
            yield

    def run_files(self) -> list[Path]:
        """What an earlier run has left, apart from the models that carry a behavior's name."""
        paths = [*self._checkpoints(), self.curve, self.settings_file]
        paths += [*self.logs.glob("events.out.tfevents.*")]
        for suffix in MODEL_SUFFIXES:
            paths += self.path.glob(f"{EARLIER}/[0-9]*/*{suffix}")
        return [path for path in paths if path.exists()]

    @contextmanager
    def replacing(self, paths: Iterable[Path]) -> Iterator[None]:
        """Moves files to the same place in a backup folder, and back if the new ones fail."""
        names = [*dict.fromkeys(self._name_of(path) for path in paths if os.path.lexists(path))]
        if any(os.path.lexists(self._replaced / name) for name in names):
            self._replaced = self._unused_backup_folder()
        with ExitStack() as undo:
            for name in names:
                _move(self.path / name, self._replaced / name)
                undo.callback(_move, self._replaced / name, self.path / name)
            yield
            undo.pop_all()
        if names:
            kept = (path.relative_to(self._replaced) for path in self._replaced.rglob("*"))
            hide_from_godot(self._replaced, {path.as_posix() for path in kept})
            _log.info("What this run replaces is kept in %s.", self._replaced)

    def write(self, files: Mapping[Path, bytes]) -> None:
        """For models and the curve. A file that training did not write as it is now is kept."""
        try:
            for path, content in files.items():
                self._output.write(self._name_of(path), content)
            with self.replacing(path for path in files if not self._is_own(path)):
                self._output.publish(keeps_earlier=True)
        except InputError as error:  # A run goes on after a full disk, which it knows by its type.
            raise error.__cause__ or error from None

    def remove(self, path: Path) -> None:
        """A file that training did not write as it is now is kept."""
        with self.replacing([] if self._is_own(path) else [path]):
            path.unlink(missing_ok=True)

    def remove_models(self, behavior: str, within: str) -> None:
        for suffix in MODEL_SUFFIXES:
            self.remove(self.model(behavior, suffix, within))
        with suppress(OSError):  # Something else is in it.
            (self.path / within).rmdir()

    def save_checkpoint(self, contents: dict[str, Any]) -> None:
        """Keeps the one before, unless that is damaged."""
        keep_as = None if self._checkpoint_is_damaged else self.previous_checkpoint
        write_atomically(self.checkpoint, checkpoint.encode(contents), keep_as)
        self._checkpoint_is_damaged = False

    def load_checkpoint(self) -> dict[str, Any]:
        """Falls back on the one before, with a warning."""
        if not (paths := self._checkpoints()):
            raise InputError(
                f"There is nothing to resume: {self.checkpoint} does not exist. "
                "Check --out, or leave out --resume."
            )
        for path in paths:
            if contents := checkpoint.read(path):
                if path != paths[0] or ".previous." in path.name:
                    _log.warning(
                        "The latest checkpoint is damaged or missing, so the one before it is "
                        "used: %s.",
                        path,
                    )
                return contents
            self._checkpoint_is_damaged = True
        raise self.damaged()

    def damaged(self) -> InputError:
        return InputError(
            f"{self._checkpoints()[0]} is damaged, or is not a checkpoint of tickbridge. "
            "Restore it, or start again with --overwrite."
        )

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def _is_own(self, path: Path) -> bool:
        return self._output.owns(self._name_of(path))

    def _unused_backup_folder(self) -> Path:
        names = itertools.chain(["replaced"], (f"replaced-{n}" for n in itertools.count(2)))
        return next(self.path / name for name in names if not os.path.lexists(self.path / name))

    def _checkpoints(self) -> list[Path]:
        return [self.path / name for name in _CHECKPOINTS if (self.path / name).exists()]


def write_atomically(path: Path, data: bytes, keep_as: Path | None = None) -> None:
    """Whatever happens, the old file or the new one is there, whole. The old one may be kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if keep_as and path.exists():
            path.replace(keep_as)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
