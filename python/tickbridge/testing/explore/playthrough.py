"""What has been played since a game began. Those that began alike share their beginnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from tickbridge.testing.driver import route
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.driver.timing import least_ticks

_CHOOSING_TICKS = 200  # for the keys that go through a menu, or the clearing of a field
_TURNING_TICKS = 25  # by which a camera's last turn may overrun its time-out


class Waypoint(msgspec.Struct, frozen=True, array_like=True):
    """What one move did between two ticks, by which a shorter route is checked on its way.

    Attributes:
        earlier_mode, mode: Those of the views before and after it.
        changed: A digest for each of some variables of play that it changed.
        is_inert: It changed nothing at all, and ran none of the code that only input runs.
        is_live: The game goes on by itself there.
    """

    began: int
    tick: int
    earlier_mode: int
    mode: int
    changed: tuple[int, ...]
    is_inert: bool
    is_live: bool


@dataclass(slots=True, eq=False)
class Playthrough:
    """`steps` follow `before`, each with the tick at which it began, and end at `tick`.

    Attributes:
        reached: The waypoints of the moves that end within these steps.
        errors: The places of the first script errors that it has met, if it has been played.
    """

    before: "Playthrough | None" = None
    steps: tuple[RouteStep, ...] = ()
    tick: int = 0
    reached: tuple[Waypoint, ...] = ()
    errors: tuple[str, ...] = ()

    def lineage(self) -> Iterator["Playthrough"]:
        """Itself, and then each that it has grown from."""
        part: Playthrough | None = self
        while part is not None:
            yield part
            part = part.before

    def route(self, since: "Playthrough | None" = None) -> list[RouteStep]:
        return [step for part in self._parts(since) for step in part.steps]

    def waypoints(self, since: "Playthrough | None" = None) -> list[Waypoint]:
        return [waypoint for part in self._parts(since) for waypoint in part.reached]

    def _parts(self, since: "Playthrough | None") -> list["Playthrough"]:
        return list(takewhile(lambda part: part is not since, self.lineage()))[::-1]


START = Playthrough()


def least_end(steps: Sequence[RouteStep], tick: int = 0) -> int:
    """The tick at which steps that begin at `tick` end, if none has to wait for the game."""
    for step in steps:
        tick = max(tick, step.tick) + least_ticks(step)
    return tick


def as_timed(steps: Sequence[RouteStep], tick: int) -> list[RouteStep]:
    """Each with the tick at which it then begins."""
    timed = []
    for step in steps:
        timed.append(replace(step, tick=max(tick, step.tick)))
        tick = least_end([step], tick)
    return timed


def latest_end(step: RouteStep, tick: int) -> int:
    """The same for one step, if it waits for as long as it may."""
    timeout = getattr(step, "timeout", 0) if getattr(step, "target", ()) else 0
    waits = timeout and timeout * (2 if isinstance(step, route.Drag | route.Select) else 1)
    waits += timeout and _TURNING_TICKS
    match step:
        case route.Fill():
            waits += len(step.text) + _CHOOSING_TICKS
        case route.Select():
            waits += _CHOOSING_TICKS
        case route.Steer():
            waits += step.ticks + 2
        case route.WaitFor():
            waits = step.timeout
    return max(tick, step.tick) + least_ticks(step) + waits
