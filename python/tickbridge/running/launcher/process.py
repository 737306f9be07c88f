"""A child process whose last output is kept."""

import re
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tickbridge.errors import InputError
from tickbridge.running.isolation.enclosure import Enclosure
from tickbridge.running.isolation.import_enclosure import ImportEnclosure
from tickbridge.running.launcher.output_tail import OutputTail
from tickbridge.running.launcher.tether import Tether

_LONGEST_LINE = 2000  # bytes; a longer one counts as several
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class GameProcess:
    """Neither it nor its children outlive this process.

    Args:
        on_line: Gets each line that it prints, on another thread.
        after_stop: Ends what was started for its sake; also if it cannot be started.
        enclosure: Starts it under its guard.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        on_line: Callable[[str], None] | None = None,
        after_stop: Callable[[], None] | None = None,
        enclosure: Enclosure | ImportEnclosure | None = None,
    ) -> None:
        self._output = OutputTail()
        self._after_stop = after_stop
        self._tether = Tether()
        spawn = partial(self._tether.start, command, environment)
        try:
            self._child = enclosure.start(command, environment, spawn) if enclosure else spawn()
        except OSError as error:
            self._release()
            raise InputError(
                f"Cannot start {command[0]}: {error.strerror}. Is it a program for this system?"
            ) from error
        self._reader = threading.Thread(target=self._read, args=(on_line,), daemon=True)
        self._reader.start()

    def _read(self, on_line: Callable[[str], None] | None) -> None:
        assert self._child.stdout is not None
        with self._child.stdout as pipe:
            while data := pipe.readline(_LONGEST_LINE):
                line = _COLOUR.sub("", data.decode(errors="replace")).rstrip()
                self._output.add(line)
                if on_line:
                    on_line(line)

    def wait(self, seconds: float) -> int | None:
        try:
            return self._child.wait(seconds) if seconds else self._child.poll()
        except subprocess.TimeoutExpired:
            return None

    def output(self) -> str:
        if self._child.poll() is not None:
            self._reader.join(0.2)
        return str(self._output)

    def terminate(self) -> None:
        """Asks it to end, which lets it tidy up."""
        self._child.terminate()

    def stop(self) -> None:
        self._tether.cut()
        self._child.kill()
        self._child.wait()
        self._release()
        self._reader.join(1)

    def _release(self) -> None:
        self._tether.cut()
        if self._after_stop:
            self._after_stop()
            self._after_stop = None
