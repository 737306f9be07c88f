"""The pytest plugin: scenario files as tests, and fixtures that launch and operate games.

pytest loads this in every project of the environment, so the rest is imported only when needed.
"""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tickbridge.bridge.hub import Hub
    from tickbridge.testing.scripted.game import Game
    from tickbridge.testing.scripted.warm_start import WarmStart

_PATTERNS = "tickbridge_scenarios"
_GAMES = pytest.StashKey[list["Game"]]()  # that `open_game` has opened for a test


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        _PATTERNS,
        "glob patterns of tickbridge's scenario files",
        type="args",
        default=["playtest.toml", "*.playtest.toml", "playtests/*.toml"],
    )
    group = parser.getgroup("tickbridge")
    group.addoption(
        "--game-coverage", metavar="FILE", help="write the coverage of the games' GDScript, as LCOV"
    )
    group.addoption(
        "--cover-addon",
        action="append",
        default=[],
        metavar="NAME",
        help="count this folder of res://addons/ in the coverage; may be repeated",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "playtest: a tickbridge scenario file")
    if (path := config.getoption("game_coverage")) is not None:
        from tickbridge.testing.coverage.pytest_session import SessionCoverage

        config.pluginmanager.register(SessionCoverage(path, config.getoption("cover_addon")))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix != ".toml" or file_path.name == "pyproject.toml":
        return None
    patterns = parent.config.getini(_PATTERNS)
    if parent.session.isinitpath(file_path) or any(map(file_path.match, patterns)):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from tickbridge.testing.playtest.runner import scenes_of

        for scene in scenes_of(self.path):
            item = ScenarioItem.from_parent(
                self, name=f"playtest[{scene}]" if scene else "playtest"
            )
            item.scene = scene
            item.add_marker("playtest")
            yield item


class ScenarioItem(pytest.Item):
    scene: str | None = None

    def runtest(self) -> None:
        from tickbridge.common.text import printable
        from tickbridge.testing.coverage.collector import Collector
        from tickbridge.testing.playtest.runner import run_scenario
        from tickbridge.testing.playtest.summary import outcome_text

        self._name_class_in_junit()
        outcome = run_scenario(self.path, scene=self.scene, collector=Collector.of_tests)
        self.add_report_section("call", "game output", printable(outcome.output))
        if outcome.verdict != "passed":
            pytest.fail(outcome_text(outcome), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name

    def _name_class_in_junit(self) -> None:
        """pytest would end it with the file's suffix, and Jenkins call every scenario "toml"."""
        from _pytest.junitxml import xml_key

        from tickbridge.testing.playtest.junit import class_name

        if report := self.config.stash.get(xml_key, None):
            name = class_name(Path(self.nodeid.partition("::")[0] or self.path.name))
            report.node_reporter(self.nodeid).add_attribute("classname", name)


@pytest.fixture
def launch_game(request: pytest.FixtureRequest) -> Iterator[Callable[..., "Hub"]]:
    """`tickbridge.launch`, with paths counted from the test's file. Its games end with the test."""
    from tickbridge.running.launcher import launch
    from tickbridge.testing.playtest.scenario import locate_game

    with ExitStack() as stack:

        def launch_for_test(game: str | os.PathLike[str], *args: Any, **options: Any) -> "Hub":
            located = locate_game(os.fspath(game), request.path.parent)
            return stack.enter_context(launch(located, *args, **options))

        yield launch_for_test


@pytest.fixture(scope="session")
def _tickbridge_warm_start() -> Iterator["WarmStart"]:
    from tickbridge.testing.scripted.warm_start import WarmStart

    with closing(WarmStart()) as warm_start:
        yield warm_start


@pytest.fixture
def open_game(
    request: pytest.FixtureRequest, _tickbridge_warm_start: "WarmStart"
) -> Iterator[Callable[..., "Game"]]:
    """`tickbridge.testing.open_game`, whose games end with the test.

    The paths of games and of stored screenshots count from the test's file.
    """
    from tickbridge.testing.scripted.opening import open_warm

    games = request.node.stash.setdefault(_GAMES, [])
    folder = request.path.parent
    with ExitStack() as stack:

        def open_for_test(game: str | os.PathLike[str], **options: Any) -> "Game":
            __tracebackhide__ = True
            beside = folder / game
            located = beside if beside.exists() else game
            opened = open_warm(_tickbridge_warm_start, located, **options)
            opened.stored_screenshots = folder
            games.append(stack.enter_context(opened))
            return opened

        yield open_for_test


# The older kind of wrapper, since this plugin also loads in projects with an old pytest.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    """A script error on the last step fails the test itself, and any failure gets its page."""
    __tracebackhide__ = True
    outcome = yield
    for game in item.stash.get(_GAMES, []):
        try:
            game.conclude(outcome.excinfo[1] if outcome.excinfo else None)
        except AssertionError as failure:
            outcome.force_exception(failure)
