"""Games whose quirks once spoiled a run without a word, and what a run says of itself."""

import numpy as np
import pytest

from tickbridge.cli.main import main
from tickbridge.common.statistics import Score
from tickbridge.train.diagnosis import is_flat
from tickbridge.train.reward_scale import RewardScale


@pytest.mark.parametrize(("wild", "is_reported"), [(10_000, True), (100, False)])
def test_one_wild_reward_does_not_stall_a_run(wild, is_reported, world, serve, out, capsys):
    game = world("walk", wild=wild, at=70)
    assert main(["train", game, f"--out={out}", "--steps=40000"]) == 0
    said = capsys.readouterr().err
    assert ("1 wild reward: 10,000" in said) == ("warning" in said) == is_reported
    assert serve(world("walk"), out / "walk.onnx", deterministic=False)["walk"] > 0.89


def test_a_rare_large_reward_that_is_real_is_learned(world, train, serve, out, capsys):
    assert train(world("lottery"), 8000) == 0
    assert "warning" not in capsys.readouterr().err
    assert serve(world("lottery"), out / "last/quiz.onnx", episodes=2000)["quiz"] > 20


def test_a_reward_that_keeps_coming_is_soon_learned_whole_and_is_not_called_wild():
    scale, rewards = RewardScale(), np.append(np.ones(999), -1e4)
    assert [scale.limit(rewards, steps) for steps in range(4)] == [10, 100, 1000, 10_000]
    assert scale.wild() is None


def test_an_agent_that_is_freed_does_not_learn_to_die(world, train, serve, out):
    assert train(world("trap"), 20_000) == 0
    assert serve(world("trap"), out / "last/quiz.onnx")["quiz"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("task", "cause"),
    [("unpaid", "got no reward"), ("blind", "never changed"), ("noisy", "does not show why")],
)
def test_a_run_that_learned_nothing_gives_the_cause_that_it_saw(task, cause, world, train, capsys):
    assert train(world(task), 6000) == 0
    (warning,) = [line for line in capsys.readouterr().err.splitlines() if "warning" in line]
    assert "learned nothing" in warning
    assert cause in warning
    assert ("--curiosity" in warning) == (task == "unpaid")


def test_doubt_is_no_evidence_that_nothing_was_learned():
    steady = [Score(0.9, 0.02)] * 9
    assert is_flat([Score(0.9, 0.02), *steady], deviation=0.3)
    assert not is_flat([Score(2.0, 2.0), *steady], deviation=0.3)  # as after one lucky episode
    assert not is_flat(steady[:3], deviation=0.3)
    assert not is_flat([*steady[:4], Score(1.5, 0.02), *steady], deviation=0.3)
