"""The findings `stuck` and `out_of_world`."""

from collections.abc import Iterable, Sequence

from tickbridge.testing.driver.route import ByName, RouteStep, WaitFor
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.explore.walking.game import WalkedGame
from tickbridge.testing.walking.hazards import MESSAGES, Hazard


class HazardFindings(Objective):
    """The walking search has judged each. Its route ends with the wait, or with some struggle."""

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
            candidate = hazard_candidate(hazard)
            if fuzzer.report(candidate, hazard.route) is candidate:
                self._hazards[candidate] = hazard
        for candidate, hazard in self._hazards.items():
            candidate.count = max(candidate.count, hazard.count)

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        self._fuzzer.executor.perform(*route)
        trail = self._game.describe()
        end, tolerance = candidate.details.get("end"), candidate.details.get("tolerance")
        is_judged = candidate.kind != "stuck" or candidate in self._hazards
        if not (is_judged and isinstance(end, Sequence) and isinstance(tolerance, float)):
            self._game.search.offer(trail)  # There may be a way out by now. The search will tell.
            return False
        player = (ByName(trail.player or "Player"),)
        candidate.assertions = [
            WaitFor(
                subject="property",
                target=player,
                property="global_position",
                value=[round(number, 2) for number in end],
                tolerance=round(tolerance, 2),
                negated=True,
                timeout=0,
            )
        ]
        return trail.samples[-1].is_left_at(tuple(end), tolerance)

    def cost(self, candidate: Candidate) -> int:
        return 0

    def shortcuts(self, candidate: Candidate) -> Iterable[Sequence[RouteStep]]:
        return ()  # Each would have to be judged anew.


def hazard_candidate(hazard: Hazard) -> Candidate:
    where = ", ".join(f"{number:.0f}" for number in hazard.position)
    return Candidate(
        hazard.kind,
        f"{hazard.scene} ({where})",
        MESSAGES[hazard.kind],
        hazard.scene,
        hazard.position,
        trail=[tuple(round(number, 2) for number in place) for place in hazard.trail],
        details={"end": list(hazard.end), "tolerance": hazard.tolerance},
    )
