"""The agents of one behavior in a simulated world."""

import ctypes
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.batch import Actions
from tickbridge.errors import InputError
from tickbridge.sim.core import AgentConfig, core
from tickbridge.sim.writer import Writer
from tickbridge.specs import BehaviorSpec

if TYPE_CHECKING:
    from tickbridge.sim.world import World

Indices = NDArray[np.intp]
# An array with a row for each agent; or a function that writes one agent's frame, given its index.
Observation = ArrayLike | Callable[[int, Writer], None]


class Agents:
    """Subclass this, and keep the agents' state in arrays.

    Agents are numbered from 0 as they are spawned, and the number of one that was removed is
    given out again. Wherever a method takes `agents`, those are such numbers.
    """

    def __init__(self, world: "World", spec: BehaviorSpec) -> None:
        self.world = world
        self.spec = spec
        self._behavior = world._register(self)
        self._handles = np.zeros(0, np.uint64)

    def begin_episode(self, agents: Indices) -> None:
        """Override to reset these agents."""

    def observe(self, agents: Indices) -> Mapping[str, Observation]:
        """Override to return each sensor's newest frame. The core does the stacking.

        Floats are scaled into a uint8 sensor, and uint8 values into a float one, by 255.
        """
        return {}

    def mask(self, agents: Indices) -> ArrayLike | None:
        """Override to return `[agents, sum(discrete_branches)]`, true where allowed."""
        return None

    def act(
        self, agents: Indices, continuous: NDArray[np.float32], discrete: NDArray[np.int32]
    ) -> None:
        """Override to apply actions, which have a row for each agent."""

    def heuristic(self, agents: Indices) -> Actions:
        """Override to choose actions when no hub does. What is left out is zeros."""
        return Actions()

    def tick(self) -> None:
        """Override for what happens in each tick, after `act` and before episodes end."""

    @property
    def alive(self) -> Indices:
        """The agents that exist."""
        return np.flatnonzero(self._handles)

    def spawn(
        self,
        count: int = 1,
        *,
        decision_period: int = 1,
        decision_offset: int = 0,
        max_steps: int = 0,
    ) -> Indices:
        """Adds agents and returns them.

        Args:
            count: How many.
            decision_period: In ticks; 0 means only after `request_decision`.
            decision_offset: They decide when `tick % decision_period` is this.
            max_steps: Decisions after which an episode is truncated; 0 means no limit.
        """
        missing = max(0, count - len(self._handles) + len(self.alive))
        self._handles = np.pad(self._handles, (0, missing))
        agents = np.flatnonzero(self._handles == 0)[:count]
        schedule = (decision_period, decision_offset, max_steps)
        for agent in agents.tolist():
            name = f"{type(self).__name__}[{agent}]".encode()
            config = AgentConfig(name, agent + 1, self._behavior, *schedule)
            self._handles[agent] = core.tb_agent_add(self.world._bridge, ctypes.byref(config))
            if not self._handles[agent]:
                raise InputError(core.tb_last_error(self.world._bridge).decode())
        return agents

    def remove(self, agents: ArrayLike) -> None:
        self._for_each(core.tb_agent_remove, agents)
        self._handles[np.isin(self._handles, self._handles_of(agents))] = 0

    def add_reward(self, agents: ArrayLike, reward: ArrayLike) -> None:
        """Adds one reward to all of these agents, or to each its own."""
        handles = self._handles_of(agents)
        rewards = np.empty(len(handles))
        rewards[:] = reward
        bridge = self.world._bridge
        core.tb_add_rewards(bridge, handles.tobytes(), rewards.tobytes(), len(handles))

    def end_episode(self, agents: ArrayLike) -> None:
        self._for_each(core.tb_end_episode, agents)

    def truncate_episode(self, agents: ArrayLike) -> None:
        self._for_each(core.tb_truncate_episode, agents)

    def request_decision(self, agents: ArrayLike) -> None:
        self._for_each(core.tb_request_decision, agents)

    def set_paused(self, agents: ArrayLike, paused: bool) -> None:
        """Paused agents make no decisions."""
        self._for_each(core.tb_agent_set_paused, agents, paused)

    def _handles_of(self, agents: ArrayLike) -> NDArray[np.uint64]:
        chosen = np.asarray(agents)
        return self._handles[chosen].reshape(-1) if chosen.size else self._handles[:0]

    def _for_each(self, function: Any, agents: ArrayLike, *arguments: Any) -> None:
        for handle in self._handles_of(agents).tolist():
            function(self.world._bridge, handle, *arguments)
