"""How much of a run is done."""

import math

from tickbridge.train.settings import DEFAULT_MINUTES, DEFAULT_STEPS, TrainingSettings


class Budget:
    """
    Attributes:
        steps: Of all trained behaviors together, those before a resume included.
        goal: The step at which to stop, or infinity.
        seconds: Since the first exchange of this process.
        is_cut_short: The run is to end before its limits.
    """

    def __init__(self, settings: TrainingSettings, steps_before: int) -> None:
        goal, minutes = settings.steps, settings.minutes
        if goal is None and minutes is None:
            goal, minutes = (steps_before // DEFAULT_STEPS + 1) * DEFAULT_STEPS, DEFAULT_MINUTES
        self.goal = goal or math.inf
        self._time_limit = 60 * (minutes or math.inf)
        self.steps = self.steps_before = steps_before
        self.seconds = 0.0
        self.is_cut_short = False

    @property
    def new_steps(self) -> int:
        return self.steps - self.steps_before

    @property
    def seconds_left(self) -> float:
        return self._time_limit - self.seconds

    @property
    def share_of_steps(self) -> float:
        """It never follows the clock, so that a seed repeats what depends on it."""
        return min(1.0, self.steps / self.goal)

    @property
    def share_done(self) -> float:
        """Of the limit that is nearer."""
        return min(1.0, max(self.share_of_steps, self.seconds / self._time_limit))

    @property
    def is_spent(self) -> bool:
        return self.is_cut_short or self.share_done >= 1
