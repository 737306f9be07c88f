"""One engine, as the search sees it: it restarts, takes an input, and tells what followed."""

import dataclasses
from collections import deque
from contextlib import ExitStack
from itertools import accumulate
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Event
from tickbridge.errors import ArgumentError, EngineLostError, InputError
from tickbridge.recording import record
from tickbridge.running.launcher import Watch, WatchedHub, open_hub
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.pilot import Controls
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.walk import Finish, Input, Moment, Place, Request, Restart, Sighting

HANG_SECONDS = 20.0
_PARAMETER = _ADD_AGENT = "tickbridge.explore"
_SURVEY = "tickbridge.survey"
_SITUATION = "situation"  # the sensor: in play, on the floor, outside, stage, progress
_OWN_AGENTS_TICKS = 6  # for which a game's own agent keeps each input
_CONTINUOUS_VALUES = np.array([0.0, -1.0, 1.0], np.float32)
_MOST_SIGHTINGS = 10_000  # between two decisions
_LEFT_TO_GAME = Actions(game=True)


class Game:
    """`send` starts what a request asks for, and `receive` waits for it, so that engines overlap.

    A plugin that can add an agent does so. Otherwise the first agent with a place is driven.

    Attributes:
        ticks: Of all its processes so far.
        pressed, left_out: The game's actions, if an agent was added.
        ignored_sources: Those of script errors that are not to count.
    """

    def __init__(self, run: RunSpec, settings: ExploreSettings) -> None:
        self.run = dataclasses.replace(
            run,
            instances=1,
            seed=run.seed or 0,
            mode="lockstep",
            wait="zmq",  # Decisions are milliseconds apart, and spinning takes a core.
            parameters={**run.parameters, _PARAMETER: 1},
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
        self._sent_sources: set[str] = set()
        self._settings = settings
        self._open = ExitStack()
        self._hub: WatchedHub | None = None
        self._behavior = ""
        self._batches: dict[str, Batch] = {}
        self._sightings: deque[Sighting] = deque(maxlen=_MOST_SIGHTINGS)
        self._request: Request = Finish()
        self._earlier_ticks = 0
        self._sent_at = 0
        self._exchange = -1
        self._is_recording = False
        self._last = Moment(None)

    def open(self, recording: Path | None = None) -> None:
        """Launches a fresh process, and plays up to the agent's first decision."""
        self.close()
        self._sightings.clear()
        # A watch that ignores errors waits for their printed form, which comes ticks too late.
        unfiltered = dataclasses.replace(self.run, ignore_errors=())
        watch = Watch(
            unfiltered, strict=False, quiet=True, on_error=self._on_error, on_event=self._on_event
        )
        hub = self._hub = self._open.enter_context(open_hub(self.run, watch))
        self._open.callback(self._note_unread_parameters, hub)
        self._is_recording, self._exchange = recording is not None, -1
        can_add_agent = _ADD_AGENT in hub.commands()
        if recording:
            self._open.enter_context(record(hub, recording))
        if can_add_agent:
            self._add_agent(hub)
        self._await_agent(hub)

    def close(self) -> None:
        self._hub, self._batches, self._earlier_ticks = None, {}, self.ticks
        self._open.close()

    def survey(self) -> dict[str, Any]:
        """The added agent's player and the other candidates; nothing if the game is not running."""
        if self._hub is None or not self.has_added_agent or self._is_recording:
            return {}
        return dict(self._hub.call(_SURVEY))

    def send(self, request: Request) -> None:
        self._request, self._sent_at = request, self.ticks
        if isinstance(request, Finish):
            self.close()
        elif isinstance(request, Restart):
            if request.recording or self._hub is None or self._is_recording:
                self.open(request.recording)
            assert self._hub is not None
            self._hub.reset(self.run.seed)
        else:
            self._answer(request)

    def receive(self) -> Moment:
        request = self._request
        if isinstance(request, Finish):
            return self._end(self._last)
        try:
            while (moment := self._receive()) is None or self._repeats(moment):
                self._answer(None if isinstance(request, Restart) else request)
        except EngineLostError as error:
            if not error.quit:
                self._sightings.append(_describe_loss(error))
            self.ticks += 1
            self.close()
            return self._end(self._last._replace(exchange=self._exchange))
        self._last = moment
        return moment._replace(sightings=self._take_sightings()) if self._sightings else moment

    def _end(self, moment: Moment) -> Moment:
        return moment._replace(over=True, sightings=self._take_sightings())

    def _take_sightings(self) -> tuple[Sighting, ...]:
        # Errors that were printed come in on another thread.
        return tuple(dict.fromkeys(self._sightings.popleft() for _ in range(len(self._sightings))))

    def _on_event(self, event: Event) -> None:
        place = event.position if all(map(isfinite, event.position)) else ()
        self._sightings.append(Sighting(event.kind, event.text, event.source, place or None))

    def _on_error(self, _engine: int, error: ScriptError) -> None:
        source = f"{error.file}:{error.line}" if error.file else ""
        if any(text in f"{error}\n{error.printed}" for text in self.run.ignore_errors):
            self.ignored_sources.add(source or str(error))
        elif not error.printed:
            self._sent_sources.add(source)
            self._sightings.append(Sighting("script_error", str(error), source))
        elif source not in self._sent_sources:  # Otherwise it has been heard, and in time.
            self._sightings.append(Sighting("script_error", str(error), source))

    def _note_unread_parameters(self, hub: WatchedHub) -> None:
        if not self._is_recording:
            self.unread_parameters = hub.describe_unread_parameters(self.run.parameters)

    def _add_agent(self, hub: WatchedHub) -> None:
        wanted = self._settings
        choices = (
            wanted.player or "",
            *map(list, (wanted.reach, wanted.actions, wanted.skip_actions)),
        )
        try:
            agent = hub.call(_ADD_AGENT, *choices)
        except ArgumentError as error:
            raise InputError(str(error)) from None
        self._behavior, self.has_added_agent = agent["behavior"], True
        self.pressed, self.left_out = agent["pressed"], agent["left_out"]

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
        if self._settings.actions or self._settings.skip_actions:
            raise InputError("Only in a Godot game can actions be chosen by name.")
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

    def _receive(self) -> Moment | None:
        assert self._hub is not None
        self._take_batches(self._hub)
        batch = self._batches.get(self._behavior)
        if batch is None:
            return None
        has_ended = len(batch.ended) and (not len(batch) or batch.first[0])
        if has_ended and not isinstance(self._request, Restart):
            place = _as_place(batch.ended.place[0])
            return self._last._replace(place=place, over=True, exchange=self._exchange)
        if not len(batch):
            return None
        place = _as_place(batch.place[0])
        situation = batch.obs.get(_SITUATION)
        if situation is None or situation.shape[1:] != (5,):
            return Moment(place, exchange=self._exchange)
        plays, on_floor, outside, stage, progress = map(int, situation[0].tolist())
        return Moment(
            place if plays else None,
            bool(on_floor),
            outside,
            stage,
            progress,
            (),
            False,
            self._exchange,
        )

    def _repeats(self, moment: Moment) -> bool:
        if self.has_added_agent or moment.over or isinstance(self._request, Restart):
            return False
        return self.ticks - self._sent_at < _OWN_AGENTS_TICKS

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


def _as_place(numbers: Any) -> Place | None:
    x, y, z = numbers.tolist()
    if not (isfinite(x) and isfinite(y)):
        return None
    return (x, y, z) if isfinite(z) else (x, y)


def _describe_loss(error: EngineLostError) -> Sighting:
    how = "hung" if " hung: " in str(error).partition("\n")[0] else "died"
    return Sighting("crash", str(error), how)
