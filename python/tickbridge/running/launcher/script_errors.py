"""Picks script errors out of what an engine prints: GDScript's, C#'s and Python's."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

_MOST_LINES = 60  # of one message
_QUIET_SECONDS = 0.2  # after which a message is taken to be whole

# The unmistakable ones may follow a print that did not end its line.
_START = re.compile(
    r"^(USER )?(SHADER )?ERROR: |^[\w.]*Exception: |SCRIPT ERROR: |Traceback \(most recent call"
    r"|tickbridge: .*: [\w.]*Exception: "
)
# Godot's own "ERROR:" lines, as on audio or leaks at exit, count only if a script caused them.
_FROM_SCRIPT = re.compile(
    r"^(USER|SCRIPT|SHADER) |^Traceback |^(ERROR: |tickbridge: .*: )?[\w.]*Exception: "
    r"|^\s+at: push_error |^\s+(GDScript|C#) backtrace",
    re.MULTILINE,
)
_LABEL = re.compile(r"(USER )?(SCRIPT |SHADER )?ERROR: |tickbridge: ")
# Each finds a frame's file and line, innermost frame first.
_GODOT_FRAME = re.compile(r"\((res://.*):(\d+)\)$", re.MULTILINE)
_CSHARP_FRAME = re.compile(r"(?: in |\(at |\()([^()\n]+\.cs):(?:line )?(\d+)")
_PYTHON_FRAME = re.compile(r'^\s+File "(.*)", line (\d+)', re.MULTILINE)
# A frame of a function that an agent or a sensor overrides; the simulator's caller of those; and
# Unity's plugin, which prints what it catches around them.
_CALLBACK = re.compile(
    r"[\s.](_begin_episode|_observe|_act|_mask_actions|_heuristic|_sensor_\w+) ?\("
    r"|[\s.](get_obs|get_reward|set_action) \("  # a Godot RL Agents controller's
    r'|tickbridge[/\\]sim[/\\]tasks\.py"|\Atickbridge: '
)


@dataclass(frozen=True)
class ScriptError:
    """An error in one of a game's scripts.

    Attributes:
        file: Empty, with a `line` of 0, where the engine did not say.
        in_callback: It happened inside an agent's or a sensor's own callback.
        printed: All that the engine printed of it, with the backtrace.
    """

    message: str
    file: str = ""
    line: int = 0
    in_callback: bool = False
    printed: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


@lru_cache(maxsize=256)  # A game may repeat one error in every tick.
def parse(printed: str) -> ScriptError | None:
    """Reads one message with its indented lines. Returns `None` if no script caused it."""
    if not _FROM_SCRIPT.search(printed):
        return None
    if printed.startswith("Traceback"):
        message, frames = printed.rpartition("\n")[2], _PYTHON_FRAME.findall(printed)[::-1]
    else:
        message = _LABEL.sub("", printed.partition("\n")[0], count=1)
        frames = _GODOT_FRAME.findall(printed) or _CSHARP_FRAME.findall(printed)
    file, line = frames[0] if frames else ("", 0)
    return ScriptError(message, file, int(line), bool(_CALLBACK.search(printed)), printed)


class ErrorReader:
    """Hears one process's lines. `on_error` is called on another thread."""

    def __init__(self, on_error: Callable[[ScriptError], None]) -> None:
        self._on_error = on_error
        self._lock = threading.RLock()
        self._lines: list[str] = []  # of the message that may go on
        self._heard = 0
        self._timer: threading.Timer | None = None

    def hear(self, line: str) -> None:
        with self._lock:
            self._heard += 1
            if self._lines and line[:1].isspace():
                if len(self._lines) >= _MOST_LINES:
                    del self._lines[_MOST_LINES // 2]  # Both ends of a backtrace say the most.
                self._lines.append(line)
            elif self._lines and self._lines[0].startswith("Traceback"):
                self._lines.append(line)  # Python names the exception last.
                self.flush()
            else:
                self.flush()
                if found := _START.search(line):
                    self._lines = [line[found.start() :]]
            if self._lines and self._timer is None:
                self._look_later()

    def flush(self) -> None:
        """Takes the message so far for whole."""
        with self._lock:
            lines, self._lines = self._lines, []
            if lines and (error := parse("\n".join(lines))):
                self._on_error(error)

    def _look_later(self) -> None:
        """Only the next line shows where a message ends, and there may never be one."""
        self._timer = threading.Timer(_QUIET_SECONDS, self._look, [self._heard])
        self._timer.daemon = True
        self._timer.start()

    def _look(self, heard: int) -> None:
        with self._lock:
            self._timer = None
            if heard != self._heard:
                self._look_later()
            elif not (printed := "\n".join(self._lines)).startswith("Traceback") and parse(printed):
                self.flush()
