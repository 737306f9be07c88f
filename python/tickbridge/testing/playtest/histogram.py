"""Lays out a histogram of episodes, in the pixels of the report's plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, isfinite
from typing import NamedTuple

import numpy as np

from tickbridge.common.text import number
from tickbridge.testing.maps.axes import AxisLabel, round_step

WIDTH, HEIGHT = 440, 150  # of the area of the bars
_BINS_A_STEP = 5


class Bar(NamedTuple):
    """Truncated episodes are stacked on terminated ones."""

    x: float
    width: float
    terminated_height: float
    truncated_height: float
    label: str


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    x_ticks: list[AxisLabel]
    y_ticks: list[AxisLabel]
    mean: AxisLabel
    bounds: list[AxisLabel]


def histogram(
    values: Sequence[float], truncated: Sequence[int], bounds: Sequence[float], whole: bool
) -> Histogram:
    """`bounds` are drawn as lines. `whole` keeps the bins of whole numbers at least 1 wide."""
    # To float32's precision, so that 99.9999999 and 100.0000001 share a bin.
    data = np.array([float(f"{value:.7g}") for value in values])
    bounds = [bound for bound in bounds if isfinite(bound) and abs(bound) < 1e30]
    least, greatest = min([data.min(), *bounds]), max([data.max(), *bounds])
    span = max(greatest - least, abs(greatest) * 1e-3) if greatest > least else abs(least) or 1
    step = max(round_step(span, 6), _BINS_A_STEP if whole else 1e-30)
    width = step / _BINS_A_STEP
    places = np.floor(data / width + 1e-6).astype(np.int64)
    # Bins are numbered from the value 0, and one more than is needed stands at each end.
    first = floor(least / width + 1e-6) - (1 if greatest > least else 2 * _BINS_A_STEP)
    count = floor(greatest / width + 1e-6) + (2 if greatest > least else 2 * _BINS_A_STEP) - first
    is_cut = np.asarray(truncated, bool)
    ended, cut = (np.bincount(places[rows] - first, minlength=count) for rows in (~is_cut, is_cut))
    y_step = max(1, round(round_step((ended + cut).max(), 4)))
    top = y_step * ceil((ended + cut).max() / y_step)

    def x_of(value: float) -> float:
        return round((value / width - first) * WIDTH / count, 1)

    bars = []
    for index in np.flatnonzero(ended + cut).tolist():
        start = (first + index) * width
        label = f"{number(start)} to under {number(start + width)}: "
        label += f"{ended[index]:,} terminated, {cut[index]:,} truncated"
        lower, upper = (round(HEIGHT * int(n[index]) / top, 1) for n in (ended, cut))
        bars.append(Bar(x_of(start), round(WIDTH / count - 1, 1), lower, upper, label))
    x_values = [n * width for n in range(first, first + count + 1) if n % _BINS_A_STEP == 0]
    mean = float(np.mean(values))
    return Histogram(
        bars,
        [AxisLabel(x_of(value), number(value)) for value in x_values],
        [AxisLabel(round(HEIGHT * (1 - n / top), 1), f"{n:,}") for n in range(0, top + 1, y_step)],
        AxisLabel(x_of(mean), number(mean)),
        [AxisLabel(x_of(bound), number(bound)) for bound in bounds],
    )
