"""Keeps a playtest's JUnit file and report true to the run, however that ends."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Self

from tickbridge.common.files import write_if_different
from tickbridge.errors import InputError
from tickbridge.testing.playtest.junit import junit_xml
from tickbridge.testing.playtest.outcome import RUN, Check, Outcome
from tickbridge.testing.playtest.report import Report

_UNFINISHED = Check(RUN, "error", "The playtest was stopped before this scenario had finished.")
# Writing takes longer with each scenario, so it waits until the run has taken this many times as
# long. Its total then grows only in step with the run.
_RUN_PER_WRITING = 20


class Results:
    """From the start, the files have every scenario, and one that has not finished is an error.

    So a playtest that is killed never leaves a pass, nor an earlier run's results.

    Args:
        runs: Each one's file and scene.
    """

    def __init__(
        self, runs: Sequence[tuple[Path, str | None]], junit: Path | None, report: Path | None
    ) -> None:
        self.outcomes = [Outcome(path, scene=scene, checks=[_UNFINISHED]) for path, scene in runs]
        self._junit, self._report = junit, report
        self._page = Report()
        self._finished = 0
        self._write_at = 0.0

    def __enter__(self) -> Self:
        self._write()
        return self

    def __exit__(self, *exception: object) -> None:
        self._write(last=True)

    def add(self, outcome: Outcome) -> None:
        """Takes the next run's outcome."""
        self.outcomes[self._finished] = outcome
        self._finished += 1
        if self._report:
            self._page.add(self._finished, outcome, outcome.level_map)
        if self._finished < len(self.outcomes) and monotonic() >= self._write_at:
            self._write()

    def _write(self, last: bool = False) -> None:
        started = monotonic()
        if self._junit:
            _save(self._junit, junit_xml(self.outcomes), last)
        if self._report:
            _save(self._report, self._page.html(self.outcomes), last)
        if self._finished:  # The first time is spent on imports.
            self._write_at = monotonic() + _RUN_PER_WRITING * (monotonic() - started)


def _save(path: Path, text: str, last: bool) -> None:
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which takes one version
            if last:
                path.write_text(text, encoding="utf-8")
        else:
            write_if_different(path, text.encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
