"""Ways to bring a fresh game to the moment that a picture shows."""

from dataclasses import dataclass
from pathlib import Path

from tickbridge.testing.driver.route import Advance, RouteStep


@dataclass(frozen=True, eq=False)
class RouteCue:
    """The moment when these steps have ended, or `tick` if that is later."""

    steps: tuple[RouteStep, ...] = ()
    tick: int = 0

    def lies_on(self, longer: "RouteCue") -> bool:
        """Whether a game that is on its way to the other moment comes past this one."""
        count = len(self.steps)
        if longer.steps[:count] != self.steps:
            return False
        inputs = (step for step in longer.steps[count:] if not isinstance(step, Advance))
        next_input = next(inputs, None)
        return next_input is None or next_input.tick >= self.tick


@dataclass(frozen=True)
class RecordingCue:
    """An exchange of a recording of agents, by default its last, in one of its engines."""

    path: Path
    exchange: int | None = None
    engine: int = 0

    def lies_on(self, other: "RecordingCue") -> bool:
        return (self.path, self.engine) == (other.path, other.engine)


Cue = RouteCue | RecordingCue
