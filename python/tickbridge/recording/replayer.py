"""Feeds a recording's actions to a game, and compares what the game does."""

import logging
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from math import inf
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.bridge.transport.values import Handle
from tickbridge.common.validation import check_table
from tickbridge.errors import BridgeError, CommandError, EngineLostError, InputError, NoBatchError
from tickbridge.recording.comparison import Comparer, Difference
from tickbridge.recording.migration import as_replayed
from tickbridge.recording.reader import Answered, Block, Event, Observed, read_records
from tickbridge.recording.recording import PERSON, Recording
from tickbridge.recording.saves import LIMIT_TEXT, unpack_saves
from tickbridge.recording.steps import compare_steps, outcome_of
from tickbridge.running.launcher import Watch, WatchedHub, open_hub
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES
from tickbridge.running.run_spec import Permission, RunSpec

_HURRY = "tickbridge.hurry"  # the parameter that lets a shown game run faster
# Up to version 2, a TickInputAgent sent an action's event in place of its key, and games can tell.
_ACTION_EVENTS = "tickbridge.action_events"
_RECORDED_INPUT = "tickbridge.recorded_input"  # The driver then does not listen to a person.
_HEURISTIC = Actions(heuristic=True)
_LAST_LOOK = 2.0  # seconds for which a window stays open, since a recording may end with its bug
_LEAD_IN = 32  # exchanges; a game in a hurry runs many ticks a frame, and slows only with the next

_Run = TypeVar("_Run", bound=RunSpec)
_log = logging.getLogger("tickbridge")


def replay(
    recording: Recording | str | os.PathLike[str],
    game: str | os.PathLike[str],
    *,
    tolerance: float = 0.0,
    show: bool = False,
    scene: str | None = None,
    args: Sequence[str] = (),
    timeout: float | None = 60.0,
    saves: str | os.PathLike[str] | None = None,
    allow: Sequence[Permission] = (),
) -> Difference | None:
    """Plays a recording again in a fresh game. Returns the first difference, if there is one.

    Args:
        game: As for `launch`, and so are `show`, `scene`, `args`, `saves` and `allow`. The scene,
            the arguments and the saves are by default those of the recording.
        tolerance: How far an observation or a reward may be from the recorded one.
        timeout: Seconds that the game may take to start, or to come to its next exchange.

    Raises:
        InputError: The recording cannot be replayed, or the game cannot be launched.
    """
    if not isinstance(recording, Recording):
        recording = Recording(recording)
    run = RunSpec(
        os.fspath(game),
        scene=scene,
        args=args,
        show=show,
        timeout=timeout or inf,
        saves=None if saves is None else os.fspath(saves),
        allow=allow,
    )
    return Replayer(recording, run, tolerance, Watch(run, strict=False)).run()


def as_recorded(run: _Run, recording: Recording) -> _Run:
    """Fills in what the run leaves open with what the recording was launched with.

    A recording may be anybody's, so it can only ever add a restriction, and never `allow`.
    """
    recorded = recording.launched_with
    names_scene = run.scene or str(run.game).endswith(SCENE_SUFFIXES)
    is_open = {
        "scene": not names_scene,
        "args": not run.args,
        "renderer": run.renderer == "project",
    }
    found = {key: recorded[key] for key in is_open if is_open[key] and recorded.get(key)}
    checked = check_table(RunSpec, found, str(recording.path))
    if recording.version <= 2:
        checked["parameters"] = {_ACTION_EVENTS: 1, **run.parameters}
    if PERSON in recording.parameters:
        checked["parameters"] = {_RECORDED_INPUT: 1, **run.parameters}
    return replace(run, **checked, unattended=run.unattended or recording.unattended)


@contextmanager
def with_recorded_saves(run: _Run, recording: Recording) -> Iterator[_Run]:
    """Gives a run that has no saves of its own those of the recording, within the block."""
    if run.saves is not None or recording.saves == {}:
        yield run
        return
    if recording.saves is None:
        raise InputError(
            f"{recording.path} began with saves of more than {LIMIT_TEXT}, which it could not "
            "keep. Give the same folder with --saves, or with `saves` in a scenario or in Python."
        )
    with tempfile.TemporaryDirectory(prefix="tickbridge-saves-") as folder:
        unpack_saves(recording.saves, Path(folder), recording.path)
        yield replace(run, saves=folder)


