"""Every command starts any scene, and lets nothing go wrong in silence, in real Godot."""

import json
import logging

import pytest

import tickbridge

LEVEL = "--scene=res://levels/level_2.tscn"
ELSEWHERE, IN_ACT = "res://player.gd:12: ", "res://player.gd:23: "


@pytest.fixture
def game(godot_project):
    return godot_project("tests/watch/game")


@pytest.fixture
def serve(cli, game):
    return lambda *flags: cli("serve", "--launch", game, "--policy=random", "--json", *flags)


def test_an_error_in_a_callback_ends_the_run_at_once(serve):
    result = serve(LEVEL, "--arg=in_act", "--episodes=1e6", "--game-output")
    assert (result.status, result.out) == (1, "")
    assert f"error: Script error: {IN_ACT}" in result.err
    assert "game | about to fail" in result.err


def test_an_error_in_the_last_callback_of_a_run_counts_too(serve):
    assert serve(LEVEL, "--arg=in_act", "--steps=1").status == 1


def test_other_errors_are_counted_and_fail_inspect_and_replay(serve, cli, game, tmp_path):
    flags = (LEVEL, "--arg=elsewhere", "--parameter=wage=3", "--parameter=wgae=1")
    served = serve(*flags, "--episodes=4", "--record", tmp_path / "run")
    assert served.status == 0
    assert json.loads(served.out)["behaviors"]["agent"]["mean_return"] == 5 * 2 * 3
    assert served.err.count(ELSEWHERE) == 2, "once when it comes, and once with its count"
    assert "never read the parameter 'wgae'. It read 'wage'" in served.err

    # The recording has the scene and the argument, without which the game would differ.
    replayed = cli("replay", tmp_path / "run", "--launch", game)
    assert replayed.status == 1
    assert f"as it was recorded, but with 1 script error:\n{ELSEWHERE}" in replayed.out
    ignoring = cli("replay", tmp_path / "run", "--launch", game, "--ignore-error=queue_free")
    assert (ignoring.status, "Script error" in ignoring.err) == (0, False)

    inspected = cli("inspect", game / "levels/level_1.tscn", "--arg=elsewhere", "--steps=9")
    assert inspected.status == 1
    assert inspected.out.count(ELSEWHERE) == 1


def test_the_python_api_logs_an_error_and_goes_on(game, caplog):
    with tickbridge.make_env(game, scene="res://levels/level_1.tscn", args=["in_act"]) as env:
        env.reset()
        rewards = [env.step([0.0])[1] for _ in range(3)]
    assert rewards == [1, 1, 1]
    (error,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert IN_ACT in error.getMessage()


def test_a_menu_names_the_scenes_that_have_agents(game):
    scenes = "has no agents.*res://levels/level_1.tscn, res://levels/level_2.tscn"
    with tickbridge.launch(game) as hub, pytest.raises(tickbridge.NoBatchError, match=scenes):
        hub.receive(0.2)


def test_a_scenario_runs_over_a_pattern_of_scenes(cli, game, tmp_path):
    (tmp_path / "levels.toml").write_text(
        f"game = {json.dumps(str(game))}\npolicy = 'random'\nepisodes = 1\n"
        "scenes = 'res://levels/*.tscn'\nexpect.agent.mean_return = { min = 10 }"
    )
    result = cli("playtest", tmp_path / "*.toml")
    assert result.status == 1
    assert "[res://levels/level_1.tscn]: failed" in result.out
    assert "[res://levels/level_2.tscn]: passed" in result.out


def test_train_saves_and_fails_after_an_error_in_a_callback(cli, game, tmp_path):
    result = cli("train", game, LEVEL, "--arg=in_act", "--out", tmp_path, "--steps=1e6")
    assert result.status == 1
    assert IN_ACT in result.err
    assert list(tmp_path.glob("checkpoint.npz"))
