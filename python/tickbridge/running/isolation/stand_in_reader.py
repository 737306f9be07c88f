"""Hears what the addon's stand-ins print, in order with the game's errors."""

import re
import shlex
from collections import Counter
from collections.abc import Callable

import msgspec

from tickbridge.running.run_spec import Permission

_REPORT = "tickbridge-isolation "
_COMPLAINT = re.compile(r"at: push_error .*?\[0\] (.+?) \((res://[^\n]*):\d+\)", re.DOTALL)


class _Report(msgspec.Struct):
    """A function is named by its script's path, a space and its own name."""

    kind: Permission | None = None
    what: list[str] = []
    expecting: list[str] = []  # the functions that will see the failure
    expired: list[str] = []  # those that have seen it


class StandInReader:
    """For the lines of one process."""

    def __init__(self, on_stop: Callable[[Permission, str], None]) -> None:
        self._on_stop = on_stop
        self._expecting: Counter[str] = Counter()

    def hear(self, line: str) -> bool:
        """Returns whether the line was a stand-in's."""
        if _REPORT not in line:
            return False
        try:
            report = msgspec.json.decode(line.partition(_REPORT)[2], type=_Report)
        except msgspec.DecodeError:
            return False
        self._expecting += Counter(report.expecting)
        self._expecting -= Counter(report.expired)
        if report.kind:
            words = report.what
            self._on_stop(report.kind, words[0] if len(words) == 1 else shlex.join(words))
        return True

    def expects(self, printed: str) -> bool:
        """Whether this is the `push_error` of a function that has just been stopped."""
        found = _COMPLAINT.search(printed) if self._expecting else None
        return found is not None and f"{found[2]} {found[1]}" in self._expecting
