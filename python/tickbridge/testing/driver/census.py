"""Tells from counts of a game's nodes whether they grow without bound."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

COMMAND = "tickbridge.census"  # of the addon's search/census.gd
ORPHANS = "outside the tree"  # stands for a kind
SECONDS = 120  # for which nodes must grow. A pool fills up and a bullet expires well before.
WINDOWS = 16  # of that time, in each of which they must grow

# Over that time. A game may pile up what a player sees, such as enemies or gems, on purpose.
_LEAST_UNSEEN, _LEAST_SEEN = 50, 500
_STEADY = 0.4  # of the mean growth, which each quarter of the time must reach


class Census(msgspec.Struct, frozen=True):
    """`kinds` has the nodes that have come since the mark, and how many of those do not show."""

    kinds: dict[str, tuple[int, int]]
    orphans: int
    paused: bool

    def count(self, kind: str) -> int:
        return self.orphans if kind == ORPHANS else self.kinds.get(kind, (0, 0))[0]


class Growth(NamedTuple):
    """Of one script, scene or class."""

    kind: str
    added: int
    is_unseen: bool

    def describe(self, seconds: float) -> str:
        if self.kind == ORPHANS:
            what = f"{self.added:,} nodes were left outside the tree"
        else:
            what = f"{self.added:,} nodes of {self.kind} were added"
        unseen = " Most of them do not show." * (self.is_unseen and self.kind != ORPHANS)
        return (
            f"Nodes grow without bound: {what} in {seconds:.0f} s, at a steady rate, and were not "
            f"freed.{unseen}"
        )


def find_growth(
    censuses: Sequence[Census], is_wanted: Callable[[str], bool] = bool
) -> Growth | None:
    """Takes the census at the mark, and one after each window so far.

    Before the last window it gives what may yet prove to be a leak.
    """
    last, windows = censuses[-1], len(censuses) - 1
    found = []
    for kind, (count, unseen) in {**last.kinds, ORPHANS: (last.orphans, last.orphans)}.items():
        is_unseen = 2 * unseen >= count
        # What flies off takes a while to be out of sight.
        least = _LEAST_UNSEEN if is_unseen or windows < WINDOWS else _LEAST_SEEN
        counts = [census.count(kind) for census in censuses]
        stride = max(windows // 4, 1)
        rises = [after - before for before, after in pairwise(counts[::-stride][::-1])]
        if count >= least * windows / WINDOWS and min(rises) >= _STEADY * count * stride / windows:
            found.append(Growth(kind, count, is_unseen))
    return max(
        (each for each in found if is_wanted(each.kind)),
        key=lambda growth: growth.added,
        default=None,
    )
