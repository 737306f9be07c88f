"""A run loses no file of the user's, and makes no policy worse in silence."""

import errno
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from tickbridge.common.files import read_folder
from tickbridge.train import checkpoint, folder, publishing
from tickbridge.train.folder import RunFolder
from tickbridge.train.network.normaliser import Normaliser

RELEASES = Path(__file__).parent / "released"
RELEASED = RELEASES / "1" / "checkpoint.pt"


@pytest.fixture
def released(out):
    """The task "mixed" after 6,016 steps, as version 1 of the checkpoint holds it."""
    out.mkdir()
    shutil.copy(RELEASED, out)


@pytest.mark.usefixtures("released")
def test_a_released_checkpoint_resumes_whole(world, train, serve, saved, out):
    before = torch.load(RELEASED)["behaviors"][0]
    assert train(world("mixed"), 6016, "--resume") == 0
    after = saved()
    assert np.array_equal(after["tensors"]["actor_optimiser.first"], before["tensors"]["1.first"])
    assert np.array_equal(after["curve"], before["curve"])
    assert after["updates"] == before["updates"]
    assert train(world("mixed"), 7000, "--resume") == 0
    assert serve(world("mixed"), out / "quiz.onnx")["quiz"] == 1


@pytest.mark.parametrize("name", ["2", "2_self_play"])
def test_checkpoint_2_resumes_whole_and_stays_as_it_was(name, world, hard_world, train, saved, out):
    game = world("mixed") if name == "2" else hard_world("crosses")
    shutil.copytree(RELEASES / name, out)
    before = torch.load(out / "checkpoint.pt")
    steps = before["behaviors"][0]["steps"]
    assert train(game, steps, "--resume") == 0  # It is only saved again.
    after = checkpoint.read(out / "checkpoint.npz")
    before["chosen"] |= {"steps": steps, "threads": 1}
    assert after.pop("starts") == []
    for old, new in zip(before["behaviors"], after["behaviors"], strict=True):
        old["selection"]["scores"].pop("first", None)  # Only a run's closing advice read it.
        assert (new.pop("reward_reach"), new["selection"].pop("assessment")) == (0, None)
        for which, score in new["selection"]["scores"].items():
            new["selection"]["scores"][which] = score[:2]  # without its number of samples
    assert plain(after) == plain(before | {"version": 3})
    assert train(game, steps + 600, "--resume") == 0
    assert saved()["updates"] > before["behaviors"][0]["updates"]
    assert (out / "checkpoint.pt").read_bytes() == (RELEASES / name / "checkpoint.pt").read_bytes()


def plain(value):
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, torch.Tensor | np.ndarray):
        return np.asarray(value).dtype, value.tolist()
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


@pytest.mark.usefixtures("released")
def test_a_run_starts_from_another_runs_weights(world, train, serve, out, tmp_path):
    donor = out.rename(tmp_path / "donor")
    assert train(world("mixed"), 64, "--init-from", donor) == 0
    assert serve(world("mixed"), out / "quiz.onnx")["quiz"] == 1
    assert train(world("mixed"), 64, "--overwrite", "--init-from", donor, "--hidden=8") == 2


@pytest.mark.usefixtures("released")
def test_a_policy_that_training_ruins_is_not_the_one_to_use(
    world, train, serve, out, monkeypatch, capsys
):
    game = world("mixed")
    monkeypatch.setattr("tickbridge.train.algorithms.base.standardised", lambda x: -x / x.std())
    assert train(game, 9000, "--resume") == 0
    assert "is its policy from step" in capsys.readouterr().err
    best, last = (
        serve(game, out / name, deterministic=False)["quiz"]
        for name in ("quiz.tbpolicy", "last/quiz.onnx")
    )
    assert best > last + 0.05


def test_a_model_with_no_checkpoint_is_not_written_over(world, train, out, capsys):
    out.mkdir()
    (out / "quiz.onnx").write_text("mine")
    (out / "other.onnx").write_text("mine too")
    assert train(world("mixed"), 64) == 2
    assert "would write over it" in capsys.readouterr().err
    assert (out / "quiz.onnx").read_text() == "mine"
    assert train(world("mixed"), 64, "--overwrite") == 0
    assert (out / "replaced/quiz.onnx").read_text() == "mine"
    assert train(world("mixed"), 64, "--overwrite") == 0
    assert (out / "replaced/quiz.onnx").read_text() == "mine"
    assert (out / "replaced-2/checkpoint.npz").exists()
    assert (out / "other.onnx").read_text() == "mine too"


def test_a_resume_keeps_a_file_that_was_changed_and_no_other(world, train, out):
    assert train(world("mixed"), 64) == 0
    (out / "quiz.tbpolicy").write_text("mine")
    assert train(world("mixed"), 600, "--resume") == 0
    assert read_folder(out / "replaced") == {"quiz.tbpolicy": b"mine"}
    assert (out / "quiz.tbpolicy").read_bytes() == (out / "last/quiz.tbpolicy").read_bytes()


def test_godot_imports_nothing_of_a_run_but_can_load_its_policies(godot, world, train, out):
    project = out.parent
    (project / "project.godot").write_text("config_version=5\n")
    assert train(world("mixed"), 64) == train(world("mixed"), 64, "--overwrite") == 0
    subprocess.run([godot, "--headless", "--path", project, "--import"], check=True, timeout=170)
    assert not list(project.glob(".godot/imported/*"))
    assert list(out.rglob(".gdignore")) == [out / "replaced/.gdignore"]


@pytest.mark.usefixtures("released")
def test_an_overwrite_that_cannot_start_leaves_the_run(train, out):
    assert train("sim:no_such_world", 64, "--overwrite") == 2
    assert (out / "checkpoint.pt").read_bytes() == RELEASED.read_bytes()


