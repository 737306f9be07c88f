"""Unreached targets that lie together, so that one ledge of twenty coins is reported once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tickbridge.testing.explore.results import Exploration, Place, Target
from tickbridge.testing.maps.marks import flatten, place_text

_NEAR = {2: 128.0, 3: 4.0}  # by dimensions: in pixels, or metres
_NEAR_SHARE = 0.1  # of the level's size, at most. A 2D game of another engine counts in metres.
_MOST_NAMED = 6


@dataclass(frozen=True)
class TargetGroup:
    """Each of the targets is near another. All are in one scene."""

    targets: Sequence[Target]

    @property
    def title(self) -> str:
        first, *others = self.targets
        return f"{first.name} and {len(others):,} more nearby" if others else first.name

    @property
    def scene(self) -> str | None:
        return self.targets[0].scene

    @property
    def position(self) -> Place | None:
        """Their middle."""
        places = [target.position for target in self.targets if target.position]
        return tuple(np.mean(places, axis=0).tolist()) if places else None

    @property
    def message(self) -> str:
        return self.targets[0].message

    def __str__(self) -> str:
        place = f" at {place_text(self.position)}" if self.position else ""
        scene = f" in {self.scene}" if self.scene else ""
        names = [target.name for target in self.targets[1:]]
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        others = f"\nThe others are {', '.join(names[:_MOST_NAMED])}{more}." if names else ""
        return f"{self.title}{place}{scene}: {self.message}{others}"


def group_missed(result: Exploration) -> list[TargetGroup]:
    """In the order of the targets. One that the search came to has its own story, and is alone."""
    missed = [target for target in result.targets if not target.reached]
    by_level: dict[tuple[str, int], list[Target]] = defaultdict(list)
    groups = []
    for target in missed:
        if target.position and target.tick is None and np.isfinite(target.position).all():
            by_level[target.scene or "", len(target.position)].append(target)
        else:
            groups.append(TargetGroup([target]))
    for (scene, dimensions), targets in by_level.items():
        near = min(_NEAR[dimensions], _NEAR_SHARE * _size_of(result, scene))
        groups += map(TargetGroup, _chains(targets, near))
    order = {id(target): index for index, target in enumerate(missed)}
    return sorted(groups, key=lambda group: order[id(group.targets[0])])


def _size_of(result: Exploration, scene: str) -> float:
    places = [level.heat.cells()[0] for level in result.levels if level.scene == scene]
    places += [
        flatten(t.position) for t in result.targets if t.position and (t.scene or "") == scene
    ]
    return float(np.hypot(*np.ptp(np.concatenate(places)[:, :2], axis=0)))


def _chains(targets: Sequence[Target], near: float) -> Iterator[list[Target]]:
    places = np.array([target.position for target in targets])
    is_left = np.ones(len(targets), bool)
    for first in range(len(targets)):
        if not is_left[first]:
            continue
        is_left[first] = False
        members = [first]
        for member in members:  # It grows meanwhile.
            joins = is_left & (np.linalg.norm(places - places[member], axis=1) <= near)
            is_left &= ~joins
            members += np.flatnonzero(joins).tolist()
        yield [targets[index] for index in sorted(members)]
