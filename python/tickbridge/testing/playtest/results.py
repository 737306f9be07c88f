"""Keeps a playtest's JUnit file, report and recordings true to the run, however that ends."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import Self

from tickbridge.common.files import is_disk_full, write_if_different
from tickbridge.common.output_folder import OutputFolder, hide_from_godot
from tickbridge.errors import InputError
from tickbridge.recording.layout import MAGIC
from tickbridge.testing.playtest.junit import junit_xml
from tickbridge.testing.playtest.outcome import RUN, Check, Outcome, RecordingPlace
from tickbridge.testing.playtest.report import Report

_UNFINISHED = Check(RUN, "error", "The playtest was stopped before this scenario had finished.")
# Writing takes longer with each scenario, so it waits until the run has taken this many times as
# long. Its total then grows only in step with the run.
_RUN_PER_WRITING = 20
_OWN_START = re.compile(rb'<testsuites [^>]*name="tickbridge playtest"|<title>Playtest: \d')
_START_BYTES = 2048


class Results:
    """From the start, the files have every scenario, and one that has not finished is an error.

    So a playtest that is killed never leaves a pass. An earlier run's files wait under hidden names
    until this one has results, and each recording stays until its scenario has been played again.

    Args:
        runs: Each one's file and scene.

    Raises:
        InputError: Somebody else's file is in the way, or a file cannot be written. For a full
            disk that comes only at the end, so that the scenarios are still judged.
    """

    def __init__(
        self, runs: Sequence[tuple[Path, str | None]], junit: Path | None, report: Path | None
    ) -> None:
        self.outcomes = [Outcome(path, scene=scene, checks=[_UNFINISHED]) for path, scene in runs]
        self._junit, self._report = junit, report
        self._files = [path for path in (junit, report) if path and not _is_stream(path)]
        self._page = Report()
        self._finished = 0
        self._write_at = 0.0
        self._recordings: OutputFolder | None = None
        self._held = ExitStack()

    def __enter__(self) -> Self:
        for path in self._files:
            _require_own(path)
        with ExitStack() as held:
            if self._report and self._report in self._files:
                self._recordings = held.enter_context(self._recordings_of(self._report))
            for path in self._files:
                _set_aside(path)
            self._write()
            self._held = held.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._held:
            self._write(last=True)
            if self._has_results():
                for path in self._files:
                    _aside(path).unlink(missing_ok=True)

    def next_recording_place(self) -> RecordingPlace | None:
        """For the next run. `None` without a report, or without room on the disk."""
        if self._recordings is None:
            return None
        name = self._recordings.free_name(self._recording_name(self._finished))
        try:
            return RecordingPlace(self._recordings.path / name, self._recordings.draft(name))
        except InputError as error:
            _unless_disk_is_full(error)
            return None

    def add(self, outcome: Outcome) -> None:
        """Takes the next run's outcome."""
        if self._report:
            self._page.add(self._finished + 1, outcome)
        self.outcomes[self._finished] = outcome
        self._finished += 1
        if self._finished < len(self.outcomes) and monotonic() >= self._write_at:
            self._write()

    def _has_results(self) -> bool:
        is_whole = self._finished == len(self.outcomes)
        return is_whole and any(outcome.verdict != "error" for outcome in self.outcomes)

    def _recording_name(self, index: int) -> str:
        name = re.sub(r"[^\w.-]", "_", self.outcomes[index].path.stem)[:60]
        return f"{index + 1}-{name}.tbrec"

    def _recordings_of(self, report: Path) -> OutputFolder:
        folder = report.with_name(f"{report.stem}-recordings")
        names = map(self._recording_name, range(len(self.outcomes)))
        return OutputFolder(
            folder, "playtest", [n for n in names if _start_of(folder / n).startswith(MAGIC)]
        )

    def _write(self, last: bool = False) -> None:
        started = monotonic()
        errors = []
        for write in (self._write_junit, self._publish_recordings, self._write_report):
            try:
                write(last)
            except InputError as error:
                errors.append(error)
        for failure in errors:
            if last:
                raise failure
            _unless_disk_is_full(failure)
        if self._finished:  # The first time is spent on imports.
            self._write_at = monotonic() + _RUN_PER_WRITING * (monotonic() - started)

    def _write_junit(self, last: bool) -> None:
        if self._junit:
            self._save(self._junit, junit_xml(self.outcomes), last)

    def _publish_recordings(self, last: bool) -> None:
        if self._recordings and self._finished:
            self._recordings.publish(keeps_earlier=not (last and self._has_results()))

    def _write_report(self, last: bool) -> None:
        if self._report:
            self._save(self._report, self._page.html(self.outcomes), last)

    def _save(self, path: Path, text: str, last: bool) -> None:
        try:
            if path in self._files:
                write_if_different(path, text.encode())
                hide_from_godot(path.parent, self._names_below(path.parent))
            elif last:  # A stream takes one version.
                path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error

    def _names_below(self, folder: Path) -> set[str]:
        paths = [*self._files, *(self._recordings.path.glob("*.tbrec") if self._recordings else ())]
        return {
            path.relative_to(folder).as_posix() for path in paths if path.is_relative_to(folder)
        }


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, even where that leads to a file."""
    is_descriptor = path.parent in (Path("/dev"), Path("/dev/fd"))
    return is_descriptor or path.is_char_device() or path.is_fifo()


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_START_BYTES)
    except OSError:  # If it matters, writing will say what is wrong.
        return b""


def _require_own(path: Path) -> None:
    if (start := _start_of(path)) and not _OWN_START.search(start):
        raise InputError(
            f"{path} exists and is not a playtest's result, so it is left as it is. Remove it, or "
            "choose another name."
        )


def _aside(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}.earlier")


def _set_aside(path: Path) -> None:
    """Renaming needs no room on the disk, so even a full one keeps no earlier pass in place."""
    try:
        if not path.is_file() or not path.stat().st_size:
            return
        if _aside(path).exists():  # The last run had no results, so those there are the newest.
            path.resolve().unlink()
        else:
            path.resolve().replace(_aside(path))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _unless_disk_is_full(error: InputError) -> None:
    if not is_disk_full(error.__cause__):
        raise error
