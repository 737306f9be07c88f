"""Feeds a recording's actions to a game, and compares what the game does."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from tickbridge.batch import Actions, Batch
from tickbridge.errors import BridgeError, CommandError, InputError, NoBatchError
from tickbridge.hub import Hub
from tickbridge.launcher import launch
from tickbridge.recording.comparison import Comparer, Difference
from tickbridge.recording.episodes import RecordedEpisode
from tickbridge.recording.reader import Answered, Block, Event, Observed, read_records
from tickbridge.recording.recording import Recording
from tickbridge.transport.values import Handle

_HURRY = "tickbridge.hurry"  # the parameter that lets a shown game run faster
_LEAD_IN = 32  # exchanges; a game in a hurry runs many ticks a frame, and slows only with the next

_log = logging.getLogger("tickbridge")


def replay(
    recording: Recording | str | os.PathLike[str],
    game: str | os.PathLike[str],
    *,
    tolerance: float = 0.0,
    show: bool = False,
    args: Sequence[str] = (),
    timeout: float | None = 60.0,
) -> Difference | None:
    """Plays a recording again in a fresh game. Returns the first difference, if there is one.

    Args:
        game: As for `launch`, and so are `show` and `args`.
        tolerance: How far an observation or a reward may be from the recorded one.
        timeout: Seconds that the game may take to start, or to come to its next exchange.

    Raises:
        InputError: The recording cannot be replayed, or the game cannot be launched.
    """
    if not isinstance(recording, Recording):
        recording = Recording(recording)
    return Replayer(recording, game, tolerance, show, args, timeout).run()


class Replayer:
    """Each recorded engine gets a hub of its own, so their exchanges can come in any order."""

    def __init__(
        self,
        recording: Recording,
        game: str | os.PathLike[str],
        tolerance: float,
        show: bool,
        args: Sequence[str],
        timeout: float | None,
    ) -> None:
        _check_can_replay(recording, tolerance)
        self._recording = recording
        self._launch = partial(
            launch, game, show=show, args=args, startup_timeout=timeout, hang_timeout=timeout
        )
        self._show = show
        self._episode: RecordedEpisode | None = None
        self._tolerance = tolerance
        self._timeout = timeout
        self._hubs: dict[int, Hub] = {}
        self._comparers: dict[int, Comparer] = {}
        self._early_calls: dict[int, list[Event]] = defaultdict(list)  # they awaited their engine
        self._blocks: list[Block] = []
        self._exchange = 0  # the next one

    def run(self, episode: RecordedEpisode | None = None) -> Difference | None:
        """Given an episode, only its engine plays, and only up to its end."""
        self._episode = episode
        try:
            return self._play(episode.end + 1 if episode else len(self._recording))
        finally:
            for hub in self._hubs.values():
                hub.close()

    def _plays(self, engine: int) -> bool:
        return self._episode is None or engine == self._episode.engine

    def _hurries(self) -> bool:
        start = self._episode.start if self._episode else 0
        return self._show and self._exchange < start - _LEAD_IN

    def _play(self, exchanges: int) -> Difference | None:
        difference = None
        for record in read_records(self._recording.path):
            if isinstance(record, Observed):
                difference = self._observe(record.blocks)
            elif isinstance(record, Answered):
                self._answer(record.actions)
            else:
                difference = self._follow(record)
            if difference or self._exchange == exchanges:
                return difference
        raise InputError(f"{self._recording.path} changed while it was being replayed.")

    def _observe(self, blocks: list[Block]) -> Difference | None:
        self._blocks = blocks
        for engine in sorted(filter(self._plays, {block.engine for block in blocks})):
            if engine not in self._hubs:
                raise InputError(f"{self._recording.path} is damaged: it lacks engine {engine}.")
            hub = self._hubs[engine]
            try:
                batches = hub.receive(self._timeout)
            except BridgeError as error:
                return self._stopped(engine, error)
            if difference := self._compare(engine, blocks, batches):
                return difference
        hurried = self._hurries()
        self._exchange += 1
        if hurried and not self._hurries():
            for hub in self._hubs.values():
                hub.set_parameters({_HURRY: 0})
        return None

    def _compare(
        self, engine: int, blocks: list[Block], batches: Mapping[str, Batch]
    ) -> Difference | None:
        own = [block for block in blocks if block.engine == engine]
        specs = self._hubs[engine].behaviors
        return self._comparers[engine].compare(self._exchange, own, batches, specs)

    def _answer(self, answers: list[Actions]) -> None:
        by_engine: dict[int, dict[str, Actions]] = defaultdict(dict)
        for block, actions in zip(self._blocks, answers, strict=True):
            if self._plays(block.engine):
                by_engine[block.engine][block.spec.name] = actions
        for engine, by_behavior in by_engine.items():
            self._hubs[engine].send(by_behavior)

    def _follow(self, event: Event) -> Difference | None:
        engines: list[int] = []
        match event["type"]:
            case "engine" | "call" if not self._plays(event["engine"]):
                pass
            case "engine":
                return self._start(event)
            case "call" if event["engine"] not in self._hubs:
                self._early_calls[event["engine"]].append(event)
            case "call":
                engines = [event["engine"]]
            case "reset" | "parameters":
                engines = [engine for engine in event["answers"] if engine in self._hubs]
        for engine in engines:
            try:
                if difference := self._catch_up(engine, event["answers"].get(engine, 0)):
                    return difference
                _carry_out(event, self._hubs[engine], engine)
            except BridgeError as error:
                # The recorded engine may have been lost here too. If not, its next rows tell.
                _log.warning("Engine %d missed a %s event: %s", engine, event["type"], error)
        return None

    def _start(self, event: Event) -> Difference | None:
        engine = event["engine"]
        if engine in self._hubs:
            self._hubs.pop(engine).close()
        parameters = event["parameters"] | ({_HURRY: 1} if self._hurries() else {})
        self._hubs[engine] = self._launch(seed=event["seed"], parameters=parameters)
        self._comparers[engine] = Comparer(engine, self._tolerance)
        return next(filter(None, map(self._follow, self._early_calls.pop(engine, []))), None)

    def _catch_up(self, engine: int, answers: int) -> Difference | None:
        """Lets an engine with nothing to decide run on, up to the tick of a recorded event."""
        hub = self._hubs[engine]
        while True:
            hub.commands()  # returns once the engine stands still in an exchange
            if hub.engines[0].exchanges > answers:
                return None
            with suppress(NoBatchError):  # which is how an exchange without rows ends
                return self._compare(engine, [], hub.receive(0))

    def _stopped(self, engine: int, error: BridgeError) -> Difference:
        what = f"the recording goes on, but not the game. {error}"
        return Difference(self._exchange, engine, what)


def _carry_out(event: Event, hub: Hub, engine: int) -> None:
    if event["type"] == "reset":
        hub.reset(None if event["seed"] is None else (event["seed"] + engine) % 2**64)
    elif event["type"] == "parameters":
        hub.set_parameters(event["parameters"])
    else:
        try:
            hub.call(event["command"], *_rehomed(event["arguments"]), on=_rehomed(event["on"]))
        except CommandError as error:
            _log.warning("A call failed, as it may have when it was recorded: %s", error)


def _rehomed(value: Any) -> Any:
    """Makes handles belong to engine 0, the only one of their hub."""
    if isinstance(value, Handle):
        return Handle(value.value)
    if isinstance(value, list):
        return [_rehomed(item) for item in value]
    if isinstance(value, dict):
        return {_rehomed(key): _rehomed(item) for key, item in value.items()}
    return value


def _check_can_replay(recording: Recording, tolerance: float) -> None:
    if not 0 <= tolerance < inf:
        raise InputError(f"A tolerance is a finite number from 0 up, not {tolerance}.")
    if not len(recording):
        reason = "it holds no whole step. Record the run again"
    elif recording.mode != "lockstep":
        reason = (
            "it was made in real time, where the clock decides on which tick an action lands. "
            "Record with --launch, or with --mode lockstep and --seed"
        )
    elif recording.seed is None:
        reason = "its game was not seeded. Record with a seed"
    elif not recording._from_launch:
        reason = "it began when the game was already under way. Call record() right after launch()"
    else:
        return
    raise InputError(f"{recording.path} cannot be replayed: {reason}.")
