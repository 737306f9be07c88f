"""Outcomes as one HTML page, which loads nothing else and runs no script."""

from collections.abc import Sequence
from functools import partial

import jinja2

from tickbridge.playtest import histogram
from tickbridge.playtest.expectations import MEASURES
from tickbridge.playtest.outcome import Ending, Outcome
from tickbridge.playtest.summary import totals_text
from tickbridge.playtest.text import command_line, counted, number, printable


def report_html(outcomes: Sequence[Outcome]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tickbridge.playtest", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, counted=counted)
    page = environment.get_template("report.html").render(
        outcomes=outcomes,
        totals=totals_text(outcomes),
        measures=MEASURES,
        plot_size=(histogram.WIDTH, histogram.HEIGHT),
        plot_returns=partial(_plot, "return"),
        plot_lengths=partial(_plot, "length"),
        replay_command=_replay_command,
    )
    return printable(page)


def _plot(quantity: str, outcome: Outcome, behavior: str) -> histogram.Histogram:
    assert outcome.scenario is not None
    played = outcome.episodes[behavior]
    bounds = {
        bound
        for each in outcome.scenario.expectations
        if each.subject == "behavior" and each.name == behavior and each.measure.endswith(quantity)
        for bound in (each.least, each.greatest)
    }
    is_length = quantity == "length"
    values = played.lengths if is_length else played.returns
    return histogram.histogram(values, played.truncated, sorted(bounds), whole=is_length)


def _replay_command(outcome: Outcome, ending: Ending | None = None) -> str:
    scenario = outcome.scenario
    assert scenario is not None
    recording = str(outcome.recording)
    # In this form, a value that begins with a dash is not taken for a flag.
    words = [f"./{recording}" if recording.startswith("-") else recording]
    words += [f"--launch={scenario.game}", *(f"--arg={arg}" for arg in scenario.args)]
    if scenario.tolerance:
        words.append(f"--tolerance={scenario.tolerance}")
    if ending:
        words.append(f"--episode={ending.episode.agent_id}@{ending.exchange}")
    return command_line(["tickbridge", "replay", *words])
