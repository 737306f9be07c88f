"""Each ability learns a task that plain training does not, with its switch alone."""

import numpy as np
import pytest
import torch
from torch import nn

import tickbridge
from tickbridge import InputError
from tickbridge.common.statistics import share_of_wins
from tickbridge.train.folder import RunFolder

LESSONS = """
[[lessons]]
parameters = { length = 3 }
until = { mean_return = 0.9 }

[[lessons]]
parameters = { length = 6 }
until = { stats.opened = 0.9 }

[[lessons]]
name = "whole"
parameters = { length = [8, 9] }
"""


@pytest.mark.parametrize(
    ("task", "options", "advice"),
    [
        ("cue", {}, "has learned nothing"),
        ("lock", {"forgiving": 1}, "try --curiosity"),
        ("steering", {}, "try --curiosity, --demos"),
        ("hands", {}, "Use --self-play"),
    ],
)
def test_a_run_that_lacks_a_switch_says_what_it_has_seen(
    task, options, advice, hard_world, train, capsys
):
    assert train(hard_world(task, **options), 6000) == 0
    assert advice in capsys.readouterr().err


def test_a_score_is_of_all_the_episodes_that_start_together(hard_world, train, saved):
    assert train(hard_world("cue"), 1000) == 0
    _, _, samples = saved()["selection"]["scores"]["best_score"]
    assert samples == 64


def test_a_policy_forms_no_habit_before_any_reward(hard_world, train, logged):
    assert train(hard_world("lock", forgiving=1), 3000) == 0
    assert logged("lock/entropy")[-1] == pytest.approx(np.log(4), abs=1e-3)


def test_memory_recalls_a_cue_in_both_exports(hard_world, train, serve, out):
    game = hard_world("cue", delay=3)
    assert train(game, 14_000, "--memory", "--horizon=16") == 0
    for model in ("cue.onnx", "cue.tbpolicy"):
        assert serve(game, out / model)["cue"] > 0.95


@pytest.mark.parametrize("seed", [0, 1])
def test_curiosity_opens_a_lock_that_chance_does_not(hard_world, train, serve, out, seed):
    game = hard_world("lock", forgiving=1)
    assert train(game, 25_000, "--curiosity", "--seed", seed) == 0
    assert serve(game, out / "lock.onnx")["lock"] == 1


@pytest.mark.parametrize("pay", [1, 0])
def test_demonstrations_are_cloned_and_not_unlearned(
    pay, hard_world, train, record, serve, out, capsys
):
    game = hard_world("steering", pay=pay)
    assert train(game, 10_000 if pay else 1000, "--demos", record(game, 16)) == 0
    assert ("only cloned" in capsys.readouterr().err) == (not pay)
    assert serve(hard_world("steering"), out / "last/steer.onnx")["steer"] > 0.95


@pytest.mark.parametrize("sensor", ["grid", "buffer"])
def test_abilities_combine_with_other_sensors_and_instances(
    sensor, hard_world, train, record, serve, out
):
    game = hard_world("cue", sensor=sensor, delay=1)
    switches = ["--memory", "--curiosity", "--demos", record(game, 64), "--instances=2"]
    assert train(game, 2000, *switches, "--hidden=16") == 0
    assert serve(game, out / "cue.tbpolicy")["cue"] > 0.95


def test_demonstrations_of_another_game_are_refused(hard_world, train, record, capsys):
    assert train(hard_world("lock"), 64, "--demos", record(hard_world("steering"), 1)) == 2
    assert "had shape [2] and now has [16]" in capsys.readouterr().err


def test_lessons_advance_survive_a_resume_and_draw_from_ranges(
    hard_world, train, serve, logged, out, tmp_path, capsys
):
    (tmp_path / "lessons.toml").write_text(LESSONS)
    game = hard_world("lock", length=9)
    assert train(game, 300, "--config", tmp_path / "lessons.toml") == 0
    assert "ended in lesson 1 of 3, short of its goal" in capsys.readouterr().err
    assert train(game, 35_000, "--resume") == 0
    assert "lesson 3 of 3 (whole) begins" in capsys.readouterr().err
    assert serve(game, out / "lock.onnx")["lock"] == 1
    lengths = []
    for steps in (36_000, 37_000):
        assert train(game, steps, "--resume") == 0
        lengths.append(logged("stats/length")[-1])
    assert logged("run/lesson")[-1] == 3
    assert 8 < min(lengths) < max(lengths) < 9


def test_a_member_that_dies_for_its_group_is_paid(hard_world, train, logged):
    assert train(hard_world("squad"), 25_000) == 0
    assert logged("stats/held")[-1] > 0.85  # Chance gets 0.5, and a selfish member 0.


