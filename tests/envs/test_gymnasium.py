"""Gymnasium's Env and VectorEnv."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import RecordEpisodeStatistics
from gymnasium.wrappers.vector import DictInfoToList, TransformReward

from envs.support import ACTION_KINDS, AGENT, CONTINUOUS, DISCRETE, DRAW, LEVEL, STEPS, game
from envs.world import HEURISTIC
from tickbridge import InputError, make_env, make_vector_env

# A game does not declare its sensors' ranges. Any other warning of a checker is a failure.
strict = pytest.mark.filterwarnings("error", "ignore:.*space m..imum value is -?infinity")


def play(env, seed, steps):
    """Keeps all that it is handed, so that an array that is reused shows."""
    env.action_space.seed(0)
    results = [env.reset(seed=seed)]
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if results[-1][2] is True or results[-1][3] is True:
            results.append(env.reset())
    return tuple(results)


@strict
@pytest.mark.parametrize("actions", ACTION_KINDS)
def test_gymnasiums_checker_accepts_a_game(actions):
    with make_env(game(actions=actions, eye=int(actions == "mixed"))) as env:
        check_env(env, skip_close_check=actions != "continuous")


@strict
def test_gymnasiums_checker_accepts_godot(godot_project):
    with make_env(godot_project("samples/godot/balance")) as env:
        check_env(env)


@pytest.mark.parametrize("make", [make_env, make_vector_env])
def test_seeded_resets_repeat_in_godot(make, godot_project):
    with make(godot_project("samples/godot/balance")) as env:
        first, other, again = (play(env, seed, 90) for seed in (1, 2, 1))
    assert any(np.any(step[2]) for step in first if len(step) == 5)
    assert data_equivalence(first, again, exact=True)
    assert not np.array_equal(first[0][0], other[0][0])


@pytest.mark.parametrize("make", [make_env, make_vector_env])
@pytest.mark.parametrize("options", [{"period": 3}, {"respawn": 1, "fate": "replace"}], ids=str)
def test_seeded_resets_repeat(make, options):
    with make(game(agents=3, **options), seed=1) as env:
        first, other, again = play(env, None, 11), play(env, 2, 4), play(env, 1, 11)
    assert data_equivalence(first, again, exact=True)
    assert not np.array_equal(first[0][0], other[0][0])


def test_one_agent_is_controlled_and_the_rest_use_their_heuristic():
    with make_env(game(agents=3, others=1)) as env:
        obs, _ = env.reset(options={"parameters": {"level": 2}})
        assert obs[[AGENT, LEVEL]].tolist() == [0, 2]
        env.step([-1, 0])
        assert env.hubs[0].call("last_actions") == [-1, HEURISTIC, HEURISTIC]


@pytest.mark.parametrize("options", [{}, {"fate": "leave"}, {"slow": 1, "joins_at": 1}], ids=str)
def test_episodes_end_with_their_last_observation(options):
    with make_env(game(**options)) as env:
        for _ in range(3):
            assert env.reset()[0][STEPS] == 0
            steps = [env.step([0.25, 0]) for _ in range(3)]
            assert [step[1:4] for step in steps] == [(n, n == 3, False) for n in (1, 2, 3)]
            # An agent that is removed repeats its previous observation.
            assert steps[-1][0][STEPS] == (2 if options.get("fate") else 3)
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            env.step([0, 0])


def test_max_steps_truncates():
    with make_env(game(guessers=1)) as env:
        env.reset()
        assert [env.step(0)[2:4] for _ in range(4)] == [(False, n == 3) for n in range(4)]


def test_a_reset_after_an_end_does_not_skip_the_episode_that_the_game_began():
    with make_env(game(agents=1)) as env:
        results = play(env, 4, 9)
    draws = [result[0][DRAW] for result in results if len(result) == 2]
    assert draws == np.random.default_rng(4).random(4).astype(np.float32).tolist()


@pytest.mark.parametrize("actions", ["discrete", "branches", "mixed"])
def test_masks_suit_the_action_spaces_sample(actions):
    with make_env(game(actions=actions, length=40)) as env:
        _, info = env.reset()
        for step in range(30):
            assert np.flatnonzero(~env.action_masks()).tolist() == [step % 3]
            obs, *_, info = env.step(env.action_space.sample(info["action_mask"]))
            assert obs[DISCRETE] != step % 3


def test_a_bad_action_is_refused_and_the_episode_goes_on():
    with make_env(game(actions="mixed")) as env:
        env.reset()
        for continuous, discrete, problem in [
            ([0, np.nan], [0, 0], r"NaN at index \[1\]"),
            ([1e39, 0], [0, 0], "infinite"),
            ([0], [0, 0], r"shape \(2,\), but got int64 of shape \(1,\)"),
            (["a", "b"], [0, 0], "must be numbers"),
            ([0, [0]], [0, 0], "different lengths"),
            ([0, 0], [0, 2], "from 0 to 1"),
            ([0, 0], [-1, 0], "from 0 to 2"),
            ([0, 0], [0.5, 0], "whole number"),
        ]:
            with pytest.raises(InputError, match=problem):
                env.step({"continuous": continuous, "discrete": discrete})
        with pytest.raises(InputError, match="dict with 'continuous' and 'discrete'"):
            env.step([0, 0])
        assert env.step({"continuous": [0, 0], "discrete": [1, 1]})[0][STEPS] == 1


def test_q_learning_solves_a_game():
    values = np.zeros((2, 2))
    with make_env(game(guessers=2), seed=0) as env:
        env.action_space.seed(0)
        returns = []
        for episode in range(30):
            obs, _ = env.reset()
            returns.append(0)
            for _ in range(4):
                row = values[int(obs[0] > 0)]
                action = env.action_space.sample() if episode < 20 else row.argmax()
                obs, reward, *_ = env.step(action)
                row[action] += 0.5 * (reward - row[action])
                returns[-1] += reward
    assert returns[20:] == [4] * 10


@pytest.mark.parametrize("actions", ["continuous", "mixed"])
def test_the_vector_env_matches_gymnasiums_own(actions):
    """Gymnasium has no checker for vector environments, so its `SyncVectorEnv` is the standard."""
    name = game(agents=1, actions=actions, eye=int(actions == "mixed"))
    makers = [lambda: RecordEpisodeStatistics(make_env(name))] * 2
    standard = SyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP)
    with make_vector_env(name, instances=2) as env:
        assert env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        assert env.observation_space == standard.observation_space
        assert env.action_space == standard.action_space
        ours, theirs = play(env, 3, 7), play(standard, 3, 7)
    standard.close()
    assert data_equivalence(ours[0][0], theirs[0][0], exact=True)
    for (obs, *rest, info), (their_obs, *their_rest, their_info) in zip(
        ours[1:], theirs[1:], strict=True
    ):
        assert obs in env.observation_space
        assert data_equivalence(obs, their_obs, exact=True)
        assert np.array_equal(rest, their_rest)
        assert info.keys() == their_info.keys()
        if "final_obs" in info:
            assert data_equivalence(info["final_obs"], their_info["final_obs"], exact=True)
            for key in ("r", "l", "_r", "_l"):
                found, wanted = (i["final_info"]["episode"][key] for i in (info, their_info))
                assert np.array_equal(found, wanted)


def test_sub_environments_end_apart_through_gymnasiums_wrappers():
    with make_vector_env(game(actions="discrete")) as env:
        wrapped = DictInfoToList(TransformReward(env, lambda reward: reward * 10))
        wrapped.reset()
        steps = [wrapped.step(np.array([1, 2])) for _ in range(4)]
        assert env.action_masks().tolist() == [[1, 0, 1], [0, 1, 1]]
    obs, rewards, terminated, truncated, infos = zip(*steps, strict=True)
    assert np.array(obs)[..., STEPS].tolist() == [[1, 1], [2, 2], [0, 3], [1, 0]]
    assert np.array(rewards).tolist() == [[10, 10], [20, 20], [30, 30], [10, 40]]
    assert np.argwhere(terminated).tolist() == [[2, 0]]
    assert np.argwhere(truncated).tolist() == [[3, 1]]
    assert infos[3][0].keys() == {"action_mask"}
    assert infos[3][0]["action_mask"].tolist() == [1, 0, 1]
    assert infos[3][1]["final_obs"][[STEPS, DISCRETE]].tolist() == [4, 2]
    assert infos[3][1]["final_info"] == {"episode": {"r": 10, "l": 4}}


def test_an_agent_that_replaces_another_inherits_its_sub_environment():
    actions = np.array([[0.25, 0], [0.5, 0], [0.75, 0]] * 2) * np.repeat([[1], [-1]], 3, 0)
    with make_vector_env(game(agents=3, fate="replace"), instances=2) as env:
        env.reset()
        ends = 0
        for _ in range(24):
            obs, _, terminated, truncated, _ = env.step(actions)
            done = terminated | truncated
            assert np.array_equal(obs[:, STEPS] == 0, done)
            assert np.array_equal(obs[~done, CONTINUOUS], actions[~done, 0])
            ends += done.sum()
    assert ends == 2 * (24 // 3 + 24 // 4 + 24 // 5)


def test_a_refused_action_moves_no_instance():
    with make_vector_env(game(agents=1), instances=2) as env:
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            env.step(np.zeros((2, 2)))
        env.reset()
        with pytest.raises(InputError, match=r"NaN at index \[1, 0\]"):
            env.step(np.array([[0, 0], [np.nan, 0]]))
        assert env.step(np.zeros((2, 2)))[0][:, STEPS].tolist() == [1, 1]
        with pytest.raises(InputError, match="one by one"):
            env.reset(options={"reset_mask": np.array([True, False])})


def test_a_reward_that_no_decision_earned_is_counted_apart(caplog):
    with make_vector_env(game(stillborn=1, length=9)) as env:
        rewards = [step[1].tolist() for step in play(env, 0, 5)[1:]]
        assert rewards == [[n, n] for n in range(1, 6)]
        assert env.unplayed_reward == 7
    assert "before its first decision" in caplog.text


def test_a_policy_gradient_solves_a_vector_game():
    rng, weight = np.random.default_rng(0), 0.0
    with make_vector_env(game(guessers=32), seed=0) as env:
        obs, _ = env.reset()
        for _ in range(100):
            chance = 1 / (1 + np.exp(-weight * obs[:, 0]))
            actions, signs = rng.random(32) < chance, obs[:, 0]
            obs, rewards, _, _, info = env.step(actions)
            weight += 4 * np.mean((rewards - 0.5) * (actions - chance) * signs)
    assert info["final_info"]["episode"]["r"].mean() > 3.8


def test_a_game_can_be_registered():
    gymnasium.register("TestCounters-v0", "tickbridge:make_env", kwargs={"game": game()})
    with gymnasium.make("TestCounters-v0", max_episode_steps=2, render_mode=None) as env:
        assert play(env, 0, 2)[2][2:4] == (False, True)
    del gymnasium.registry["TestCounters-v0"]
