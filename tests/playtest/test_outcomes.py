"""The game's own checks, and a recording as the policy."""

from pathlib import Path

import junitparser
import pytest

from tickbridge import Actions, launch
from tickbridge.recording import record
from tickbridge.testing.playtest.runner import run_scenario

LEVELS = f"sim:{Path(__file__).with_name('levels.py')}"
RUNNER = f"{LEVELS}?runner=1"


@pytest.fixture
def play(scenario):
    """`play(decisions, text)` records a run to an exit at 10, and judges it as the policy."""

    def run(decisions, text=""):
        path = scenario(
            f"{text}\nexpect.runner.least_return = {{ min = 1 }}", game=RUNNER, policy='"mine"'
        )
        with launch(RUNNER, parameters={"exit": 10}) as hub, record(hub, path.with_name("mine")):
            for _ in range(decisions):
                hub.receive(60)
                hub.send({"runner": Actions([[1.0]])})
        return run_scenario(path)

    return run


@pytest.mark.parametrize(
    ("decisions", "text", "verdict", "lengths"),
    [
        (23, "", "passed", [10, 10]),  # The third episode was left unfinished.
        (23, "parameters.exit = 9\nrepeatable = true", "passed", [9, 9]),
        (23, "parameters.exit = 9\nends_within = 0.5", "failed", [9, 9]),
        (23, "ends_within = 0", "passed", [10, 10]),
        (23, "parameters.exit = 4\nepisodes = 1", "passed", [4]),
        (23, "parameters.exit = 500", "failed", [23]),
        (6, "", "failed", [6]),
    ],
)
def test_a_recording_is_judged_by_its_outcomes(play, decisions, text, verdict, lengths):
    outcome = play(decisions, text)
    assert (outcome.verdict, list(outcome.episodes["runner"].lengths)) == (verdict, lengths)


def test_the_games_own_check_fails_a_playtest(play):
    outcome = play(11, "parameters.pit = 8.5")
    assert outcome.exit_status == 1
    assert ("the game's own checks", "failed", "fell into the pit (2 times)") in outcome.checks
    assert [(each.exchange, each.position) for each in outcome.failures] == [(8, (9, 0))]


def test_failures_that_are_not_listed_are_counted(play):
    outcome = play(11, "parameters.broken_doors = 50")
    assert outcome.checks[2].text.endswith("door 19 (10 times)\nand 30 more failed checks")
    assert (len(outcome.failures), outcome.more_failures) == (20, 30)


def test_every_result_lists_what_was_stopped(cli, scenario, godot_project):
    game = godot_project("tests/playtest/game")
    path = scenario("episodes = 1\nargs = ['program']", game=game)
    results = [
        cli("playtest", path, "--junit=out.xml", "--report=out.html"),
        cli("replay", "out-recordings/1-a.tbrec", "--launch", game),
        cli("inspect", game, "--arg=program", "--steps=5"),
    ]
    assert [result.status for result in results] == [0, 0, 0]
    texts = [Path(name).read_text("utf-8") for name in ("out.xml", "out.html")]
    for text in [*texts, *(result.out for result in results)]:
        assert "no-such-tool --send" in text


def test_an_exploration_has_a_check_for_each_finding(cli, scenario):
    path = scenario()
    path.write_text(f"game = '{RUNNER}'\nparameters.pit = 20\n[explore]\nticks = 3000")
    result = cli("playtest", path, "--junit=out.xml", "--report=out.html")
    assert result.status == 1
    [suite] = junitparser.JUnitXml.fromfile("out.xml")
    [failure] = [case for case in suite if case.result]
    assert (failure.name, failure.result[0].message) == ("failed 1", "fell into the pit")
    assert "tickbridge replay" in failure.result[0].text
    assert "<h2>Maps and targets</h2>" in (page := Path("out.html").read_text("utf-8"))
    assert 'class="map"' in page


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("policy = 'random'\n[explore]", "both 'explore' and 'policy'"),
        ("[explore]\nraech = ['Coin']", "Did you mean 'reach'"),
        ("[explore]\nseed = 1", "Move it above"),
        ("scenes = 'levels/*.tscn'\n[explore]", "matches no scene"),
    ],
)
def test_a_bad_exploration_is_refused(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(f"game = '.'\n{text}")
    assert message in run_scenario(tmp_path / "a.toml").checks[0].text
