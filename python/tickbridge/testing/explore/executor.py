"""Plays steps in one game, returns to what was played before, and keeps to the budget of ticks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tickbridge.errors import (
    ArgumentError,
    BridgeError,
    EngineLostError,
    InputError,
    UnknownCommandError,
)
from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.running.coverage.counters import Hits
from tickbridge.running.isolation.stops import Stop, merge_stops
from tickbridge.running.launcher import Relauncher
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.driver import Driver, StepError
from tickbridge.testing.driver.route import ByName, RouteStep, Target
from tickbridge.testing.explore.incidents import TROUBLES, Incident, IncidentLog
from tickbridge.testing.explore.playthrough import (
    START,
    Playthrough,
    as_timed,
    latest_end,
    least_end,
)
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.snapshots import Snapshots

HANG_SECONDS = 20.0
PARAMETER = "tickbridge.search"  # With it, Godot's addon offers the commands of that prefix.
_WORTH_A_SNAPSHOT = 40  # ticks of a return
_ERRORS = 2  # that a playthrough remembers
_SKIPPED = "tickbridge.skipped"
_SHORT_LIFE = 2.0  # seconds
_NO_HITS = Hits(np.zeros(0, np.int64), np.zeros(0, np.int64))


class OutOfTicks(Exception):  # noqa: N818
    """The next step might pass the executor's `limit`. The game is as the steps before left it."""


class Setup(msgspec.Struct, frozen=True):
    """The game's actions: those to press, those never to, and those that a mouse button fires."""

    pressed: list[str] = []
    left_out: list[str] = []
    by_mouse: list[str] = []


@dataclass(frozen=True, slots=True)
class Execution:
    """What came of some steps.

    Attributes:
        playthrough: All that the game has been given, up to the end of these steps.
        value: The last step's result.
        failed: The steps that could not be done. Those after them were taken all the same.
        is_over: The game has quit, crashed or hung.
    """

    playthrough: Playthrough
    hits: Hits
    incidents: tuple[Incident, ...]
    value: Any = None
    failed: tuple[RouteStep, ...] = ()
    is_over: bool = False


def as_explored(run: RunSpec) -> RunSpec:
    """How one game of an exploration is launched. A route repeats in any driver of this run."""
    return replace(
        run,
        instances=1,
        seed=run.seed or 0,
        mode="lockstep",
        unattended=True,
        timeout=run.timeout or (None if run.show else HANG_SECONDS),
        startup_timeout=run.startup_limit,
    )


