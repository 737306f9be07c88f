"""Hears a game's errors and events, whichever thread brings them."""

import threading
from collections.abc import Sequence
from math import isfinite
from typing import NamedTuple

from tickbridge.bridge.hub import Event
from tickbridge.errors import EngineHungError, EngineLostError
from tickbridge.running.launcher.script_errors import ScriptError

TROUBLES = ("script_error", "failed", "crash")  # the kinds that are findings
HUNG, DIED = "hung", "died"  # the sources of a crash


class Incident(NamedTuple):
    """A `script_error`, a `crash`, or any event, such as `failed`. `source` tells causes apart."""

    kind: str
    text: str
    source: str = ""
    position: tuple[float, ...] | None = None


class IncidentLog:
    """A driver's listener.

    A watch that ignores errors waits for their printed form, which comes ticks too late. So the
    watch ignores none, and this does.

    Attributes:
        ignored_sources: Those of script errors that are not to count. An error may be heard before
            the printed form that shows this.
    """

    def __init__(self, ignore_errors: Sequence[str]) -> None:
        self.ignored_sources: set[str] = set()
        self._ignore_errors = ignore_errors
        self._sent_sources: set[str] = set()
        self._incidents: dict[Incident, None] = {}
        self._lock = threading.Lock()

    def take(self) -> tuple[Incident, ...]:
        if not self._incidents:
            return ()
        with self._lock:
            taken, self._incidents = self._incidents, {}
        return tuple(taken)

    def hear_event(self, event: Event) -> None:
        position = event.position if all(map(isfinite, event.position)) else ()
        self._add(Incident(event.kind, event.text, event.source, position or None))

    def hear_error(self, engine: int, error: ScriptError) -> None:
        source = f"{error.file}:{error.line}" if error.file else ""
        if any(text in f"{error}\n{error.printed}" for text in self._ignore_errors):
            self.ignored_sources.add(source or str(error))
        elif not error.printed:
            self._sent_sources.add(source)
            self._add(Incident("script_error", str(error), source))
        elif source not in self._sent_sources:  # Otherwise it has been heard, and in time.
            self._add(Incident("script_error", str(error), source))

    def hear_loss(self, error: EngineLostError) -> None:
        """Quitting is no incident."""
        if not error.quit:
            how = HUNG if isinstance(error, EngineHungError) else DIED
            self._add(Incident("crash", str(error), how))

    def _add(self, incident: Incident) -> None:
        with self._lock:
            self._incidents[incident] = None
