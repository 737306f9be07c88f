"""Plays a game for a short while, and notes all that it shows."""

from collections.abc import Callable
from math import inf
from time import perf_counter

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.policy import Policy
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.launcher import WatchedHub
from tickbridge.running.serving import Server
from tickbridge.testing.inspection.findings import BlindSpots, Faults, Finding, judge
from tickbridge.testing.inspection.ranges import BehaviorRanges
from tickbridge.testing.inspection.timing import Stopwatch

EXCHANGES = 300
# A game whose agents were all refused says no more, and is not worth the whole time-out.
_PATIENCE_AFTER_ERROR = 5.0
# Errors and exchanges in a row without a decision, as when every observation has a NaN.
_MOST_FRUITLESS = 1000


class Survey:
    """One run over a profiling hub with one engine, in lockstep.

    Args:
        steps: The agent steps to play, in place of `EXCHANGES` exchanges.
    """

    def __init__(
        self,
        hub: WatchedHub,
        policy_for: Callable[[BehaviorSpec], Policy],
        faults: Faults,
        steps: int | None,
    ) -> None:
        self.behaviors: dict[str, BehaviorRanges] = {}
        self.stopwatch = Stopwatch()
        self.exchanges = 0
        self._hub = hub
        self._faults = faults
        self._steps = steps
        self._blind_spots = BlindSpots()
        self._fruitless = 0
        self._after_error = False
        self._acts: list[tuple[float, float]] = []  # in this exchange: when, and for how long
        self._server = Server(
            hub,
            lambda spec: _Surveyed(policy_for(spec), self._ranges(spec), self._acts),
            steps=steps,
            timeout=hub.run.silence_limit,
            on_loss=self._lose,
            on_game_error=self._hear_error,
            on_exchange=self._count_exchange,
        )

    @property
    def agent_steps(self) -> int:
        return self._server.agent_steps

    @property
    def stopped(self) -> list[Stop]:
        return self._hub.watch.stopped

    @property
    def findings(self) -> list[Finding]:
        """The errors first. Ask once the hub is closed."""
        errors = [
            Finding("error", f"Script error: {each}") for each in self._hub.watch.script_errors
        ]
        warnings = [
            found
            for ranges in self.behaviors.values()
            for found in judge(ranges, self._blind_spots)
        ]
        return errors + self._faults.findings + warnings

    def play(self) -> None:
        """A game that fails on the way is reported among the findings.

        One that shows nothing at all raises its error.
        """
        try:
            self._server.run()
        except NoBatchError as silence:
            if not self._after_error:
                self._fail(silence)
        for spec in self._hub.behaviors.values():
            self._ranges(spec)

    def _ranges(self, spec: BehaviorSpec) -> BehaviorRanges:
        if spec.name not in self.behaviors:
            self.behaviors[spec.name] = BehaviorRanges(spec)
        return self.behaviors[spec.name]

    def _count_exchange(self, batches: object, answers: dict[str, Actions]) -> None:
        (engine,) = self._hub.engines
        if self.exchanges % 50 == 10:
            self._blind_spots.ask(self._hub)
        held = perf_counter() - self._acts[0][0]
        self.stopwatch.add(engine, held, sum(seconds for _, seconds in self._acts))
        self._acts.clear()
        self.exchanges += 1
        self._after_error, self._server.timeout = False, self._hub.run.silence_limit
        self._count_fruit(bool(answers))
        if self._steps is None and self.exchanges >= EXCHANGES:
            self._server.stop()

    def _hear_error(self, error: InputError) -> None:
        self._faults.add(error)
        self._after_error = True
        self._server.timeout = min(self._server.timeout or inf, _PATIENCE_AFTER_ERROR)
        self._count_fruit(False)

    def _count_fruit(self, decided: bool) -> None:
        self._fruitless = 0 if decided else self._fruitless + 1
        if self._fruitless >= _MOST_FRUITLESS:
            self._server.stop()

    def _lose(self, error: EngineLostError) -> None:
        if not (error.quit and self.exchanges):
            self._fail(error)

    def _fail(self, error: NoBatchError | EngineLostError) -> None:
        if not (self.exchanges or self._after_error or self._hub.watch.script_errors):
            raise error
        self._faults.add(error)


class _Surveyed:
    """A policy that notes what it is shown, and times itself."""

    def __init__(
        self, policy: Policy, ranges: BehaviorRanges, acts: list[tuple[float, float]]
    ) -> None:
        self._policy, self._ranges, self._acts = policy, ranges, acts

    def act(self, batch: Batch) -> Actions:
        received = perf_counter()
        self._ranges.add(batch)
        started = perf_counter()
        actions = self._policy.act(batch)
        self._acts.append((received, perf_counter() - started))
        return actions
