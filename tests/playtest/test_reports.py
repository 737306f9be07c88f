"""JUnit XML and the HTML page."""

import shlex
from html.parser import HTMLParser
from pathlib import Path

import junitparser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processes import posix_only
from tickbridge.testing.playtest.histogram import HEIGHT, WIDTH, histogram

# world.py's hostile name, with its control characters spelt out.
NAME = "<script>alert(1)</script>&amp;]]>\"'\\x1b[2J\\x01é{{ 7 * 7 }}$(x)"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def commands(self):
        return [text for text in self.texts if text.startswith("tickbridge replay")]


def test_junit_has_a_case_for_each_check_and_every_file_is_run(cli, scenario):
    expect = "expect.earner.mean_return = "
    paths = [
        scenario("epsiodes = 1", "misspelt.toml"),
        scenario(expect + "{ min = 10 }", "good.toml"),
        scenario(expect + "{ min = 11 }", "bad.toml"),
        scenario(expect + "{ min = 10 }\nargs = ['die']", "lost.toml"),
    ]
    result = cli("playtest", *paths, "--junit", "out/junit.xml", "--report", "out/report.html")
    assert result.status == 2
    assert "4 scenarios: 1 passed, 2 failed, 1 could not be run" in result.out
    xml = junitparser.JUnitXml.fromfile("out/junit.xml")
    assert [suite.name for suite in xml] == [path.as_posix() for path in paths]
    unpassed = [(case.name, type(each).__name__) for s in xml for case in s for each in case.result]
    assert unpassed == [
        ("run", "Error"),
        ("earner: mean_return", "Failure"),
        ("run", "Failure"),
        ("earner: mean_return", "Skipped"),
    ]
    written = (xml.tests, xml.failures, xml.errors, xml.skipped)
    xml.update_statistics()
    assert written == (xml.tests, xml.failures, xml.errors, xml.skipped) == (10, 2, 1, 1)
    assert "10; expected at least 11" in Page("out/report.html").texts


def test_names_from_a_game_stay_text(cli, scenario):
    path = scenario("args = ['hostile']\nexpect_stats.'<b>'.mean = { min = 1 }")
    result = cli("playtest", path, "--junit", "junit.xml", "--report", "report.html")
    assert "\x1b" not in result.out
    [suite] = junitparser.JUnitXml.fromfile("junit.xml")
    assert list(suite)[-1].name == "stat <b>: mean"
    assert suite._elem.findtext("system-out") == NAME
    page = Page("report.html")
    assert page.texts.count(NAME) == 3  # as a behavior, a stat and the game's output
    assert {tag for tag, _ in page.tags}.isdisjoint({"script", "b", "link", "img"})
    assert not any("src" in attributes or "href" in attributes for _, attributes in page.tags)


@posix_only
def test_the_reports_commands_replay_the_worst_episodes(cli, scenario, game):
    game = f"{game}?lengths=[10,4]" if isinstance(game, str) else game
    text = "episodes = 3\ninstances = 2\nargs = ['--it is; $(odd)']\nparameters.wage = -1"
    assert cli("playtest", scenario(text, game=game), "--report", "my report.html").status == 0
    worst, second, _, whole = (shlex.split(line)[1:] for line in Page("my report.html").commands)
    assert "--arg=--it is; $(odd)" in worst
    for command in (worst, second):  # one on each engine
        result = cli(*command)
        assert result.status == 0
        assert "10 decisions, return -10." in result.out
    assert cli(*whole).status == 0


@pytest.mark.parametrize(
    "flags",
    [["--junit", "a.toml"], ["--report", "."], ["--junit", "out", "--report", "./out"]],
)
def test_a_bad_place_for_results_is_refused_before_any_game(cli, scenario, flags):
    Path("a.toml").write_text("kept")
    result = cli("playtest", scenario(), *flags)
    assert (result.status, result.out, Path("a.toml").read_text()) == (2, "", "kept")


_VALUES = st.floats(width=32, allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(_VALUES, st.booleans()), min_size=1), st.lists(st.floats(), max_size=2))
def test_any_returns_are_drawn_inside_the_plot(episodes, bounds):
    chart = histogram(*zip(*episodes, strict=True), bounds, whole=False)
    for bar in chart.bars:
        assert 0 <= bar.x < bar.x + bar.width <= WIDTH
        assert 0 < bar.terminated_height + bar.truncated_height <= HEIGHT + 0.1
    assert all(0 <= mark.at <= WIDTH for mark in [chart.mean, *chart.bounds, *chart.x_ticks])


def test_bars_count_the_episodes():
    chart = histogram([1, 1, 1, 9], [0, 0, 1, 1], [], whole=True)
    assert [bar.label for bar in chart.bars] == [
        "1 to under 2: 2 terminated, 1 truncated",
        "9 to under 10: 0 terminated, 1 truncated",
    ]
    assert [bar.truncated_height for bar in chart.bars] == [HEIGHT / 3] * 2
