"""Which targets are asked for, and what is said of each, in a game of any engine."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise, starmap
from math import dist
from statistics import median

from tickbridge.common.text import counted
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.results import Target
from tickbridge.testing.maps.marks import place_text
from tickbridge.testing.walking.search import Landmark, WalkingSearch
from tickbridge.testing.walking.trail import DECISIONS_PER_SECOND, Place

MOST_PROOFS = 3  # of one target
QUIET_SECONDS = 300  # of play. With every target reached and nothing new, a first run then ends.

_PARTING = 2.5  # strides
_NOT_TRIED = "The run was interrupted before a fresh game could confirm it."


def match(reach: Iterable[str], name: str, source: str) -> set[str]:
    """Those of the names to reach that mean this target."""
    spellings = (name, name.rpartition("/")[2], source)
    return {w for w in reach if any(w == each or fnmatchcase(each, w) for each in spellings)}


def result_of(
    target: Landmark, found: Candidate | None, search: WalkingSearch, ticks: int
) -> Target:
    name, place, scene = target.name, target.place, target.scene or None
    if found and found.confirmed:
        return Target(name, place, True, True, found.found_at, scene=scene)
    if found:
        message = f"The search came to it, which does not count yet. {found.doubt or _NOT_TRIED}"
        return Target(name, place, False, False, found.found_at, message, scene=scene)
    effort = search.describe_effort(target)
    message = f"Not reached in {counted(ticks, 'tick')}. " + (effort and f"The player {effort}. ")
    return Target(name, place, False, message=f"{message}There may still be a way.", scene=scene)


def describe_break(name: str, was: Sequence[Place], now: Sequence[Place], seconds: float) -> str:
    """Both trails end after so many seconds."""
    text = f"The earlier route to {name} broke"
    count = min(len(was), len(now))
    pairs = zip(was[len(was) - count :], now[len(now) - count :], strict=True)
    if not count or len(was[0]) != len(now[0]):
        return f"{text}."
    stride = median([way for way in starmap(dist, pairwise(was)) if way] or [0])
    for index, (before, after) in enumerate(pairs):
        if dist(before, after) > _PARTING * stride:
            at = max(seconds - (count - 1 - index) / DECISIONS_PER_SECOND, 0)
            return f"{text} at {place_text(before)}, {at:.1f} s in."
    return f"{text}: the player went the same way, but did not reach it."
