"""What has been played since a game began. Those that began alike share their beginnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tickbridge.testing.driver import route
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.driver.timing import least_ticks

_CHOOSING_TICKS = 200  # for the keys that go through a menu, or the clearing of a field
_TURNING_TICKS = 25  # by which a camera's last turn may overrun its time-out


@dataclass(slots=True, eq=False)
class Playthrough:
    """`steps` follow `before`, each with the tick at which it began, and end at `tick`.

    Attributes:
        is_futile: These steps seemed to change nothing, so a shorter route may do without them.
        detour_from: The same holds for all the steps since this tick, as when they close a menu.
    """

    before: "Playthrough | None" = None
    steps: tuple[RouteStep, ...] = ()
    tick: int = 0
    is_futile: bool = False
    detour_from: int | None = None

    def lineage(self) -> Iterator["Playthrough"]:
        """Itself, and then each that it has grown from."""
        part: Playthrough | None = self
        while part is not None:
            yield part
            part = part.before

    def route(self, since: "Playthrough | None" = None) -> list[RouteStep]:
        parts = []
        for part in self.lineage():
            if part is since:
                break
            parts.append(part.steps)
        return [step for steps in reversed(parts) for step in steps]


START = Playthrough()


def least_end(steps: Sequence[RouteStep], tick: int = 0) -> int:
    """The tick at which steps that begin at `tick` end, if none has to wait for the game."""
    for step in steps:
        tick = max(tick, step.tick) + least_ticks(step)
    return tick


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
