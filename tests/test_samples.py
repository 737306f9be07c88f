import json
import subprocess
import sys

import numpy as np
import pytest

import tickbridge
from tickbridge.bridge.batch import Decider

BALANCE = "samples/godot/balance"


def mean_return(game, *options):
    command = [sys.executable, "-m", "tickbridge", "serve", "--launch", game, "--json", *options]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout)["behaviors"]["balance"]["mean_return"]


def test_a_policy_trained_in_unity_plays_balance(godot_project, shared_model):
    policy = shared_model("ml-agents/3DBall_continuous_v3.onnx")
    options = ["--policy", policy, "--deterministic", "--episodes", "48"]
    assert mean_return(godot_project(BALANCE), *options) >= 70


def test_the_samples_own_policy_plays_balance(godot_project):
    game = godot_project(BALANCE)
    options = ["--policy", game / "balance.onnx", "--deterministic", "--episodes", "16"]
    assert mean_return(game, *options) >= 70


def test_a_random_policy_drops_the_ball(godot_project):
    assert mean_return(godot_project(BALANCE), "--policy", "random", "--episodes", "48") < 5


@pytest.mark.parametrize(("parameters", "gravity"), [(None, 9.8), ({"gravity": 2.0}, 2.0)])
def test_every_episode_drops_a_resting_ball_under_the_given_gravity(
    godot_project, parameters, gravity
):
    seconds_per_decision = 0.1
    tip_over = tickbridge.Actions(continuous=np.ones((16, 2)))
    first_rows = 0
    with tickbridge.launch(godot_project(BALANCE), parameters=parameters) as hub:
        was_first, fall_speed = np.zeros(16, bool), np.zeros(16)
        for _ in range(100):
            batch = hub.receive(timeout=60)["balance"]
            vector = batch.obs["vector"]
            gained = -vector[was_first, 6] - fall_speed[was_first]
            np.testing.assert_allclose(gained, gravity * seconds_per_decision, rtol=1e-3)
            # A ball that is put back may fall for the ticks up to its agent's next decision.
            np.testing.assert_allclose(vector[batch.first, 3], 4.0, atol=0.1)
            assert np.all(np.abs(vector[batch.first][:, [2, 4]]) <= 1.5)
            assert not vector[batch.first][:, [5, 7]].any()
            was_first, fall_speed = batch.first.copy(), -vector[:, 6]
            first_rows += was_first.sum()
            hub.send({"balance": tip_over})
    assert first_rows >= 32


@pytest.mark.parametrize(("behavior", "minimum"), [("balance", 70), ("forage", 12)])
def test_a_sample_plays_its_trained_policy_by_itself(godot_project, behavior, minimum):
    returns, deciders = {}, set()
    with tickbridge.launch(godot_project(f"samples/godot/{behavior}"), seed=1) as hub:
        agents = None
        while len(returns) != agents:
            batch = hub.receive(timeout=60)[behavior]
            agents = len(batch)
            for agent, total in zip(batch.ended.agent_id, batch.ended.episode_return, strict=True):
                returns.setdefault(agent, total)
            deciders.update(decider for decided in hub.decisions for decider in decided.decider)
            hub.send({behavior: tickbridge.Actions(game=True)})
    assert deciders == {Decider.POLICY}
    assert np.mean(list(returns.values())) >= minimum


def test_the_gardens_own_tests_pass_side_by_side(godot_project):
    command = [sys.executable, "-m", "pytest", "-n", "2", "-q", "-p", "no:cacheprovider"]
    folder = godot_project("samples/godot/garden")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "4 passed" in done.stdout
