"""PettingZoo's ParallelEnv."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from envs.support import AGENT, CONTINUOUS, STEPS, game
from envs.world import HEURISTIC
from tickbridge import InputError, make_parallel_env


def play(env, seed=None, action=(0.25, 0)):
    """One episode's steps."""
    env.reset(seed)
    steps = []
    while env.agents:
        steps.append(env.step(dict.fromkeys(env.agents, action)))
    return steps


def of(agent, steps):
    """Its steps, rewards and flags."""
    return [
        (obs[agent][STEPS], rewards[agent], terminated[agent], truncated[agent])
        for obs, rewards, terminated, truncated, _ in steps
        if agent in obs
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"actions": "mixed", "eye": 1},
        {"actions": "branches", "others": 2, "slow": 1},
        {"actions": "none", "fate": "leave", "joins_at": 1},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("error")
def test_pettingzoos_checker_accepts_a_game(options):
    with make_parallel_env(game(**options), instances=2) as env:
        parallel_api_test(env)


@pytest.mark.filterwarnings("error")
def test_pettingzoos_checker_accepts_godot(godot_project):
    project = godot_project("samples/godot/balance")
    with make_parallel_env(project) as env:
        parallel_api_test(env, 300)


def test_pettingzoos_seed_checker_accepts_mixed_periods():
    parallel_seed_test(lambda: make_parallel_env(game(slow=2, others=1, length=9)))


def test_a_seeded_round_repeats_whatever_tick_the_reset_falls_on():
    with make_parallel_env(game(slow=2, period=3)) as env:
        first = tuple(play(env, 1))
        for steps in range(4):
            env.reset()
            for _ in range(steps):
                env.step(dict.fromkeys(env.agents, (0, 0)))
            assert data_equivalence(tuple(play(env, 1)), first, exact=True)


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on style, such as on Dict spaces
def test_it_converts_to_the_turn_based_api():
    with make_parallel_env(game(actions="discrete"), mask_in_observation=True) as env:
        api_test(parallel_to_aec(env), 20)


def test_each_agent_plays_one_episode_and_then_uses_its_heuristic():
    with make_parallel_env(game()) as env:
        assert env.possible_agents == ["count_0", "count_1"]
        steps = play(env)
        assert env.hubs[0].call("last_actions")[0] == HEURISTIC
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            env.step({})
    assert of("count_0", steps) == [(n, n, n == 3, False) for n in (1, 2, 3)]
    assert of("count_1", steps) == [(n, n, False, n == 4) for n in (1, 2, 3, 4)]


def test_an_agent_that_is_not_due_repeats_its_observation_and_its_action_is_ignored():
    with make_parallel_env(game(agents=1, slow=1, length=8, stagger=0)) as env:
        env.reset()
        steps = [env.step(dict.fromkeys(env.agents, (n / 8, 0))) for n in range(6)]
    seen = [
        (obs["count_1"], rewards["count_1"], infos["count_1"]["decides"])
        for obs, rewards, _, _, infos in steps[1:]
    ]
    for n in range(1, len(seen)):
        (before, _, decided), (obs, reward, decides) = seen[n - 1 : n + 1]
        assert decides != decided
        assert not np.shares_memory(obs, before)
        if decides:
            assert (obs[CONTINUOUS], reward) == (n / 8, obs[STEPS])
        else:
            assert (obs.tolist(), reward) == (before.tolist(), 0)


def test_agents_that_join_get_new_names():
    with make_parallel_env(game(agents=1, joins_at=1)) as env:
        assert env.possible_agents == ["count_0"]
        for _ in range(2):
            steps = play(env)
            assert env.possible_agents == ["count_0", "count_1"]
            assert of("count_1", steps) == [(n, n, False, n == 4) for n in range(5)]


def test_max_agents_ends_a_round_in_a_game_that_keeps_spawning(caplog):
    with make_parallel_env(game(fate="replace"), max_agents=5) as env:
        assert len(env.possible_agents) == 5
        steps = play(env)
    assert {name for step in steps for name in step[0]} == set(env.possible_agents)
    assert caplog.text.count("raise max_agents") == 1


def test_behaviors_can_be_chosen():
    with make_parallel_env(game(others=2), behaviors=["other"]) as env:
        assert env.possible_agents == ["other_0", "other_1"]
        _, infos = env.reset()
        assert infos["other_1"]["action_mask"].tolist() == [0, 1, 1]
        env.step({"other_0": 1, "other_1": 2})
        assert env.action_masks()["other_0"].tolist() == [True, False, True]
        assert env.hubs[0].call("last_actions") == [HEURISTIC] * 2


def test_actions_reach_their_own_agents_in_every_instance():
    with make_parallel_env(game(), instances=2) as env:
        env.reset()
        actions = {name: (n / 4, 0) for n, name in enumerate(env.agents)}
        with pytest.raises(InputError, match=r"got no action: \['count_1'"):
            env.step({"count_0": (0, 0)})
        with pytest.raises(InputError, match="no agent 'count_9'"):
            env.step(actions | {"count_9": (0, 0)})
        with pytest.raises(InputError, match="dict by agent"):
            env.step([(0, 0)] * 4)
        obs, *_ = env.step(actions)
    found = [obs[name][[AGENT, STEPS, CONTINUOUS]].tolist() for name in actions]
    assert found == [[n % 2, 1, n / 4] for n in range(4)]


def test_independent_q_learners_solve_a_game():
    rng = np.random.default_rng(0)
    with make_parallel_env(game(guessers=3), seed=0) as env:
        values = {name: np.zeros((2, 2)) for name in env.possible_agents}
        returns = []
        for episode in range(30):
            obs, _ = env.reset()
            returns.append(0)
            while env.agents:
                rows = {name: values[name][int(obs[name][0] > 0)] for name in env.agents}
                actions = {
                    name: rng.integers(2) if episode < 20 else row.argmax()
                    for name, row in rows.items()
                }
                obs, rewards, *_ = env.step(actions)
                for name, action in actions.items():
                    rows[name][action] += 0.5 * (rewards[name] - rows[name][action])
                returns[-1] += sum(rewards.values())
    assert returns[20:] == [12] * 10
