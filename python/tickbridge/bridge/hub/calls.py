"""Calls of a game's commands."""

import itertools
from collections.abc import Sequence
from math import inf
from time import monotonic
from typing import Any

from tickbridge.bridge.hub.engine import Engine
from tickbridge.bridge.hub.health import with_output
from tickbridge.bridge.hub.roster import Roster
from tickbridge.bridge.hub.waiter import Waiter
from tickbridge.bridge.transport import messages, values
from tickbridge.bridge.transport.values import Handle
from tickbridge.errors import (
    ArgumentError,
    CommandFailedError,
    CommandTimeoutError,
    HandleError,
    InputError,
    NoBatchError,
    UnknownCommandError,
)

_FAILURES = {"unknown": UnknownCommandError, "handle": HandleError, "arguments": ArgumentError}


class Caller:
    def __init__(self, roster: Roster, waiter: Waiter) -> None:
        self._roster = roster
        self._waiter = waiter
        self._ids = itertools.count(1)

    def call(
        self,
        command: str | None,
        arguments: Sequence[Any],
        on: Handle | None,
        index: int | None,
        timeout: float | None,
    ) -> Any:
        """Calls the command, or with `None` lists them."""
        label = "listing the commands" if command is None else f"command '{command}'"
        if not (on is None or isinstance(on, Handle)):
            raise HandleError(
                f"{label}: `on` must be a Handle that a command returned, not {on!r}."
            )
        handles = [on] if on else []
        call_id = next(self._ids)
        try:
            encoded = values.encode(arguments, handles)
        except InputError as error:
            raise ArgumentError(f"{label}: {error}") from error
        target = on.value % 2**64 if on else 0
        data = messages.pack("call", id=call_id, object=target, command=command, arguments=encoded)
        if len(data) > messages.MAX_MESSAGE:
            raise ArgumentError(f"{label}: its arguments take over 64 MiB. Send them in parts.")
        deadline = inf if timeout is None else monotonic() + timeout
        engine = self._find_engine(index, handles, label, deadline)

        def is_answered() -> bool:
            return engine.result is not None and engine.result.get("id") == call_id

        self._roster.send_packed(engine, data)
        if not self._waiter.until_or_lost(engine, is_answered, deadline):
            text = f"{label} got no answer from {engine} in {timeout:g} s. It may still run."
            raise CommandTimeoutError(with_output(engine, text))
        result, engine.result = engine.result or {}, None
        if "failure" in result:
            failure = _FAILURES.get(str(result["failure"]), CommandFailedError)
            raise failure(f"{label}: {result.get('text')}")
        try:
            return values.decode(result.get("value"), engine.index, engine.connection)
        except InputError as error:
            raise CommandFailedError(f"{label}: its result cannot be read. {error}") from error

    def _find_engine(
        self, index: int | None, handles: list[Handle], label: str, deadline: float
    ) -> Engine:
        engines = self._roster.engines
        if index is None and not handles:
            if not self._roster.launches:
                self._waiter.until(lambda: bool(engines), deadline)
            index = min(engines, default=0)
        elif index is None:
            index = handles[0].engine
        engine = engines.get(index)
        for handle in handles:
            if handle.engine != index:
                raise HandleError(f"{label}: {handle} is invalid in engine {index}, not its own.")
            if engine is None or handle.connection not in (None, engine.connection):
                raise HandleError(f"{label}: {handle} is stale: its engine has gone.")
        if engine is None:
            raise NoBatchError(f"{label}: engine {index} is not connected; only {sorted(engines)}.")
        if not self._waiter.settle(engine, deadline):
            raise CommandTimeoutError(
                with_output(engine, f"{label}: {engine} did not finish its tick.")
            )
        return engine
