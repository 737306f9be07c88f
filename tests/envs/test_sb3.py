"""Stable-Baselines3's VecEnv."""

import numpy as np
import pytest
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecNormalize

from envs.support import AGENT, CONTINUOUS, DISCRETE, LEVEL, STEPS, game
from policy.support import batch_of, best_allowed
from tickbridge import InputError, export_sb3, load_policy, make_env, make_sb3_env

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


@pytest.mark.parametrize(
    ("algorithm", "options", "settings"),
    [
        (SAC, {}, {}),
        (SAC, {"actions": "mixed"}, {"use_sde": True}),
        (TD3, {}, {}),
        (PPO, {"actions": "mixed", "eye": 1}, {"n_steps": 8, "batch_size": 16, "n_epochs": 1}),
        (PPO, {"actions": "branches"}, {"n_steps": 8, "batch_size": 16, "n_epochs": 1}),
        (DQN, {"actions": "discrete"}, {}),
    ],
)
def test_an_exported_model_acts_as_its_predict_does(algorithm, options, settings, tmp_path):
    has_eye = "eye" in options
    settings = settings if algorithm is PPO else settings | {"buffer_size": 100}
    with make_sb3_env(game(**options)) as env:
        scaled = VecNormalize(env, norm_obs_keys=["vector"] if has_eye else None)
        kind = "MultiInputPolicy" if has_eye else "MlpPolicy"
        model = algorithm(kind, scaled, seed=0, **settings).learn(16)
    if algorithm is PPO:
        model.policy.action_net.weight.data *= 100
    export_sb3(model, env, tmp_path / "bot.tbpolicy")
    spec = env.behavior_spec
    batch = batch_of(spec, 40)
    obs = {name: values.copy() for name, values in batch.obs.items()}
    obs = scaled.normalize_obs(obs if has_eye else obs["vector"])
    expected = model.predict(obs, deterministic=True)[0].reshape(40, -1)
    actions = load_policy(tmp_path / "bot.tbpolicy", spec, deterministic=True).act(batch)
    count = spec.continuous_actions
    if count:
        np.testing.assert_allclose(actions.continuous, expected[:, :count], atol=1e-4)
        sampled = load_policy(tmp_path / "bot.tbpolicy", spec).act(batch).continuous
        assert abs(sampled).max() <= 1
    if count and spec.discrete_branches:
        expected = best_allowed(expected[:, count:], batch.action_mask, spec.discrete_branches)
    if spec.discrete_branches:
        np.testing.assert_array_equal(actions.discrete, expected)


def test_a_wrapper_that_cannot_be_exported_is_refused(tmp_path):
    with make_sb3_env(game()) as env:
        model = PPO("MlpPolicy", VecFrameStack(env, 2))
    with pytest.raises(InputError, match="set the sensor's `stack`"):
        export_sb3(model, model.get_env(), tmp_path / "bot.tbpolicy")
    assert not list(tmp_path.iterdir())


def test_ppo_trains_in_godot(godot_project):
    with make_sb3_env(godot_project("samples/godot/balance")) as env:
        model = PPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=2, seed=0).learn(2048)
    assert len(model.ep_info_buffer) > 16
    for episode in model.ep_info_buffer:
        assert episode["r"] == pytest.approx(0.1 * (episode["l"] - 1) - 1, abs=1e-4)
