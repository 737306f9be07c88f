"""One engine, as the search sees it: it starts afresh, takes an input, and tells what followed."""

import dataclasses
import threading
from contextlib import ExitStack
from functools import partial
from itertools import accumulate
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Event
from tickbridge.errors import (
    ArgumentError,
    BridgeError,
    EngineHungError,
    EngineLostError,
    InputError,
)
from tickbridge.recording import record
from tickbridge.running.launcher import Relauncher, Watch, WatchedHub, open_hub
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.agent.pilot import Controls
from tickbridge.testing.explore.agent.walk import (
    Fingerprint,
    Finish,
    Input,
    Look,
    Place,
    Request,
    Restart,
    Sighting,
    Situation,
)
from tickbridge.testing.explore.settings import ExploreSettings

HANG_SECONDS = 20.0
PARAMETER = "tickbridge.explore"  # With it, Godot's addon offers the commands below.
_ADD_AGENT, _ADD_FIRST_AGENT = "tickbridge.add_explorer", "tickbridge.explore"
_SURVEY, _FINGERPRINT = "tickbridge.survey", "tickbridge.fingerprint"
_SITUATION = "situation"  # the sensor: in play, on the floor, outside, stage, progress
_SCREEN = "screen"  # the added agent's other sensor: life, buttons
_OWN_AGENTS_TICKS = 6  # for which a game's own agent keeps each input
_CONTINUOUS_VALUES = np.array([0.0, -1.0, 1.0], np.float32)
_LEFT_TO_GAME = Actions(game=True)


