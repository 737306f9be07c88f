"""A game as an environment of Gymnasium, Stable-Baselines3, PettingZoo or RLlib.

Each function imports its library when it is called. They share these arguments:

    game: As for `tickbridge.launch`.
    instances: How many engines run it. The environment has the agents of them all.
    seed: For the first `reset`, unless that has its own. Engine `i` gets `seed + i`.
    behavior: The one to control. Agents of the others use their heuristic.
    behaviors: Likewise, for the multi-agent adapters; all by default.
    max_agents: Fixes `possible_agents` at this many of each behavior.
    mask_in_observation: Observations become a dict with the mask, in the library's own form.
    timeout: Seconds that a step waits for the next decision; `None` for ever.
    options: Passed on to `tickbridge.launch`: `scene`, `parameters`, `saves`, `allow` and so on.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.adapters.extras import require
from tickbridge.adapters.instances import GamePath, launch_instances
from tickbridge.errors import InputError

if TYPE_CHECKING:
    from tickbridge.adapters.gym_single import GameEnv
    from tickbridge.adapters.gym_vector import GameVectorEnv
    from tickbridge.adapters.parallel import GameParallelEnv
    from tickbridge.adapters.rllib import GameMultiAgentEnv
    from tickbridge.adapters.sb3 import GameVecEnv

__all__ = ["make_env", "make_parallel_env", "make_rllib_env", "make_sb3_env", "make_vector_env"]


def make_env(
    game: GamePath,
    instances: int = 1,
    seed: int | None = None,
    *,
    behavior: str | None = None,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameEnv":
    """A Gymnasium `Env`. It controls the game's first agent, and the rest use their heuristic."""
    require("gymnasium", "make_env")
    from gymnasium.envs.registration import EnvSpec

    from tickbridge.adapters.gym_single import GameEnv

    if instances != 1:
        raise InputError("make_env runs one instance. make_vector_env runs several.")
    env = GameEnv(launch_instances(game, 1, seed, timeout, **options), behavior)
    arguments = {"game": game, "seed": seed, "behavior": behavior, "timeout": timeout, **options}
    env.spec = EnvSpec("tickbridge/Game-v0", f"{__name__}:make_env", kwargs=arguments)
    return env


def make_vector_env(
    game: GamePath,
    instances: int = 1,
    seed: int | None = None,
    *,
    behavior: str | None = None,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameVectorEnv":
    """A Gymnasium `VectorEnv` with same-step autoreset. Each agent is a sub-environment."""
    require("gymnasium", "make_vector_env")
    from tickbridge.adapters.gym_vector import GameVectorEnv

    return GameVectorEnv(launch_instances(game, instances, seed, timeout, **options), behavior)


def make_sb3_env(
    game: GamePath,
    instances: int = 1,
    seed: int | None = None,
    *,
    behavior: str | None = None,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameVecEnv":
    """A Stable-Baselines3 `VecEnv`. Each agent is a sub-environment."""
    require("sb3", "make_sb3_env")
    from tickbridge.adapters.sb3 import GameVecEnv

    return GameVecEnv(launch_instances(game, instances, seed, timeout, **options), behavior)


def export_sb3(model: Any, env: Any, path: str | os.PathLike[str]) -> None:
    """Writes a Stable-Baselines3 model as a .tbpolicy or .onnx file that acts as its `predict`.

    Args:
        model: PPO, A2C, SAC, TD3, DDPG or DQN.
        env: The one that it learned in, open or closed. A `VecNormalize` goes into the file.
        path: Its ending chooses the format.
    """
    require("sb3", "export_sb3")
    from tickbridge.adapters.sb3_export import write

    write(model, env, Path(path).expanduser())


def make_parallel_env(
    game: GamePath,
    instances: int = 1,
    seed: int | None = None,
    *,
    behaviors: Sequence[str] = (),
    max_agents: int | None = None,
    mask_in_observation: bool = False,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameParallelEnv":
    """A PettingZoo `ParallelEnv`, whose agents are named `BEHAVIOR_0`, `BEHAVIOR_1` and so on."""
    require("pettingzoo", "make_parallel_env")
    from tickbridge.adapters.parallel import GameParallelEnv

    launched = launch_instances(game, instances, seed, timeout, **options)
    return GameParallelEnv(launched, behaviors, max_agents, mask_in_observation)


def make_rllib_env(
    game: GamePath | Mapping[str, Any],
    instances: int = 1,
    seed: int | None = None,
    *,
    behaviors: Sequence[str] = (),
    max_agents: int | None = None,
    mask_in_observation: bool = False,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameMultiAgentEnv":
    """An RLlib `MultiAgentEnv`, whose agents are named as in `make_parallel_env`.

    It is also an env creator for `register_env`: `env_config` then holds these arguments.
    """
    require("rllib", "make_rllib_env")
    from tickbridge.adapters.rllib import GameMultiAgentEnv, arguments_from

    if isinstance(game, Mapping):
        return make_rllib_env(**arguments_from(game))
    launched = launch_instances(game, instances, seed, timeout, **options)
    return GameMultiAgentEnv(launched, behaviors, max_agents, mask_in_observation)
