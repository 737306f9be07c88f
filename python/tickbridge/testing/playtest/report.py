"""Outcomes as one HTML page, which loads nothing else and runs no script."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tickbridge.common.text import command_line, counted, number, printable
from tickbridge.errors import InputError
from tickbridge.recording import Recording
from tickbridge.testing.explore.report import illustrate
from tickbridge.testing.maps import DrawnMap, Mark, RecordingCue, draw_map
from tickbridge.testing.maps.page import templates
from tickbridge.testing.maps.traces import trace
from tickbridge.testing.playtest import histogram
from tickbridge.testing.playtest.expectations import MEASURES
from tickbridge.testing.playtest.outcome import Outcome
from tickbridge.testing.playtest.summary import totals_text

_MOST_MARKS = 20
_SETTLING_EXCHANGES = 2  # after which a level is taken to be built


class Report:
    """Renders each finished scenario once, however often the page is written."""

    def __init__(self) -> None:
        self._sections: dict[int, str] = {}

    def add(self, place: int, outcome: Outcome) -> None:
        """`place` counts the scenarios from 1. It plays the game again for the pictures."""
        self._sections[place] = _section(place, outcome, has_pictures=True)

    def html(self, outcomes: Sequence[Outcome]) -> str:
        sections = [
            self._sections.get(place) or _section(place, outcome, has_pictures=False)
            for place, outcome in enumerate(outcomes, 1)
        ]
        page = templates().get_template("playtest/report.html")
        return printable(
            page.render(outcomes=outcomes, totals=totals_text(outcomes), sections=sections)
        )


def report_html(outcomes: Sequence[Outcome]) -> str:
    """The page without maps."""
    return Report().html(outcomes)


def _section(place: int, outcome: Outcome, has_pictures: bool) -> str:
    explored = outcome.exploration if has_pictures else None
    template = templates().get_template("playtest/report.section.html")
    return template.render(
        place=place,
        outcome=outcome,
        level_map=_draw_map(outcome) if has_pictures else None,
        exploration=explored and illustrate(explored),
        measures=MEASURES,
        plot_size=(histogram.WIDTH, histogram.HEIGHT),
        plot_returns=partial(_plot, "return"),
        plot_lengths=partial(_plot, "length"),
        replay_command=_replay_command,
        span_text=lambda span: " to ".join(dict.fromkeys(map(number, span))),
    )


def _draw_map(outcome: Outcome) -> DrawnMap | None:
    if outcome.scenario is None or outcome.recording is None:
        return None
    failures = outcome.failures[:_MOST_MARKS]
    try:
        traces = trace(Recording(outcome.recording.draft), failures)
    except InputError:  # A run that broke off may leave no whole recording.
        return None
    marks: list[Mark] = []
    for failure, places in zip(failures, traces.trails, strict=True):
        trail = list(places.values())
        label, _, text = failure.text.partition("\n")
        mark = Mark(
            "failed",
            label,
            failure.position or (trail[-1] if trail else None),
            trail,
            RecordingCue(outcome.recording.draft, failure.exchange, failure.engine),
            text,
            _replay_command(outcome, failure.agent_id, failure.exchange),
            number=len(marks) + 1,
            places=places,
        )
        marks.append(mark)
    level = (traces.first_placed or 0) + _SETTLING_EXCHANGES
    # Without saves of its own, a replay takes those of its recording.
    run = outcome.scenario if outcome.lacks_saves else replace(outcome.scenario, saves=None)
    drawn = draw_map(run, traces.heat, marks, RecordingCue(outcome.recording.draft, level))
    if unmarked := len(outcome.failures) - len(failures) + outcome.more_failures:
        drawn.notes.append(f"The map leaves out {counted(unmarked, 'more failure')}.")
    return drawn if drawn.level.picture or drawn.clips else None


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


def _replay_command(outcome: Outcome, agent_id: int | None = None, exchange: int = 0) -> str:
    scenario = outcome.scenario
    assert scenario is not None
    assert outcome.recording is not None
    recording = str(outcome.recording.path)
    # In this form, a value that begins with a dash is not taken for a flag.
    words = [f"./{recording}" if recording.startswith("-") else recording]
    words += [f"--launch={scenario.game}", *(f"--arg={arg}" for arg in scenario.args)]
    words += [f"--scene={scenario.scene}"] if scenario.scene else []
    words += [f"--ignore-error={text}" for text in scenario.ignore_errors]
    words += [f"--allow={kind}" for kind in scenario.allow]
    words += [f"--saves={scenario.saves}"] if outcome.lacks_saves else []
    if scenario.tolerance:
        words.append(f"--tolerance={scenario.tolerance}")
    if agent_id is not None:
        words.append(f"--episode={agent_id}@{exchange}")
    return command_line(["tickbridge", "replay", *words])
