"""What the workers of one exploration tell one another, as plain data."""

from collections.abc import Iterable
from typing import Any

import msgspec

from tickbridge.running.coverage.counters import Counts
from tickbridge.running.isolation.stops import Stop
from tickbridge.testing.explore.candidates import Candidate, Candidates
from tickbridge.testing.explore.kept import KeptPart


class Standing(msgspec.Struct):
    """All that one worker has done so far. A later one replaces it.

    Attributes:
        counts: By counter of the code map.
        unwritten: The recordings that could not be written, by name, each with the reason.
        limits: The names of those that it has met.
    """

    ticks: int
    counts: Counts
    stopped: list[Stop]
    skipped: set[str]
    ignored_sources: set[str]
    unwritten: dict[str, str]
    unread_parameters: str
    overflows: set[str]
    limits: set[str]
    has_shown_effect: bool


class News(msgspec.Struct):
    """`entries` and `candidates` are those that are new or have changed since the last news."""

    sender: int
    standing: Standing
    entries: list[KeptPart]
    candidates: list[Candidate]
    stages: list[Any]


class CandidateExchange:
    """The worker with the shortest route to a candidate proves it. The others take it as done."""

    def __init__(self, candidates: Candidates, index: int) -> None:
        self._candidates = candidates
        self._index = index
        self._told: dict[tuple[str, str], tuple[object, ...]] = {}
        self._owners: dict[tuple[str, str], int] = {}  # of those that are another's

    def is_foreign(self, candidate: Candidate) -> bool:
        return (candidate.kind, candidate.cause) in self._owners

    def share(self) -> list[Candidate]:
        """One that has been removed is told of without its route."""
        own = {(each.kind, each.cause): each for each in self._candidates}
        changed = [Candidate(*key, "") for key in self._told if key not in own]
        self._told = {key: state for key, state in self._told.items() if key in own}
        for key, each in own.items():
            state = (each.route is None, each.tick, each.is_settled, each.confirmed)
            if key not in self._owners and self._told.get(key) != state:
                self._told[key] = state
                changed.append(each)
        return changed

    def absorb(self, sender: int, candidates: Iterable[Candidate]) -> None:
        for theirs in candidates:
            key = (theirs.kind, theirs.cause)
            known, owner = self._candidates.get(*key), self._owners.get(key, self._index)
            if theirs.route is None:
                if known and owner == sender:
                    self._candidates.remove(known)
                    del self._owners[key]
            elif known is None or owner == sender or _rank(theirs, sender) < _rank(known, owner):
                theirs.is_settled = True
                self._candidates.replace(theirs)
                self._owners[key] = sender
                self._told.pop(key, None)


def _rank(candidate: Candidate, owner: int) -> tuple[object, ...]:
    return (
        candidate.route is None,
        not candidate.confirmed,
        bool(candidate.doubt),
        candidate.tick,
        owner,
    )