@pytest.mark.usefixtures("released")
def test_an_overwrite_replaces_nothing_before_it_has_results(world, train, out, monkeypatch):
    monkeypatch.setattr(
        "tickbridge.train.games.open_hub", lambda run: signal.raise_signal(signal.SIGINT)
    )
    assert train(world("mixed"), 64, "--overwrite") == 130
    assert [path.name for path in out.glob("[!.]*")] == ["checkpoint.pt"]
    assert (out / "checkpoint.pt").read_bytes() == RELEASED.read_bytes()


@pytest.mark.usefixtures("released")
def test_an_overwrite_that_cannot_save_leaves_the_run(world, train, out, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(folder, "write_atomically", fail)
    monkeypatch.setattr("tempfile.tempdir", str(out.parent))
    assert train(world("mixed"), 64, "--overwrite") == 1
    assert (out / "checkpoint.pt").read_bytes() == RELEASED.read_bytes()


def test_a_checkpoint_with_one_wrong_bit_gives_way_to_the_one_before(
    world, train, saved, out, capsys
):
    assert train(world("mixed"), 64) == 0
    assert train(world("mixed"), 128, "--resume") == 0
    data = bytearray((out / "checkpoint.npz").read_bytes())
    data[data.index(saved()["tensors"]["actor_optimiser.first"].tobytes()) + 9] ^= 1
    (out / "checkpoint.npz").write_bytes(data)
    before = (out / "checkpoint.previous.npz").read_bytes()
    assert train(world("mixed"), 256, "--resume") == 0
    result = capsys.readouterr()
    assert "the one before it is used" in result.err
    assert "192 agent steps" in result.out
    assert (out / "checkpoint.previous.npz").read_bytes() == before


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_second_signal_waits_for_the_models(name, world, train, out, monkeypatch):
    number = getattr(signal, name, None) or pytest.skip("this system has no such signal")
    export = publishing.export
    monkeypatch.setattr(
        "tickbridge.train.learner.Learner.learn", lambda self: signal.raise_signal(number)
    )
    monkeypatch.setattr(
        publishing, "export", lambda actor: signal.raise_signal(signal.SIGINT) or export(actor)
    )
    assert train(world("mixed"), 100_000) == 130
    assert {path.name for path in out.glob("quiz.*")} == {"quiz.onnx", "quiz.tbpolicy"}


def test_a_run_outlives_its_log_folder(world, train, logged, out, monkeypatch):
    def remove(run):
        shutil.rmtree(out / "tensorboard", ignore_errors=True)

    monkeypatch.setattr("tickbridge.cli.commands.train._progress_shower", lambda *_: remove)
    assert train(world("mixed"), 2000) == 0
    (out / "tensorboard").mkdir(exist_ok=True)
    shutil.rmtree(out / "tensorboard")
    (out / "tensorboard").write_text("not a folder")
    assert train(world("mixed"), 2500, "--resume") == 0


def test_a_full_disk_is_no_traceback_and_loses_no_training(
    world, train, out, tmp_path, monkeypatch, capsys
):
    write = folder.write_atomically

    def fail(path, *more):
        if out in path.parents:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, *more)

    monkeypatch.setattr(folder, "write_atomically", fail)
    monkeypatch.setattr("tickbridge.train.run._SAVE_SECONDS", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert train(world("mixed"), 512) == 1
    (rescued,) = tmp_path.glob("tickbridge-run-*")
    assert f"copy {rescued / 'checkpoint.npz'} there" in capsys.readouterr().err
    assert RunFolder(rescued).load_checkpoint()["behaviors"][0]["steps"] == 512


@pytest.mark.skipif(os.name == "nt", reason="Windows limits a whole path")
def test_the_longest_names_get_their_models(world, train, out):
    name = "é" * 124 + "x"  # 249 bytes
    assert train(world("mixed", name=name), 64) == 0
    assert (out / f"{name}.onnx").exists()
    assert len(list(out.glob("é*.tbpolicy"))) == 1
    assert RunFolder(out).model("/" * 254 + "a") != RunFolder(out).model("/" * 254 + "b")


def test_one_wild_observation_is_named_and_does_no_harm(world, train, serve, out, capsys):
    assert train(world("wild"), 4000) == 0
    assert "Sensor 'vector' of 'quiz' gave an outlier" in capsys.readouterr().err
    assert train(world("wild"), 5000, "--resume") == 0
    assert serve(world("wild"), out / "last/quiz.onnx", episodes=128)["quiz"] == 1


def test_rare_events_stay_apart_and_a_constant_input_is_not_blown_up():
    rows, normaliser = np.zeros((2000, 2)), Normaliser(2)
    rows[:20, 0] = np.linspace(-400, 400, 20)
    assert normaliser.update(rows) is None
    assert np.diff(normaliser.forward(rows)[:20, 0]).min() > 0.4
    assert normaliser.forward(np.array([[0, 0.01]]))[0, 1] == pytest.approx(0.01)


def test_a_game_that_really_changes_moves_the_scale():
    rows, normaliser = np.linspace(-1, 1, 100)[:, None], Normaliser(1)
    assert normaliser.update(rows) is normaliser.update(1000 * rows) is None
    assert np.diff(normaliser.forward(1000 * rows), axis=0).min() > 0


def test_normalising_can_be_turned_off(world, train, saved):
    assert train(world("mixed"), 512, "--no-normalise") == 0
    assert saved()["tensors"]["actor.normalisers.0.shift"] == 0


def test_agents_that_are_cut_short_and_removed_with_a_reward_draw_a_warning(world, train, capsys):
    assert train(world("fleeting"), 1000) == 0
    assert capsys.readouterr().err.count("call end_episode() before") == 1
