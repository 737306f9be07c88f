"""Draws an exploration's pictures, and writes its page."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from tickbridge.common.text import printable
from tickbridge.testing.explore import summary
from tickbridge.testing.explore.extent import Extent
from tickbridge.testing.explore.folder import PAGE, PICTURE, open_folder
from tickbridge.testing.explore.report.chart import Chart, chart_history
from tickbridge.testing.explore.report.excerpts import SourceLine, quote_source
from tickbridge.testing.explore.report.graph import (
    ScreenGraph,
    Way,
    lay_out_graph,
    list_ways,
    rank_screens,
)
from tickbridge.testing.explore.report.levels import lay_out_levels, mark_findings
from tickbridge.testing.explore.results import Exploration, ExploreFinding
from tickbridge.testing.explore.target_groups import TargetGroup, group_missed
from tickbridge.testing.maps import LevelMap, RouteCue
from tickbridge.testing.maps.clips import Clip, ScreenPicture, Still
from tickbridge.testing.maps.page import templates
from tickbridge.testing.maps.studio import MOST_CLIPS, MOST_SECONDS, Studio

_MOST_PICTURED = 20  # findings
_MOST_MAPS = 20
_FADE_SECONDS = 0.5


@dataclass(frozen=True)
class FindingCard:
    """`level` is the number of the map that has it."""

    number: int
    finding: ExploreFinding
    stills: list[Still]
    source: list[SourceLine]
    level: int | None


@dataclass(frozen=True)
class Illustrated:
    """All that the page shows.

    Attributes:
        pictures: Of the screens that are shown, by their indices; `None` where there is none.
        notes: What could not be drawn, and why.
    """

    result: Exploration
    extent: Extent
    cards: list[FindingCard]
    missed: list[TargetGroup]
    chart: Chart | None
    pictures: dict[int, Image.Image | None]
    ways: dict[int, list[Way]]
    graph: ScreenGraph | None
    levels: list[LevelMap]
    notes: list[str]
    words = summary  # for the template, so that it says what the terminal says


def write_report(result: Exploration, out: Path) -> tuple[Path, list[str]]:
    """Adds a page and the maps to the results. Returns the page, and what could not be drawn."""
    with open_folder(out) as folder:
        report = illustrate(result)
        page = folder.free_name(PAGE)
        folder.write(page, render_page(report).encode())
        for number, level in enumerate(report.levels, 1):
            assert level.picture is not None
            name = PICTURE if number == 1 else f"map-of-level-{number}.png"
            level.picture.save(folder.draft(folder.free_name(name)), "PNG")
        folder.publish(keeps_earlier=True)
    return out / page, report.notes


def render_page(report: Illustrated) -> str:
    name = Path(report.result.game).absolute().name or report.result.game
    page = templates().get_template("explore/report/page.html")
    return printable(page.render(report=report, name=name))


def illustrate(result: Exploration, seconds: float = MOST_SECONDS) -> Illustrated:
    """Launches the game again for the pictures, and stops drawing after about `seconds`."""
    marks = mark_findings(result)
    levels = lay_out_levels(result, marks)
    notes = [f"Only the first {_MOST_MAPS} levels have a map."] * (len(levels) > _MOST_MAPS)
    del levels[_MOST_MAPS:]
    filmed = [mark for mark in marks if mark.cue][:_MOST_PICTURED]
    clips = {m: Clip(m, is_still=index >= MOST_CLIPS) for index, m in enumerate(filmed)}
    ranked = {index: result.screens[index] for index in rank_screens(result)}
    cues = {index: RouteCue(tuple(screen.route), screen.tick) for index, screen in ranked.items()}
    routes = [*cues.values(), *(m.cue for m in filmed if isinstance(m.cue, RouteCue))]
    shots = {
        index: ScreenPicture(_faded_in(cue, routes, result.tick_rate), ranked[index].scene)
        for index, cue in cues.items()
    }
    takes = list(clips.values())
    notes += Studio(result.run, seconds).shoot(
        levels, [*takes[:MOST_CLIPS], *shots.values(), *takes[MOST_CLIPS:]]
    )
    on_map = {mark: number for number, level in enumerate(levels, 1) for mark in level.marks}
    cards = [
        FindingCard(
            mark.number,
            finding,
            clips[mark].stills if mark in clips else [],
            quote_source(finding, result.coverage.map) if result.coverage else [],
            on_map.get(mark),
        )
        for mark, finding in zip(marks, [*result.findings, *result.unconfirmed], strict=True)
    ]
    extent, ways = Extent.of(result), list_ways(result)
    return Illustrated(
        result,
        extent,
        cards,
        group_missed(result),
        chart_history(result, extent.shares),
        {index: shots[index].image for index in sorted(shots)},
        ways,
        lay_out_graph(shots, ways) if len(shots) > 1 else None,
        levels,
        notes,
    )


def _faded_in(cue: RouteCue, routes: list[RouteCue], tick_rate: int) -> RouteCue:
    """A little later, unless that would take a game of its own. A menu may still be fading in."""
    later = RouteCue(cue.steps, cue.tick + round(_FADE_SECONDS * tick_rate))
    shared = [route for route in routes if route is not cue and cue.lies_on(route)]
    return later if not shared or any(map(later.lies_on, shared)) else cue
