"""Gathers the coverage of many games into one LCOV file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, TypeVar

import filelock

from tickbridge.bridge.transport.channel import channel_folder
from tickbridge.running.coverage.counters import Counters
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage.lcov import Tracefile, check_destination
from tickbridge.testing.coverage.summary import Coverage, describe_totals

_Run = TypeVar("_Run", bound=RunSpec)


class Collector:
    """Raises `InputError` at once for a file that it could not write.

    Attributes:
        of_tests: That of the running pytest session, which every game of a test joins.
        notes: What was not counted, and why.
    """

    of_tests: ClassVar["Collector | None"] = None

    def __init__(self, path: str | os.PathLike[str], addons: Sequence[str] = ()) -> None:
        self.path = check_destination(path)
        self.tracefile = Tracefile()
        self.notes: set[str] = set()
        self._addons = addons

    def counting(self, run: _Run) -> _Run:
        return replace(run, coverage=True, covered_addons=[*run.covered_addons, *self._addons])

    def add(self, counted: Counters | Coverage) -> None:
        """Call it once the hub is closed."""
        coverage = counted if isinstance(counted, Coverage) else Coverage.of(counted)
        code_map = coverage.map
        self.tracefile.merge(coverage.tracefile())
        self.notes |= {f"{path} is not counted: {why}." for path, why in code_map.unprobed.items()}
        if code_map.why_no_code:
            self.notes.add(code_map.why_no_code)

    def write(self) -> None:
        self.tracefile.write(self.path)

    def append(self) -> None:
        """Adds to what the file has of sources that still exist. Processes may do so at once."""
        with filelock.FileLock(channel_folder() / "coverage.lock"):
            earlier = Tracefile.read(self.path).files if self.path.exists() else {}
            merged = Tracefile({path: file for path, file in earlier.items() if path.exists()})
            merged.merge(self.tracefile)
            merged.write(self.path)

    def describe(self) -> str:
        headline = f"Coverage: {describe_totals(self.tracefile.totals)}. It is in {self.path}"
        return "\n".join([headline, *sorted(self.notes)])
