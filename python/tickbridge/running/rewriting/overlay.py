"""Packs a project's rewritten files for the addon to lay over res://, and keeps that cached.

An overlay is a manifest and a zip, both named after their contents and never changed, so games
that are running keep theirs while another launch writes a newer one.
"""

import hashlib
import time
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import filelock
import msgspec

from tickbridge.running.rewriting.probing import Probing
from tickbridge.running.rewriting.rules import Rule
from tickbridge.running.rewriting.survey import ProjectFile, SourceSurvey, survey_files

_KEPT_SECONDS = 7 * 24 * 3600  # after its last launch; a long run may start its game again


@dataclass(frozen=True)
class Overlay:
    """What the rewrite made of a project.

    Attributes:
        manifest: `None` if the game has nothing to lay over its files and nothing to be warned of.
        untouched: The reason for each script that runs as it is, by its path.
    """

    manifest: Path | None = None
    untouched: Mapping[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        return {"TICKBRIDGE_REWRITE": str(self.manifest or "")}


@cache
def _own_digest() -> str:
    """Another version of this package may rewrite differently."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return _digest(b"".join(path.read_bytes() for path in sources))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def _write(path: Path, data: bytes) -> None:
    """The caller holds the lock."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)


def load_survey(
    files: Iterable[ProjectFile],
    rules: Sequence[Rule],
    folder: Path,
    probing: Probing | None = None,
) -> SourceSurvey:
    """Reads only the files that have changed since the survey that `folder` keeps."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{_digest(repr((_own_digest(), rules, probing)).encode())}.survey"
    with filelock.FileLock(folder / "lock"):
        earlier = SourceSurvey()
        with suppress(FileNotFoundError, msgspec.DecodeError):
            earlier = msgspec.msgpack.decode(path.read_bytes(), type=SourceSurvey)
        survey = survey_files(files, rules, earlier, probing)
        if survey != earlier:
            _write(path, msgspec.msgpack.encode(survey))
        return survey


def build_overlay(
    survey: SourceSurvey, folder: Path, scenes: Mapping[str, int] | None = None
) -> Overlay:
    """`scenes` has the counter of each, in a run with coverage."""
    reports = survey.files.values()
    rewritten = {path: each.rewritten for path, each in survey.files.items() if each.rewritten}
    notes = {path: found for each in reports for path, found in each.notes.items()}
    untouched = {path: why for each in reports for path, why in each.untouched.items()}
    if not (rewritten or notes or scenes):
        return Overlay(None, untouched)
    manifest = folder / f"{_digest(msgspec.msgpack.encode([rewritten, notes, scenes]))}.json"
    pack = manifest.with_suffix(".zip")
    with filelock.FileLock(folder / "lock"):
        if not manifest.exists() or (rewritten and not pack.exists()):
            _remove_unused(folder)
            if rewritten:
                _write_pack(pack, rewritten)
            _write(
                manifest,
                msgspec.json.encode({"files": list(rewritten), "notes": notes, "scenes": scenes}),
            )
        for path in filter(Path.exists, (manifest, pack)):
            path.touch()
    return Overlay(manifest, untouched)


def _write_pack(pack: Path, files: Mapping[str, bytes]) -> None:
    partial = pack.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as archive:
        for path, contents in files.items():
            archive.writestr(path.removeprefix("res://"), contents)
    partial.replace(pack)


def _remove_unused(folder: Path) -> None:
    for path in folder.glob("*.*"):
        with suppress(OSError):  # Windows keeps a file that a game has open.
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
