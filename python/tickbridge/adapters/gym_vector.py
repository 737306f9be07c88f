"""Gymnasium's VectorEnv."""

from typing import Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tickbridge.adapters import spaces
from tickbridge.adapters.instances import Instances, Launched
from tickbridge.adapters.slots import Slots
from tickbridge.errors import InputError

Flags = NDArray[np.bool_]


def _present(where: Flags, **entries: Any) -> dict[str, Any]:
    """In Gymnasium's infos, `_KEY` says which sub-environments have `KEY`."""
    return entries | {f"_{key}": where.copy() for key in entries}


class GameVectorEnv(Launched, VectorEnv[Any, Any, NDArray[Any]]):
    """Each agent of one behavior is a sub-environment. `make_vector_env` makes one."""

    def __init__(self, instances: Instances, behavior: str | None) -> None:
        self._instances = instances
        self._slots = Slots(instances, behavior)
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}
        self.num_envs = self._slots.size
        self.single_observation_space = spaces.observation_space(self._slots.spec)
        self.single_action_space = spaces.action_space(self._slots.spec)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise InputError("A game's agents cannot be reset one by one: leave out 'reset_mask'.")
        step = self._slots.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return spaces.observation(step.obs), self._infos()

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        spec = self._slots.spec
        who = f"behavior '{spec.name}'"
        self._slots.send(spaces.read_action(spec, actions, who, (self.num_envs,)))
        step = self._slots.receive()
        terminated = np.zeros(self.num_envs, np.bool_)
        truncated = np.zeros(self.num_envs, np.bool_)
        infos = self._infos()
        if step.endings:
            last = np.full(self.num_envs, None, object)
            returns, lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
            for ending in step.endings:
                (truncated if ending.truncated else terminated)[ending.slot] = True
                last[ending.slot] = spaces.observation(ending.obs)
                returns[ending.slot], lengths[ending.slot] = ending.episode_return, ending.length
            done = terminated | truncated
            final_info = _present(done, episode=_present(done, r=returns, l=lengths))
            infos |= _present(done, final_obs=last, final_info=final_info)
        return spaces.observation(step.obs), step.reward, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """`[num_envs, sum(discrete_branches)]`, true where a choice is allowed."""
        return self._slots.mask.copy()

    def close_extras(self, **kwargs: Any) -> None:
        self._instances.close()

    def _infos(self) -> dict[str, Any]:
        if not self._slots.mask.size:
            return {}
        everywhere = np.ones(self.num_envs, np.bool_)
        return _present(everywhere, action_mask=self._slots.mask.astype(np.int8))
