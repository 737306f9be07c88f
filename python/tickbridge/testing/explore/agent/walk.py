"""One life of the player, from a restart on.

The search is written as generators that yield what a game is to do and are sent what came of it.
So it knows no engine, and one thread keeps many engines busy in an order that repeats.
"""

from collections.abc import Generator, Iterable, Mapping
from math import dist
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

DECISIONS_PER_SECOND = 10

Result = TypeVar("Result")
Place: TypeAlias = tuple[float, ...]  # 2 or 3 numbers; the second is the height
Input: TypeAlias = tuple[int, ...]  # a choice for each of the agent's controls
Fingerprint: TypeAlias = Mapping[str, int]  # a hash for each part of a game's state


class Sighting(NamedTuple):
    """A target, its reaching, or trouble. `source` tells causes apart."""

    kind: str
    text: str
    source: str = ""
    position: Place | None = None


class Situation(NamedTuple):
    """What follows a decision.

    Attributes:
        place: `None` while no player is in play, as in a menu.
        on_floor: The engine says so. `Walk.stands` also knows of other ground.
        outside: 1 beyond a map that has nothing solid, 2 beyond one that has, and otherwise 0.
        stage: Tells scenes apart.
        progress: Tells apart what the player has done that may open a way, such as taking a key.
        over: The episode or the process has ended, and only a restart can follow.
        exchange: Counted from the start of the recording, if there is one.
        life: Grows each time that the game makes a new player.
        buttons: How many can be clicked.
        is_cut: It is over only because the budget is spent.
        fingerprint: The answer to a `Look`.
    """

    place: Place | None
    on_floor: bool = False
    outside: int = 0
    stage: int = 0
    progress: int = 0
    sightings: tuple[Sighting, ...] = ()
    over: bool = False
    exchange: int = 0
    life: int = 0
    buttons: int = 0
    is_cut: bool = False
    fingerprint: Fingerprint | None = None


class Restart(NamedTuple):
    """Asks for a fresh game. Unless it is to be a new process, it may be a copy."""

    recording: Path | None = None
    is_new_process: bool = False


class Finish(NamedTuple):
    """Ends a walk, and so asks for the errors that its process has only printed."""


class Look(NamedTuple):
    """Asks for the game's fingerprint. No time passes."""


Request: TypeAlias = Input | Restart | Finish | Look
Play: TypeAlias = Generator[Request, Situation, Result]


class Route(NamedTuple):
    """The inputs from the start, as a linked list, so that routes share their beginnings."""

    before: "Route | None" = None
    last: Input = ()
    length: int = 0

    def inputs(self, since: int = 0) -> list[Input]:
        inputs, route = [], self
        while route.before is not None and route.length > since:
            inputs.append(route.last)
            route = route.before
        return inputs[::-1]


class Walk:
    """`moments[n]` is what followed the first `n` inputs."""

    def __init__(self, first: Situation) -> None:
        self.route = Route()
        self.moments = [first]
        self.now = first

    def step(self, pressed: Input) -> Play[None]:
        self.now = yield pressed
        self.moments.append(self.now)
        self.route = Route(self.route, pressed, self.route.length + 1)

    def follow(self, inputs: Iterable[Input]) -> Play[None]:
        for pressed in inputs:
            if self.now.over:
                return
            yield from self.step(pressed)

    def finish(self) -> Play[None]:
        """Ends the game. `now` then has only the sightings that came late."""
        late = (yield Finish()).sightings
        last = self.moments[-1]
        self.moments[-1] = last._replace(sightings=last.sightings + late)
        self.now = self.now._replace(over=True, sightings=late)

    @property
    def stands(self) -> bool:
        """On a floor, or at the same height as before, which also serves games with no gravity."""
        if self.now.on_floor or len(self.moments) < 2:
            return self.now.on_floor
        now, before = self.now.place, self.moments[-2].place
        return bool(now and before and abs(now[1] - before[1]) < 1e-3)

    @property
    def rides(self) -> bool:
        """On a floor that rises or sinks, as a lift does."""
        if len(self.moments) < 2 or not (self.now.on_floor and self.moments[-2].on_floor):
            return False
        now, before = self.now.place, self.moments[-2].place
        return bool(now and before and abs(now[1] - before[1]) > 1e-2 + dist(now[::2], before[::2]))

    @property
    def last_place(self) -> Place | None:
        return next((moment.place for moment in reversed(self.moments) if moment.place), None)


def start(recording: Path | None = None, is_new_process: bool = False) -> Play[Walk]:
    return Walk((yield Restart(recording, is_new_process)))
