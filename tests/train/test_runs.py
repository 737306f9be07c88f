"""What a run leaves behind, and how it goes on from there."""

import json
import os
import re

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tickbridge import BridgeError
from tickbridge.cli.main import main
from tickbridge.train.folder import RunFolder, write_atomically


def test_a_run_logs_returns_and_the_games_stats_and_draws_a_curve(world, train, out, tmp_path):
    (tmp_path / "s.toml").write_text("epochs = 1\nparameters.level = 2")
    assert train(world("mixed"), 512, "--config", tmp_path / "s.toml", "--parameter=level=3") == 0
    events = EventAccumulator(str(out / "tensorboard")).Reload()
    assert events.Scalars("stats/level")[-1].value == 3
    assert events.Scalars("quiz/mean_return")[-1].step == 512
    assert events.Scalars("run/steps_per_second")[0].step > 64  # The first exchange is not timed.
    assert events.Scalars("quiz/actor_steps")[-1].value == 2
    with Image.open(out / "learning_curve.png") as picture:
        assert picture.width > 600


def test_a_run_shows_its_progress_and_sums_itself_up(world, train, monkeypatch, capsys):
    lines = []
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("tickbridge.cli.terminal.progress.show", lines.append)
    assert train(world("mixed"), 512) == 0
    last = r"\[#+\] 100% \d+ s, 512 steps, [\d,]+ steps/s \| quiz return 0\.\d+"
    assert re.fullmatch(last, lines[-1])
    assert re.search(r"quiz\.onnx +512 +448 +0\.\d+", capsys.readouterr().out)


@pytest.mark.parametrize("flags", [(), ("--instances=3", "--repeatable")])
def test_the_same_seed_repeats_a_run_and_another_does_not(world, train, out, flags):
    models = []
    for seed in (1, 1, 2):
        assert train(world("mixed"), 5000, "--seed", seed, "--overwrite", *flags) == 0
        models.append((out / "quiz.onnx").read_bytes())
    assert models[0] == models[1] != models[2]


def test_resuming_keeps_what_was_learned_and_chosen(world, train, serve, out, saved, capsys):
    game = world("mixed")
    assert train(game, 4096, "--hidden=24") == 0
    before = saved()
    assert train(game, 4096) == 2
    assert "--resume" in capsys.readouterr().err
    assert train(game, 4096, "--resume") == 0
    assert "Give more with --steps" in capsys.readouterr().err
    assert train(game, 5000, "--resume", "--hidden=8") == 2
    assert "hidden = 24" in capsys.readouterr().err
    assert train(game, 4096 + 320, "--resume") == 0
    after = saved()
    assert (after["steps"], after["updates"]) == (4096 + 320, before["updates"] + 1)
    assert after["curve"][: len(before["curve"])] == before["curve"]
    assert serve(game, out / "quiz.onnx")["quiz"] > 0.85


def test_a_changed_game_is_refused_by_resume_and_by_serve(world, train, out, capsys):
    assert train(world("mixed"), 64) == 0
    checkpoint = (out / "checkpoint.npz").read_bytes()
    changed = world("mixed", size=2)
    assert train(changed, 500, "--resume") == 2
    assert main(["serve", f"--launch={changed}", f"--policy={out / 'quiz.onnx'}", "--steps=1"]) == 2
    assert capsys.readouterr().err.count("sensor 'vector' had shape [1] and now has [2]") == 2
    assert (out / "checkpoint.npz").read_bytes() == checkpoint


def test_a_time_limit_ends_a_run(world, out, saved):
    assert main(["train", world("mixed"), f"--out={out}", "--minutes=0.005"]) == 0
    assert saved()["steps"] > 0


def test_the_checkpoint_is_saved_before_an_export_that_fails(world, train, out, saved, monkeypatch):
    def fail(network):
        raise BridgeError("no export")

    monkeypatch.setattr("tickbridge.train.publishing.export", fail)
    assert train(world("mixed"), 64) == 1
    assert saved()["steps"] == 64


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "file", b"old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "file", None)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_bad_checkpoint_is_refused_and_runs_no_code(world, train, out, capsys):
    def refusal():
        assert train(world("mixed"), 64, "--resume") == 2
        return capsys.readouterr().err

    assert "nothing to resume" in refusal()
    header = {"format": "tickbridge checkpoint", "version": 1}
    for contents in (header | {"chosen": MakesAFolder(out / "ran")}, header, [1]):
        torch.save(contents, out / "checkpoint.pt")
        assert "damaged" in refusal()
    np.savez(out / "checkpoint.npz", document=np.array(MakesAFolder(out / "ran")))
    assert "checkpoint.npz is damaged" in refusal()
    assert not (out / "ran").exists()
    later = json.dumps(header | {"version": 4}).encode()
    np.savez(out / "checkpoint.npz", document=np.frombuffer(later, np.uint8))
    assert "has version 4" in refusal()


def test_two_runs_cannot_share_a_folder(world, train, out, capsys):
    with RunFolder(out).claimed():
        assert train(world("mixed"), 64) == 2
    assert "Another run" in capsys.readouterr().err


def test_a_game_with_nothing_to_learn_is_refused(world, train, capsys):
    assert train(world("scenery"), 64) == 2
    assert "nothing to train" in capsys.readouterr().err


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "cuda:x"])
def test_a_missing_device_is_refused(device, world, train, capsys):
    assert train(world("mixed"), 64, "--device", device) == 2
    assert f"device '{device}'" in capsys.readouterr().err
