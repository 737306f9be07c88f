"""A person's play, with real key presses on a virtual display, kept as a scenario's policy."""

import signal
import subprocess
import sys

import pytest

from processes import started
from tickbridge.bridge.batch import Decider
from tickbridge.cli.main import main
from tickbridge.recording import Recording, replay


@pytest.fixture
def game(godot_project):
    return godot_project("tests/maps/game")


def play(game, display, out, has_agent, goals, crash_at=None):
    """Jumps once, and walks right until x has met each goal. Returns the last lines."""
    command = [sys.executable, "-m", "tickbridge", "record", game, "--out", out, "--game-output"]
    command += ["--parameter", f"has_agent={has_agent}"]
    command += ["--parameter", f"crash_at={crash_at}"] if crash_at else []

    def xdotool(*words):
        subprocess.run(["xdotool", *words], env=display, check=True, timeout=60)

    with started(*command, env=display, stderr=subprocess.PIPE, encoding="utf-8") as process:

        def walk_until(condition):
            places = (int(line.split()[-1]) for line in process.stderr if "| at " in line)
            assert any(map(condition, places))

        assert any("Recording." in line for line in process.stderr)
        walk_until(lambda x: True)
        xdotool("search", "--sync", "--name", "A floor with a hole", "windowfocus", "--sync")
        xdotool("keydown", "w", "keydown", "d")
        for goal in goals:
            walk_until(goal)
        last_lines = process.stderr.read() if crash_at else ""
        xdotool("keyup", "w", "keyup", "d")
        if not crash_at:
            walk_until(lambda x: True)
            process.send_signal(signal.SIGINT)
            last_lines = process.stderr.read()
        assert bool(process.wait(60)) == bool(crash_at), last_lines
    return last_lines


def playtest(tmp_path, game, text):
    scenario = tmp_path / "kept.toml"
    scenario.write_text(f"game = '{game}'\npolicy = 'play.tbrec'\n{text}")
    return main(["playtest", str(scenario)])


def test_keys_in_a_game_with_no_agent_repeat_exactly(game, display, tmp_path):
    last_lines = play(
        game, display, tmp_path / "play.tbrec", has_agent=0, goals=[lambda x: x > 100]
    )
    assert "warning" not in last_lines
    rows = Recording(tmp_path / "play.tbrec").arrays("player")
    assert rows["place"][-1, 0] > 100
    assert rows["discrete"][rows["decider"] == Decider.HEURISTIC.value].any()  # for --demos
    assert replay(tmp_path / "play.tbrec", game) is None
    jumps = "expect_stats.jumps.total = { min = 1, max = 1 }\n"
    assert playtest(tmp_path, game, f"ends_within = 0.01\n{jumps}") == 0
    assert playtest(tmp_path, game, "ends_within = 20\nparameters.speed = 20") == 1


def test_a_play_that_ends_in_a_crash_is_kept(game, display, tmp_path):
    assert "died" in play(game, display, tmp_path / "play.tbrec", 0, [], crash_at=120)
    assert Recording(tmp_path / "play.tbrec").arrays("player")["place"][-1, 0] > 110
    assert main(["replay", str(tmp_path / "play.tbrec"), "--launch", str(game)]) == 1


def test_an_agents_play_is_judged_by_its_outcome_in_a_changed_game(game, display, tmp_path):
    fall_and_return = [lambda x: x > 300, lambda x: x < 290]
    play(game, display, tmp_path / "play.tbrec", has_agent=1, goals=fall_and_return)
    assert list(Recording(tmp_path / "play.tbrec").behaviors) == ["walker"]
    falls = "episodes = 1\ntime_limit = 60\nexpect.walker.mean_return = { max = -1 }\n"
    assert playtest(tmp_path, game, f"{falls}parameters.speed = 243") == 0
