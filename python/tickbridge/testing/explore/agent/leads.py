"""The targets and the trouble that the search has run into, merged by cause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from math import dist
from pathlib import Path

from tickbridge.testing.explore.agent.walk import Input, Place, Sighting, Walk

# By kind. One open edge of a level may be fallen from in any number of places.
MAX_FINDINGS = {"script_error": 500, "failed": 500, "crash": 20, "out_of_world": 20, "stuck": 20}
_MOST_PLACES = 200  # of one cause
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(eq=False)
class Lead:
    """A target or a finding, and the best route to it so far.

    Attributes:
        kind: `"target"`, or a finding's.
        places: Where it happened, for trouble that only its place tells apart.
        inputs: `None` for a target that has not been reached.
        trail: The place after each number of inputs, from 0 on.
        proofs: How often a route to it was tried in a fresh game.
        is_settled: That has been done for the present route.
        tick: When it was first run into.
        doubt: Why it is not confirmed, once a fresh game has been tried.
    """

    kind: str
    text: str
    cause: str
    position: Place | None
    stage: int
    places: list[Place] = field(default_factory=list)
    inputs: list[Input] | None = None
    trail: list[Place | None] = field(default_factory=list)
    count: int = 0
    tick: int | None = None
    proofs: int = 0
    is_settled: bool = False
    confirmed: bool = False
    doubt: str = ""
    recording: Path | None = None
    exchange: int | None = None

    def take_route(self, walk: Walk, length: int | None = None) -> None:
        length = walk.route.length if length is None else length
        self.inputs = walk.route.inputs()[:length]
        self.trail = [moment.place for moment in walk.moments[: length + 1]]

    def is_near(self, place: Place | None, radius: float) -> bool:
        if place is None or not self.places:
            return place is None and not self.places
        return any(len(p) == len(place) and dist(p, place) <= radius for p in self.places)


def cause_of(sighting: Sighting) -> str:
    """What is the same each time that one thing goes wrong, or one target is reached."""
    if sighting.kind in ("target", "reached"):
        return sighting.text
    if sighting.kind == "failed" or not sighting.source:
        return _NUMBER.sub("0", sighting.text)
    return sighting.source


class Leads:
    """All of one exploration.

    Attributes:
        matched: The names to reach that something has had.
        overflows: The kinds of findings of which there were too many to keep.
    """

    def __init__(self, reach: tuple[str, ...]) -> None:
        self.targets: dict[str, Lead] = {}
        self.findings: list[Lead] = []
        self.matched: set[str] = set()
        self.overflows: set[str] = set()
        self._reach = reach

    def __iter__(self) -> Iterator[Lead]:
        return iter([*self.findings, *self.targets.values()])

    @property
    def missing(self) -> list[Lead]:
        """The targets that still need a route."""
        return [target for target in self.targets.values() if target.inputs is None]

    @property
    def has_all_targets(self) -> bool:
        return bool(self._reach) and self.matched >= set(self._reach) and not self.missing

    def announce(self, sighting: Sighting, stage: int) -> None:
        name = sighting.text
        spellings = (name, name.rpartition("/")[2], sighting.source)
        wanted = {w for w in self._reach if any(w == s or fnmatchcase(s, w) for s in spellings)}
        self.matched |= wanted
        if wanted and name not in self.targets:
            self.targets[name] = Lead("target", name, name, sighting.position, stage)

    def find(self, sighting: Sighting, stage: int, radius: float | None) -> list[Lead]:
        """The findings of the same cause. With a radius, they must also be that near."""
        return [
            lead
            for lead in self.findings
            if (lead.kind, lead.cause) == (sighting.kind, cause_of(sighting))
            and (
                radius is None or (lead.stage == stage and lead.is_near(sighting.position, radius))
            )
        ]

    def add_finding(self, sighting: Sighting, stage: int, radius: float | None) -> Lead | None:
        """Returns the finding that it belongs to. One that links several makes one of them."""
        same = self.find(sighting, stage, radius)
        if same:
            lead = max(same, key=lambda each: each.confirmed)
        elif (
            sum(each.kind == sighting.kind for each in self.findings) >= MAX_FINDINGS[sighting.kind]
        ):
            self.overflows.add(sighting.kind)
            return None
        else:
            lead = Lead(sighting.kind, sighting.text, cause_of(sighting), sighting.position, stage)
            self.findings.append(lead)
        for other in same:
            if other is not lead and not other.is_settled:
                lead.count += other.count
                lead.places += other.places
                self.findings.remove(other)
        place = sighting.position
        if place and radius and not lead.is_near(place, radius / 4):
            lead.places = [*lead.places, place][:_MOST_PLACES]
        return lead
