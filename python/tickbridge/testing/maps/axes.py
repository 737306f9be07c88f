"""What the reports' plots share."""

from math import floor, log10
from typing import NamedTuple


class AxisLabel(NamedTuple):
    at: float
    label: str


def round_step(span: float, most_steps: int) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(span / most_steps))
    return next(power * n for n in (1, 2, 5, 10) if power * n * most_steps >= span * 0.999)
