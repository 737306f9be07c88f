"""What is wrong with a game, or looks it."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.hub import Hub
from tickbridge.errors import BridgeError, CommandError
from tickbridge.testing.inspection.ranges import BehaviorRanges, SensorRange

LARGEST_VALUE = 10.0
LARGEST_REWARD = 100.0
_LISTED_RUNS = 8
_MOST_FAULTS = 20
_LIKELY_CAUSES = (
    "Check that colliders match it, are on a layer that the sensor sees, and come within reach."
)
# The core's words for one agent's fault; see tb_agent_fault.
_AGENT_FAULT = re.compile(
    r"behavior '(?P<behavior>.*?)', agent .*?: "
    r"(?P<what>sensor '(?P<sensor>.*)' wrote .* at index|its reward is|its \w+)",
    re.DOTALL,
)

Kind = Literal[
    "non_finite", "error", "warning", "constant", "unnormalised", "no_reward", "no_decision"
]


@dataclass(frozen=True)
class Finding:
    """`indices` count along a frame's last axis: a vector's values, or a grid's channels."""

    kind: Kind
    message: str
    behavior: str | None = None
    sensor: str | None = None
    indices: tuple[int, ...] = ()

    @property
    def is_error(self) -> bool:
        return self.kind in ("non_finite", "error")


class Faults(logging.Handler):
    """The errors and warnings that a game has reported: the first of each sort."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._first: dict[object, Finding] = {}

    @property
    def findings(self) -> list[Finding]:
        """The errors first. Texts that differ only in a number can come without end."""
        found = sorted(self._first.values(), key=lambda each: not each.is_error)
        if rest := found[_MOST_FAULTS:]:
            text = f"The game reported {len(rest):,} more errors or warnings, which are not listed."
            return [*found[:_MOST_FAULTS], Finding("warning", text)]
        return found

    @contextmanager
    def hearing_warnings(self) -> Iterator[None]:
        """The hub passes a game's warnings to the log, from its launch on."""
        logger = logging.getLogger("tickbridge")
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        self._first.setdefault(text, Finding("warning", text))

    def add(self, error: BridgeError) -> None:
        text = str(error)
        fault = _AGENT_FAULT.search(text)
        if fault is None:
            self._first.setdefault(text, Finding("error", text))
            return
        is_number = fault["sensor"] is not None or fault["what"] == "its reward is"
        kind: Kind = "non_finite" if is_number else "error"
        finding = Finding(kind, text[fault.start() :], fault["behavior"], fault["sensor"])
        self._first.setdefault((fault["behavior"], fault["sensor"] or fault["what"]), finding)


class BlindSpots:
    """Why channels may show nothing, as told by a Godot game that has `tickbridge.tools` set."""

    def __init__(self) -> None:
        # By behavior, sensor and channel: how near something came to being sensed, and the cause.
        self._nearest: dict[tuple[str, str, int], tuple[int, str]] = {}
        self._can_ask = True

    def ask(self, hub: Hub) -> None:
        """Ask several times in a run, since what a channel is for may come and go."""
        try:
            answers = hub.call("tickbridge.blind_spots") if self._can_ask else []
        except CommandError:
            self._can_ask = False
            return
        for behavior, sensor, channel, stage, cause in answers:
            key = (behavior, sensor, channel)
            self._nearest[key] = max(self._nearest.get(key, (-1, "")), (stage, cause))

    def cause(self, behavior: str, sensor: str, channel: int) -> str:
        return self._nearest.get((behavior, sensor, channel), (0, _LIKELY_CAUSES))[1]


def judge(behavior: BehaviorRanges, blind_spots: BlindSpots | None = None) -> Iterator[Finding]:
    """Warnings about a behavior's sensors and rewards."""
    name = behavior.spec.name
    if not behavior.agent_steps:
        yield Finding("no_decision", f"'{name}' never decided, so nothing of it was checked.", name)
        return
    for sensor in behavior.sensors:
        dead = list(_find_dead_channels(name, sensor, blind_spots or BlindSpots()))
        yield from dead or _judge_constancy(name, sensor)
        yield from _judge_scale(name, sensor)
    largest = max(-behavior.least_reward, behavior.greatest_reward)
    if not behavior.nonzero_rewards:
        message = (
            f"'{name}' got no reward in {behavior.agent_steps:,} agent steps. Check that the game "
            "gives it; if it is this rare, a learner needs a hint on the way to it."
        )
        yield Finding("no_reward", message, name)
    elif largest > LARGEST_REWARD:
        message = f"'{name}' has rewards as large as {largest:.4g}. Scale them toward -1 to 1."
        yield Finding("unnormalised", message, name)


def _find_dead_channels(
    behavior: str, sensor: SensorRange, blind_spots: BlindSpots
) -> Iterator[Finding]:
    """The groups that a ray or grid sensor never saw, in any ray or cell."""
    spec = sensor.spec
    labels = spec.labels
    if sensor.count < 2 or not labels or spec.kind not in ("rays", "grid"):
        return
    seen = sensor.greatest.reshape(-1, len(labels)).max(axis=0)
    # Each ray ends with its miss flag and its distance.
    for channel, group in enumerate(labels[:-2] if spec.kind == "rays" else labels):
        if not seen[channel]:
            message = (
                f"'{behavior}', sensor '{spec.name}' never saw '{group}', so its channel "
                f"{channel} is constant. {blind_spots.cause(behavior, spec.name, channel)}"
            )
            indices = tuple(range(channel, spec.frame_shape[-1], len(labels)))
            yield Finding("constant", message, behavior, spec.name, indices)


def _judge_constancy(behavior: str, sensor: SensorRange) -> Iterator[Finding]:
    spec = sensor.spec
    if sensor.count < 2:
        return
    constant = _by_last_axis(sensor.constant).all(axis=0)
    indices = tuple(np.flatnonzero(constant).tolist())
    if constant.all():
        least, greatest = sensor.least.min(), sensor.greatest.max()
        what = f"is constant, always {least:.4g}" if least == greatest else "is constant"
        cure = "Check that it is written, and sees something."
    elif indices and spec.kind not in ("rays", "image"):
        # Most rays never meet most groups, and an image's alpha is meant to stay as it is.
        what = f"is constant {_where(sensor, indices)}"
        cure = "Check what writes there, or leave it out."
    else:
        return
    message = f"'{behavior}', sensor '{spec.name}' {what}. {cure}"
    yield Finding("constant", message, behavior, spec.name, indices)


def _judge_scale(behavior: str, sensor: SensorRange) -> Iterator[Finding]:
    sizes = _by_last_axis(np.maximum(-sensor.least, sensor.greatest)).max(axis=0)
    if indices := tuple(np.flatnonzero(sizes > LARGEST_VALUE).tolist()):
        message = (
            f"'{behavior}', sensor '{sensor.spec.name}' is unnormalised {_where(sensor, indices)}, "
            f"as large as {sizes.max():.4g}. Scale it toward -1 to 1."
        )
        yield Finding("unnormalised", message, behavior, sensor.spec.name, indices)


def _by_last_axis(values: NDArray[np.generic]) -> NDArray[np.float64]:
    return values.reshape(-1, values.shape[-1]).astype(np.float64)


def _where(sensor: SensorRange, indices: tuple[int, ...]) -> str:
    """Such as "at index 0-3, 7"."""
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs[:_LISTED_RUNS]]
    if unlisted := sum(map(len, runs[_LISTED_RUNS:])):
        words.append(f"and {unlisted:,} more")
    place = ("at index", "in column", "in channel")[len(sensor.spec.shape) - 1]
    return f"{place} {', '.join(words)}"
