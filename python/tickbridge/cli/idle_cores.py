"""Tells the user when more instances would make a run faster."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tickbridge.cli.terminal import say
from tickbridge.running.run_spec import RunSpec, automatic_instances

if TYPE_CHECKING:
    from tickbridge.bridge.hub.info import EngineInfo

AFTER_SECONDS = 5.0  # of the engines' own time. A shorter run has nothing to gain.


class IdleCores:
    """Speaks once at most, and only if it is the game that the run waits for."""

    def __init__(self, run: RunSpec, cluster: str | None = None) -> None:
        self._cores = automatic_instances()
        self._idle = 0 if cluster else self._cores - run.instances
        self._is_open = self._idle > 0 and run.game is not None and run.lockstep and not run.show

    def check_engines(self, engines: Iterable["EngineInfo"]) -> None:
        for engine in engines:
            self.check(engine.busy_seconds, engine.wait_seconds)

    def check(self, busy_seconds: float, wait_seconds: float = 0.0) -> None:
        if not self._is_open or busy_seconds + wait_seconds < AFTER_SECONDS:
            return
        self._is_open = False
        if busy_seconds > 2 * wait_seconds:
            say(
                f"The game sets the pace, and {self._idle} of {self._cores} cores could run "
                "another copy of it. Add --instances auto."
            )
