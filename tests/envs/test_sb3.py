"""Stable-Baselines3's VecEnv."""

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecNormalize

from envs.support import AGENT, CONTINUOUS, DISCRETE, LEVEL, STEPS, game
from tickbridge import InputError, make_env, make_sb3_env

pytestmark = pytest.mark.usefixtures("one_torch_thread")


@pytest.mark.parametrize("options", [{}, {"actions": "branches", "eye": 1}], ids=str)
@pytest.mark.filterwarnings("error")
def test_sb3s_checker_accepts_a_game(options):
    """It takes a Gymnasium Env only. The VecEnv has the same spaces."""
    with make_env(game(**options)) as env, make_sb3_env(game(**options)) as vector:
        check_env(env)
        assert vector.observation_space == env.observation_space
        assert vector.action_space == env.action_space


def test_an_end_has_its_last_observation_and_says_if_it_was_truncated():
    with make_sb3_env(game()) as env:
        env.reset()
        steps = [env.step(np.full((2, 2), n / 8)) for n in range(1, 5)]
    obs, rewards, dones, infos = zip(*steps, strict=True)
    assert np.array(obs)[..., STEPS].tolist() == [[1, 1], [2, 2], [0, 3], [1, 0]]
    assert np.array(rewards).tolist() == [[1, 1], [2, 2], [3, 3], [1, 4]]
    assert np.array(dones).tolist() == [[0, 0], [0, 0], [1, 0], [0, 1]]
    assert infos[2][1] == infos[3][0] == {"TimeLimit.truncated": False}
    terminated, truncated = infos[2][0], infos[3][1]
    assert terminated["TimeLimit.truncated"] is False
    assert truncated["TimeLimit.truncated"] is True
    assert terminated["terminal_observation"][[AGENT, STEPS, CONTINUOUS]].tolist() == [0, 3, 3 / 8]
    assert truncated["terminal_observation"][[AGENT, STEPS, CONTINUOUS]].tolist() == [1, 4, 4 / 8]
    assert (truncated["episode"]["r"], truncated["episode"]["l"]) == (10, 4)


def test_seeds_and_options_apply_to_the_next_reset_alone():
    with make_sb3_env(game(), instances=2) as env:
        env.seed(5)
        first, unseeded = env.reset(), env.reset()
        env.seed(5)
        assert np.array_equal(env.reset(), first)
        assert not np.array_equal(unseeded, first)
        env.set_options({"parameters": {"level": 3}})
        assert env.reset()[:, LEVEL].tolist() == [3] * 4


def test_mixed_actions_are_one_box_whose_best_allowed_score_wins():
    with make_sb3_env(game(actions="mixed")) as env:
        assert env.action_space.shape == (7,)
        env.reset()
        # As MaskablePPO asks for them.
        assert env.has_attr("action_masks")
        assert np.stack(env.env_method("action_masks")).tolist() == [[0, 1, 1, 1, 1]] * 2
        obs, *_ = env.step(np.array([[0.25, 0, 1, 0, 0.5, 0, 0], [-1, 0, 1, 0.5, 0, 0, 0]]))
    assert obs[:, [CONTINUOUS, DISCRETE]].tolist() == [[0.25, 2], [-1, 1]]


def test_what_an_agent_cannot_have_is_refused():
    with make_sb3_env(game()) as env:
        env.set_attr("note", 1)
        assert env.get_attr("note", [1]) == [1]
        assert not env.has_attr("missing")
        with pytest.raises(InputError, match="set it for all"):
            env.set_attr("note", 2, indices=0)
        with pytest.raises(InputError, match=r"hubs\[0\].call"):
            env.env_method("explode")
        with pytest.raises(InputError, match="no step to wait for"):
            env.step_wait()


@pytest.mark.filterwarnings("error")
def test_ppo_learns():
    with make_sb3_env(game(guessers=16), instances=2) as env:
        model = PPO("MlpPolicy", env, n_steps=8, batch_size=128, learning_rate=3e-3, seed=0)
        model.learn(3000)
        assert evaluate_policy(model, env, 32) == (4, 0)
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 3.5


def test_ppo_trains_on_images_and_mixed_actions_through_wrappers():
    with make_sb3_env(game(eye=1, actions="mixed")) as env:
        wrapped = VecNormalize(VecFrameStack(VecCheckNan(env), 2), norm_obs_keys=["vector"])
        model = PPO("MultiInputPolicy", wrapped, n_steps=12, batch_size=24, n_epochs=1).learn(24)
    assert sorted(episode["r"] for episode in model.ep_info_buffer) == [6] * 4 + [10] * 3
    assert model.rollout_buffer.observations["eye"].shape[-3:] == (6, 36, 36)


def test_ppo_trains_in_godot(godot_project):
    with make_sb3_env(godot_project("samples/godot/balance")) as env:
        model = PPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=2, seed=0).learn(2048)
    assert len(model.ep_info_buffer) > 16
    for episode in model.ep_info_buffer:
        assert episode["r"] == pytest.approx(0.1 * (episode["l"] - 1) - 1, abs=1e-4)