class Executor:
    """It has no game until `restart` or `return_to`.

    Attributes:
        ticks: Of all its games so far.
        limit: The most that `ticks` may become.
        playthrough: Of the game that runs, or that ran last.
        games: Grows each time that another game takes the place of the running one.
        first_calls: Commands with their arguments, which each fresh game gets at its tick 0.
        counts: Each counter of `code_map`, over all its games.
        troubles: Each script error, failed check and crash with its playthrough, until it is taken.
        short_lives: How many games in a row have quit as soon as they had started.
        has_snapshots: The last try to take one worked.
        skipped: The names to skip that something has had.
        heartbeat: Is called before any steps are performed.
        unwritten: The recordings that could not be written, each with the reason.
    """

    def __init__(self, run: RunSpec, settings: ExploreSettings) -> None:
        self.run = as_explored(run)
        self.ticks = 0
        self.limit: float = inf
        self.playthrough = START
        self.games = 0
        self.setup = Setup()
        self.first_calls: list[tuple[Any, ...]] = []
        self.tick_rate = 60
        self.code_map = CodeMap()
        self.counts = np.zeros(0, np.int64)
        self.log = IncidentLog(run.ignore_errors)
        self.errors_met: dict[str, str] = {}  # texts by source, since the last restart
        self.troubles: list[tuple[Incident, Playthrough]] = []
        self.short_lives = 0
        self.skipped: set[str] = set()
        self.has_snapshots = False
        self.heartbeat: Callable[[], None] = lambda: None
        self.stopped: list[Stop] = []
        self.unwritten: dict[Path, str] = {}
        self.unread_parameters = ""
        self._unread = list(run.parameters)
        self._launched = replace(
            self.run,
            parameters={**run.parameters, PARAMETER: 1},
            wait="zmq",  # Moves are milliseconds apart, and spinning takes a core.
            ignore_errors=(),
            coverage=True,
        )
        self._settings = settings
        self._relauncher = Relauncher()
        self._snapshots = Snapshots()
        self._driver: Driver | None = None
        self._recording: Path | None = None
        self._last_hits = _NO_HITS  # of a game that was lost

    @property
    def is_over(self) -> bool:
        return self._driver is None

    @property
    def is_recording(self) -> bool:
        return self._recording is not None

    @property
    def tick(self) -> int:
        """The running game's own."""
        return self.playthrough.tick

    def close(self) -> None:
        try:
            self._end_game()
        finally:
            self._relauncher.close()
            self._snapshots = Snapshots()

    def end(self) -> tuple[Incident, ...]:
        """Ends the game, and returns the errors that it had only printed so far."""
        self._end_game()
        return self._take_incidents()

    def restart(self, recording: Path | None = None, *, is_new_process: bool = False) -> None:
        """Begins a fresh game, which may be a copy unless it is to be a new process."""
        self.end()
        self.games += 1
        self.playthrough, self._recording, self.errors_met = START, recording, {}
        try:
            driver = self._driver = Driver(
                self._launched,
                recording=recording,
                on_recording_failure=partial(self._note_unwritten, recording),
                relauncher=None if is_new_process else self._relauncher,
                listener=self.log,
                quiet=True,
            )
        except EngineLostError as error:
            if self.games == 1:
                raise
            self._lose(error)
            return
        self.tick_rate, self.code_map = driver.tick_rate, driver.hub.coverage.map
        if len(self.counts) != self.code_map.size:
            self.counts = np.zeros(self.code_map.size, np.int64)
        self._begin()

    def keep(self) -> None:
        """Makes returns to the present playthrough cheap, where the platform allows."""
        is_kept = self._snapshots.nearest(self.playthrough) is self.playthrough
        if self._driver is None or is_kept:
            return
        try:
            saved = self._driver.snapshot()
        except EngineLostError as error:
            self._lose(error)
            return
        self.has_snapshots = saved is not None
        if saved:
            self._snapshots.add(self.playthrough, saved)

    @property
    def unkept_ticks(self) -> int:
        """What a later return to the present playthrough would take."""
        return self.tick - self._snapshots.nearest(self.playthrough).tick

    def cost_of_return(self, playthrough: Playthrough) -> int:
        """The ticks that `return_to` would take now."""
        return playthrough.tick - self._nearest(playthrough).tick

    def return_to(self, playthrough: Playthrough) -> Execution:
        """Afterwards `self.playthrough` is that one, unless the game went another way."""
        while True:
            base = self._nearest(playthrough)
            if self.ticks + playthrough.tick - base.tick > self.limit:
                raise OutOfTicks
            if (base is self.playthrough and not self.is_over) or self._resume(base):
                break
        execution = self.perform(*playthrough.route(since=base))
        if execution.is_over or self.tick != playthrough.tick:
            return execution
        playthrough.errors = self.playthrough.errors
        self.playthrough = playthrough
        if playthrough.tick - base.tick >= _WORTH_A_SNAPSHOT:
            self.keep()
        return replace(execution, playthrough=playthrough)

    def perform(self, *steps: RouteStep) -> Execution:
        """A step begins at its `tick`, or with 0 at once. In a game that is over, none does.

        Raises:
            OutOfTicks: Its incidents and hits come with the next execution.
        """
        self.heartbeat()
        value, failed = None, []
        while steps and (driver := self._driver):
            batch, known = self._affordable(steps), len(driver.route)
            try:
                value = driver.perform(*batch)
            except StepError:
                value = None
                failed.append(driver.route[-1])
            except EngineLostError as error:
                # The game did not say how far it came.
                self._extend(as_timed(batch, self.tick), least_end(batch, self.tick))
                self._lose(error)
                break
            taken = driver.route[known:]
            self._extend(taken, driver.tick)
            steps = steps[len(taken) :]
        if self.tick > _SHORT_LIFE * self.tick_rate:
            self.short_lives = 0
        hits, incidents = self._take_hits(), self._take_incidents()
        return Execution(self.playthrough, hits, incidents, value, tuple(failed), self.is_over)

    def call(self, command: str, *arguments: Any) -> Any:
        """One of the game's commands, which must not change the game. `None` if that is over."""
        if self._driver is None:
            return None
        try:
            return self._driver.call(command, *arguments)
        except EngineLostError as error:
            self._lose(error)
            return None

    def name_node(self, path: str) -> Target:
        """A target that a person can read, and that matches only this node of those that show."""
        try:
            (target,) = self._driver.name_nodes([path]) if self._driver else [()]
        except EngineLostError as error:
            self._lose(error)
            target = ()
        except StepError:  # It is gone, so the step will fail as any other does.
            target = ()
        return target or (ByName(path),)

    def _nearest(self, playthrough: Playthrough) -> Playthrough:
        """The latest part of it that a game can go on from."""
        kept = self._snapshots.nearest(playthrough)
        for part in playthrough.lineage():
            if part is kept or (part is self.playthrough and not self.is_over):
                return part
        return START

    def _resume(self, playthrough: Playthrough) -> bool:
        """Fails if its snapshot has been lost."""
        if playthrough is START:
            self.restart()
            return True
        self.end()
        self.games += 1
        with suppress(EngineLostError):
            saved = self._snapshots.use(playthrough)
            self._driver = Driver.resume(saved, listener=self.log, quiet=True)
        if self._driver is None:
            self._snapshots.drop(playthrough)
            return False
        self.playthrough, self._recording = playthrough, None
        return True

    def _take_incidents(self) -> tuple[Incident, ...]:
        incidents = self.log.take()
        self.troubles += [(each, self.playthrough) for each in incidents if each.kind in TROUBLES]
        met = {each.source: each.text for each in incidents if each.kind == "script_error"}
        self.errors_met |= met
        if self.playthrough is not START:
            self.playthrough.errors = (*dict.fromkeys((*self.playthrough.errors, *met)),)[:_ERRORS]
        self.skipped.update(each.text for each in incidents if each.kind == _SKIPPED)
        return incidents

    def _begin(self) -> None:
        wanted = self._settings
        lists = ("actions", "skip_actions", "skip", "reach")
        choices = {name: list(getattr(wanted, name)) for name in lists}
        try:
            setup = self.call(f"{PARAMETER}.begin", choices | {"player": wanted.player or ""})
        except ArgumentError as error:
            raise InputError(str(error)) from None
        except UnknownCommandError:
            raise InputError(
                "The game has the addon of an earlier tickbridge. Run `tickbridge install` on its "
                "project, and if this is an export, export it again."
            ) from None
        self.setup = msgspec.convert(setup, Setup) if setup else self.setup
        for command in self.first_calls:
            self.call(*command)

    def _affordable(self, steps: Sequence[RouteStep]) -> Sequence[RouteStep]:
        last_tick, tick = self.tick + self.limit - self.ticks, self.tick
        for count, step in enumerate(steps):
            if (tick := latest_end(step, tick)) > last_tick:
                if not count:
                    raise OutOfTicks
                return steps[:count]
        return steps

    def _extend(self, steps: Sequence[RouteStep], tick: int) -> None:
        self.ticks += tick - self.tick
        self.playthrough = Playthrough(
            self.playthrough, tuple(steps), tick, (), self.playthrough.errors
        )

    def _take_hits(self) -> Hits:
        if self._driver is None:
            hits, self._last_hits = self._last_hits, _NO_HITS
            return hits
        hits = self._driver.hub.coverage.take_hits()
        self.counts[hits.counters] += hits.times
        return hits

    def _lose(self, error: EngineLostError) -> None:
        self.log.hear_loss(error)
        self.short_lives += error.quit and self.tick <= _SHORT_LIFE * self.tick_rate
        hits = self._take_hits()
        self._end_game()
        self._last_hits = hits

    def _end_game(self) -> None:
        if (driver := self._driver) is None:
            return
        self._take_hits()
        self._driver = None
        driver.close()
        self.stopped = merge_stops([*self.stopped, *driver.hub.watch.stopped])
        if self.tick:  # A parameter that any one game has read is no misspelt one.
            describe = driver.hub.describe_unread_parameters
            self._unread = [name for name in self._unread if describe([name])]
            self.unread_parameters = describe(self._unread)

    def _note_unwritten(self, recording: Path | None, error: BridgeError) -> None:
        if recording:
            self.unwritten[recording] = str(error)
