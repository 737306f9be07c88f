"""Lost engines and Ctrl-C, with real processes."""

import os
import signal
import subprocess
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tickbridge.cli.main import main

ONE_LIFE = 8 * 11  # the agent steps that a doomed engine makes before it is killed

# The command, but it says when an update's gradient steps begin.
ANNOUNCING = """
import sys
from tickbridge.cli.main import main
from tickbridge.train.algorithms.ppo import PPO

def announce(*arguments, descend=PPO._descend):
    print("updating", file=sys.stderr, flush=True)
    return descend(*arguments)

PPO._descend = announce
sys.exit(main())
"""

needs_signals = pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot go to one process")


@pytest.fixture(params=["simulator", "godot"])
def doomed(request, world):
    if request.param == "simulator":
        return world("doomed")
    return str(request.getfixturevalue("godot_project")("tests/train/doomed"))


def test_a_killed_engine_is_restarted_and_its_broken_episodes_teach_nothing(
    doomed, out, saved, capsys
):
    flags = [f"--steps={ONE_LIFE + 56}", "--rollout=96", "--horizon=1", "--parameter=level=3"]
    assert main(["train", doomed, f"--out={out}", *flags]) == 0
    assert "again (1 of 5)" in capsys.readouterr().err
    run = saved()
    assert (run["steps"], run["updates"]) == (ONE_LIFE + 56, 1)
    assert set(map(tuple, run["recent"])) == {(4, 4)}
    tensors = run["tensors"]
    assert tensors["actor.normalisers.0.count"] == 96  # 64 of them from before the kill
    assert tensors["actor.normalisers.0.mean"] == 0
    _, mean_of_returns, _ = tensors["critic.moments"]
    assert 1 < mean_of_returns < 4
    events = EventAccumulator(str(out / "tensorboard")).Reload()
    assert {point.value for point in events.Scalars("stats/level")} == {3}


def test_an_engine_that_keeps_dying_ends_the_run_saved(doomed, train, out, saved, capsys):
    assert train(doomed, 100_000, "--restarts=1") == 1
    assert "restarts are used up" in capsys.readouterr().err
    assert saved()["steps"] == 2 * ONE_LIFE
    assert (out / "doomed.onnx").exists()


def test_other_engines_go_on_when_one_stays_lost(world, train, out, saved, tmp_path, capsys):
    # They are kept in step, so that neither can finish the run before the other has died.
    game = world("mixed", mark=tmp_path / "died", at=2, then_die=1)
    assert train(game, 8192, "--restarts=0", "--instances=2", "--repeatable") == 1
    assert "the others go on" in capsys.readouterr().err
    assert saved()["steps"] >= 8192


def test_a_script_error_in_an_agents_callback_ends_the_run_saved(
    godot_project, train, saved, out, capsys
):
    assert train(str(godot_project("tests/train/doomed")), 100_000, "--parameter=broken=1") == 1
    assert "main.gd" in capsys.readouterr().err
    assert 0 < saved()["steps"] < 100_000
    assert (out / "doomed.tbpolicy").exists()


@needs_signals
@pytest.mark.parametrize("attached", [False, True], ids=["launched", "attached"])
def test_ctrl_c_abandons_an_update_and_saves(attached, world, out, saved, request):
    game = world("mixed")
    if attached:
        command = [sys.executable, "-m", "tickbridge.sim", game.removeprefix("sim:")]
        engine = subprocess.Popen(command, env=os.environ | {"TICKBRIDGE_CHANNEL": "training"})
        request.addfinalizer(lambda: (engine.kill(), engine.wait()))
        game = "--attach=training"
    for_an_hour = ["--epochs=1000", "--minibatch=1", "--target-kl=1e9"]
    command = [sys.executable, "-c", ANNOUNCING, "train", game, f"--out={out}", *for_an_hour]
    options = {"stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as trainer:
        try:
            assert "updating\n" in trainer.stderr
            trainer.send_signal(signal.SIGINT)
            assert "--resume" in trainer.stderr.read()
            assert trainer.wait() == 130
        finally:
            trainer.kill()
    assert saved()["steps"] >= 2048
    assert saved()["updates"] == 0
    assert (out / "quiz.onnx").exists()
