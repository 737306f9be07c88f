"""A ranking as a table, as JSON and as a plot."""

import io
import math
import warnings
from typing import Any

from matplotlib.figure import Figure

from tickbridge.common.statistics import CONFIDENCE
from tickbridge.common.text import printable
from tickbridge.testing.comparison.contest import Ranking

VERSION = 1

_LONGEST_LABEL = 48


def table_rows(ranking: Ranking) -> list[tuple[str, ...]]:
    decimals, counted = _decimals(ranking), "games" if ranking.rated else "episodes"

    def interval(ends: tuple[float, float]) -> str:
        return " to ".join(f"{end:z,.{decimals}f}" for end in ends)

    header = "rank", "policy", _measure(ranking), f"{CONFIDENCE:.0%} interval", "behind the first"
    return [
        (*header, counted),
        *(
            (
                *(str(each.rank), str(each.contender), f"{each.score.mean:z,.{decimals}f}"),
                *(
                    interval(each.score.interval()),
                    interval(each.behind_interval) if row else "-",
                    f"{each.episodes:,}",
                ),
            )
            for row, each in enumerate(ranking.standings)
        ),
    ]


def conclusion(ranking: Ranking) -> str:
    leaders = [str(each.contender) for each in ranking.standings if each.rank == 1]
    played = f"'{ranking.behavior}' was played on {ranking.seeds:,} seeds."
    if len(ranking.standings) == 1:
        return played
    if len(leaders) == 1:
        return f"{played} {leaders[0]} is the best."
    return (
        f"{played} They do not show which is the best of {', '.join(leaders[:-1])} and "
        f"{leaders[-1]}. Four times as many --seeds would halve the intervals."
    )


def as_json(ranking: Ranking) -> dict[str, Any]:
    return {
        "version": VERSION,
        "behavior": ranking.behavior,
        "measure": "elo" if ranking.rated else "return",
        "confidence": CONFIDENCE,
        "seeds": ranking.seeds,
        "policies": [
            {
                "name": str(each.contender),
                "policy": each.contender.source,
                "skill": each.contender.skill,
                "rank": each.rank,
                "mean": each.score.mean,
                "interval": each.score.interval(),
                "behind": each.behind,
                "behind_interval": each.behind_interval,
                "episodes": each.episodes,
            }
            for each in ranking.standings
        ],
    }


def draw(ranking: Ranking) -> bytes:
    """Returns a PNG with a row for each contender, the best at the top."""
    standings, decimals = ranking.standings, _decimals(ranking)
    figure = Figure(figsize=(8.5, 1.5 + 0.5 * len(standings)), layout="constrained")
    axes = figure.add_subplot()
    for row, each in enumerate(standings):
        mean, color = each.score.mean, "tab:blue" if each.rank == 1 else "dimgray"
        axes.errorbar(mean, row, xerr=each.score.margin(), fmt="o", capsize=4, color=color)
        axes.annotate(
            f"{mean:z,.{decimals}f}", (mean, row), (0, 7), textcoords="offset points", ha="center"
        )
    labels = [f"{each.rank}.  {_shortened(str(each.contender))}" for each in standings]
    axes.set_yticks(range(len(standings)), labels, parse_math=False)
    axes.set_ylim(len(standings) - 0.5, -0.7)
    axes.margins(x=0.08)
    axes.set_xlabel(f"{_measure(ranking)}, with its {CONFIDENCE:.0%} confidence interval")
    axes.set_title(f"{_shortened(ranking.behavior)}, on {ranking.seeds:,} seeds", parse_math=False)
    axes.grid(axis="x", alpha=0.3)
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def _measure(ranking: Ranking) -> str:
    return "Elo" if ranking.rated else "mean return"


def _decimals(ranking: Ranking) -> int:
    """Enough for two digits of the widest margin, or else four of the largest score."""
    scores = [each.score for each in ranking.standings]
    scale = max(max(each.margin(), abs(each.mean) / 100) for each in scores)
    return 0 if ranking.rated or not scale else max(0, 1 - math.floor(math.log10(scale)))


def _shortened(text: str) -> str:
    """Paths differ most at their ends."""
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else f"...{text[3 - _LONGEST_LABEL :]}"
