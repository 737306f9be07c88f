"""A sweep's report: its trials' curves and scores on one page."""

import base64
import io
import itertools
import warnings
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from matplotlib import colormaps, rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from tickbridge.common.page import page_templates
from tickbridge.common.text import printable
from tickbridge.train.sweep import summary
from tickbridge.train.sweep.plan import Dimension, Plan, Range
from tickbridge.train.sweep.results import Results, Trial, as_typed

_COLOURS = [to_hex(colormaps["tab10"](index)) for index in (0, 1, 2, 3, 4, 9)]
_OTHERS = "#9aa0a6"
_INK = "#7d8590"  # which can be read on a light page and on a dark one
_STYLE: dict[Any, Any] = {"text.parse_math": False, "savefig.transparent": True} | dict.fromkeys(
    ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
)
_PANELS_IN_A_ROW = _LEGEND_SETTINGS = 3


def render(results: Results, plan: Plan) -> str:
    ranked = results.ranked()
    # More bands than there are colours would hide each other.
    hopeful = [trial for trial in ranked if not (trial.is_hopeless or trial.has_failed)]
    colours = {trial.number: _OTHERS for trial in ranked}
    colours |= {trial.number: colour for trial, colour in zip(hopeful, _COLOURS, strict=False)}
    notes: dict[str, list[str]] = {}
    for trial in ranked:
        for seed, run in trial.runs.items():
            for note in run.notes:
                notes.setdefault(note, []).append(trial.folder(seed))
    environment = page_templates(__package__)
    environment.filters.update(typed=as_typed, link=quote)
    with warnings.catch_warnings(action="ignore"), rc_context(_STYLE):
        curves = _embed(_draw_curves(ranked, colours, results.measure))
        effects = plan.dimensions and _embed(_draw_effects(ranked, colours, plan.dimensions))
    page = environment.get_template("page.html").render(
        results=results,
        plan=plan,
        ranked=ranked,
        colours=colours,
        verdict=summary.verdict(results),
        standing=lambda trial: summary.standing(trial, ranked[0]),
        curves=curves,
        effects=effects,
        notes=notes,
    )
    return printable(page)


def _draw_curves(ranked: Sequence[Trial], colours: dict[int, str], measure: str) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    axes = figure.add_subplot()
    for rank, trial in enumerate(ranked):
        steps, runs = trial.curves()
        if not len(steps):
            continue
        colour, mean = colours[trial.number], runs.mean(0)
        style: dict[str, Any] = {"color": colour, "zorder": -rank}
        lines = (f"{name} = {as_typed(value)}"[:40] for name, value in trial.values.items())
        label = "\n".join([f"trial {trial.number}", *itertools.islice(lines, _LEGEND_SETTINGS)])
        if colour == _OTHERS:
            axes.plot(steps, mean, "--" if trial.is_hopeless else "-", linewidth=1, **style)
            axes.annotate(f" {trial.number}", (steps[-1], mean[-1]), va="center", size=8, **style)
        else:
            axes.plot(steps, mean, linewidth=2, label=label, **style)
            axes.fill_between(steps, runs.min(0), runs.max(0), alpha=0.18, linewidth=0, **style)
            if score := trial.score:
                axes.plot(steps[-1], score.mean, "D", **style)
    axes.set(xlabel="agent steps", ylabel=measure[:80], xlim=(0, None), axisbelow=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    return figure


def _draw_effects(
    ranked: Sequence[Trial], colours: dict[int, str], dimensions: Sequence[Dimension]
) -> Figure:
    columns = min(len(dimensions), _PANELS_IN_A_ROW)
    rows = -(-len(dimensions) // columns)
    figure = Figure(figsize=(10, 2.8 * rows), layout="constrained")
    for index, dimension in enumerate(dimensions):
        axes, values = figure.add_subplot(rows, columns, index + 1), dimension.values
        for trial in ranked:
            value = trial.values[dimension.name]
            scores = [run.score for run in trial.runs.values() if run.score is not None]
            place = value if isinstance(values, Range) else values.index(value)
            marker = "x" if trial.is_hopeless else "o"
            axes.plot([place] * len(scores), scores, marker, color=colours[trial.number], alpha=0.8)
        if isinstance(values, Range):
            axes.set_xscale("log" if values.log else "linear")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
            axes.update_datalim([(values.low, 0), (values.high, 0)], updatey=False)
        else:
            axes.set_xticks(range(len(values)), [as_typed(each)[-24:] for each in values])
            axes.set_xlim(-0.5, len(values) - 0.5)
        axes.set(xlabel=dimension.name[:60], ylabel="" if index % columns else "score")
        axes.grid(alpha=0.25)
    return figure


def _embed(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
