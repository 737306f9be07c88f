"""Lays out coverage over time, in the pixels of the report's plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tickbridge.testing.explore.extent import Share
from tickbridge.testing.explore.results import CoverageSample, Exploration
from tickbridge.testing.maps.axes import AxisLabel, round_step

WIDTH, HEIGHT = 860, 220
_LABEL_HEIGHT = 15
# Of the run, whose end is spent on proofs. Progress after it speaks for a longer run.
_LATE = 0.6


class Curve(NamedTuple):
    """`path` is an SVG path, and `label` stands to the right of its end."""

    noun: str
    path: str
    label: AxisLabel


@dataclass(frozen=True)
class Chart:
    curves: list[Curve]
    x_labels: list[AxisLabel]
    y_labels: list[AxisLabel]
    caption: str
    advice: str
    width: int = WIDTH
    height: int = HEIGHT


def chart_history(result: Exploration, shares: Mapping[str, Share]) -> Chart | None:
    """Of the code's coverage. Without any, it is of the screens and places that were found."""
    history = result.history
    if not history:
        return None
    # The totals also count the scenes that others inherit, and what the last proofs have run.
    counted = {n: shares[n].hit for n in ("functions", "lines", "scenes") if n in shares}
    last = history[-1]._replace(**counted)
    drawn = [*history[:-1], last]
    totals = {n: shares[n].total for n in counted}
    caption = "Share of the game"
    if "functions" not in totals:
        totals = {n: getattr(last, n) for n in ("screens", "places") if getattr(last, n)}
        caption = "Share of all that this run found"
    if not totals:
        return None
    span = max(result.ticks, last.ticks, 1)
    curves, floor = [], -float(_LABEL_HEIGHT)
    for noun in sorted(totals, key=lambda n: -getattr(last, n) / totals[n]):
        floor = max(_y(getattr(last, noun) / totals[noun]), floor + _LABEL_HEIGHT)
        label = AxisLabel(floor, f"{getattr(last, noun):,} {noun}")
        curves.append(Curve(noun, _path(drawn, noun, totals[noun], span), label))
    step = max(round(round_step(span, 8)), 1)
    return Chart(
        curves,
        [AxisLabel(round(WIDTH * n / span, 1), f"{n:,}") for n in range(0, span + 1, step)],
        [AxisLabel(_y(n / 100), f"{n}%") for n in range(0, 101, 25)],
        caption,
        _advice(history, list(totals), span),
    )


def _y(share: float) -> float:
    return round(HEIGHT * (1 - min(share, 1)), 1)


def _path(history: Sequence[CoverageSample], noun: str, total: int, span: int) -> str:
    """It rises in steps, at most one in each column of pixels."""
    columns = {round(WIDTH * each.ticks / span): getattr(each, noun) for each in history}
    steps = "".join(f"H{x}V{_y(count / total):g}" for x, count in columns.items())
    return f"M0 {HEIGHT}{steps}H{WIDTH}"


def _advice(history: Sequence[CoverageSample], nouns: list[str], span: int) -> str:
    last = history[-1]
    grown = next(
        each for each in history if all(getattr(each, n) == getattr(last, n) for n in nouns)
    )
    if grown.ticks > _LATE * span:
        return (
            f"It was still coming to something new at tick {grown.ticks:,}, so a longer run may "
            "find more. The next run with the same output folder goes on from here."
        )
    return (
        f"Nothing new came after tick {grown.ticks:,}. If a part of the game is missing, start "
        "nearer to it with --scene, --saves, or a recording of your own play for --from."
    )
