"""The one watch on running games: what they print, and what goes wrong in their scripts."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from tickbridge.bridge.hub import Event
from tickbridge.errors import AgentScriptError
from tickbridge.running.isolation.consequences import follows_from
from tickbridge.running.isolation.stand_in_reader import StandInReader
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.launcher.script_errors import ErrorReader, ScriptError
from tickbridge.running.run_spec import Permission, RunSpec

_MOST_LOGGED = 50  # different errors, and different warnings
_MOST_KEPT = 1000  # different errors, and different stops; the rest are counted as one more
_OTHERS = f"others, past the first {_MOST_KEPT:,}"
_FILE_AND_LINE = re.compile(r"(.+):(\d{1,9})")
_NUMBER = re.compile(r"\d+")

_log = logging.getLogger("tickbridge")
script_log = _log.getChild("script_errors")


@dataclass
class Repeated:
    """The first error at one place, and how often one came there."""

    error: ScriptError
    engine: int
    # An engine may both print an error and send it.
    by_source: Counter[str] = field(default_factory=Counter)
    told: int = 1

    @property
    def count(self) -> int:
        return max(self.by_source.values())

    def __str__(self) -> str:
        return f"{self.error} ({self.count:,} times)" if self.count > 1 else str(self.error)


class Watch:
    """Logs each script error once, and counts its repeats. Several hubs may share one.

    Args:
        strict: In lockstep, an error in an agent's or a sensor's callback ends the run: the hub
            raises it from `receive`, or else at the end of its `with` block.
        quiet: Log nothing but the output, since the caller reports the rest.
        on_output: Gets an engine's index and each line that it prints, on another thread.
        on_error: Gets an engine's index and each error that counts, maybe on another thread.
        on_event: Gets each other event, such as a failed check of the game's own.

    Attributes:
        fatal: What a strict watch ends the run with.
    """

    def __init__(
        self,
        run: RunSpec,
        *,
        strict: bool = True,
        quiet: bool = False,
        on_output: Callable[[int, str], None] | None = None,
        on_error: Callable[[int, ScriptError], None] | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        self.fatal: AgentScriptError | None = None
        self._run = run
        self._strict = strict and run.lockstep
        self._quiet = quiet
        self._on_output = on_output
        self._on_error = on_error
        self._on_event = on_event
        self._lock = threading.Lock()
        self._errors: dict[object, Repeated] = {}
        self._warnings: set[str] = set()
        self._stops: dict[tuple[Permission, str], Stop] = {}
        self._kinds_stopped: set[Permission] = set()
        self._readers: dict[tuple[object, int], ErrorReader] = {}
        self._hubs: dict[object, Callable[[AgentScriptError], None]] = {}

    @property
    def script_errors(self) -> list[Repeated]:
        """In the order of their first coming. The list is whole once the hubs are closed."""
        with self._lock:
            return list(self._errors.values())

    @property
    def stopped(self) -> list[Stop]:
        """What the games were kept from doing, in the order of their first tries."""
        with self._lock:
            return [replace(stop) for stop in self._stops.values()]

    def add_stop(self, kind: Permission, what: str) -> None:
        """Any thread may call it. The first of each kind is logged."""
        with self._lock:
            is_first = kind not in self._kinds_stopped
            self._kinds_stopped.add(kind)
            if (kind, what) not in self._stops and len(self._stops) >= _MOST_KEPT:
                what = _OTHERS
            self._stops.setdefault((kind, what), Stop(kind, what, 0)).count += 1
        if is_first and not self._quiet:
            _log.warning("%s", Stop(kind, what))

    def warn_once(self, text: str) -> None:
        """Texts that differ only in their numbers are one warning."""
        key = _NUMBER.sub("0", text)
        if not text or self._quiet or key in self._warnings or len(self._warnings) > _MOST_LOGGED:
            return
        self._warnings.add(key)
        if len(self._warnings) > _MOST_LOGGED:
            text = f"There are more than {_MOST_LOGGED} different warnings. The rest are not shown."
        _log.warning("%s", text)

    def add_hub(self, key: object, interrupt: Callable[[AgentScriptError], None]) -> None:
        """Any thread may call `interrupt`, to have the hub raise an error."""
        with self._lock:
            self._hubs[key] = interrupt

    def remove_hub(self, key: object) -> None:
        """Call it once the hub's engines have ended."""
        for place in [place for place in list(self._readers) if place[0] is key]:
            self._readers.pop(place).flush()
        with self._lock:
            self._hubs.pop(key, None)
            if self._hubs or self._quiet:
                return
            errors = list(self._errors.values())
            if len(errors) > _MOST_LOGGED:
                unshown = sum(each.count for each in errors[_MOST_LOGGED:])
                script_log.error("%s script errors were not shown.", f"{unshown:,}")
            for each in errors[:_MOST_LOGGED]:
                if each.count > each.told:
                    each.told = each.count
                    script_log.warning("A script error was repeated: %s", each)

    def listener(self, key: object, engine: int) -> Callable[[str], None]:
        """Returns what hears the lines of a process that the hub `key` is about to start."""
        if earlier := self._readers.get((key, engine)):
            earlier.flush()
        stand_ins = StandInReader(self.add_stop)

        def on_error(error: ScriptError) -> None:
            if not stand_ins.expects(error.printed):
                self.add_error(engine, error, "printed")

        reader = ErrorReader(on_error)
        self._readers[key, engine] = reader
        name = f"game {engine}" if self._run.instances > 1 else "game"

        def hear(line: str) -> None:
            reader.hear(line)  # First, since a line ends the error before it.
            if stand_ins.hear(line):
                return
            if self._run.game_output:
                # The Python API has no handler that shows anything below a warning.
                level = logging.INFO if _log.isEnabledFor(logging.INFO) else logging.WARNING
                _log.log(level, "%s | %s", name, line)
            if self._on_output:
                self._on_output(engine, line)

        return hear

    def hear_event(self, first_engine: int, event: Event) -> None:
        event = replace(event, engine=first_engine + event.engine)
        if event.kind == "script_error":
            place = _FILE_AND_LINE.fullmatch(event.source)
            file, line = (place[1], int(place[2])) if place else ("", 0)
            error = ScriptError(event.text, file, line, event.in_callback)
            self.add_error(event.engine, error, "sent", event.count)
            return
        if event.kind == "failed":
            self.warn_once(f"The game's own check failed: {event}")
        else:
            _log.debug("%s: %s", event.kind, event)
        if self._on_event:
            self._on_event(event)

    def add_error(
        self, engine: int, error: ScriptError, source: Literal["printed", "sent"], count: int = 1
    ) -> None:
        if any(text in f"{error}\n{error.printed}" for text in self._run.ignore_errors):
            return
        if follows_from(error.printed, self._kinds_stopped.copy()):
            return
        if source == "sent" and self._run.ignore_errors and self._run.game is not None:
            return  # It is printed too, with the backtrace that one of those texts may be in.
        place = (error.file, error.line) if error.file else _NUMBER.sub("0", error.message)
        with self._lock:
            self._count_error(place, engine, error).by_source[source] += count
            if error.in_callback and self._strict and self.fatal is None:
                self.fatal = AgentScriptError(
                    "A script error inside an agent's or a sensor's callback makes the results "
                    f"wrong: {error}\nFix it, or pass --ignore-error TEXT if it does no harm."
                )
                for interrupt in self._hubs.values():
                    interrupt(self.fatal)
        if self._on_error:
            self._on_error(engine, error)

    def _count_error(self, place: object, engine: int, error: ScriptError) -> Repeated:
        """The entry that counts this error. A new one is logged."""
        if place not in self._errors and len(self._errors) >= _MOST_KEPT:
            place, error = _OTHERS, ScriptError(f"Script errors: {_OTHERS}")
        if place not in self._errors:
            self._errors[place] = Repeated(error, engine)
            if not self._quiet and len(self._errors) <= _MOST_LOGGED:
                script_log.error("Script error: %s", error)
            elif not self._quiet and len(self._errors) == _MOST_LOGGED + 1:
                script_log.error("There are more script errors. They are counted, but not shown.")
        kept = self._errors[place]
        if error.printed and not kept.error.printed:
            kept.error = error
        return kept