class ExploredGame:
    """`send` starts what a request asks for, and `receive` waits for it, so that engines overlap.

    A plugin that can add an agent does so. Otherwise the first agent with a place is driven.
    Such an agent resets its level itself, so only a proof gets a new process there: a simulator's
    or a Unity player's launch takes ten times as long as an attempt.

    Attributes:
        ticks: Of all its processes so far.
        pressed, left_out: The game's actions, if an agent was added.
        ignored_sources: Those of script errors that are not to count.
        longest_wait: The most ticks that one request has taken.
        scenes: The file of each stage's scene.
        skipped: The names to skip that something has had.
        unjudged: The targets in scenes that have several players.
        unwritten: The recordings that could not be written, each with the reason.
    """

    def __init__(self, run: RunSpec, settings: ExploreSettings) -> None:
        self.run = dataclasses.replace(
            run,
            instances=1,
            seed=run.seed or 0,
            mode="lockstep",
            wait="zmq",  # Decisions are milliseconds apart, and spinning takes a core.
            parameters={**run.parameters, PARAMETER: 1},
            unattended=True,
            timeout=run.timeout or (None if run.show else HANG_SECONDS),
            startup_timeout=run.startup_limit,
        )
        self.ticks = 0
        self.controls = Controls(())
        self.has_added_agent = False
        self.pressed: list[str] = []
        self.left_out: list[str] = []
        self.unread_parameters = ""
        self.ignored_sources: set[str] = set()
        self.longest_wait = _OWN_AGENTS_TICKS
        self.scenes: dict[int, str] = {}
        self.skipped: set[str] = set()
        self.unjudged: set[str] = set()
        self.unwritten: dict[Path, str] = {}
        # A watch that ignores errors waits for their printed form, which comes ticks too late.
        self.watch = Watch(
            dataclasses.replace(self.run, ignore_errors=()),
            strict=False,
            quiet=True,
            on_error=self._on_error,
            on_event=self._on_event,
        )
        self._relauncher = Relauncher()
        self._sent_sources: set[str] = set()
        self._settings = settings
        self._unread = list(run.parameters)
        self._open = ExitStack()
        self._hub: WatchedHub | None = None
        self._behavior = ""
        self._batches: dict[str, Batch] = {}
        self._sightings: dict[Sighting, None] = {}
        self._sightings_lock = threading.Lock()  # Errors that were printed come on another thread.
        self._request: Request = Finish()
        self._earlier_ticks = 0
        self._sent_at = 0
        self._exchange = -1
        self._recording: Path | None = None
        self._is_untouched = False  # The game stands at its first decision.
        self._loss: EngineLostError | None = None
        self._last = Situation(None)

    def open(self, recording: Path | None = None, is_new_process: bool = False) -> None:
        """Launches a fresh game, and plays up to the agent's first decision."""
        self._end_game()
        self._take_sightings()
        self._recording, self._exchange, self._last = recording, -1, Situation(None)
        relauncher = None if is_new_process else self._relauncher
        hub = self._hub = self._open.enter_context(
            open_hub(self.run, self.watch, relauncher=relauncher)
        )
        self._open.callback(self._note_unread_parameters, hub)
        can_add_agent = self.has_added_agent or _can_add_agent(hub)
        if recording:
            on_failure = partial(self._note_unwritten, recording)
            self._open.enter_context(record(hub, recording, on_failure=on_failure))
        if can_add_agent:
            self._add_agent(hub)
        self._await_agent(hub)
        self._is_untouched = recording is None

    def close(self) -> None:
        try:
            self._end_game()
        finally:
            self._relauncher.close()

    def survey(self) -> dict[str, Any]:
        """The added agent's player and the other candidates; nothing if the game is not running."""
        return self._ask(_SURVEY) if self.has_added_agent and not self._recording else {}

    def send(self, request: Request) -> None:
        self._request, self._sent_at = request, self.ticks
        if isinstance(request, Finish):
            if not self._can_reset:
                self._end_game()
        elif isinstance(request, Restart):
            try:
                self._restart(request)
            except EngineLostError as error:
                self._loss = error
        elif not (isinstance(request, Look) or self._loss):
            self._answer(request)
        self._is_untouched = False

    def receive(self) -> Situation:
        request = self._request
        if isinstance(request, Finish):
            return self._end(self._last)
        if isinstance(request, Look):
            return self._last._replace(fingerprint=self._take_fingerprint())
        try:
            if self._loss:
                raise self._loss
            moment = (
                self._receive_start() if isinstance(request, Restart) else self._receive(request)
            )
        except EngineLostError as error:
            self._loss = error
            self.ticks += self.longest_wait  # The game did not say how many it played.
            self._end_game()
            return self._end(self._last._replace(exchange=self._exchange))
        self._last = moment
        self.longest_wait = max(self.longest_wait, self.ticks - self._sent_at)
        return moment._replace(sightings=self._take_sightings()) if self._sightings else moment

    @property
    def _can_reset(self) -> bool:
        return bool(self._hub) and not (self.has_added_agent or self._recording)

    def _restart(self, request: Restart) -> None:
        if request.recording or not (self._is_untouched or self._can_reset):
            self.open(request.recording, request.is_new_process)
        if not self.has_added_agent:
            assert self._hub is not None
            self._hub.reset(self.run.seed)
            self._batches = {}

    def _end_game(self) -> None:
        if self._loss and not self._loss.quit:
            self._add_sighting(_describe_loss(self._loss))
        self._loss = None
        self._hub, self._batches, self._earlier_ticks = None, {}, self.ticks
        self._is_untouched = False
        self._open.close()

    def _note_unwritten(self, recording: Path, error: BridgeError) -> None:
        self.unwritten[recording] = str(error)

    def _end(self, moment: Situation) -> Situation:
        return moment._replace(over=True, sightings=self._take_sightings())

    def _ask(self, command: str) -> dict[str, Any]:
        """A game that has gone says nothing, and the next input runs into its loss."""
        try:
            return dict(self._hub.call(command)) if self._hub and not self._loss else {}
        except EngineLostError as error:
            self._loss = error
            return {}

    def _take_fingerprint(self) -> Fingerprint:
        if self.has_added_agent:
            return self._ask(_FINGERPRINT)
        batch = self._batches[self._behavior]
        seen = {f"sensor {name}": values for name, values in batch.obs.items()}
        return {key: hash(rows.tobytes()) for key, rows in (seen | {"place": batch.place}).items()}

    def _add_sighting(self, sighting: Sighting) -> None:
        with self._sightings_lock:
            self._sightings[sighting] = None

    def _take_sightings(self) -> tuple[Sighting, ...]:
        with self._sightings_lock:
            taken, self._sightings = self._sightings, {}
        return tuple(taken)

    def _on_event(self, event: Event) -> None:
        match event.kind:
            case "tickbridge.scene":
                stage, _, file = event.text.partition(" ")
                self.scenes[int(stage)] = file
            case "tickbridge.skipped":
                self.skipped.add(event.text)
            case "tickbridge.unjudged":
                self.unjudged.add(event.text)
            case _:
                place = event.position if all(map(isfinite, event.position)) else ()
                self._add_sighting(Sighting(event.kind, event.text, event.source, place or None))

    def _on_error(self, _engine: int, error: ScriptError) -> None:
        source = f"{error.file}:{error.line}" if error.file else ""
        if any(text in f"{error}\n{error.printed}" for text in self.run.ignore_errors):
            self.ignored_sources.add(source or str(error))
        elif not error.printed:
            self._sent_sources.add(source)
            self._add_sighting(Sighting("script_error", str(error), source))
        elif source not in self._sent_sources:  # Otherwise it has been heard, and in time.
            self._add_sighting(Sighting("script_error", str(error), source))

    def _note_unread_parameters(self, hub: WatchedHub) -> None:
        """A parameter that any one attempt has read is no misspelt one."""
        if self._exchange > 0:
            self._unread = [name for name in self._unread if hub.describe_unread_parameters([name])]
            self.unread_parameters = hub.describe_unread_parameters(self._unread)

    def _add_agent(self, hub: WatchedHub) -> None:
        wanted = self._settings
        choices = (
            wanted.player or "",
            *map(list, (wanted.reach, wanted.actions, wanted.skip_actions, wanted.skip)),
        )
        try:
            agent = hub.call(_ADD_AGENT, *choices)
        except ArgumentError as error:
            raise InputError(str(error)) from None
        self._behavior, self.has_added_agent = agent["behavior"], True
        self.pressed, self.left_out = agent["pressed"], agent["left_out"]
        self.skipped.update(self.left_out)

    def _await_agent(self, hub: WatchedHub) -> None:
        while True:
            self._take_batches(hub)
            self._behavior = self._behavior or self._find_behavior()
            if len(self._batches.get(self._behavior, ())):
                break
            self._answer(None)
        spec = hub.behaviors[self._behavior]
        sizes = (*spec.discrete_branches, *[len(_CONTINUOUS_VALUES)] * spec.continuous_actions)
        self.controls = Controls(sizes, clicks=self.has_added_agent)

    def _find_behavior(self) -> str:
        if self._settings.actions or self._settings.skip_actions or self._settings.skip:
            raise InputError("Only in a Godot game can actions and controls be chosen by name.")
        placed = [n for n, batch in self._batches.items() if np.isfinite(batch.place[:, 0]).any()]
        wanted = self._settings.player
        if wanted in placed or (wanted is None and len(placed) == 1):
            return wanted or placed[0]
        if not placed:
            raise InputError(
                "The game has no agent that reports its place, and only Godot games can be given "
                "one at launch. Add one to the game, or update its plugin: tickbridge install."
            )
        raise InputError(f"Choose the player's behavior with --player: {', '.join(placed)}.")

    def _take_batches(self, hub: WatchedHub) -> None:
        limit = self.run.silence_limit  # after which the hub itself stops a game that hangs
        self._batches = hub.receive(limit and 2 * limit)
        self._exchange += 1
        self.ticks = self._earlier_ticks + hub.engines[0].ticks

    def _receive_start(self) -> Situation:
        assert self._hub is not None
        while (moment := self._read()) is None:
            if self._batches:
                self._answer(None)
            self._take_batches(self._hub)
        return moment

    def _receive(self, pressed: Input) -> Situation:
        """A game's own agent may decide more often than the search, and then keeps its input."""
        assert self._hub is not None
        while True:
            self._take_batches(self._hub)
            moment = self._read_ending() or self._read()
            is_due = self.has_added_agent or self.ticks - self._sent_at >= _OWN_AGENTS_TICKS
            if moment and (moment.over or is_due):
                return moment
            self._answer(pressed)

    def _read_ending(self) -> Situation | None:
        batch = self._batches.get(self._behavior)
        if batch is None or not len(batch.ended) or (len(batch) and not batch.first[0]):
            return None
        place = _as_place(batch.ended.place[0])
        return self._last._replace(place=place, over=True, exchange=self._exchange)

    def _read(self) -> Situation | None:
        batch = self._batches.get(self._behavior)
        if not batch:
            return None
        place = _as_place(batch.place[0])
        situation = batch.obs.get(_SITUATION)
        if situation is None or situation.shape[1:] != (5,):
            return Situation(place, exchange=self._exchange)
        plays, on_floor, outside, stage, progress = map(int, situation[0].tolist())
        life, buttons = map(int, batch.obs[_SCREEN][0].tolist()) if self.has_added_agent else (0, 0)
        return Situation(
            place if plays else None,
            bool(on_floor),
            outside,
            stage,
            progress,
            exchange=self._exchange,
            life=life,
            buttons=buttons,
        )

    def _answer(self, pressed: Input | None) -> None:
        assert self._hub is not None
        answers = dict.fromkeys(self._batches, _LEFT_TO_GAME)
        batch = self._batches.get(self._behavior)
        if pressed is not None and batch:
            answers[self._behavior] = self._actions(batch, pressed)
        self._hub.send(answers)

    def _actions(self, batch: Batch, pressed: Input) -> Actions:
        """Only the first agent of the behavior is driven."""
        assert self._hub is not None
        branches = self._hub.behaviors[self._behavior].discrete_branches
        discrete = list(pressed[: len(branches)])
        if not batch.action_mask[0].all():
            for branch, end in enumerate(accumulate(branches)):
                allowed = batch.action_mask[0, end - branches[branch] : end]
                if not allowed[discrete[branch]]:
                    discrete[branch] = int(allowed.argmax())
        continuous = _CONTINUOUS_VALUES[list(pressed[len(branches) :])]
        rows = len(batch)
        return Actions(
            continuous=np.tile(continuous, (rows, 1)),
            discrete=np.array([discrete] * rows, np.int32),
            game=np.arange(rows) > 0,
        )


def _can_add_agent(hub: WatchedHub) -> bool:
    commands = hub.commands()
    if _ADD_FIRST_AGENT in commands and _ADD_AGENT not in commands:
        raise InputError(
            "The game has the addon of an earlier tickbridge. Run `tickbridge install` on its "
            "project, and if this is an export, export it again."
        )
    return _ADD_AGENT in commands


def _as_place(numbers: Any) -> Place | None:
    x, y, z = numbers.tolist()
    if not (isfinite(x) and isfinite(y)):
        return None
    return (x, y, z) if isfinite(z) else (x, y)


def _describe_loss(error: EngineLostError) -> Sighting:
    how = "hung" if isinstance(error, EngineHungError) else "died"
    return Sighting("crash", str(error), how)
