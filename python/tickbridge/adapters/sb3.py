"""Stable-Baselines3's VecEnv."""

from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from tickbridge.adapters import spaces
from tickbridge.adapters.actions import Checked, as_numbers, finite
from tickbridge.adapters.instances import Instances, Launched
from tickbridge.adapters.slots import Slots
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError


class GameVecEnv(Launched, VecEnv):
    """Each agent of one behavior is a sub-environment. `make_sb3_env` makes one.

    SB3 has no mixed action space. A behavior with both kinds of action gets one Box: its continuous
    actions, and then a score for each discrete choice. The best allowed choice is taken.
    """

    render_mode = None

    def __init__(self, instances: Instances, behavior: str | None) -> None:
        self._instances = instances
        self._slots = Slots(instances, behavior)
        self._started = monotonic()
        spec = self._slots.spec
        self._who = f"behavior '{spec.name}'"
        self._width = spec.continuous_actions + sum(spec.discrete_branches)
        actions = spaces.flat_action_space(spec)
        super().__init__(self._slots.size, spaces.observation_space(spec), actions)

    @property
    def behavior_spec(self) -> BehaviorSpec:
        """The behavior that it controls."""
        return self._slots.spec

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reset(self) -> VecEnvObs:
        step = self._slots.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        obs: VecEnvObs = spaces.observation(step.obs)
        return obs

    def step_async(self, actions: NDArray[Any]) -> None:
        spec = self._slots.spec
        if spaces.is_mixed(spec):
            self._slots.send(self._read_scores(actions))
        else:
            self._slots.send(spaces.read_action(spec, actions, self._who, (self.num_envs,)))

    def step_wait(self) -> VecEnvStepReturn:
        step = self._slots.receive()
        dones = np.zeros(self.num_envs, np.bool_)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(len(dones))]
        for ending in step.endings:
            dones[ending.slot] = True
            seconds = monotonic() - self._started
            infos[ending.slot] = {
                "TimeLimit.truncated": ending.truncated,
                "terminal_observation": spaces.observation(ending.obs),
                "episode": {"r": ending.episode_return, "l": ending.length, "t": seconds},
            }
        return spaces.observation(step.obs), step.reward, dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """`[num_envs, sum(discrete_branches)]`, true where a choice is allowed."""
        return self._slots.mask.copy()

    def close(self) -> None:
        self._instances.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The sub-environments share their attributes, which are this object's."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise InputError(f"The sub-environments share '{attr_name}': set it for all of them.")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise InputError(
                f"The sub-environments are a game's agents, and have no method '{method_name}'. "
                "To run one of the game's commands, use env.hubs[0].call(...)."
            )
        return list(self._slots.mask[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The engines do a `Monitor`'s work, so `evaluate_policy` can trust `info["episode"]`."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _read_scores(self, actions: NDArray[Any]) -> Checked:
        spec = self._slots.spec
        values = finite(as_numbers(actions, (self.num_envs, self._width), self._who), self._who)
        scores = np.where(self._slots.mask, values[:, spec.continuous_actions :], -np.inf)
        choices = [branch.argmax(1) for branch in spaces.by_branch(spec, scores)]
        return Checked(values[:, : spec.continuous_actions], np.stack(choices, 1))
