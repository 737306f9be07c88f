"""The objective of what a game reports itself: script errors, failed checks and crashes."""

from collections.abc import Iterable, Sequence

from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.explore.candidates import Candidate, cause_of
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.incidents import HUNG, TROUBLES, Incident
from tickbridge.testing.explore.plugins import Objective

_MOST_CRASHES, _MOST_HANGS = 20, 3
_GRACE = (4, 12, 44)  # waits after a route's end, in which its trouble may still show
_LAST_STEPS = 12  # of a route, which are played one by one, so that it ends with the culprit
_LEAST_PIECE = 120  # ticks of the earlier steps that are played at once


class Troubles(Objective):
    """It also takes those that come while something else is proved."""

    kinds = TROUBLES

    def __init__(self, fuzzer: Fuzzer) -> None:
        self._fuzzer = fuzzer
        self._companions: Sequence[Incident] = ()  # of the last one that showed

    @property
    def keeps_crashing(self) -> bool:
        """Launches and time-outs take no ticks, so the budget would never end such a search."""
        crashes = [each for each in self._fuzzer.candidates if each.kind == "crash"]
        hangs = sum(each.count for each in crashes if each.cause == HUNG)
        return hangs >= _MOST_HANGS or sum(each.count for each in crashes) >= _MOST_CRASHES

    def check(self, execution: Execution) -> None:
        self.collect()

    def collect(self, *, only_new: bool = False) -> None:
        fuzzer = self._fuzzer
        troubles, fuzzer.executor.troubles = fuzzer.executor.troubles, []
        for incident, playthrough in troubles:
            known = fuzzer.candidates.get(incident.kind, cause_of(incident))
            if known and (only_new or not known.wants(playthrough)):
                known.count += not only_new
            else:
                found = Candidate(
                    incident.kind,
                    cause_of(incident),
                    incident.text,
                    fuzzer.scene,
                    incident.position or fuzzer.locate_player(),
                )
                fuzzer.report(found, playthrough)

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        fuzzer, executor = self._fuzzer, self._fuzzer.executor

        def is_among(incidents: Iterable[Incident]) -> bool:
            wanted = (candidate.kind, candidate.cause)
            return any((each.kind, cause_of(each)) == wanted for each in incidents)

        self._companions = ()
        for piece in [(), *_pieces(route), *([Advance(ticks=ticks)] for ticks in _GRACE)]:
            _ = fuzzer.scene  # A game that has crashed can no longer be asked.
            execution = executor.perform(*piece)
            if is_among(execution.incidents):
                candidate.scene = fuzzer.scene
                candidate.take_route(execution.playthrough)
                self._companions = execution.incidents
                return True
            if execution.is_over or (execution.failed and not executor.is_recording):
                break
        return is_among(executor.end())  # One that is only printed comes late.

    def settle(self, candidate: Candidate) -> None:
        """One fault often makes several errors at once, and one fresh game has shown them all."""
        for incident in self._companions if candidate.confirmed else ():
            other = self._fuzzer.candidates.get(incident.kind, cause_of(incident))
            if other and not other.is_settled and other.tick >= candidate.tick:
                for name in ("route", "tick", "scene", "recording", "is_settled", "confirmed"):
                    setattr(other, name, getattr(candidate, name))
                other.waypoints, other.errors_met = [], candidate.errors_met

    def may_shorten(self, candidate: Candidate) -> bool:
        return candidate.cause != HUNG  # Each try would take a time-out.


def _pieces(route: Sequence[RouteStep]) -> list[list[RouteStep]]:
    pieces: list[list[RouteStep]] = []
    for index, step in enumerate(route):
        is_late = index >= len(route) - _LAST_STEPS
        if is_late or not pieces or step.tick - pieces[-1][0].tick >= _LEAST_PIECE:
            pieces.append([])
        pieces[-1].append(step)
    return pieces
