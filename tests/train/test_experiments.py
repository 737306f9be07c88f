"""What makes runs comparable: callbacks, goals, and settings that can be run again."""

import dataclasses
import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

import tickbridge
from tickbridge.cli.main import main

SMALL = {"rollout": 256, "horizon": 4, "minibatch": 128}


def test_a_callback_sees_every_update_and_can_end_the_run(world, out, saved):
    seen = []

    def watch(progress):
        seen.append(progress)
        return progress.behaviors["quiz"].updates < 3

    result = tickbridge.train(world("mixed"), out, steps=100_000, callback=watch, **SMALL)["quiz"]
    assert {1, 2, 3} <= {each.behaviors["quiz"].updates for each in seen}
    assert seen[-1].steps == result.steps == saved()["steps"] < 1024
    last = json.loads(json.dumps(dataclasses.asdict(seen[-1])))["behaviors"]["quiz"]
    assert last["mean_return"] == result.mean_return
    assert last["metrics"]["entropy"] > 0
    assert result.model.exists()


def test_a_run_is_saved_when_its_callback_raises(world, out, saved):
    with pytest.raises(ZeroDivisionError):
        tickbridge.train(world("mixed"), out, steps=100_000, callback=lambda _: 1 / 0, **SMALL)
    assert 0 < saved()["steps"] < 1024


def test_the_settings_file_repeats_a_run_and_records_the_games_commit(tmp_path, out):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    shutil.copy(Path(__file__).with_name("worlds.py"), tmp_path)
    for words in (["init"], ["add", "worlds.py"], ["commit", "-m", "A game"]):
        git(*words)
    game = f"sim:{tmp_path}/worlds.py?task=crowd"
    lessons = [
        {"parameters": {"level": 1}, "until": {"mean_return": 9}},
        {"parameters": {"level": [1, 2]}},
    ]
    chosen = {"seed": 5, "steps": 3000, "lessons": lessons, "behaviors": {"early": {"gamma": 0.5}}}
    tickbridge.train(game, out, policies={"late/ü?": "random"}, **chosen, **SMALL)
    written = tomllib.loads((out / "run.toml").read_text("utf-8"))
    assert written.items() >= chosen.items()
    record = written["run"]
    assert record["commit"] == git("rev-parse", "HEAD").stdout.strip()
    assert (record["uncommitted_changes"], record["defaults"]["learning_rate"]) == (False, 0.001)
    assert record["versions"].keys() >= {"tickbridge", "python", "numpy", "engine"}

    again = tmp_path / "again"
    assert main(["train", game, f"--config={out / 'run.toml'}", f"--out={again}"]) == 0
    assert [path.name for path in again.glob("*.onnx")] == ["early.onnx"]
    assert (again / "early.onnx").read_bytes() == (out / "early.onnx").read_bytes()


def test_a_settings_file_that_was_edited_stays_and_a_resume_is_recorded(world, train, out):
    assert train(world("mixed"), 256) == 0
    edited = "epochs = 2\n" + (out / "run.toml").read_text("utf-8")
    (out / "run.toml").write_text(edited, "utf-8")
    assert train(world("mixed"), 512, "--resume", "--config", out / "run.toml") == 0
    assert (out / "run.toml").read_text("utf-8") == edited
    written = tomllib.loads((out / "run-2.toml").read_text("utf-8"))
    assert (written["epochs"], written["steps"], written["run"]["from_step"]) == (2, 512, 256)
    assert [each["from_step"] for each in written["run"]["before_resuming"]] == [0]


def test_a_run_stops_once_fresh_seeds_confirm_its_return(world, train, serve, out, saved, capsys):
    assert train(world("quiz"), 200_000, "--until-return=0.9") == 0
    assert "has reached a return of 0.9" in capsys.readouterr().err
    assert saved()["steps"] < 20_000
    assert serve(world("quiz"), out / "quiz.onnx", episodes=2000, deterministic=False)["quiz"] > 0.9


def test_luck_in_training_does_not_confirm_a_return(world, train, saved, capsys):
    assert train(world("weather"), 12_000, "--until-return=0.7", "--no-calibrate") == 1
    assert "its return was not confirmed" in capsys.readouterr().err
    assert max(value for _, value in saved()["curve"]) > 0.7
    assert saved()["steps"] >= 12_000
    assert train(world("weather"), 12_000, "--resume") == 1  # which has nothing left to do