def test_self_play_in_turns_grows_stronger_and_keeps_its_pool(hard_world, train, logged, out):
    game = hard_world("crosses")
    assert train(game, 40_000, "--self-play") == 0
    before = RunFolder(out).load_checkpoint()["self_play"]
    assert logged("self_play/elo")[-1] > 1280
    assert logged("self_play/score_against_heuristic")[-1] > 0.65  # Random play scores 0.5.
    assert train(game, 40_100, "--resume") == 0
    after = RunFolder(out).load_checkpoint()["self_play"]
    assert after["strength"] == before["strength"]
    assert [each[:2] for each in after["pool"]] == [each[:2] for each in before["pool"]]
    assert len(after["pool"]) > 1
    assert len(list(out.glob("earlier/*/player.tbpolicy"))) >= 3


def test_self_play_of_unequal_sides_keeps_a_mix_of_moves(hard_world, train, saved):
    assert train(hard_world("two_hands"), 30_000, "--self-play", "--learning-rate=0.005") == 0
    # The observation is constant, so the biases are all of the policy.
    tensors = saved()["tensors"]
    hidden = tensors["actor.encoder.parts.0.bias"].clip(0) @ tensors["actor.encoder.parts.1.weight"]
    hidden = (hidden + tensors["actor.encoder.parts.1.bias"]).clip(0)
    odds = np.exp(tensors["actor.logits.weight"] @ hidden + tensors["actor.logits.bias"])
    best_reply = (np.array([[0, -1, 3], [1, 0, -1], [-3, 1, 0]]) @ odds / odds.sum()).max()
    assert best_reply < 0.4  # It earns 0.67 against random moves, and at least 1 against one move.


def test_a_score_needs_neither_pairs_nor_rewards_that_sum_to_zero():
    assert share_of_wins([1] * 6 + [0] * 3 + [-1], [-1] * 6 + [0] * 3 + [1]) == 0.75
    assert share_of_wins([10, 10, 10, 2], [2, 10, 2, 2]) == 0.75


def test_self_play_makes_no_forbidden_move_for_agents_with_no_heuristic(hard_world, train, logged):
    assert train(hard_world("crosses", scripted=0), 5000, "--self-play", "--restarts=0") == 0
    assert 0 < logged("self_play/score_against_heuristic")[-1] < 1


def test_self_play_needs_two_teams(world, train, capsys):
    assert train(world("mixed"), 64, "--self-play") == 2
    assert "Set `team`" in capsys.readouterr().err


def test_a_fixed_side_is_not_trained_also_after_a_resume(hard_world, train, serve, out, capsys):
    game = hard_world("two_hands")
    assert train(game, 3000, "--policy=right=heuristic") == 0
    assert train(game, 6000, "--resume") == 0
    assert [path.name for path in out.glob("*.onnx")] == ["left.onnx"]
    assert serve(game, f"left={out / 'left.onnx'}", "right=heuristic")["left"] == 1
    assert train(game, 6100, "--resume", "--policy=rihgt=random") == 2
    assert "'rihgt' has not appeared" in capsys.readouterr().err


def test_turns_count_the_episodes_that_serve_counts(hard_world, train, saved, monkeypatch):
    monkeypatch.setattr("tickbridge.train.learner.RECENT_EPISODES", 10_000)
    assert train(hard_world("crosses", forfeits=1), 2000) == 0
    assert any(length == 0 for _, length in saved()["recent"])
    # Each win comes with its loss, but for the last game on each of the 64 boards.
    assert abs(sum(total for total, _ in saved()["recent"])) <= 64


class Doubler(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm = nn.Linear(1, 8), nn.LayerNorm(8)

    def forward(self, obs):
        return torch.tanh(2 * self.norm(self.first(obs["vector"])))


def test_python_trains_and_resumes_with_an_encoder_of_ones_own(world, serve, saved, out):
    torch.manual_seed(0)
    game, encoder = world("mixed"), Doubler()
    small = {"rollout": 256, "horizon": 4, "minibatch": 128}
    tickbridge.train(game, out, steps=3000, encoder=encoder, behaviors={"quiz": small})
    with pytest.raises(InputError, match="began with an encoder of your own"):
        tickbridge.train(game, out, steps=6000, resume=True)
    result = tickbridge.train(game, out, steps=6016, resume=True, encoder=encoder)["quiz"]
    assert (result.steps, saved()["updates"] > 20) == (6016, True)
    trained = saved()["tensors"]["actor.encoder.custom.module.first.weight"]
    assert not np.array_equal(trained, encoder.first.weight.detach())
    assert serve(game, result.model)["quiz"] == serve(game, out / "quiz.tbpolicy")["quiz"] == 1
    with pytest.raises(InputError, match=r"must take a dict \{'vector': \['rows', 1\]\}"):
        tickbridge.train(game, out, overwrite=True, encoder=nn.Linear(1, 8))
