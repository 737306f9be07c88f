"""A time limit that holds wherever a run is stuck: in the game, the hub or a Python policy."""

import _thread
import signal
import sys
import threading
from time import monotonic
from typing import Self

_LOOK_SECONDS = 0.05
_AGAIN_SECONDS = 5.0  # in case a finaliser or a bare `except` swallowed it
# Not SIGALRM, which pytest-timeout uses, nor Ctrl-C's, which must keep its meaning.
if sys.platform == "win32":
    _SIGNAL = signal.SIGBREAK
else:
    _SIGNAL = signal.SIGUSR2


class TimeIsUp(BaseException):
    """Like Ctrl-C, it passes through code that catches `Exception`."""


class Alarm:
    """Raises `TimeIsUp` within its `with` block.

    Only the main thread can be interrupted. On another, it takes a call of `check`.
    """

    def __init__(self, seconds: float) -> None:
        self._deadline = monotonic() + seconds
        self._is_over = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._interrupts = threading.current_thread() is threading.main_thread()

    def __enter__(self) -> Self:
        if self._interrupts:
            self._previous = signal.signal(_SIGNAL, self.check)
            self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        if self._interrupts:
            self._watcher.join()
            signal.signal(_SIGNAL, self._previous)

    def shorten(self, seconds: float) -> None:
        """Leaves at most so much time. Any thread may call it."""
        self._deadline = min(self._deadline, monotonic() + seconds)

    def check(self, *ignored: object) -> None:
        if monotonic() >= self._deadline and not self._is_over.is_set():
            self._deadline = monotonic() + _AGAIN_SECONDS
            raise TimeIsUp

    def _watch(self) -> None:
        while not self._is_over.wait(_LOOK_SECONDS):
            if monotonic() < self._deadline:
                continue
            if sys.platform == "win32":
                _thread.interrupt_main(_SIGNAL)
            else:  # A real signal ends a sleep or a read as well.
                signal.pthread_kill(threading.main_thread().ident or 0, _SIGNAL)
