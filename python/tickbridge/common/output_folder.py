"""The one way in which a command writes a folder of results.

A command replaces only what it wrote itself, and only once the new results exist. Godot imports
none of it, and none of the user's own files are hidden from Godot.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from tickbridge.errors import InputError

VERSION = 1

_BOOKKEEPING = ".tickbridge"  # Godot passes over a folder whose name begins with a dot.
_IGNORE_FILE = ".gdignore"
_IGNORE_TEXT = b"Godot does not import this folder, which holds results of tickbridge.\n"
_IMPORTED_SUFFIXES = (".png", ".jpg", ".webp", ".svg", ".csv")
_SKIP_IMPORT = b'[remap]\n\nimporter="skip"\n'
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)


class _Manifest(msgspec.Struct):
    """`files` has the SHA-256 of each file that a command wrote, by its name."""

    version: int
    files: dict[str, str] = {}


class OutputFolder:
    """Write drafts inside a `with` block, and `publish` them. Other drafts are dropped at its end.

    A name is a path below the folder, with forward slashes. A file is the command's own if its
    manifest lists the file as it is now, so one that the user has changed is the user's.

    Args:
        command: Names the manifest and the lock, so that several commands can share a folder.
        recognised: Files whose content shows that the command wrote them. They count as its own
            where the manifest does not list them, as in a folder from before there were manifests.
        editable: Those of `recognised` that stay its own when they change, as by version control.

    Raises:
        InputError: From any method, if the folder cannot be written.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        recognised: Iterable[str] = (),
        editable: Collection[str] = (),
    ) -> None:
        self.path = path
        self._command = command
        self._manifest = path / _BOOKKEEPING / f"{command}.json"
        self._drafts = path / _BOOKKEEPING / f"{command}.drafts"
        self._listed = self._read_manifest()
        self._recognised = {n for n in recognised if n in editable or n not in self._listed}
        self._published: set[str] = set()
        self._held = ExitStack()

    def __enter__(self) -> Self:
        """Makes the folder, and keeps other runs of the command out of it."""
        with self._writing():
            try:
                self._manifest.parent.mkdir(parents=True, exist_ok=True)
                self._held.enter_context(FileLock(self._manifest.with_suffix(".lock"), timeout=0))
            except Timeout:
                raise InputError(
                    f"Another run is writing to {self.path}. Wait for it, or choose another folder."
                ) from None
            except OSError as error:
                if error.errno not in _DISK_IS_FULL:  # Then the run can still print its results.
                    raise
        shutil.rmtree(self._drafts, ignore_errors=True)  # of a run that was killed
        self._held.callback(shutil.rmtree, self._drafts, ignore_errors=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.close()

    def owns(self, name: str) -> bool:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return False
        with self._writing():
            is_listed = name in self._listed and self._listed[name] == _digest(path)
        return is_listed or name in self._recognised

    def require_free(self, *names: str) -> None:
        """Refuses if somebody else's file is in the way. Call it before the work begins."""
        for name in names:
            if not self._is_free(name):
                raise InputError(
                    f"{self.path / name} is in the way: tickbridge did not write it, or it has "
                    "been changed since. Move it, or choose another place for the results."
                )

    def free_name(self, name: str) -> str:
        """The name itself, or if somebody else's file has it, one beside it such as map-2.png."""
        wanted = PurePosixPath(name)
        others = (str(wanted.with_stem(f"{wanted.stem}-{number}")) for number in count(2))
        return name if self._is_free(name) else next(filter(self._is_free, others))

    def draft(self, name: str) -> Path:
        """Where to write the file until it is published."""
        path = self._drafts / name
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, content: bytes) -> None:
        """Writes a whole draft, or none."""
        path = self.draft(name)
        with self._writing():
            try:
                path.write_bytes(content)
            except OSError:
                path.unlink(missing_ok=True)
                raise

    def publish(self, *, keeps_earlier: bool = False) -> None:
        """Puts the drafts in place, and then removes the rest of what earlier runs wrote.

        It may be called again for further drafts.
        """
        with self._writing():
            drafts = {name: self._drafts / name for name in _files_below(self._drafts)}
            self.require_free(*drafts)
            earlier = (self._listed.keys() | self._recognised) - self._published - drafts.keys()
            earlier = set(filter(self.owns, earlier))
            kept = self._published | (earlier if keeps_earlier else set())
            listed = {name: _digest(self.path / name) for name in kept if self.owns(name)}
            listed |= {name: _digest(draft) for name, draft in drafts.items()}
            # All that needs room on the disk comes before the first file is replaced.
            manifest = self._manifest.with_suffix(".draft")
            manifest.write_bytes(msgspec.json.encode(_Manifest(VERSION, listed)))
            for name in drafts:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            hide_from_godot(self.path, listed.keys() | earlier)
            for name, draft in drafts.items():
                shutil.move(draft, self.path / name)
            manifest.replace(self._manifest)
            self._listed, self._recognised = listed, set()
            self._published |= drafts.keys()
            for name in earlier - kept:
                (self.path / name).unlink()
                _remove_if_equal(self.path / f"{name}.import", _SKIP_IMPORT)

    def _is_free(self, name: str) -> bool:
        return not os.path.lexists(self.path / name) or self.owns(name)

    def _read_manifest(self) -> dict[str, str]:
        try:
            manifest = msgspec.json.decode(self._manifest.read_bytes(), type=_Manifest)
        except (OSError, msgspec.DecodeError):
            return {}
        if manifest.version > VERSION:
            raise InputError(
                f"A later tickbridge wrote {self.path}. Update this one, or choose another folder."
            )
        inside = self.path.resolve()
        return {
            name: digest
            for name, digest in manifest.files.items()
            if Path(os.path.normpath(inside / name)).is_relative_to(inside)
        }

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from error


def hide_from_godot(folder: Path, names: Collection[str]) -> None:
    """Keeps Godot from importing these files, which need not exist yet, if they lie in a project.

    A folder that holds nothing else is hidden whole. Otherwise each picture is marked by itself.
    """
    places = {folder.resolve(), folder.absolute()}
    if not any((up / "project.godot").is_file() for p in places for up in (p, *p.parents)):
        return
    # Godot has made the other .import files, for results of a time when they were not hidden.
    others = (n for n in _files_below(folder) if n.removesuffix(".import") not in names)
    if next(others, None) is None:
        _write_if_absent(folder / _IGNORE_FILE, _IGNORE_TEXT)
        return
    _remove_if_equal(folder / _IGNORE_FILE, _IGNORE_TEXT)
    for name in names:
        if name.endswith(_IMPORTED_SUFFIXES):
            _write_if_absent(folder / f"{name}.import", _SKIP_IMPORT)


def _files_below(folder: Path) -> Iterator[str]:
    """The names of those that Godot would see. A link to a folder counts as a file."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir() and not path.is_symlink():
            yield from (f"{path.name}/{name}" for name in _files_below(path))
        else:
            yield path.name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_if_absent(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("xb") as file:
        file.write(content)


def _remove_if_equal(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        path.unlink()
