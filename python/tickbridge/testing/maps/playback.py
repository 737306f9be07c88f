"""Plays a route on the driver, or replays a recording, and stops the game for pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from time import monotonic
from typing import Protocol

from tickbridge.bridge.hub import Event, Hub
from tickbridge.recording import Recording
from tickbridge.recording.replayer import Replayer
from tickbridge.running.launcher import Watch
from tickbridge.running.launcher.display import has_display
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.driver import Driver, StepError
from tickbridge.testing.driver.route import Advance, Click, Drag, Hover, Point
from tickbridge.testing.driver.timing import least_ticks
from tickbridge.testing.maps.cues import Cue, RecordingCue, RouteCue
from tickbridge.testing.maps.surveyor import Surveyor

FIRST_DRAWN_TICK = 2  # Godot has laid out and drawn nothing before it.
STILLS_A_SECOND = 8

_LONGEST_WAIT = 600  # ticks between two looks at the clock
_POINTING = (Click, Drag, Hover, Point)


class OutOfTimeError(Exception):
    """The time for pictures is over."""


@dataclass(frozen=True)
class Pause:
    """The game stands still.

    Attributes:
        seconds: Of the game's time, from its start.
        exchange: Of a recording.
        driver: Of a route.
    """

    surveyor: Surveyor
    draws: bool
    seconds: float
    exchange: int | None = None
    driver: Driver | None = None

    def shows(self, scene: str | None) -> bool:
        """False only if the game is known to be in another scene."""
        return not (scene and self.driver) or self.driver.list_screen().scene in (scene, "")

    def find_pointer(self) -> tuple[float, float] | None:
        """From 0 to 1 each way, if the route has put it anywhere."""
        if not (self.driver and any(isinstance(s, _POINTING) for s in self.driver.route)):
            return None
        screen = self.driver.list_screen()
        (x, y), (width, height) = screen.pointer, screen.size
        return None if screen.captured else (x / width, y / height)


class Shot(Protocol):
    """Takes what it needs at its cue, and at pauses in the `lead_in` seconds before."""

    @property
    def cue(self) -> Cue: ...
    @property
    def lead_in(self) -> float: ...
    def take(self, pause: Pause, is_cue: bool) -> None: ...


class Playback:
    """One game for shots whose cues all lie on the way to one of them.

    Attributes:
        waiting: The shots whose cues have not come.
        has_paused: The game has started, and has given a picture or a level's shapes.
        has_differed: The game did not do what it did when it was first played.
    """

    def __init__(self, run: RunSpec, shots: Sequence[Shot], draws: bool, deadline: float) -> None:
        self.waiting = list(shots)
        self.has_paused = self.has_differed = False
        self._run = run
        self._draws = draws
        self._deadline = deadline

    def play(self, cue: Cue) -> None:
        """Raises `OutOfTimeError` past the deadline, and `BridgeError` if the game fails."""
        if isinstance(cue, RouteCue):
            self._play_route(cue)
        else:
            self._replay(cue)

    def hear_error(self, engine: int, error: ScriptError) -> None:
        """The errors are those that are being filmed, and must not cut a step short."""

    def hear_event(self, event: Event) -> None:
        pass

    def _play_route(self, route: RouteCue) -> None:
        run = self._run_for_pictures(has_cameras=False)
        with Driver(run, drawn=self._draws, listener=self, quiet=True) as driver:
            surveyor = Surveyor(driver.hub, self._deadline)
            for done, step in enumerate(route.steps):
                if isinstance(step, Advance):
                    self._idle(driver, surveyor, done, max(step.tick, driver.tick) + step.ticks)
                    continue
                self._idle(driver, surveyor, done, step.tick, least_ticks(step))
                if not self.waiting:
                    return
                try:
                    driver.perform(step)
                except StepError:
                    self.has_differed = True
            ticks = (shot.cue.tick for shot in self.waiting if isinstance(shot.cue, RouteCue))
            self._idle(driver, surveyor, len(route.steps), max(FIRST_DRAWN_TICK, 0, *ticks))

    def _idle(
        self, driver: Driver, surveyor: Surveyor, done: int, until: int, next_ticks: int = 0
    ) -> None:
        """Pauses now, and then as often as the shots need until that tick.

        Args:
            done: How many of the route's steps have been taken.
            next_ticks: How long the step that follows takes. Nothing can be filmed during it.
        """
        rate = driver.tick_rate
        while self.waiting:
            self._check_time()
            now = driver.tick
            pause = Pause(surveyor, self._draws, now / rate, driver=driver)
            stop = min(until, now + _LONGEST_WAIT)
            for shot in list(self.waiting):
                assert isinstance(shot.cue, RouteCue)
                end = max(shot.cue.tick, FIRST_DRAWN_TICK)
                start = max(end - ceil(shot.lead_in * rate), FIRST_DRAWN_TICK)
                inputs_left = any(not isinstance(s, Advance) for s in shot.cue.steps[done:])
                if now >= end and not inputs_left:
                    self._show(shot, pause, True)
                elif now < start:
                    stop = min(stop, start)
                    if shot.lead_in and now >= max(until, start - next_ticks, FIRST_DRAWN_TICK):
                        self._show(shot, pause, False)
                elif shot.lead_in:
                    self._show(shot, pause, False)
                    stop = min(stop, now + ceil(rate / STILLS_A_SECOND), end if now < end else stop)
            if now >= until or not self.waiting:
                return
            driver.perform(Advance(ticks=stop - now))

    def _replay(self, cue: RecordingCue) -> None:
        recording = Recording(cue.path)
        last = len(recording) - 1

        def exchange_of(shot: Shot) -> int:
            assert isinstance(shot.cue, RecordingCue)
            return last if shot.cue.exchange is None else min(shot.cue.exchange, last)

        rate = 0

        def on_exchange(exchange: int, hub: Hub) -> None:
            nonlocal rate
            self._check_time()
            surveyor = Surveyor(hub, self._deadline)
            rate = rate or surveyor.read_tick_rate()
            pause = Pause(surveyor, self._draws, hub.engines[0].ticks / rate, exchange)
            for shot in list(self.waiting):
                left = exchange_of(shot) - exchange
                if left <= 0:
                    self._show(shot, pause, True)
                elif left * pause.seconds / (exchange + 1) <= shot.lead_in and (
                    shot.lead_in and pause.seconds * rate >= FIRST_DRAWN_TICK
                ):
                    self._show(shot, pause, False)

        sensors = [sensor for spec in recording.behaviors.values() for sensor in spec.sensors]
        run = self._run_for_pictures(any(sensor.kind == "image" for sensor in sensors))
        replayer = Replayer(
            recording,
            run,
            watch=Watch(run, strict=False, quiet=True),
            drawn=self._draws,
            on_exchange=on_exchange,
            on_difference=lambda difference: True,
        )
        until = max(map(exchange_of, self.waiting))
        self.has_differed = replayer.run(engine=cue.engine, until=until) is not None

    def _show(self, shot: Shot, pause: Pause, is_cue: bool) -> None:
        shot.take(pause, is_cue)
        self.has_paused = True
        if is_cue:
            self.waiting.remove(shot)

    def _check_time(self) -> None:
        if monotonic() > self._deadline:
            raise OutOfTimeError

    def _run_for_pictures(self, has_cameras: bool) -> RunSpec:
        """In software, the other renderers take many times as long to start."""
        run = replace(self._run, startup_timeout=max(self._deadline - monotonic(), 1.0))
        is_free = self._draws and not (has_cameras or has_display())
        return replace(run, renderer="compatibility") if is_free else run
