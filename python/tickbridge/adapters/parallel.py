"""PettingZoo's ParallelEnv."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from tickbridge.adapters import spaces
from tickbridge.adapters.episodes import AgentStep, MultiAgentEpisodes
from tickbridge.adapters.instances import Instances
from tickbridge.adapters.multi_agent import ByAgent, MultiAgent, StepResult


class GameParallelEnv(MultiAgent, ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """Every agent of a game. `make_parallel_env` makes one.

    PettingZoo steps all live agents together. One that is not due repeats its observation with
    a reward of 0 and `info["decides"]` false, and its next action is ignored.
    """

    _seen_key, _mask_dtype = "observation", np.int8

    def __init__(
        self,
        instances: Instances,
        behaviors: Sequence[str],
        max_agents: int | None,
        mask_in_observation: bool,
    ) -> None:
        with instances.closing_on_error():
            episodes = MultiAgentEpisodes(instances, behaviors)
            if max_agents is not None:
                episodes.limit(max_agents)
        super().__init__(instances, episodes, mask_in_observation)
        self._last: dict[str, AgentStep] = {}

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        space: gymnasium.Space[Any] = self.observation_spaces[agent]
        return space

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        space: gymnasium.Space[Any] = self.action_spaces[agent]
        return space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._last = {}
        obs, _, _, _, infos = self._show_all(self._episodes.reset(seed, options))
        return obs, infos

    def step(self, actions: ByAgent) -> StepResult:
        return self._show_all(self._episodes.step(actions, spaces.read_action))

    def render(self) -> None:
        """A game draws itself, when it is made with `show=True`."""

    def _show_all(self, steps: dict[str, AgentStep]) -> StepResult:
        everyone = self._last | steps
        self._last = {
            name: AgentStep(
                {sensor: obs.copy() for sensor, obs in step.obs.items()}, 0.0, step.mask
            )
            for name, step in everyone.items()
            if step.decides
        }
        self.agents = list(self._last)
        result = self._show(everyone)
        for name, info in result[-1].items():
            info["decides"] = name in steps and steps[name].decides
        return result
