"""A game as an environment of Gymnasium, Stable-Baselines3, PettingZoo or RLlib.

Each function imports its library when it is called. They share these arguments:

    game: As for `tickbridge.launch`.
    instances: How many engines run it. The environment has the agents of them all.
    seed: For the first `reset`, unless that has its own. Engine `i` gets `seed + i`.
    behavior: The one to control. Agents of the others use their heuristic.
    timeout: Seconds that a step waits for the next decision; `None` for ever.
    options: Passed on to `tickbridge.launch`: `parameters`, `args`, `show` and so on.
"""

from typing import TYPE_CHECKING, Any

from tickbridge.envs.extras import require
from tickbridge.envs.instances import Game, Instances

if TYPE_CHECKING:
    from tickbridge.envs.gym_vector import GameVectorEnv
    from tickbridge.envs.sb3 import GameVecEnv

__all__ = ["make_sb3_env", "make_vector_env"]


def make_vector_env(
    game: Game,
    instances: int = 1,
    seed: int | None = None,
    *,
    behavior: str | None = None,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameVectorEnv":
    """A Gymnasium `VectorEnv` with same-step autoreset. Each agent is a sub-environment."""
    require("gymnasium", "make_vector_env")
    from tickbridge.envs.gym_vector import GameVectorEnv

    return GameVectorEnv(Instances(game, instances, seed, timeout, **options), behavior)


def make_sb3_env(
    game: Game,
    instances: int = 1,
    seed: int | None = None,
    *,
    behavior: str | None = None,
    timeout: float | None = 60.0,
    **options: Any,
) -> "GameVecEnv":
    """A Stable-Baselines3 `VecEnv`. Each agent is a sub-environment."""
    require("sb3", "make_sb3_env")
    from tickbridge.envs.sb3 import GameVecEnv

    return GameVecEnv(Instances(game, instances, seed, timeout, **options), behavior)
