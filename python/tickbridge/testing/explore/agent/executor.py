"""The executor of a game without the driver. It takes the steps that need only an agent."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import msgspec

from tickbridge.bridge.hub import Event
from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.isolation.stops import merge_stops
from tickbridge.running.launcher import Watch
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.route import Advance, RouteStep, Steer, Switch
from tickbridge.testing.explore.agent.game import LEAST_PERIOD, AgentGame, Observation
from tickbridge.testing.explore.executor import Execution, Executor, OutOfTicks, Setup
from tickbridge.testing.explore.playthrough import START, Playthrough
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.walking.moves import Burst, choice_name
from tickbridge.testing.walking.pilot import Answer, Pilot
from tickbridge.testing.walking.steering import HELD
from tickbridge.testing.walking.trail import DECISIONS_PER_SECOND, Place, Sample, Trail

_LONGEST_TRAIL = 600  # decisions


class AgentExecutor(Executor):
    """Each choice of the agent but the first of its branch is an action, named by `choice_name`.

    The agent resets its level itself, so a game is an episode and only a proof gets a new process:
    a launch takes ten times as long as an attempt. In a route each decision takes as many ticks as
    the very first did, while the budget counts those that are really played.

    Attributes:
        exchanges_a_tick: For finding a tick in a recording.
    """

    def __init__(self, run: RunSpec, settings: ExploreSettings) -> None:
        if settings.actions or settings.skip_actions or settings.skip:
            raise InputError("Only in a Godot game can actions and controls be chosen by name.")
        super().__init__(run, settings)
        self.exchanges_a_tick = 0.0
        self._launched = replace(self.run, wait="zmq", ignore_errors=())
        self._watch = Watch(
            self._launched,
            strict=False,
            quiet=True,
            on_error=self._hear_error,
            on_event=self._hear_event,
        )
        self._game: AgentGame | None = None
        self._now = Observation(Sample(None), is_over=True)
        self._is_between_games = False
        self._period = 0
        self._longest_wait = LEAST_PERIOD
        self._tick = 0  # of the running game, which may be ahead of its playthrough
        self._choices: dict[str, tuple[int, int]] = {}  # by name, the branch and the choice
        self._held: set[str] = set()
        self._reached: set[str] = set()
        self._places: deque[Place] = deque(maxlen=_LONGEST_TRAIL)

    @property
    def is_over(self) -> bool:
        return self._now.is_over

    def close(self) -> None:
        self._end_process()

    def restart(self, recording: Path | None = None, *, is_new_process: bool = False) -> None:
        self.end()
        if recording:
            self._end_process()
        self.games += 1
        self.playthrough, self._recording, self._tick = START, recording, 0
        self._held.clear()
        self._places.clear()
        try:
            self._is_between_games = self._game is not None
            self._game = game = self._game or self._launch(recording)
            self._now = game.reset()
            self._is_between_games = False
            if not self._period:
                self._measure(game)
        except EngineLostError as error:
            if self.games == 1:
                raise
            self._lose_process(error)

    def keep(self) -> None:
        """An agent's game cannot be copied."""

    def perform(self, *steps: RouteStep) -> Execution:
        """The value of a `Steer` is its trail."""
        self.heartbeat()
        taken: list[RouteStep] = []
        value = None
        try:
            for step in steps:
                self._play_until(step.tick)
                if self.is_over:
                    break
                taken.append(msgspec.structs.replace(step, tick=self._tick))
                value = self._take(step)
        except OutOfTicks:
            self._end_game()
            raise
        if steps:
            taken.append(Advance(tick=self._tick, ticks=0))
            self.playthrough = Playthrough(self.playthrough, tuple(taken), self._tick)
        if value:
            value.route = self.playthrough
        hits, incidents = self._take_hits(), self._take_incidents()
        return Execution(self.playthrough, hits, incidents, value, (), self.is_over)

    def call(self, command: str, *arguments: Any) -> Any:
        """It answers those of the addon's commands that an agent can."""
        match command.rpartition(".")[2]:
            case "get_scene":
                return self._now.scene
            case "get_trail":
                return list(self._places)
            case "describe":
                return self._trail([self._now.sample], self._now.scene)
            case "fingerprint" if self._game and not self.is_over:
                return self._game.take_fingerprint()
        return None

    def _launch(self, recording: Path | None) -> AgentGame:
        on_failure = partial(self._note_unwritten, recording)
        return AgentGame(self._launched, self._watch, self._settings.player, recording, on_failure)

    def _measure(self, game: AgentGame) -> None:
        branches = enumerate(game.sizes)
        pairs = [(branch, choice) for branch, size in branches for choice in range(1, size)]
        self._choices = {choice_name(*pair): pair for pair in pairs}
        self.setup = Setup(pressed=list(self._choices))
        self._period, ticks, exchanges = LEAST_PERIOD, self.ticks, game.exchanges
        with suppress(OutOfTicks):
            self._decide(())
        self._period = max(self.ticks - ticks, LEAST_PERIOD)
        self.tick_rate = self._period * DECISIONS_PER_SECOND
        self.exchanges_a_tick = (game.exchanges - exchanges) / self._period
        self.restart()

    def _take(self, step: RouteStep) -> Trail | None:
        if isinstance(step, Steer):
            return self._steer(step)
        if isinstance(step, Switch):
            (self._held.add if step.down else self._held.discard)(step.name)
        elif isinstance(step, Advance):
            self._play_until(self._tick + step.ticks)
        return None

    def _steer(self, step: Steer) -> Trail:
        burst, scene = msgspec.json.decode(step.plan, type=Burst), self._now.scene
        pilot, end = Pilot(burst, self._now.sample), self._tick + step.ticks
        start, steering = self._tick, pilot.steer()
        with suppress(StopIteration):
            bits = next(steering)
            while True:
                text, place = f"{self._tick - start} {bits}", self._now.sample.place
                self.log.hear_event(Event(engine=0, kind=HELD, text=text, position=place or ()))
                self._decide(c.name for index, c in enumerate(burst.controls) if bits >> index & 1)
                now, reached = self._now, frozenset(self._reached)
                is_last = now.is_over or now.scene != scene or self._tick + self._period > end
                bits = steering.send(Answer(now.sample._replace(held=bits), reached, is_last))
        trail = self._trail(pilot.samples, scene)
        trail.begun, trail.has_failed = pilot.begun, pilot.has_failed
        return trail

    def _trail(self, samples: Sequence[Sample], first_scene: str) -> Trail:
        scene, period = self._now.scene, self._period
        return Trail(
            samples, self.playthrough, self._tick, period, scene, first_scene, is_over=self.is_over
        )

    def _play_until(self, tick: int) -> None:
        for _ in range(ceil((tick - self._tick) / self._period)):
            if not self.is_over:
                self._decide(self._held)

    def _decide(self, names: Iterable[str]) -> None:
        game = self._game
        assert game
        if self.ticks + self._longest_wait > self.limit:
            raise OutOfTicks
        choices = [0] * len(game.sizes)
        for branch, choice in sorted(
            self._choices[name] for name in names if name in self._choices
        ):
            choices[branch] = choice
        start = game.ticks
        self._tick += self._period
        self._reached.clear()
        try:
            now = game.decide(choices)
        except EngineLostError as error:
            self.ticks += self._longest_wait  # The game did not say how many it played.
            self._lose_process(error)
            return
        self.ticks += game.ticks - start
        self._longest_wait = max(self._longest_wait, game.ticks - start)
        self._now = now._replace(scene=self._now.scene) if now.is_over else now
        self._places.extend([now.sample.place] if now.sample.place else [])

    def _hear_error(self, engine: int, error: ScriptError) -> None:
        if not self._is_between_games:
            self.log.hear_error(engine, error)

    def _hear_event(self, event: Event) -> None:
        if self._is_between_games and event.kind != "target":
            return  # The last episode plays on until the reset, by no route.
        if event.kind == "reached":  # As from the addon, its source is the tick.
            self._reached.add(event.text)
            event = replace(event, source=str(max(self._tick - self._period, 0)))
        self.log.hear_event(event)

    def _end_game(self) -> None:
        self._now = self._now._replace(is_over=True)
        if self._recording:
            self._end_process()

    def _lose_process(self, error: EngineLostError) -> None:
        self.log.hear_loss(error)
        self._end_process()

    def _end_process(self) -> None:
        game, self._game, self._recording = self._game, None, None
        self._now = self._now._replace(is_over=True)
        if game:
            self._unread = [n for n in self._unread if game.hub.describe_unread_parameters([n])]
            self.unread_parameters = game.hub.describe_unread_parameters(self._unread)
            game.close()
            self.stopped = merge_stops(self._watch.stopped)
