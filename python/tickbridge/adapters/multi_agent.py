"""What the PettingZoo and RLlib adapters have in common."""

from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tickbridge.adapters import spaces
from tickbridge.adapters.episodes import AgentStep, MultiAgentEpisodes
from tickbridge.adapters.instances import Instances, Launched
from tickbridge.bridge.specs import BehaviorSpec

ByAgent = dict[Any, Any]  # by name; RLlib types its keys more widely
StepResult = tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]


class MultiAgent(Launched):
    """Turns agents' steps into dicts by agent, and keeps the agents' spaces."""

    render_mode: str | None = None
    # With `mask_in_observation`, each library has its own name for the rest, and type of mask.
    _seen_key: str
    _mask_dtype: type[np.int8 | np.float32]

    def __init__(
        self, instances: Instances, episodes: MultiAgentEpisodes, mask_in_observation: bool
    ) -> None:
        self._instances = instances
        self._episodes = episodes
        self._mask_in_observation = mask_in_observation
        self._masks: dict[str, NDArray[np.bool_]] = {}
        self.metadata: dict[str, Any] = {"name": "tickbridge_v0", "render_modes": []}
        self.agents: list[Any] = []
        self.possible_agents: list[Any] = []
        self.observation_spaces: ByAgent = {}
        self.action_spaces: ByAgent = {}
        # A behavior's agents share one observation space, since a Box holds four images of bounds.
        self._seen_by: dict[BehaviorSpec, gymnasium.Space[Any]] = {}
        self._list_new_agents()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._instances.close()

    def action_masks(self) -> dict[str, NDArray[np.bool_]]:
        """By agent of the last step, `[sum(discrete_branches)]`; true where a choice is allowed."""
        return {name: mask.copy() for name, mask in self._masks.items()}

    def _list_new_agents(self) -> None:
        if len(self.possible_agents) == len(self._episodes.agent_specs):
            return
        for name, spec in list(self._episodes.agent_specs.items())[len(self.possible_agents) :]:
            self.possible_agents.append(name)
            self.action_spaces[name] = spaces.action_space(spec)
            if spec not in self._seen_by:
                self._seen_by[spec] = self._observation_space(spec)
            self.observation_spaces[name] = self._seen_by[spec]

    def _observation_space(self, spec: BehaviorSpec) -> gymnasium.Space[Any]:
        seen = spaces.observation_space(spec)
        if not (self._mask_in_observation and spec.discrete_branches):
            return seen
        mask = gymnasium.spaces.Box(0, 1, (sum(spec.discrete_branches),), self._mask_dtype)
        return gymnasium.spaces.Dict({self._seen_key: seen, "action_mask": mask})

    def _show(self, steps: Mapping[str, AgentStep]) -> StepResult:
        self._list_new_agents()
        self._masks = {name: step.mask for name, step in steps.items()}
        agent_specs = self._episodes.agent_specs
        return (
            {name: self._observation(step) for name, step in steps.items()},
            {name: step.reward for name, step in steps.items()},
            {name: step.terminated for name, step in steps.items()},
            {name: step.truncated for name, step in steps.items()},
            {name: spaces.mask_info(agent_specs[name], step.mask) for name, step in steps.items()},
        )

    def _observation(self, step: AgentStep) -> Any:
        seen = spaces.observation(step.obs)
        if self._mask_in_observation and step.mask.size:
            return {self._seen_key: seen, "action_mask": step.mask.astype(self._mask_dtype)}
        return seen
