"""Plays a game for a short while, and notes all that it shows."""

from collections.abc import Callable
from time import perf_counter

from tickbridge.batch import Actions
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.hub import Hub
from tickbridge.inspection.findings import Faults, Finding, judge
from tickbridge.inspection.ranges import BehaviorRanges
from tickbridge.inspection.timing import Stopwatch
from tickbridge.policy import Policy
from tickbridge.specs import BehaviorSpec

EXCHANGES = 300
# A game whose agents were all refused says no more, and is not worth the whole time-out.
_PATIENCE_AFTER_ERROR = 5.0
# Errors and exchanges in a row without a decision, as when every observation has a NaN.
_MOST_FRUITLESS = 1000


class Survey:
    """One run over a profiling hub with one engine, in lockstep."""

    def __init__(
        self, hub: Hub, policy_for: Callable[[BehaviorSpec], Policy], faults: Faults
    ) -> None:
        self.behaviors: dict[str, BehaviorRanges] = {}
        self.stopwatch = Stopwatch()
        self.exchanges = 0
        self._hub = hub
        self._policy_for = policy_for
        self._policies: dict[str, Policy] = {}
        self._faults = faults

    @property
    def agent_steps(self) -> int:
        return sum(behavior.agent_steps for behavior in self.behaviors.values())

    @property
    def findings(self) -> list[Finding]:
        """The errors first."""
        warnings = [found for ranges in self.behaviors.values() for found in judge(ranges)]
        return self._faults.findings + warnings

    def play(self, steps: int | None, timeout: float) -> None:
        """Plays `steps` agent steps, or else `EXCHANGES` exchanges.

        A game that fails on the way is reported among the findings. One that shows nothing at all
        raises its error.
        """
        errors_in_a_row = fruitless = 0
        while fruitless < _MOST_FRUITLESS and not self._is_complete(steps):
            steps_before = self.agent_steps
            try:
                self._exchange(min(timeout, _PATIENCE_AFTER_ERROR) if errors_in_a_row else timeout)
                errors_in_a_row = 0
            except _GameError:
                errors_in_a_row += 1
            except (NoBatchError, EngineLostError) as error:
                if not (self.exchanges or errors_in_a_row):
                    raise
                expected = error.quit if isinstance(error, EngineLostError) else errors_in_a_row
                if not expected:
                    self._faults.add(error)
                break
            fruitless = fruitless + 1 if self.agent_steps == steps_before else 0
        self._meet_behaviors()

    def _is_complete(self, steps: int | None) -> bool:
        return self.exchanges >= EXCHANGES if steps is None else self.agent_steps >= steps

    def _exchange(self, timeout: float) -> None:
        try:
            batches = self._hub.receive(timeout)
        except NoBatchError:
            raise
        except InputError as error:
            self._faults.add(error)
            raise _GameError from error
        received = perf_counter()
        (engine,) = self._hub.engines
        self._meet_behaviors()
        actions: dict[str, Actions] = {}
        policy_seconds = 0.0
        for name, batch in batches.items():
            self.behaviors[name].add(batch)
            if name not in self._policies:
                self._policies[name] = self._policy_for(self.behaviors[name].spec)
            started = perf_counter()
            actions[name] = self._policies[name].act(batch)
            policy_seconds += perf_counter() - started
        self.stopwatch.add(engine, perf_counter() - received, policy_seconds)
        self._hub.send(actions)
        self.exchanges += 1

    def _meet_behaviors(self) -> None:
        for name, spec in self._hub.behaviors.items():
            if name not in self.behaviors:
                self.behaviors[name] = BehaviorRanges(spec)


class _GameError(Exception):
    """The game reported an error and plays on. A policy's own errors end the run instead."""
