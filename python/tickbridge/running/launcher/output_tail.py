"""The part of a process's output that is kept for error messages."""

from collections import deque

_FIRST_LINES = 12  # kept too, since the first error often causes the rest
_LAST_LINES = 40


class OutputTail:
    """One thread may add lines while another reads them."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._last: deque[str] = deque(maxlen=_LAST_LINES)
        self._line_count = 0

    def add(self, line: str) -> None:
        (self._first if len(self._first) < _FIRST_LINES else self._last).append(line)
        self._line_count += 1

    def __str__(self) -> str:
        left_out = self._line_count - _FIRST_LINES - _LAST_LINES
        gap = [f"[{left_out:,} lines left out]"] if left_out > 0 else []
        return "\n".join([*self._first, *gap, *self._last.copy()]).strip()
