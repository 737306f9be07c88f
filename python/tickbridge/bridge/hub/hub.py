"""The hub, as a program uses it."""

import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import inf
from time import monotonic
from types import MappingProxyType
from typing import Any, Self

from tickbridge.bridge.batch import Actions, Batch, Decisions, Ended, GroupTotal
from tickbridge.bridge.hub.answers import write_actions
from tickbridge.bridge.hub.calls import Caller
from tickbridge.bridge.hub.engine import Engine, LeftRows, Process
from tickbridge.bridge.hub.health import explain_silence
from tickbridge.bridge.hub.info import EngineInfo, Event, Stat, add_stats
from tickbridge.bridge.hub.merge import Merger
from tickbridge.bridge.hub.observer import Answers, Observer
from tickbridge.bridge.hub.roster import Roster
from tickbridge.bridge.hub.settings import (
    Settings,
    checked_parameters,
    checked_seed,
    engine_seed,
    seed_field,
)
from tickbridge.bridge.hub.table import Rows
from tickbridge.bridge.hub.waiter import Waiter
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.bridge.transport import doorbell
from tickbridge.bridge.transport.messages import WAKE, ProtocolViolation
from tickbridge.bridge.transport.values import Handle
from tickbridge.errors import BridgeError, EngineLostError, InputError, NoBatchError

# Starts engine `index` with these variables added to its environment.
Starter = Callable[[int, Mapping[str, str]], Process]

_QUIT_SECONDS = 1.0  # that launched engines get, together, to quit by themselves


def _close(roster: Roster) -> None:
    engines = list(roster.engines.values())
    try:
        for engine in engines:
            if engine.peer is not None:
                roster.send(engine, "goodbye")
        deadline = monotonic() + _QUIT_SECONDS
        for engine in engines:
            if engine.process and engine.peer is not None:
                engine.process.wait(max(0.0, deadline - monotonic()))
    finally:
        for engine in engines:
            roster.remove(engine, None)
        roster.close()


