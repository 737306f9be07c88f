"""The report of an exploration, of a game with a title, a green level and a blue one."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage.summary import Coverage
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import Advance, ByText, Click, Hold
from tickbridge.testing.explore.report import illustrate, maps_json, write_report
from tickbridge.testing.explore.report.graph import MOST_SCREENS
from tickbridge.testing.explore.report.page import render_page
from tickbridge.testing.explore.results import (
    ControlUse,
    CoverageSample,
    Exploration,
    ExploreFinding,
    Level,
    SeenScreen,
    Target,
    Transition,
)
from tickbridge.testing.explore.summary import summary_text
from tickbridge.testing.explore.target_groups import group_missed
from tickbridge.testing.maps import Heat, playback

TITLE, MEADOW, CAVE = (f"res://{name}.tscn" for name in ("title", "meadow", "cave"))
ROUTE = (
    Click(tick=5, target=(ByText("Play"),)),
    Hold(tick=30, device="key", name="N"),
    Hold(tick=200, device="key", name="X"),
)
MARKUP = "<script>alert(1)</script>"
NOTHING = Exploration(
    game="game",
    ticks=1000,
    seconds=1.0,
    places=0,
    player=None,
    pressed=[],
    left_out=[],
    targets=[],
    findings=[],
    unconfirmed=[],
    broken_routes=[],
    unmatched=[],
    notes=[],
    stopped=[],
    interrupted=False,
)


def heat_of(*places):
    heat = Heat()
    heat.add(places)
    return heat


def strongest(image, x, y):
    """Of red, green and blue."""
    return "rgb"[np.argmax(image.getpixel((int(x), int(y))))]


@pytest.fixture(scope="module")
def result(godot_project):
    """The coverage and the error are those of really playing `ROUTE`."""
    run = RunSpec(str(godot_project("tests/maps/levels")), coverage=True)
    with Driver(run, quiet=True) as driver:
        driver.perform(*ROUTE, Advance(ticks=5))
    finding = ExploreFinding(
        "script_error",
        str(driver.faults[0]),
        (500, 100),
        scene=CAVE,
        steps=['Click "Play".', "Press N.", "Press X."],
        command="tickbridge replay 1.tbrec",
        test=Path("my results/test_1.py"),
        route=ROUTE,
        tick=203,
        file=driver.faults[0].file,
        line=driver.faults[0].line,
    )
    controls = [ControlUse("Play", 3), ControlUse("Continue", 0, "disabled")]
    return replace(
        NOTHING,
        run=run,
        coverage=Coverage.of(driver.hub.coverage),
        history=[CoverageSample(10, 1, 1, 1, 1, 0), CoverageSample(900, 3, 9, 3, 3, 4)],
        findings=[finding],
        targets=[Target("Coin", (600, 150), False, message="Not reached.", scene=MEADOW)],
        screens=[
            SeenScreen(TITLE, "Title", (), 5, 10, controls),
            SeenScreen(MEADOW, "Meadow", ROUTE[:1], 20, 10, []),
            SeenScreen(CAVE, "Cave", ROUTE[:2], 40, 10, []),
        ],
        transitions=[Transition(0, 1, ROUTE[0], 1), Transition(1, 2, ROUTE[1], 1)],
        levels=[
            Level(MEADOW, heat_of((50, 150)), ROUTE[:1], 20),
            Level(CAVE, heat_of((60, 150)), ROUTE[:2], 40),
        ],
    )


def test_one_game_draws_each_level_and_screen_and_the_finding_is_on_its_own_map(
    result, monkeypatch
):
    launches = []

    def launch(*args, **keywords):
        launches.append(args)
        return Driver(*args, **keywords)

    monkeypatch.setattr(playback, "Driver", launch)
    report = illustrate(result)
    assert (report.notes, len(launches)) == ([], 1)
    floors = [strongest(m.picture, *m.frame.to_pixels([300, 300])) for m in report.levels]
    assert floors == ["g", "b"]
    assert [[mark.kind for mark in m.marks] for m in report.levels] == [
        ["missed"],
        ["script_error"],
    ]
    assert [strongest(report.pictures[index], 20, 340) for index in (1, 2)] == ["g", "b"]
    (card,) = report.cards
    assert [strongest(still.image, 20, 340) for still in card.stills] == [*"b" * 15, "r"]
    assert [line.text.strip() for line in card.source if line.is_failing] == [
        'push_error("The <floor> broke.")'
    ]
    page = render_page(report)
    assert page.count('src="') == page.count('src="data:image/webp') == 10
    for anchor in re.findall(r'href="(.*?)"', page):
        assert f'id="{anchor.removeprefix("#")}"' in page


def test_the_summary_says_what_was_never_played(result):
    lines = summary_text(replace(result, findings=[])).splitlines()
    assert lines[-6:] == [
        "Ran 3 of 4 functions (75%), 9 of 10 lines (90%) and 3 of 4 scenes (75%).",
        "Operated 1 of the 2 controls seen.",
        "Scenes never entered: secret.tscn.",
        "Controls never operated: Continue.",
        "Reached 0 of 1 target.",
        "0 findings. Only 3 of 4 functions (75%) ran, and the rest were not tested.",
    ]


@pytest.mark.skipif("sys.platform != 'linux'")
@pytest.mark.usefixtures("no_display")
def test_without_a_display_the_page_has_all_but_the_pictures(result, tmp_path):
    path, notes = write_report(result, tmp_path)
    page = path.read_text("utf-8")
    assert ["apt-get install xvfb" in note for note in notes] == [True]
    assert {"map.png", "map-of-level-2.png"} <= {each.name for each in tmp_path.iterdir()}
    for words in ("show_credits", "secret.tscn", "Press X.", "test_1.py", "Click &#34;Play&#34;"):
        assert words in page
    assert page.index("Never played") < page.index('id="finding-1"')


def test_drawing_ends_when_its_time_is_over(result):
    report = illustrate(result, seconds=0)
    assert report.notes == ["Drawing was stopped after 0 s, so some pictures are missing."]
    assert all(level.picture for level in report.levels)


def test_a_route_that_leads_elsewhere_gives_no_wrong_picture(result):
    astray = SeenScreen(CAVE, "Cave", (), 5, 10, [])
    report = illustrate(replace(result, screens=[astray], levels=[], findings=[], targets=[]))
    assert report.pictures == {0: None}


def test_the_maps_are_kept_in_world_coordinates():
    places = np.random.default_rng(0).uniform(0, 100, (20_000, 3)) * [1, 0, 1] + [0, 7, 200]
    finding = ExploreFinding("stuck", "Stuck.", (1, 2, 3), scene=CAVE, trail=((0, 2, 3),))
    result = replace(NOTHING, levels=[Level(MEADOW, heat_of(*places))], unconfirmed=[finding])
    meadow, cave = json.loads(maps_json(result))["levels"]
    heat = np.array(meadow["heat"])
    assert (len(heat) <= 5000, heat[:, 3].sum(), meadow["marks"]) == (True, 20_000, [])
    assert (heat[:, 1] == 7).all() and (heat[:, 2] >= 200).all()
    assert [(m["position"], m["trail"], m["finding"]) for m in cave["marks"]] == [
        ([1, 2, 3], [[0, 2, 3]], 0)
    ]


@pytest.mark.parametrize("unit", [1, 1 / 32])
def test_unreached_targets_that_lie_together_are_told_once(unit):
    def coin(name, x, scene=MEADOW, reached=False):
        return Target(name, (x * unit, 0), reached, message="Not reached.", scene=scene)

    row = [coin(f"Row{index}", 32 * index) for index in range(10)]
    others = [coin("Far", 2000), coin("Got", 2010, reached=True), coin("Below", 0, CAVE)]
    result = replace(NOTHING, targets=[*row, *others])
    assert [each.title for each in group_missed(result)] == [
        "Row0 and 9 more nearby",
        "Far",
        "Below",
    ]
    assert summary_text(result).count("Not reached.") == 3


def test_a_game_without_coverage_says_so_and_its_text_stays_text():
    finding = ExploreFinding(MARKUP, MARKUP, (1, 2), 2, False, None, MARKUP, MARKUP, MARKUP)
    screens = [SeenScreen(MARKUP, MARKUP, (), 0, 1, [ControlUse(MARKUP, 0, MARKUP)])] * 200
    step = Click(target=(ByText(MARKUP),))
    result = replace(
        NOTHING,
        game=f"{MARKUP} 2",
        notes=[MARKUP],
        unconfirmed=[replace(finding, steps=[MARKUP] * 20, test=Path(MARKUP))],
        targets=[Target(MARKUP, (3, 4), reached, message=MARKUP) for reached in (True, False)],
        screens=screens,
        transitions=[Transition(index, index + 1, step, 1) for index in range(199)],
    )
    page = render_page(illustrate(result))
    assert "<script" not in page
    assert "script>" not in page
    assert page.count("<foreignObject") == MOST_SCREENS
    assert "There is no coverage" in page
    assert "There is no coverage" in summary_text(result)
    assert page.index("not confirmed") < page.index('id="finding-1"')
