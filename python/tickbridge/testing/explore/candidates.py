"""The findings and targets that the search has come to, merged by cause, until they are proved."""

import re
from collections.abc import Iterator
from math import dist
from typing import cast

import msgspec

from tickbridge.testing.driver.route import AnyStep
from tickbridge.testing.explore.incidents import Incident
from tickbridge.testing.explore.playthrough import Playthrough, Waypoint

TARGET = "target"  # the kind of a candidate that is no finding
_MOST_BY_KIND = {"script_error": 500, "failed": 500}
_MOST_OF_OTHER_KINDS = 20
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Candidate(msgspec.Struct, eq=False):
    """A finding or a reached target, and the best route to it so far.

    Attributes:
        cause: What is the same each time that it happens.
        route: `None` while there is none, as after a target's route has failed its proof.
        tick: The game's, at the end of the route.
        found_at: How many ticks had been played when it was first run into.
        trail: The player's places on the way there.
        details: Plain data of its objective's own. It is kept in routes.json too.
        is_settled: The present route has been tried in a fresh game, or another worker will.
        doubt: Why it is not confirmed, once a fresh game has been tried.
        recording: The name of its file.
        assertions: Steps after the route, which fail in a test until it is fixed.
        test_ending: Lines of source after those, for what no step can assert.
        waypoints: Of the route as the search played it. They are dropped once it is shortened.
        errors_met: The text of each script error by its source, as a fresh game played the route.
    """

    kind: str
    cause: str
    message: str
    scene: str = ""
    position: tuple[float, ...] | None = None
    route: list[AnyStep] | None = None
    tick: int = 0
    found_at: int = 0
    count: int = 0
    trail: list[tuple[float, ...]] = []
    details: dict[str, object] = {}
    is_settled: bool = False
    confirmed: bool = False
    doubt: str = ""
    recording: str = ""
    assertions: list[AnyStep] = []
    test_ending: list[str] = []
    waypoints: list[Waypoint] = []
    errors_met: dict[str, str] = {}

    @property
    def other_errors(self) -> list[str]:
        """Texts that match the script errors on its way, and not its own.

        Each is without its line, which an edit may move, unless only that tells it apart.
        """
        texts = []
        for source, text in self.errors_met.items():
            words = text.removeprefix(f"{source}: ")
            if source != self.cause and text != self.message:
                texts.append(f"{source}:" if words in self.message else words)
        return list(dict.fromkeys(texts))

    def offer(self, playthrough: Playthrough) -> bool:
        """Counts it, and takes the route if that is shorter. Returns whether it did."""
        self.count += 1
        is_shorter = self.wants(playthrough)
        if is_shorter:
            self.take_route(playthrough)
        return is_shorter

    def wants(self, playthrough: Playthrough) -> bool:
        return not self.is_settled and (self.route is None or playthrough.tick < self.tick)

    def take_route(self, playthrough: Playthrough) -> None:
        self.route, self.tick = cast("list[AnyStep]", playthrough.route()), playthrough.tick
        self.waypoints = playthrough.waypoints()


def cause_of(incident: Incident) -> str:
    if incident.kind == "failed" or not incident.source:
        return _NUMBER.sub("0", incident.text)
    return incident.source


def most_findings(kind: str) -> int:
    return _MOST_BY_KIND.get(kind, _MOST_OF_OTHER_KINDS)


class Candidates:
    """Those of one worker.

    Attributes:
        overflows: The kinds of findings of which there were too many to keep.
    """

    def __init__(self) -> None:
        self.overflows: set[str] = set()
        self._by_cause: dict[tuple[str, str], Candidate] = {}

    def __iter__(self) -> Iterator[Candidate]:
        return iter(list(self._by_cause.values()))

    def __len__(self) -> int:
        return len(self._by_cause)

    @property
    def findings(self) -> list[Candidate]:
        return [each for each in self if each.kind != TARGET]

    @property
    def unproven(self) -> list[Candidate]:
        return [each for each in self if each.route is not None and not each.is_settled]

    def get(self, kind: str, cause: str) -> Candidate | None:
        return self._by_cause.get((kind, cause))

    def near(
        self, kind: str, scene: str, position: tuple[float, ...], radius: float
    ) -> Candidate | None:
        """For trouble that only its place tells apart."""
        for each in self:
            is_alike = (each.kind, each.scene) == (kind, scene)
            place = each.position or ()
            if is_alike and len(place) == len(position) and dist(place, position) <= radius:
                return each
        return None

    def add(self, candidate: Candidate) -> Candidate | None:
        """Returns the one of that cause, which may be an earlier one. `None` past the limit."""
        kind = candidate.kind
        if (known := self.get(kind, candidate.cause)) is not None:
            return known
        if kind != TARGET and sum(each.kind == kind for each in self) >= most_findings(kind):
            self.overflows.add(kind)
            return None
        self._by_cause[kind, candidate.cause] = candidate
        return candidate

    def replace(self, candidate: Candidate) -> None:
        if self.add(candidate):
            self._by_cause[candidate.kind, candidate.cause] = candidate

    def remove(self, candidate: Candidate) -> None:
        self._by_cause.pop((candidate.kind, candidate.cause), None)
