"""Brings observations to a scale that a network can learn from, whatever a game's units are."""

import logging
import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.train.network.backend import Array, backend_of, to_numpy
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.module import Module

Observations = Mapping[str, Array]
Values = NDArray[Any]

_LIMIT = 5.0  # A normalised value is clipped to this.
_JITTER = 1e-6  # An input that moves by less than this share of its size is constant.
# An outlier lies this many times farther out than its input has been, and also this far in the
# game's units. If more than this share of a rollout does, it is the game that has changed.
_OUTLIER_FACTOR, _OUTLIER_DISTANCE, _OUTLIER_SHARE = 30.0, 2.0, 0.1
_MAX_VALUES_MEASURED = 1 << 19  # of one picture sensor in one rollout

_log = logging.getLogger("tickbridge")


def treatment(sensor: SensorSpec) -> Literal["flat", "picture", "entities"]:
    if sensor.kind in ("image", "grid") and len(sensor.shape) == 3:
        return "picture"
    return "entities" if sensor.kind == "buffer" and len(sensor.shape) == 2 else "flat"


class Normaliser(Module):
    """Scales the last axis by its running mean and deviation, from which outliers are left out.

    An input that is rarely active has a tiny deviation, which would clip all its events into one
    value. So an input is never scaled up so far that its `reach` passes the limit.

    Attributes:
        peak: The farthest that each input has been from its mean.
        reach: The farthest that it has been in two rollouts, so that no one value sets it.
        unmeasured: The inputs that are new, beside others whose scale was taken from another run.
    """

    buffers = ("count", "mean", "variance", "peak", "reach", "shift", "scale")

    def __init__(self, size: int, *, of_bytes: bool = False, enabled: bool = True) -> None:
        self._of_bytes, self._enabled = of_bytes, enabled
        self.count = np.zeros(())
        self.mean, self.variance, self.peak, self.reach = (np.zeros(size) for _ in range(4))
        self.shift = np.zeros(size, np.float32)
        self.scale = np.full(size, 1 / 255 if of_bytes else 1, np.float32)
        self.unmeasured = np.zeros(0, np.intp)

    def measure_new(self, rows: Values) -> None:
        """Gives the unmeasured inputs the scale that they have in these rows."""
        if len(new := self.unmeasured) and len(rows):
            alone = Normaliser(len(new), of_bytes=self._of_bytes, enabled=self._enabled)
            alone.update(rows[:, new])
            for name, array in alone.state_dict().items():
                if array.ndim:
                    getattr(self, name)[new] = array
            self.unmeasured = new[:0]

    def update(self, rows: Values) -> tuple[int, float] | None:
        """Takes in `[n, size]`, where n may be 0. Returns an outlier's index and value, if any."""
        if not len(rows):
            return None
        # A row for each input, since sums and broadcasts are fast along the last axis.
        values, outlier = np.array(rows.T, np.float64, order="C"), None
        centre = (self.mean if self.count else np.quantile(values, 0.5, 1, method="lower"))[:, None]
        distance = np.abs(values - centre)
        farthest = distance.max(1)
        if not self._of_bytes and (farthest > self._fence(self.reach)).any():
            wild = self._find_outliers(distance)
            if wild.any():
                index, row = divmod(int((distance * wild).argmax()), len(rows))
                outlier = index, float(values[index, row])
                values, farthest = np.where(wild, centre, values), (distance * ~wild).max(1)
        confirmed = np.maximum(self.reach, np.minimum(self.peak, farthest))
        self.reach[:] = np.where(self.varies(), confirmed, farthest)
        self.peak[:] = np.maximum(self.peak, farthest)
        self.count += len(rows)
        share, gap = len(rows) / self.count, values.mean(1) - self.mean
        self.mean += share * gap
        self.variance += share * (values.var(1) - self.variance + (1 - share) * gap * gap)
        if self._enabled:
            deviation = np.maximum(np.sqrt(self.variance), self.reach / _LIMIT)
            self.shift[:] = self.mean
            self.scale[:] = 1 / np.where(self.varies(), deviation, 1)
        return outlier

    def forward(self, x: Array) -> Array:
        backend, shift, scale = backend_of(x), self.shift, self.scale
        if x.ndim > 2:  # The CPU broadcasts a picture's whole row much faster than its 3 channels.
            shift, scale = (np.tile(each, (x.shape[-2], 1)) for each in (shift, scale))
        x = x - backend.load(shift)
        x *= backend.load(scale)
        return backend.clip(x, _LIMIT) if self._enabled else x

    def write(self, graph: Graph, x: str) -> str:
        centred = graph.op("Sub", x, graph.weight(lambda: self.shift))
        scaled = graph.op("Mul", centred, graph.weight(lambda: self.scale))
        return graph.clip(scaled, _LIMIT) if self._enabled else scaled

    def varies(self) -> Values:
        varies: Values = self.reach > _JITTER * np.maximum(np.abs(self.mean), 1)
        return varies

    @staticmethod
    def _fence(reach: Values) -> Values:
        return np.maximum(_OUTLIER_FACTOR * reach, _OUTLIER_DISTANCE)

    def _find_outliers(self, distance: Values) -> Values:
        reach = self.reach.copy()
        # An input that has not varied yet is held against its other events in this rollout.
        for index in np.flatnonzero(~self.varies() & (distance.max(1) > _OUTLIER_DISTANCE)):
            events = np.sort(distance[index][distance[index] > _JITTER])
            reach[index] = events[max(1, int((1 - _OUTLIER_SHARE) * len(events))) - 1]
        beyond = distance > self._fence(reach)[:, None]
        wild: Values = beyond & (beyond.mean(1, keepdims=True) <= _OUTLIER_SHARE)
        return wild


