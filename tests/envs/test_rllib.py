"""RLlib's MultiAgentEnv."""

import os

import psutil
import pytest
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import FlattenObservations
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.env_context import EnvContext
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.rllib.utils.pre_checks.env import check_multiagent_environments
from ray.tune import register_env

from envs.support import DRAW, STEPS, game
from processes import eventually, is_over
from tickbridge import InputError, make_rllib_env

pytestmark = pytest.mark.usefixtures("one_torch_thread")


def configure(policies, **env_config):
    register_env("tickbridge", make_rllib_env)
    return (
        PPOConfig()
        .environment("tickbridge", env_config=env_config)
        .multi_agent(
            policies=set(policies), policy_mapping_fn=lambda name, *_, **__: name.rpartition("_")[0]
        )
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[16]))
        .debugging(seed=0)
    )


def sample(config, episodes=1):
    runner = MultiAgentEnvRunner(config)
    try:
        return runner.sample(num_episodes=episodes)
    finally:
        runner.stop()


@pytest.mark.parametrize(
    "options", [{"actions": "mixed", "eye": 1}, {"length": 1, "slow": 1, "others": 1}], ids=str
)
def test_rllibs_checker_accepts_a_game(options):
    with make_rllib_env(game(**options), mask_in_observation=True) as env:
        check_multiagent_environments(env)
        for name, obs in env.reset()[0].items():
            assert obs in env.get_observation_space(name)


def test_rllibs_checker_accepts_godot(godot_project):
    with make_rllib_env(godot_project("samples/godot/balance")) as env:
        check_multiagent_environments(env)
        assert len(env.agents) == 16


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 2),  # the last to end is truncated, after another has terminated
        ({"agents": 3}, 3),  # the last terminates
        ({"stagger": 0}, 2),  # one of each, at once
        ({"slow": 2, "others": 2}, 6),
        ({"joins_at": 1, "fate": "leave"}, 3),
    ],
    ids=str,
)
def test_rllib_records_each_agents_true_episode(options, count):
    policies = ["count", "other"] if "others" in options else ["count"]
    episodes = sample(configure(policies, game=game(**options)), 3)
    assert [len(played.agent_episodes) for played in episodes] == [count] * 3
    for episode in (episode for played in episodes for episode in played.agent_episodes.values()):
        number, last_step, *_ = episode.get_observations(-1)
        length = 3 + int(number) * options.get("stagger", 1)
        assert list(episode.get_rewards()) == list(range(1, length + 1))
        assert last_step == length - ("fate" in options)
        # RLlib bootstraps unless an episode has terminated.
        assert episode.is_terminated == (number % 2 == 0)
        assert episode.is_done


def test_rllibs_masking_module_obeys_the_masks():
    config = configure(
        ["count"], game=game(actions="discrete", length=30), mask_in_observation=True
    )
    spec = RLModuleSpec(module_class=ActionMaskingTorchRLModule)
    config.rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs={"count": spec}))
    actions = list(sample(config)[0].agent_episodes["count_0"].get_actions())
    assert len(actions) == 30
    assert all(action != step % 3 for step, action in enumerate(actions))


def test_several_sensors_and_mixed_actions_work_when_flattened():
    config = configure(["count"], game=game(actions="mixed", eye=1))
    config.env_runners(env_to_module_connector=lambda *_: FlattenObservations(multi_agent=True))
    episode = sample(config)[0].agent_episodes["count_0"]
    assert episode.get_observations(-1).shape == (6 + 36 * 36 * 3,)
    assert episode.get_return() == 6


def test_a_step_has_only_the_agents_that_are_due():
    with make_rllib_env(game(agents=1, slow=1, length=9)) as env:
        obs, _ = env.reset()
        due = []
        for _ in range(5):
            obs, *_ = env.step(dict.fromkeys(obs, (0, 0)))
            due.append(len(obs))
            assert env.agents == ["count_0", "count_1"]
    assert sorted(due[1:]) == [1, 1, 2, 2]
    assert obs["count_0"][STEPS] == 5


def test_a_round_of_truncated_agents_flags_each_of_them():
    with make_rllib_env(game(guessers=1)) as env:
        env.reset()
        *_, (_, _, terminated, truncated, _) = [env.step({"guess_0": 0}) for _ in range(4)]
    assert terminated == {"guess_0": False, "__all__": False}
    assert truncated == {"guess_0": True, "__all__": True}


def test_no_two_engines_of_a_cluster_play_the_same_game():
    def draws(runner, seed=None):
        config = {"game": game(agents=1), "instances": 2, "seed": 0}
        with make_rllib_env(EnvContext(config, worker_index=runner)) as env:
            return [obs[DRAW] for obs in env.reset(seed=seed)[0].values()]

    first = draws(1)
    assert draws(1) == first
    assert len({*first, *draws(2), *draws(1, seed=1), *draws(2, seed=2)}) == 8


def test_the_config_needs_a_game():
    with pytest.raises(InputError, match=r"needs a 'game'.*\['gaem'\]"):
        make_rllib_env({"gaem": game()})


def test_ppo_learns_on_a_cluster_whose_two_runners_launch_their_own_engines(ray_cluster):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    algorithm = (
        configure(["guess"], game=game(guessers=8))
        .env_runners(num_env_runners=2)
        .training(train_batch_size_per_learner=64, minibatch_size=64, num_epochs=2, lr=0.02)
        .training(gamma=0.0)
        .reporting(metrics_num_episodes_for_smoothing=8)
        .build_algo()
    )
    try:
        pids = algorithm.env_runner_group.foreach_env_runner(
            lambda runner: (os.getpid(), runner.env.envs[0].unwrapped.hubs[0].engines[0].pid),
            local_env_runner=False,
        )
        engines = [psutil.Process(engine) for _, engine in pids]
        assert len({runner for runner, _ in pids} - {os.getpid()}) == 2
        assert [engine.ppid() for engine in engines] == [runner for runner, _ in pids]
        results = [algorithm.train()["env_runners"] for _ in range(10)]
    finally:
        algorithm.stop()
    returns = [result["episode_return_mean"] / 8 for result in results]
    assert returns[0] < 2.6
    assert returns[-1] > 3.4
    eventually(lambda: all(map(is_over, engines)))
