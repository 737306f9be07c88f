"""How the hub waits for its engines, and keeps watch over them meanwhile."""

import ctypes
from collections.abc import Callable
from time import monotonic

from tickbridge.bridge.hub.engine import Engine
from tickbridge.bridge.hub.health import describe_end, diagnose
from tickbridge.bridge.hub.roster import Roster
from tickbridge.bridge.transport import doorbell
from tickbridge.bridge.transport.messages import WAKE

_ROUND_SECONDS = 0.005  # a busy hub looks at its socket and its processes this often
_LONGEST_SLEEP = 0.1  # bounds how late a time-out, an exit, or Ctrl-C on Windows is noticed
_PROBING_SECONDS = 1.0  # ZeroMQ forgets a peer a moment after it reports the disconnection


class Waiter:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._bells = roster.bells
        self._address = ctypes.addressof(roster.bells)
        self._look = doorbell.spin if roster.settings.spins else doorbell.look
        self._next_round = 0.0
        self._probe_until = 0.0

    def next_ready(self, known: int, deadline: float) -> int:
        """Waits until an engine outside the mask `known` has rung and its messages are read.

        Returns the mask of all such engines; or 0 at the deadline, or if there is an error.
        """
        bells, errors = self._bells, self._roster.errors
        bells.known = known
        rung: int = self._look(self._address)
        now = monotonic()
        if bells.unread or now >= self._next_round:
            rung = self._attend(now)
        while not errors:
            if ready := rung & ~bells.unread & ~known:
                return int(ready)
            if now >= deadline:
                break
            self._sleep(deadline - now)
            now = monotonic()
            rung = self._attend(now)
        return 0

    def until(self, is_done: Callable[[], bool], deadline: float) -> bool:
        """Waits, answering nobody and raising nothing. Returns false at the deadline."""
        while not is_done():
            now = monotonic()
            if now >= deadline:
                return False
            self._bells.known = doorbell.look(self._address)
            if not is_done():
                self._sleep(deadline - now)
            self._attend(monotonic())
        return True

    def until_or_lost(self, engine: Engine, is_done: Callable[[], bool], deadline: float) -> bool:
        """As `until`, but raises the engine's loss, which is then not raised again."""
        in_time = self.until(
            lambda: is_done() or engine.loss is not None or engine.said_goodbye, deadline
        )
        if is_done() or not in_time:
            return in_time
        if engine.loss is None:
            self._roster.remove(engine, describe_end(engine))
        assert engine.loss is not None
        if engine.loss in self._roster.errors:
            self._roster.errors.remove(engine.loss)
        raise engine.loss

    def settle(self, engine: Engine, deadline: float) -> bool:
        """Waits until a message can be sent to the engine.

        In lockstep, that is when it waits for an answer. What the message does then happens at a
        known tick, so that runs repeat.
        """

        def is_settled() -> bool:
            if engine.loss is not None:
                return False
            if self._roster.settings.mode == "realtime":
                return engine.exchanges > 0
            return bool((doorbell.look(self._address) & ~self._bells.unread) >> engine.index & 1)

        return self.until_or_lost(engine, is_settled, deadline)

    def _sleep(self, seconds: float) -> None:
        if doorbell.may_sleep(self._address):
            longest = 0.02 if monotonic() < self._probe_until else _LONGEST_SLEEP
            if self._roster.router.sleep(min(seconds, longest)):
                self._next_round = 0.0
        doorbell.wake(self._address)

    def _attend(self, now: float) -> int:
        roster = self._roster
        roster.read_messages()
        if now >= self._next_round:
            self._next_round = now + _ROUND_SECONDS
            self._make_round(now)
        rung: int = doorbell.look(self._address)
        return rung

    def _make_round(self, now: float) -> None:
        roster = self._roster
        if roster.router.has_lost_a_peer():
            self._probe_until = now + _PROBING_SECONDS
        if now < self._probe_until:
            for engine in roster.engines.values():
                if engine.peer is not None and not roster.router.send(engine.peer, WAKE):
                    engine.disconnected = True
            roster.read_messages()
        for engine in list(roster.engines.values()):
            read = self._bells.messages_read[engine.index]
            if error := diagnose(engine, roster.settings, read, now):
                roster.remove(engine, error)
