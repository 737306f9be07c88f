"""What a behavior's sensors and rewards have shown so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec

SAMPLES = 6


class SensorRange:
    """The extremes of each value of one sensor, and a few of its frames.

    Only a stack's newest frame counts: the zeros that pad the older ones are not the game's.
    Bytes count as the value / 255 that they stand for.
    """

    def __init__(self, spec: SensorSpec) -> None:
        self.spec = spec
        self.count = 0
        self.least = np.full(spec.frame_shape, np.inf)
        self.greatest = np.full(spec.frame_shape, -np.inf)
        self._total = 0.0
        self._unit = 255 if spec.dtype == "uint8" else 1
        self._samples: list[tuple[int, NDArray[np.float32]]] = []
        self._decisions = 0
        self._sample_period = 1

    @property
    def mean(self) -> float:
        return self._total / (self.count * self.least.size)

    @property
    def constant(self) -> NDArray[np.bool_]:
        """For each value, whether it has always been the same."""
        return np.asarray(self.least == self.greatest)

    @property
    def samples(self) -> list[tuple[int, NDArray[np.float32]]]:
        """Frames from all over the run, each with its decision's number; only at rank 3."""
        count = min(SAMPLES, len(self._samples))
        chosen = np.linspace(0, len(self._samples) - 1, count).round()
        return [self._samples[int(index)] for index in chosen]

    def add(self, rows: NDArray[Any]) -> None:
        if not len(rows):
            return
        frames = self._newest(rows)
        self.count += len(frames)
        self._total += float(frames.sum(dtype=np.float64)) / self._unit
        np.minimum(self.least, frames.min(axis=0) / self._unit, out=self.least)
        np.maximum(self.greatest, frames.max(axis=0) / self._unit, out=self.greatest)

    def sample(self, rows: NDArray[Any]) -> None:
        """Keeps the first row's frame now and then, ever more rarely."""
        if len(self.spec.shape) != 3 or not len(rows):
            return
        if self._decisions % self._sample_period == 0:
            frame = self._newest(rows[0]).astype(np.float32) / np.float32(self._unit)
            self._samples.append((self._decisions, frame))
        if len(self._samples) == 4 * SAMPLES:
            del self._samples[1::2]
            self._sample_period *= 2
        self._decisions += 1

    def _newest(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[..., -self.spec.frame_shape[-1] :]


class BehaviorRanges:
    """One behavior's sensors, rewards and episodes."""

    def __init__(self, spec: BehaviorSpec) -> None:
        self.spec = spec
        self.sensors = [SensorRange(sensor) for sensor in spec.sensors]
        self.agents: set[int] = set()
        self.agent_steps = 0
        self.terminated = 0
        self.truncated = 0
        self.total_return = 0.0
        self.rewards = 0
        self.nonzero_rewards = 0
        self.least_reward = np.inf
        self.greatest_reward = -np.inf

    def add(self, batch: Batch) -> None:
        ended = batch.ended
        self.agents.update(batch.agent_id.tolist())
        self.agent_steps += len(batch)
        # An agent that is gone only repeats itself, and one that never decided may show zeros.
        observed = ~ended.gone & np.fromiter(
            (agent in self.agents for agent in ended.agent_id.tolist()), bool
        )
        for sensor in self.sensors:
            sensor.add(batch.obs[sensor.spec.name])
            sensor.sample(batch.obs[sensor.spec.name])
            sensor.add(ended.obs[sensor.spec.name][observed])
        self.truncated += int(ended.truncated.sum())
        self.terminated += int((~ended.truncated).sum())
        self.total_return += float(ended.episode_return.sum())
        rewards = np.concatenate([batch.reward[~batch.first], ended.reward])
        self.rewards += len(rewards)
        self.nonzero_rewards += int(np.count_nonzero(rewards))
        self.least_reward = float(rewards.min(initial=self.least_reward))
        self.greatest_reward = float(rewards.max(initial=self.greatest_reward))
