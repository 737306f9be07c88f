"""A walk of the search, and the choice of its next manoeuvre."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import dist
from random import Random

from tickbridge.testing.explore.agent.archive import Archive, Cell, Goal
from tickbridge.testing.explore.agent.disruptions import Recent
from tickbridge.testing.explore.agent.pilot import Heading, Pilot
from tickbridge.testing.explore.agent.walk import Input, Walk

_LONGEST_LANDING = 10  # decisions
_BLOCKED = 3  # decisions without headway
_CLIMB = 2  # cells; a manoeuvre that gains as many is worth trying elsewhere
_LOOK_AHEAD = 4  # cells
_NO_HEADING, _RIDING_ON = 0.05, 0.8  # chances
_TO_A_GOAL, _STRAIGHT_ON = 2, 5  # by how much these headings are preferred


@dataclass
class Outing:
    """A walk, and what the search remembers along it.

    Attributes:
        ground: Where the player last stood, which was after `stood_at` inputs.
        heading: The last that was taken.
        has_news: The last step came to ground that is hardly known.
        recent: The inputs that may yet turn out to disrupt the game.
    """

    walk: Walk
    goes_on: Callable[[Walk], bool]
    cell: Cell | None = None
    ground: Cell | None = None
    stood_at: int = 0
    heading: Heading | None = None
    is_done: bool = False
    has_news: bool = False
    recent: Recent = field(default_factory=deque)

    def until_landing(self, inputs: list[Input], then: Input) -> Iterator[Input]:
        """The inputs, and `then` for as long as the player is in the air."""
        yield from inputs
        for _ in range(_LONGEST_LANDING if self.walk.now.place else 0):
            if self.walk.stands or self.is_done:
                return
            yield then


def manoeuvre(
    outing: Outing, pilot: Pilot, archive: Archive, goals: Sequence[Goal], random: Random
) -> Iterator[Input]:
    """Play each input before taking the next: it ends early on landing, and against a wall."""
    walk, rest = outing.walk, pilot.controls.rest
    if walk.rides and pilot.only_steering(walk.route.last) == rest and random.random() < _RIDING_ON:
        yield from [rest] * 3
        return
    start = walk.now.place
    in_play = start is not None and archive.size > 0
    heading = _choose_heading(outing, pilot, archive, goals, random) if in_play else None
    inputs = pilot.manoeuvre(heading, in_play, has_player=start is not None)
    known_ground, blocked, has_flown = len(archive.ground), 0, False
    for pressed in outing.until_landing(inputs, inputs[-1]):
        before = walk.now.place
        yield pressed
        now = walk.now.place
        if (before is None) != (now is None):
            return  # The key that has closed a menu would open it again.
        if not (before and now and len(before) == len(now)):
            continue
        if start and len(archive.ground) > known_ground:
            if pilot.climb(start, now) > _CLIMB * archive.size:
                pilot.remember(inputs)
            start = None
        blocked = blocked + 1 if heading and dist(before, now) < archive.size / 10 else 0
        has_flown |= not walk.stands
        if has_flown and walk.now.on_floor:
            if outing.has_news:
                yield rest  # which shows whether the new ground moves
            return
        if blocked >= _BLOCKED:
            return


def _choose_heading(
    outing: Outing, pilot: Pilot, archive: Archive, goals: Sequence[Goal], random: Random
) -> Heading | None:
    """By preference one that was rarely taken from here, to where the player has rarely been."""
    here, stage, cell = outing.walk.now.place or (), outing.walk.now.stage, outing.cell
    headings = [heading for heading in pilot.headings if len(heading.direction) == len(here)]
    if not headings or cell is None or random.random() < _NO_HEADING:
        return None
    near = [goal.place for goal in goals if goal.stage == stage and len(goal.place) == len(here)]
    goal = min(near, key=lambda place: dist(place, here), default=None)

    def weigh(heading: Heading) -> float:
        ahead = [
            tuple(
                p + d * cells * archive.size for p, d in zip(here, heading.direction, strict=True)
            )
            for cells in range(1, _LOOK_AHEAD + 1)
        ]
        visits = sum(archive.visits[archive.spot(stage, place)] for place in ahead) / _LOOK_AHEAD
        weight = 1 / (1 + cell.headings[heading.choices] + visits)
        if goal and dist(ahead[0], goal) < dist(here, goal):
            weight *= _TO_A_GOAL
        if outing.heading and heading.choices == outing.heading.choices:
            weight *= _STRAIGHT_ON
        return weight

    outing.heading = random.choices(headings, list(map(weigh, headings)))[0]
    cell.headings[outing.heading.choices] += 1
    return outing.heading
