"""The agents of one behavior in a simulated world."""

import ctypes
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.specs import BehaviorSpec, pack_settings
from tickbridge.errors import InputError
from tickbridge.sim.core import ANY_OFFSET, AgentConfig, core
from tickbridge.sim.writer import Writer

if TYPE_CHECKING:
    from tickbridge.sim.world import World

Indices = NDArray[np.intp]
# An array with a row for each agent; or a function that writes one agent's frame, given its index.
Observation = ArrayLike | Callable[[int, Writer], None]


def _whole_numbers(given: ArrayLike, count: int, what: str) -> list[int]:
    array = np.ravel(given)
    fits = array.dtype.kind in "iu" and np.array_equal(array, array.astype(np.int32))
    if array.size not in (1, count) or (array.size and not fits):
        raise InputError(
            f"`{what}` takes one whole number of 32 bits, or {count} of them, not {given!r:.80}."
        )
    numbers: list[int] = np.broadcast_to(array, count).tolist()
    return numbers


def _teams_and_groups(count: int, team: ArrayLike, group: ArrayLike) -> list[tuple[int, int]]:
    teams, groups = _whole_numbers(team, count, "team"), _whole_numbers(group, count, "group")
    return list(zip(teams, groups, strict=True))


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

    def place_of(self, agents: Indices) -> ArrayLike | None:
        """Override to return `[agents, 2 or 3]`: where they are, for maps and for exploring."""
        return None

    def act(
        self, agents: Indices, continuous: NDArray[np.float32], discrete: NDArray[np.int32]
    ) -> None:
        """Override to apply actions, which have a row for each agent."""

    def heuristic(self, agents: Indices) -> Actions:
        """Override to choose actions when neither a hub nor a policy does. The rest is zeros."""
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
        decision_offset: int | None = None,
        max_steps: int = 0,
        team: ArrayLike = 0,
        group: ArrayLike = 0,
        policy: str | os.PathLike[str] | None = None,
        deterministic: bool = False,
        skill: ArrayLike = 1.0,
        needs_hub: bool = False,
    ) -> Indices:
        """Adds agents and returns them.

        Args:
            count: How many.
            decision_period: In ticks; 0 means only after `request_decision`.
            decision_offset: They decide when `tick % decision_period` is this. None is 0, but
                those that play their own policy with no hub are spread over the period.
            max_steps: Decisions after which an episode is truncated; 0 means no limit.
            team: As for `set_team`, and so is `group`.
            policy: As for `set_policy`, and so is `deterministic`.
            skill: As for `set_skill`.
            needs_hub: With no hub they begin no episode, and nothing decides for them.
        """
        sides = _teams_and_groups(count, team, group)
        missing = max(0, count - len(self._handles) + len(self.alive))
        self._handles = np.pad(self._handles, (0, missing))
        agents = np.flatnonzero(self._handles == 0)[:count]
        offset = ANY_OFFSET if decision_offset is None else decision_offset
        schedule, settings = (decision_period, offset, max_steps), pack_settings(self.spec.settings)
        for agent, side in zip(agents.tolist(), sides, strict=True):
            name = f"{type(self).__name__}[{agent}]".encode()
            config = AgentConfig(name, agent + 1, self._behavior, *schedule)
            handle = core.tb_agent_add(self.world._bridge, ctypes.byref(config))
            if not handle:
                raise InputError(core.tb_last_error(self.world._bridge).decode())
            self._handles[agent] = handle
            if settings:
                core.tb_agent_add_settings(self.world._bridge, handle, settings)
            core.tb_agent_set_team(self.world._bridge, handle, *side)
        if policy is not None:
            self.set_policy(agents, policy, deterministic)
        self.set_skill(agents, skill)
        if needs_hub:
            self._for_each(core.tb_agent_set_needs_hub, agents, True)
        return agents

    def set_policy(
        self, agents: ArrayLike, policy: str | os.PathLike[str] | None, deterministic: bool = False
    ) -> None:
        """Lets a .tbpolicy file decide for these agents when no hub does; or, with None, nothing.

        With `deterministic` it takes its most likely actions, and otherwise it samples them.
        """
        handle = None if policy is None else self.world._load_policy(policy).handle
        self._for_each(core.tb_agent_set_policy, agents, handle, deterministic)

    def set_skill(self, agents: ArrayLike, skill: ArrayLike) -> None:
        """Sets how well their own policy plays, from 0 to 1: for all of them, or for each."""
        handles = self._handles_of(agents).tolist()
        for handle, each in zip(handles, np.full(len(handles), skill).tolist(), strict=True):
            core.tb_agent_set_skill(self.world._bridge, handle, each)

    def set_team(self, agents: ArrayLike, team: ArrayLike = 0, group: ArrayLike = 0) -> None:
        """Each is one number for all of these agents, or one for each.

        Args:
            team: Their side, in self-play.
            group: Those of one group, whatever their behavior, share rewards; 0 is no group.
        """
        handles = self._handles_of(agents).tolist()
        sides = _teams_and_groups(len(handles), team, group)
        for handle, side in zip(handles, sides, strict=True):
            core.tb_agent_set_team(self.world._bridge, handle, *side)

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

    def add_group_reward(self, groups: ArrayLike, reward: ArrayLike) -> None:
        """Adds one reward to all of these groups, or to each its own. Every member gets it all."""
        numbers = _whole_numbers(groups, np.size(groups), "groups")
        rewards = np.broadcast_to(np.ravel(reward), len(numbers)).tolist()
        for number, earned in zip(numbers, rewards, strict=True):
            core.tb_add_group_reward(self.world._bridge, number, earned)

    def end_group_episode(self, groups: ArrayLike) -> None:
        for number in _whole_numbers(groups, np.size(groups), "groups"):
            core.tb_end_group_episode(self.world._bridge, number)

    def truncate_group_episode(self, groups: ArrayLike) -> None:
        for number in _whole_numbers(groups, np.size(groups), "groups"):
            core.tb_truncate_group_episode(self.world._bridge, number)

    def report_stat(self, agents: ArrayLike, name: str, values: ArrayLike) -> None:
        """Adds a sample to each agent's episode; in `begin_episode`, to the one that has ended."""
        handles = self._handles_of(agents).tolist()
        for handle, value in zip(
            handles, np.broadcast_to(values, len(handles)).tolist(), strict=True
        ):
            core.tb_report_agent_stat(self.world._bridge, handle, name.encode(), value)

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
