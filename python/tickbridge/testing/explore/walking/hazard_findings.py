"""The findings `stuck` and `out_of_world`."""

from collections.abc import Sequence

from tickbridge.testing.driver.route import Advance, ByName, RouteStep, WaitFor
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.explore.walking.game import WalkedGame, cut_short
from tickbridge.testing.walking.hazards import MESSAGES, Hazard


class HazardFindings(Objective):
    """The walking search has judged each. Its assertions begin with the wait, or some struggle."""

    kinds = tuple(MESSAGES)

    def __init__(self, fuzzer: Fuzzer, game: WalkedGame) -> None:
        self._fuzzer, self._game = fuzzer, game
        self._hazards: dict[Candidate, Hazard] = {}

    def collect(self) -> None:
        fuzzer, news = self._fuzzer, self._game.search.hazards.news
        while news:
            hazard = news.pop(0)
            if fuzzer.candidates.near(hazard.kind, hazard.scene, hazard.position, hazard.radius):
                continue  # Another worker or an earlier run has it.
            candidate = self._describe(hazard)
            if fuzzer.report(candidate, cut_short(hazard.route, hazard.tick)) is candidate:
                self._hazards[candidate] = hazard
        for candidate, hazard in self._hazards.items():
            candidate.count = max(candidate.count, hazard.count)

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        *aftermath, check = candidate.assertions or [Advance(ticks=0)]
        self._fuzzer.executor.perform(*route, *aftermath)
        trail = self._game.describe()
        is_judged = candidate.kind != "stuck" or candidate in self._hazards
        if is_judged and isinstance(check, WaitFor):
            return trail.samples[-1].is_left_at(tuple(check.value), check.tolerance)
        self._game.search.offer(trail)  # There may be a way out by now. The search will tell.
        return False

    def cost(self, candidate: Candidate) -> int:
        return max((step.tick - candidate.tick for step in candidate.assertions), default=0)

    def may_shorten(self, candidate: Candidate) -> bool:
        return False  # Each would have to be judged anew.

    def _describe(self, hazard: Hazard) -> Candidate:
        check = WaitFor(
            subject="property",
            target=(ByName(hazard.player or "Player"),),
            property="global_position",
            value=[round(number, 2) for number in hazard.end],
            tolerance=round(hazard.tolerance, 2),
            negated=True,
            timeout=0,
        )
        aftermath = [step for step in hazard.route.route() if step.tick >= hazard.tick]
        where = ", ".join(f"{number:.0f}" for number in hazard.position)
        return Candidate(
            hazard.kind,
            f"{hazard.scene} ({where})",
            MESSAGES[hazard.kind],
            hazard.scene,
            hazard.position,
            trail=[tuple(round(number, 2) for number in place) for place in hazard.trail],
            assertions=[*aftermath, check],
        )
