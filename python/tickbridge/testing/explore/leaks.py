"""The objective of nodes that grow without bound, as time passes or as some moves are repeated.

A count of all nodes only raises the suspicion, since games add enemies and buildings on purpose.
A leak is one kind of node that grows at a steady rate for as long as the same is done again.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from tickbridge.testing.driver import census
from tickbridge.testing.driver.census import Census, Growth, find_growth
from tickbridge.testing.driver.route import Advance, AnyStep, RouteStep
from tickbridge.testing.driver.telling import tell_route
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.operating.moves import WAIT, Option
from tickbridge.testing.explore.operating.stage import Operating
from tickbridge.testing.explore.operating.view import View
from tickbridge.testing.explore.playthrough import Playthrough, least_end
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.scripted.lasting import spell_no_leak

KIND = "leak"
_LONGEST_LOOP = 4  # screens
_SHORTEST_ROUND = 40  # ticks. No person repeats anything faster for long.
_LEAST_MOVES = 3  # of one sort on one screen, before it is tried by itself
_LEAST_RISE = 0.6  # nodes for each round of a loop
_FIRST_WINDOWS = 4  # that the search plays. The proof plays them all.
_SHARE, _ALLOWANCE = 0.04, 2000  # of the ticks, and ticks, for loops that prove harmless
_MOST_CANDIDATES = 4
_MOST_MOVES = 10_000  # sorts
_IDLE: list[RouteStep] = [Advance(ticks=150)]

_Signature = tuple[object, ...]  # a screen, and then a sort of move or the other screens of a loop


@dataclass(slots=True)
class _Move:
    """The latest steps of its sort, and how many nodes all of that sort have added."""

    steps: list[RouteStep]
    count: int = 0
    added: int = 0

    @property
    def rise(self) -> float:
        return self.added / self.count


class Leaks(Objective):
    """It adds itself to the fuzzer, and watches the moves of the operating stage."""

    kinds = (KIND,)

    def __init__(self, fuzzer: Fuzzer, operating: Operating) -> None:
        self._fuzzer, self._executor = fuzzer, fuzzer.executor
        self._stays: dict[_Signature, _Move] = {}
        self._exits: dict[int, dict[int, _Move]] = defaultdict(dict)  # by both screens
        self._shortest: dict[object, Playthrough] = {}  # by screen
        self._tried: set[_Signature] = set()
        self._suspect: tuple[_Signature, Playthrough, list[RouteStep]] | None = None
        self._wasted_ticks = 0
        self._known: set[str] = set()  # the kinds that have been candidates
        fuzzer.objectives.append(self)
        operating.watchers.append(self)

    def follow_move(
        self, before: View, after: View | None, option: Option, member: object, effect: float
    ) -> None:
        if after is None or len(self._stays) + len(self._exits) > _MOST_MOVES:
            return
        playthrough, is_wait = self._executor.playthrough, option.verb == WAIT
        if playthrough.tick <= self._shortest.setdefault(after.screen, playthrough).tick:
            self._shortest[after.screen] = playthrough
        signature: _Signature = (after.screen,) if is_wait else (after.screen, option.arms[0])
        if after.screen == before.screen:
            move = self._stays.setdefault(signature, _Move([]))
        else:
            move = self._exits[before.screen].setdefault(after.screen, _Move([]))
        move.count += 1
        move.added += after.nodes - before.nodes
        if after.screen == before.screen:
            loop = [move] * (move.count >= _LEAST_MOVES and move.rise >= _LEAST_RISE)
        else:
            way = self._find_way(after.screen, before.screen)
            signature, loop = (after.screen, *way), [*way.values(), move] if way else []
        if loop or after.screen != before.screen:
            move.steps = _IDLE if is_wait else _last_move(playthrough)
        if sum(each.rise for each in loop) >= _LEAST_RISE and signature not in self._tried:
            steps = [step for each in loop for step in each.steps]
            rest = _SHORTEST_ROUND - least_end(steps)
            steps += [Advance(ticks=rest)] * (rest > 0)
            self._suspect = self._suspect or (signature, playthrough, steps)

    def follow_attempt(self, view: View) -> None:
        suspect, self._suspect = self._suspect, None
        allowance = _ALLOWANCE + _SHARE * self._executor.ticks
        if (
            suspect is None
            or self._wasted_ticks > allowance
            or len(self._known) >= _MOST_CANDIDATES
        ):
            return
        signature, playthrough, loop = suspect
        began = self._executor.ticks
        growth = None
        # If time alone leaks, every loop seems to. So waiting is tried first.
        for name, steps in ((signature[:1], _IDLE), (signature, loop)):
            if name not in self._tried and not growth:
                if self._fuzzer.return_to(playthrough):
                    growth, loop = self._measure(steps, _FIRST_WINDOWS), steps
                self._tried.add(name)
        if growth:
            self._known.add(growth.kind)
        if growth and not self._is_ignored(growth):
            message = growth.describe(_FIRST_WINDOWS * census.SECONDS / census.WINDOWS)
            details: dict[str, Any] = {"loop": msgspec.to_builtins(loop)}
            found = Candidate(KIND, growth.kind, message, self._fuzzer.scene, details=details)
            self._fuzzer.report(found, playthrough)
            shortest = self._shortest[signature[0]]
            is_shorter = shortest is not playthrough and self._fuzzer.return_to(shortest)
            if is_shorter and self._measure(loop, 1, growth.kind):
                found.take_route(shortest)
        else:
            self._wasted_ticks += self._executor.ticks - began

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        """A shorter route need only begin to show it. The recorded proof shows it all."""
        executor = self._executor
        loop = msgspec.convert(candidate.details["loop"], list[AnyStep])
        if executor.perform(*route).failed:
            return False
        growth = self._measure(
            loop, census.WINDOWS if executor.is_recording else 1, candidate.cause
        )
        if growth is None:
            return False
        if executor.is_recording:
            is_idle = all(isinstance(step, Advance) for step in loop)
            steps = " ".join(tell_route(loop, executor.tick_rate))
            how = "Time alone does it." if is_idle else f"Repeat this to see it: {steps}"
            candidate.message = f"{growth.describe(census.SECONDS)} {how}"
            candidate.test_ending = spell_no_leak(loop)
        return True

    def cost(self, candidate: Candidate) -> int:
        loop = msgspec.convert(candidate.details["loop"], list[AnyStep])
        return census.SECONDS * self._executor.tick_rate + 2 * least_end(loop)

    def settle(self, candidate: Candidate) -> None:
        """Growth that was not seen to last is no finding."""
        if not candidate.confirmed:
            self._fuzzer.candidates.remove(candidate)

    def _find_way(self, source: int, destination: int) -> dict[int, _Move]:
        """The moves of a shortest known way, by the screens that they lead to. It may be empty."""
        ways: dict[int, dict[int, _Move]] = {source: {}}
        queue = [source]
        for screen in queue:  # It grows meanwhile.
            for following, move in self._exits.get(screen, {}).items():
                if following not in ways and len(ways[screen]) + 1 < _LONGEST_LOOP:
                    ways[following] = ways[screen] | {following: move}
                    queue.append(following)
        return ways.get(destination, {})

    def _is_ignored(self, growth: Growth) -> bool:
        message = growth.describe(census.SECONDS)
        return any(text in message for text in self._executor.run.ignore_errors)

    def _measure(self, loop: Sequence[RouteStep], windows: int, kind: str = "") -> Growth | None:
        """Repeats the loop in the running game, for as long as that kind or a new one grows."""

        def counts(each: str) -> bool:
            return each == kind if kind else each not in self._known

        executor, growth = self._executor, None
        executor.perform(*loop)  # The first round may make what later ones use.
        began, censuses = executor.tick, []
        for window in range(windows + 1):
            end = began + census.SECONDS * executor.tick_rate * window // census.WINDOWS
            while executor.tick < end:
                execution = executor.perform(*loop)
                if execution.failed or execution.is_over:
                    return None
            if (reply := executor.call(census.COMMAND, not window)) is None:
                return None
            censuses.append(msgspec.convert(reply, Census))
            if window and (growth := find_growth(censuses, counts)) is None:
                return None
        return growth


def _last_move(playthrough: Playthrough) -> list[RouteStep]:
    """Its last input with the waits after that, so that they can begin at any tick."""
    parts = playthrough.lineage()
    last = next((p for p in parts if not all(isinstance(s, Advance) for s in p.steps)), None)
    if last is None:
        return _IDLE
    settling = [Advance(ticks=playthrough.tick - last.tick)] * (playthrough.tick > last.tick)
    return [*(replace(step, tick=0) for step in last.steps), *settling]
