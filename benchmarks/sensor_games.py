"""Runs the scripts of godot/sensors, whose agents turn by a fixed action and need no model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

import tickbridge
from benchmarks.contestants import BEHAVIOR, TIMEOUT
from benchmarks.harness import GODOT_PROJECTS, Bench, Step, race

PROJECT = GODOT_PROJECTS / "sensors"
TURN = 0.1


def arguments(script: str, **properties: int) -> list[str]:
    return [script, *(f"{name}={value:d}" for name, value in properties.items())]


def median_us(bench: Bench, steps: Sequence[Step]) -> list[float]:
    timings = race(dict(enumerate(steps)), bench.seconds)
    return [timing.percentile_us(50) for timing in timings.values()]


class Game:
    """A launched script.

    Attributes:
        first: Each sensor's first observations.
    """

    def __init__(self, hub: tickbridge.Hub, turn: float) -> None:
        self.hub = hub
        self._batch = hub.receive(TIMEOUT)[BEHAVIOR]
        self.first = {name: values.copy() for name, values in self._batch.obs.items()}
        turns = np.full((len(self._batch), 1), turn, np.float32)
        self._answer = {BEHAVIOR: tickbridge.Actions(continuous=turns)}
        self._readings: list[list[float]] = []

    def exchange(self) -> None:
        """Ends with the game waiting, so that it takes no time from the next contestant."""
        self.hub.send(self._answer)
        self._batch = self.hub.receive(TIMEOUT)[BEHAVIOR]

    def read_stopwatch(self) -> None:
        """An exchange with stopwatch.gd."""
        self.exchange()
        self._readings.append(self._batch.obs["vector"][0].tolist())

    def read_profile(self) -> None:
        """An exchange that notes the time in all sensors."""
        before = self._sensor_seconds()
        self.exchange()
        self._readings.append([(self._sensor_seconds() - before) * 1e6])

    def _sensor_seconds(self) -> float:
        return sum(self.hub.engines[0].sensor_seconds[BEHAVIOR].values())

    @property
    def work_us(self) -> float:
        """The median of the stopwatch's work, or of the sensors'."""
        return float(np.median(self._readings, axis=0)[0])

    @property
    def tick_us(self) -> float:
        """The median tick of a game that does that work and nothing else."""
        return float(np.median(self._readings, axis=0)[1])


@contextmanager
def play(bench: Bench, args: list[str], turn: float = TURN) -> Iterator[Game]:
    with tickbridge.launch(bench.godot_project(PROJECT), args=args, profile=True) as hub:
        yield Game(hub, turn)
