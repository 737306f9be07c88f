"""What is wrong with a game, or looks it."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import BridgeError
from tickbridge.inspection.ranges import BehaviorRanges, SensorRange

LARGEST_VALUE = 10.0
LARGEST_REWARD = 100.0
_LISTED_RUNS = 8
_MOST_FAULTS = 20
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
        return sorted(self._first.values(), key=lambda found: not found.is_error)[:_MOST_FAULTS]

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


def judge(behavior: BehaviorRanges) -> Iterator[Finding]:
    """Warnings about a behavior's sensors and rewards."""
    name = behavior.spec.name
    if not behavior.agent_steps:
        yield Finding("no_decision", f"'{name}' never decided, so nothing of it was checked.", name)
        return
    for sensor in behavior.sensors:
        yield from _judge_constancy(name, sensor)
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