class Hub:
    """Exchanges batches and actions with engines. `launch` and `listen` make one.

    Use it from one thread, and close it, best through `with`.

    Attributes:
        launched_with: How its games were started, as plain values. Recordings keep it.
    """

    launched_with: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, channel: str | None, settings: Settings, start: Starter | None) -> None:
        self._roster = Roster(channel, settings)
        self._closer = weakref.finalize(self, _close, self._roster)
        self._settings = settings
        self._start = start
        self._waiter = Waiter(self._roster)
        self._caller = Caller(self._roster, self._waiter)
        self._journal = self._roster.journal
        self._mergers: dict[BehaviorSpec, Merger] = {}
        self._held: list[Engine] = []  # they wait for `send`
        self._rows: dict[str, list[Rows]] = {}  # of the held engines, by behavior
        self._taken: dict[Engine, list[Rows]] = {}  # the same rows, by engine
        self._every_rows: list[Rows] = []  # in one list
        self._batches: dict[str, Batch] = {}  # and joined
        self._restarts = 0
        self._last_engines: list[EngineInfo] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the launched engines. Those that attached play on."""
        self._held, self._rows, self._taken, self._batches = [], {}, {}, {}
        self._every_rows = []
        self._last_engines = self.engines
        self._closer()

    @property
    def behaviors(self) -> Mapping[str, BehaviorSpec]:
        """Those that have appeared so far, by name."""
        return self._roster.behaviors

    @property
    def engines(self) -> list[EngineInfo]:
        """Those that are connected, by index; after `close`, those that were."""
        if not self._closer.alive:
            return self._last_engines
        return [e.info() for _, e in sorted(self._roster.engines.items()) if e.peer is not None]

    @property
    def stats(self) -> dict[str, Stat]:
        """What the games have reported up to the last `receive`, over all engines and resets."""
        totals = dict(self._roster.stats_of_lost)
        for engine in self._roster.engines.values():
            add_stats(totals, engine.stats())
        return totals

    @property
    def untied_stats(self) -> dict[int, dict[str, Stat]]:
        """By engine, the samples that belong to no episode, and that `stats_of` therefore lacks."""
        return self._journal.untied_stats(self._roster.engines)

    def stats_of(self, ended: Ended) -> list[dict[str, Stat]]:
        """For each ended row of the last `receive`, the stats that its episode reported.

        They are empty unless the hub was made with `episode_stats`.
        """
        return self._journal.stats_of(ended)

    @property
    def groups(self) -> list[GroupTotal]:
        """Those that came with the last `receive`, oldest first. Handle its ended rows before."""
        return self._journal.groups

    @property
    def decisions(self) -> list[Decisions]:
        """What the games chose for rows that were left to them, as told up to the last `receive`.

        An engine tells that in the exchange after, and each is listed once.
        """
        return self._journal.decisions

    @property
    def on_event(self) -> Callable[[Event], None] | None:
        """Gets each event as soon as it is read. A `BridgeError` from it comes out of `receive`."""
        return self._settings.on_event

    @on_event.setter
    def on_event(self, function: Callable[[Event], None] | None) -> None:
        self._settings.on_event = function

    @contextmanager
    def observed_by(self, observer: Observer) -> Iterator[None]:
        """Tells the observer how things stand, and then all that passes within the block."""
        if self._journal.observer is not None:
            raise InputError("This hub is being recorded already. End that recording first.")
        self._journal.observer = observer
        try:
            has_played = self._settings.epoch > 0 or any(self._answers().values())
            observer.began(self._settings, from_launch=not has_played)
            for engine in self._roster.engines.values():
                if engine.peer is not None:
                    self._roster.introduce(engine)
            if self._held and self._every_rows:
                observer.received(self._every_rows)
            yield
        finally:
            self._journal.observer = None
            observer.stopped({**self._roster.answers_of_lost, **self._answers()})

    def output(self, engine: int = 0) -> str:
        """The last lines that a launched engine printed."""
        running = self._roster.engines.get(engine)
        if running and running.process:
            return running.process.output()
        return self._roster.outputs.get(engine, "")

    def receive(
        self, timeout: float | None = None, all_engines: bool = False, *, hold_empty: bool = False
    ) -> dict[str, Batch]:
        """Waits for engines that have something to decide or report, and returns it by behavior.

        Args:
            timeout: In seconds.
            all_engines: Wait for every engine, so that runs repeat.
            hold_empty: Also return for an exchange that has no rows, and keep its engine waiting
                until `send({})`. Otherwise the hub answers those by itself.

        Raises:
            NoBatchError: The time ran out. The message says why.
            EngineLostError: Once for each engine that is lost; and each time, when a hub that
                launched its engines has none left.
            InputError: In lockstep, a game reported an error, such as a NaN.
        """
        if self._held:
            self._release_unanswered()
        roster = self._roster
        if not roster.engines:
            self._check_can_wait()
        deadline = inf if timeout is None else monotonic() + timeout
        taken: dict[Engine, list[Rows]] = {}
        known = 0
        while not taken or (all_engines and len(taken) < len(roster.engines)):
            ready = self._waiter.next_ready(known, deadline)
            if not ready and roster.errors:
                raise roster.errors.popleft()
            known |= self._take(ready, taken, hold_empty)
            # Empty exchanges may keep coming, so the deadline is not the waiter's alone.
            if not (taken and ready) and monotonic() >= deadline:
                raise NoBatchError(self._describe_silence(timeout or 0))
        batches = self._hold(taken)
        journal = self._journal
        if journal.has_news:
            journal.turn_over(roster.engines, batches)
        if journal.observer and batches:
            journal.observer.received(self._every_rows)
        return batches

    def send(self, actions: Mapping[str, Actions]) -> None:
        """Answers the last `receive`. Every behavior that had deciding rows needs an entry.

        Raises:
            InputError: An action is missing, not finite, or of the wrong shape or range. Nothing
                was sent then, and `send` can be called again.
        """
        if not self._held:
            raise BridgeError("There is nothing to answer: call receive() before each send().")
        leaves_rows = False
        for name, parts in self._rows.items():
            given = actions.get(name)
            if isinstance(given, Actions):
                if parts[0].size or any(rows.size for rows in parts):
                    leaves_rows |= write_actions(parts, given)
            elif any(rows.size for rows in parts):
                raise InputError(
                    f"Behavior '{name}' has agents that wait for their Actions, but send() got "
                    + (f"only {list(actions)}." if given is None else f"a {type(given).__name__}.")
                )
        if leaves_rows:
            self._note_left_rows()
        if (observer := self._journal.observer) and self._every_rows:
            observer.sent()
            self._release()
            observer.released()
        else:
            self._release()

    def reset(self, seed: int | None = None) -> None:
        """Makes every agent begin an episode; the current ones get no ended rows.

        It can take the place of `send`. Engine `i` seeds its game with `seed + i`.
        """
        seed = checked_seed(seed)
        engines = self._settled_engines()
        if observer := self._journal.observer:
            observer.reset(self._answers(), seed)
        self._journal.forget_episodes(engines)
        self._settings.epoch += 1
        if seed is not None:
            self._settings.reset_seed = seed
        for engine in engines:
            fields = seed_field(engine_seed(seed, engine.index))
            self._roster.send(engine, "reset", epoch=self._settings.epoch, **fields)
        self._release()

    def set_parameters(self, parameters: Mapping[str, float]) -> None:
        """Sets numbers that games read by name. Others keep their values."""
        checked = checked_parameters(parameters)
        engines = self._settled_engines()
        if observer := self._journal.observer:
            observer.set_parameters(self._answers(), checked)
        self._settings.parameters |= checked
        for engine in engines:
            self._roster.send(engine, "parameters", parameters=self._settings.parameters)

    def call(
        self,
        command: str,
        *arguments: Any,
        on: Handle | None = None,
        engine: int | None = None,
        timeout: float | None = 60.0,
    ) -> Any:
        """Runs one of the game's commands between two ticks, and returns its result.

        Args:
            command: Its registered name.
            arguments: msgpack's values, numpy arrays or `Tensor`s, and handles.
            on: The object whose command it is, if not the game's.
            engine: By default the one that the handles are from, or else the first.
            timeout: In seconds.

        Raises:
            CommandError: One of its four kinds, or itself if no answer came. The game goes on.
        """
        self._check_open()
        if observer := self._journal.observer:
            observer.called(self._answers(), command, arguments, on, engine)
        result = self._caller.call(str(command), arguments, on, engine, timeout)
        if observer:
            observer.returned(str(command), result)
        return result

    def commands(self, on: Handle | None = None, engine: int | None = None) -> dict[str, str]:
        """The game's commands, or an object's, each with its line of help."""
        self._check_open()
        return dict(sorted(self._caller.call(None, (), on, engine, 60.0).items()))

    def restart(self, engine: int) -> None:
        """Starts a launched engine that was lost, with a new seed. Its agents get new ids."""
        self._check_open()
        lost = set(range(self._settings.max_engines)) - set(self._roster.engines)
        if self._start is None or engine not in lost:
            raise InputError(f"Engine {engine} cannot be restarted: it was not launched and lost.")
        self._restarts += 1
        self._launch([engine])

    def _describe_silence(self, seconds: float) -> str:
        roster = self._roster
        return explain_silence(list(roster.engines.values()), roster.channel.name, seconds)

    def _launch(self, indices: Sequence[int]) -> None:
        """Starts the engines, and waits until each has opened its first tick."""
        assert self._start is not None
        started = []
        for index in indices:
            engine = self._roster.add(index)
            engine.restarts = self._restarts
            variables = {
                "TICKBRIDGE_DIR": str(self._roster.channel.folder),
                "TICKBRIDGE_CHANNEL": self._roster.channel.name,
                "TICKBRIDGE_LAUNCHED": engine.ticket,
            }
            try:
                engine.process = self._start(index, variables)
            except BridgeError:
                self._roster.remove(engine, None)
                raise
            started.append(engine)
        for engine in started:
            self._waiter.settle(engine, inf)

    def _check_open(self) -> None:
        if not self._closer.alive:
            raise BridgeError("This hub is closed. Make a new one with launch() or listen().")

    def _check_can_wait(self) -> None:
        self._check_open()
        if self._start and not self._roster.errors:
            raise EngineLostError("Every engine of this hub has been lost. Restart one of them.")

    def _settled_engines(self) -> list[Engine]:
        self._check_open()
        roster = self._roster
        if self._settings.mode == "lockstep":
            for engine in list(roster.engines.values()):
                try:
                    self._waiter.settle(engine, inf)
                except BridgeError as loss:
                    # Left for `receive` to raise, so that the others still get the message.
                    roster.errors.append(loss)
        return [engine for engine in roster.engines.values() if engine.peer is not None]

    def _take(self, ready: int, taken: dict[Engine, list[Rows]], hold_empty: bool) -> int:
        """Reads the ready engines, and answers those not to be held. Returns the others' mask."""
        roster = self._roster
        pending = ready
        while pending:
            bit = pending & -pending
            pending ^= bit
            engine = roster.engines[bit.bit_length() - 1]
            try:
                found = engine.read(self._settings.epoch)
            except ProtocolViolation as violation:
                roster.remove_violator(engine, violation)
                raise roster.errors.pop() from None
            if engine.left_rows or engine.group_totals:
                self._journal.collect(engine, engine.epoch == self._settings.epoch)
            if found or (hold_empty and engine.epoch == self._settings.epoch):
                taken[engine] = found
            else:
                ready ^= bit
                self._answer(engine)
        return ready

    def _hold(self, taken: dict[Engine, list[Rows]]) -> dict[str, Batch]:
        self._held = held = list(taken)
        if len(held) > 1:
            held.sort(key=lambda engine: engine.index)
        elif taken == self._taken:  # the usual case: one engine, with the same views as before
            return self._batches.copy()
        self._taken = taken
        by_behavior: dict[str, list[Rows]] = {}
        self._rows = by_behavior
        batches = self._batches = {}
        for engine in held:
            for rows in taken[engine]:
                name = rows.table.name
                batches[name] = rows.batch
                by_behavior.setdefault(name, []).append(rows)
        self._every_rows = [rows for parts in by_behavior.values() for rows in parts]
        if len(held) > 1:
            for name, parts in by_behavior.items():
                if len(parts) > 1:
                    spec = parts[0].table.spec
                    merger = self._mergers.get(spec) or self._mergers.setdefault(spec, Merger())
                    batches[name] = merger.merge([rows.batch for rows in parts])
        return batches.copy()

    def _note_left_rows(self) -> None:
        for engine, found in self._taken.items():
            engine.left_rows = [
                LeftRows(rows, places, rows.batch.agent_id[places])
                for rows in found
                if len(places := rows.heuristic.nonzero()[0])
            ]

    def _answers(self) -> Answers:
        return {index: engine.answers for index, engine in self._roster.engines.items()}

    def _answer(self, engine: Engine) -> None:
        assert engine.segment is not None
        assert engine.peer is not None
        if doorbell.answer(engine.segment.address):
            self._roster.router.send(engine.peer, WAKE)

    def _release(self) -> None:
        for engine in self._held:
            self._answer(engine)
        self._held = []

    def _release_unanswered(self) -> None:
        if any(rows.size for parts in self._rows.values() for rows in parts):
            raise BridgeError("The last batch still waits for its actions: call send() or reset().")
        self.send({})