class Normalisers(Module):
    """One for each of a behavior's sensors. All of the behavior's networks share them."""

    def __init__(self, spec: BehaviorSpec, *, enabled: bool = True) -> None:
        # By name, since the order of a game's sensors may change between two runs.
        sensors = sorted(spec.sensors, key=lambda sensor: sensor.name)
        normalisers = [
            Normaliser(
                sensor.size if treatment(sensor) == "flat" else sensor.shape[-1],
                of_bytes=sensor.dtype == "uint8",
                enabled=enabled,
            )
            for sensor in sensors
        ]
        self.sensors = sensors
        self._each = list(zip(sensors, normalisers, strict=True))
        self._behavior = spec.name
        self._warned: set[str] = set()

    @property
    def are_new(self) -> bool:
        return not any(normaliser.count for _, normaliser in self._each)

    @property
    def have_varied(self) -> bool:
        return any(normaliser.varies().any() for _, normaliser in self._each)

    def named_children(self) -> Iterator[tuple[str, Normaliser]]:
        return ((str(index), normaliser) for index, (_, normaliser) in enumerate(self._each))

    def each(self) -> list[tuple[SensorSpec, Normaliser]]:
        return self._each

    def measure_new(self, obs: Observations) -> None:
        for sensor, normaliser in self._each:
            if len(normaliser.unmeasured):
                normaliser.measure_new(_rows(sensor, obs))

    def update(self, obs: Observations) -> None:
        for sensor, normaliser in self._each:
            rows = _rows(sensor, obs)
            if (outlier := normaliser.update(rows)) and sensor.name not in self._warned:
                self._warned.add(sensor.name)
                _log.warning(
                    "Sensor '%s' of '%s' gave an outlier: value %d was %g, far outside its usual "
                    "range. Outliers are left out of its scale. Fix or clamp it in the game.",
                    *(sensor.name, self._behavior, *outlier),
                )


def _rows(sensor: SensorSpec, obs: Observations) -> Values:
    """What a sensor's normaliser measures, with a column for each of its inputs."""
    values = to_numpy(obs[sensor.name])
    if treatment(sensor) == "flat":
        return values.reshape(-1, sensor.size)
    if treatment(sensor) == "picture":
        values = values[:: math.ceil(values.size / _MAX_VALUES_MEASURED)]
    rows = values.reshape(-1, sensor.shape[-1])
    return rows[rows.any(1)] if treatment(sensor) == "entities" else rows