class Replayer:
    """Each recorded engine gets a hub of its own, so their exchanges can come in any order.

    Args:
        run: The game. Its parameters override the recorded ones, and its seed is not used.
        watch: By default a strict one.
        drawn: As for `open_hub`.
        on_exchange: Gets each exchange's number and a hub, while its engine waits for the answer.
        on_difference: Gets the first difference, and says whether to play on. The recorded actions
            then go to the agents that there are, and nothing more is compared.

    Attributes:
        exchange: The next one.
        crashes: By engine, how the game was lost after the recording's last actions, if it was.
        ticks: The most that one engine played, up to the recording's end.
    """

    def __init__(
        self,
        recording: Recording,
        run: RunSpec,
        tolerance: float = 0.0,
        watch: Watch | None = None,
        *,
        drawn: bool = False,
        on_exchange: Callable[[int, Hub], None] | None = None,
        on_difference: Callable[[Difference], bool] = lambda difference: False,
    ) -> None:
        _check_can_replay(recording, tolerance)
        self.watch = watch or Watch(run)
        self.exchange = self.ticks = 0
        self.crashes: dict[int, EngineLostError] = {}
        self._recording = recording
        self._run = replace(as_recorded(run, recording), instances=1, mode="lockstep")
        self._saves: str | None = None  # a folder, while it runs
        self._tolerance = tolerance
        self._drawn = drawn
        self._on_exchange = on_exchange
        self._on_difference = on_difference
        self._engine: int | None = None
        self._skips_to = 0
        self._difference: Difference | None = None
        self._hubs: dict[int, WatchedHub] = {}
        self._batches: dict[int, Mapping[str, Batch]] = {}  # that await their answers
        self._comparers: dict[int, Comparer] = {}
        self._early_calls: dict[int, list[Event]] = defaultdict(list)  # they awaited their engine
        self._blocks: list[Block] = []
        self._outcome: dict[str, Any] | None = None  # of the last call, if it ended some steps

    def run(
        self, *, engine: int | None = None, skip_to: int = 0, until: int | None = None
    ) -> Difference | None:
        """Plays all engines or one, up to and with the exchange `until`.

        A game that is shown hurries until shortly before the exchange `skip_to`.
        """
        self._engine, self._skips_to = engine, skip_to
        with with_recorded_saves(self._run, self._recording) as run, suppress(_EndedError):
            self._saves = run.saves
            try:
                self._play(until)
                time.sleep(_LAST_LOOK if run.show else 0)
            finally:
                for hub in self._hubs.values():
                    hub.close()
        if self.watch.fatal:
            raise self.watch.fatal
        return self._difference

    def _plays(self, engine: int) -> bool:
        return self._engine in (None, engine)

    def _hurries(self) -> bool:
        return self._run.show and self.exchange < self._skips_to - _LEAD_IN

    def _play(self, until: int | None) -> None:
        exchanges = len(self._recording) if until is None else until + 1
        for record in read_records(self._recording.path):
            is_over = self.exchange == exchanges
            if isinstance(record, Observed):
                if is_over:
                    break
                self._observe(record.blocks)
            elif isinstance(record, Answered):
                self._answer(record.actions)
                if until is not None and self.exchange == exchanges:
                    break
            elif is_over and until is not None:
                break
            else:
                self._follow(record)
        if self.exchange < exchanges:
            raise InputError(f"{self._recording.path} changed while it was being replayed.")
        for engine in self._hubs:
            self._run_on(engine, 0)

    def _run_on(self, engine: int, answers: int) -> None:
        """Lets the last actions and calls take effect, since an error may come of them."""
        try:
            self._catch_up(engine, answers)
            self.ticks = max(self.ticks, self._hubs[engine].engines[0].ticks)
        except BridgeError as error:
            self._note_crash(engine, error)

    def _note_crash(self, engine: int, error: BridgeError) -> None:
        if isinstance(error, EngineLostError) and not (error.quit or engine in self.crashes):
            self.crashes[engine] = error
            _log.warning("After the recording's last actions: %s", error)

    def _observe(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        for engine in sorted(filter(self._plays, {block.engine for block in blocks})):
            if engine not in self._hubs:
                raise InputError(f"{self._recording.path} is damaged: it lacks engine {engine}.")
            hub = self._hubs[engine]
            try:
                self._batches[engine] = hub.receive(self._run.silence_limit)
            except BridgeError as error:
                what = f"the recording goes on, but not the game. {error}"
                self._difference = self._difference or Difference(self.exchange, engine, what)
                raise _EndedError from error
            self._compare(engine, [block for block in blocks if block.engine == engine])
            if self._on_exchange:
                self._on_exchange(self.exchange, hub)
        hurried = self._hurries()
        self.exchange += 1
        if hurried and not self._hurries():
            for hub in self._hubs.values():
                hub.set_parameters({_HURRY: 0})

    def _compare(self, engine: int, blocks: list[Block]) -> None:
        if self._difference is None:
            self._note(
                self._comparers[engine].compare(
                    self.exchange,
                    [*map(as_replayed, blocks)],
                    self._batches[engine],
                    self._hubs[engine].behaviors,
                )
            )

    def _note(self, difference: Difference | None) -> None:
        self._difference = difference
        if difference and not self._on_difference(difference):
            raise _EndedError

    def _answer(self, answers: list[Actions]) -> None:
        by_engine: dict[int, dict[str, Actions]] = defaultdict(dict)
        for block, actions in zip(self._blocks, answers, strict=True):
            if self._plays(block.engine):
                if self._difference:
                    actions = self._fitted(block, actions)  # noqa: PLW2901
                by_engine[block.engine][block.spec.name] = actions
        for engine, by_behavior in by_engine.items():
            self._hubs[engine].send(dict.fromkeys(self._batches[engine], _HEURISTIC) | by_behavior)

    def _fitted(self, block: Block, actions: Actions) -> Actions:
        """The recorded actions, row by row, for the agents that decide in their place now."""
        live = self._batches[block.engine].get(block.spec.name)
        spec = self._hubs[block.engine].behaviors.get(block.spec.name)
        if not (live and spec and len(block.batch) and same_actions(spec, block.spec)):
            return _HEURISTIC
        return take_rows(actions, np.minimum(np.arange(len(live)), len(block.batch) - 1))

    def _follow(self, event: Event) -> None:
        engines: list[int] = []
        match event["type"]:
            case "engine" | "call" if not self._plays(event["engine"]):
                pass
            case "engine":
                self._start(event)
            case "call" if event["engine"] not in self._hubs:
                self._early_calls[event["engine"]].append(event)
            case "call":
                engines = [event["engine"]]
            case "steps" if self._outcome and self._difference is None:
                self._note(compare_steps(event, self._outcome, self.exchange, min(self._hubs)))
            case "stop":
                for engine in self._hubs:
                    self._run_on(engine, event["answers"].get(engine, 0))
            case "reset" | "parameters":
                engines = [engine for engine in event["answers"] if engine in self._hubs]
        if event["type"] == "parameters":
            event = event | {"parameters": event["parameters"] | dict(self._run.parameters)}
        self._outcome = None
        for engine in engines:
            try:
                self._catch_up(engine, event["answers"].get(engine, 0))
                self._outcome = _carry_out(event, self._hubs[engine], engine)
            except BridgeError as error:
                # The recorded engine may have been lost here too. If not, its next rows tell.
                if self.exchange == len(self._recording):
                    self._note_crash(engine, error)
                _log.warning("Engine %d missed a %s event: %s", engine, event["type"], error)

    def _start(self, event: Event) -> None:
        engine = event["engine"]
        if engine in self._hubs:
            self._hubs.pop(engine).close()
        parameters = {**event["parameters"], **self._run.parameters}
        if self._hurries():
            parameters[_HURRY] = 1
        run = replace(self._run, seed=event["seed"], parameters=parameters, saves=self._saves)
        self._hubs[engine] = open_hub(run, self.watch, drawn=self._drawn, first_engine=engine)
        self._comparers[engine] = Comparer(engine, self._tolerance, self._recording.version)
        for call in self._early_calls.pop(engine, []):
            self._follow(call)

    def _catch_up(self, engine: int, answers: int) -> None:
        """Lets an engine with nothing to decide run on, up to the tick of a recorded event."""
        hub = self._hubs[engine]
        while True:
            hub.commands()  # returns once the engine stands still in an exchange
            if hub.engines[0].exchanges > answers:
                return
            with suppress(NoBatchError):  # which is how an exchange without rows ends
                self._batches[engine] = hub.receive(0)
                self._compare(engine, [])
                hub.send(dict.fromkeys(self._batches[engine], _HEURISTIC))


class _EndedError(Exception):
    """The replay has a difference, and does not play on."""


def same_actions(one: BehaviorSpec, other: BehaviorSpec) -> bool:
    return (one.continuous_actions, one.discrete_branches) == (
        other.continuous_actions,
        other.discrete_branches,
    )


def take_rows(actions: Actions, rows: NDArray[np.intp]) -> Actions:
    """Of actions that were read from a recording."""
    columns = {field.name: getattr(actions, field.name) for field in fields(actions)}
    return Actions(**{k: np.take(v, rows, axis=0) for k, v in columns.items() if v is not None})


def _carry_out(event: Event, hub: Hub, engine: int) -> dict[str, Any] | None:
    """Returns how the driver's steps went, if the event ends some."""
    if event["type"] == "reset":
        hub.reset(None if event["seed"] is None else (event["seed"] + engine) % 2**64)
    elif event["type"] == "parameters":
        hub.set_parameters(event["parameters"])
    else:
        try:
            arguments, on = _rehomed(event["arguments"]), _rehomed(event["on"])
            return outcome_of(event["command"], hub.call(event["command"], *arguments, on=on))
        except CommandError as error:
            _log.warning("A call failed, as it may have when it was recorded: %s", error)
    return None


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
    if not (len(recording) or recording.has_calls):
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
