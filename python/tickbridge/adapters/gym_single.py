"""Gymnasium's Env."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tickbridge.adapters import spaces
from tickbridge.adapters.episodes import AgentStep, MultiAgentEpisodes
from tickbridge.adapters.instances import Instances, Launched
from tickbridge.bridge.specs import BehaviorSpec


class GameEnv(Launched, gymnasium.Env[Any, Any]):
    """One agent of a game. `make_env` makes one."""

    def __init__(self, instances: Instances, behavior: str | None) -> None:
        self._instances = instances
        with instances.closing_on_error():
            self._episodes = MultiAgentEpisodes(instances, [] if behavior is None else [behavior])
        self._behavior = self._episodes.keep_to_first_agent()
        (self._name,) = self._episodes.agent_specs
        self._mask = np.ones(sum(self._behavior.discrete_branches), np.bool_)
        self.metadata = {"render_modes": []}
        self.observation_space = spaces.observation_space(self._behavior)
        self.action_space = spaces.action_space(self._behavior)

    @property
    def behavior_spec(self) -> BehaviorSpec:
        """The behavior that it controls."""
        return self._behavior

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        step = self._episodes.reset(seed, options)[self._name]
        super().reset(seed=None if seed is None else int(seed))
        return self._show(step)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._episodes.step({self._name: action}, spaces.read_action)[self._name]
        obs, info = self._show(step)
        return obs, step.reward, step.terminated, step.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """`[sum(discrete_branches)]`, true where a choice is allowed."""
        return self._mask.copy()

    def close(self) -> None:
        self._instances.close()

    def _show(self, step: AgentStep) -> tuple[Any, dict[str, Any]]:
        self._mask = step.mask
        return spaces.observation(step.obs), spaces.mask_info(self._behavior, step.mask)
