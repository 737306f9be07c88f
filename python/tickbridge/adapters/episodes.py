"""The other adapters' model of a game: named agents that decide and finish when they will.

The environment's episode lasts from one `reset` to the next. An agent joins at its first decision
and plays one episode of its own; after that it uses its heuristic. The environment's episode is
over when no agent is left in it.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.adapters.actions import Checked
from tickbridge.adapters.instances import Instance, Instances
from tickbridge.bridge.batch import Actions, Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError

_log = logging.getLogger("tickbridge")


class AgentStep(NamedTuple):
    """What one agent is told: it is to decide, or it has finished. The caller owns the arrays."""

    obs: dict[str, NDArray[Any]]
    reward: float
    mask: NDArray[np.bool_]
    terminated: bool = False
    truncated: bool = False

    @property
    def decides(self) -> bool:
        return not (self.terminated or self.truncated)


def agent_name(behavior: str, number: int) -> str:
    return f"{behavior}_{number}"


def _copy_row(rows: Batch | Ended, row: int) -> dict[str, NDArray[Any]]:
    return {name: obs[row].copy() for name, obs in rows.obs.items()}


class _Absent(NamedTuple):
    """A member whose episode has ended before its group's. It is told when the group's ends."""

    name: str
    step: AgentStep
    group_episode: tuple[int, int]
    group_return: float


class _EngineEpisode:
    """One instance's part of an episode. Agents are known by their ids."""

    def __init__(
        self, instance: Instance, behaviors: Sequence[str], admit: Callable[[str], str | None]
    ) -> None:
        self.instance = instance
        self.playing: dict[int, str] = {}
        self._behaviors = behaviors
        self._admit = admit
        self._finished: dict[int, str] = {}
        self._left_out: set[int] = set()
        self._absent: dict[int, _Absent] = {}

    @property
    def names(self) -> list[str]:
        """The agents that have not been told that they have finished."""
        return [*self.playing.values(), *(absent.name for absent in self._absent.values())]

    def begin(self, steps: dict[str, AgentStep]) -> None:
        for batches in self._exchanges():
            for batch in batches.values():
                self._take_ended(batch, steps)
            if any(len(batch) for batch in batches.values()):
                self._take_deciding(batches, steps)
                return

    def can_go_on(self) -> bool:
        """Whether the game has by itself begun a new episode for every agent, just now."""
        batches = self.instance.batches.values()
        fresh = {agent for batch in batches for agent in batch.agent_id[batch.first].tolist()}
        return not self.names and self._finished.keys() <= fresh

    def go_on(self, steps: dict[str, AgentStep]) -> None:
        self.playing, self._finished = self._finished, {}
        self._take_deciding(self._own(self.instance.batches), steps)

    def send(self, actions: Mapping[str, Checked]) -> None:
        answers = {}
        for behavior, batch in self._own(self.instance.batches).items():
            spec = self.instance.hub.behaviors[behavior]
            continuous = np.zeros((len(batch), spec.continuous_actions), np.float32)
            discrete = np.zeros((len(batch), len(spec.discrete_branches)), np.int32)
            heuristic = np.ones(len(batch), np.bool_)
            for row, agent in enumerate(batch.agent_id.tolist()):
                if agent in self.playing:
                    heuristic[row] = False
                    action = actions[self.playing[agent]]
                    if action.continuous is not None:
                        continuous[row] = action.continuous
                    if action.discrete is not None:
                        discrete[row] = action.discrete
            answers[behavior] = Actions(continuous, discrete, heuristic)
        self.instance.send(answers)

    def receive(self, steps: dict[str, AgentStep]) -> None:
        """Runs the engine until one of its agents is to decide, or none is left."""
        for batches in self._exchanges():
            for batch in batches.values():
                self._take_ended(batch, steps)
            self._pay_absent(steps)
            if not (self.playing or self._absent) or self._take_deciding(batches, steps):
                return

    def _exchanges(self) -> Iterator[Mapping[str, Batch]]:
        return map(self._own, self.instance.exchanges(None))

    def _own(self, batches: Mapping[str, Batch]) -> Mapping[str, Batch]:
        if not self._behaviors:
            return batches
        return {name: batch for name, batch in batches.items() if name in self._behaviors}

    def _take_ended(self, batch: Batch, steps: dict[str, AgentStep]) -> None:
        ended = batch.ended
        for row, agent in enumerate(ended.agent_id.tolist()):
            if agent in self.playing:
                name = self._finished[agent] = self.playing.pop(agent)
                truncated = bool(ended.truncated[row])
                mask = np.ones(batch.action_mask.shape[1], np.bool_)
                reward = float(ended.reward[row])
                step = AgentStep(_copy_row(ended, row), reward, mask, not truncated, truncated)
                if episode := int(ended.group_episode[row]):
                    key = (int(ended.group[row]), episode)
                    self._absent[agent] = _Absent(name, step, key, float(ended.group_return[row]))
                else:
                    steps[name] = step
            elif not ended.length[row] and agent not in self._left_out:
                self.instance.set_aside(ended, row)
            if ended.gone[row]:
                self._left_out.discard(agent)

    def _pay_absent(self, steps: dict[str, AgentStep]) -> None:
        for group in self.instance.hub.groups:
            for agent, (name, step, key, earned) in list(self._absent.items()):
                if group.ended and key == (group.group, group.episode):
                    steps[name] = step._replace(reward=step.reward + group.total - earned)
                    del self._absent[agent]

    def _take_deciding(self, batches: Mapping[str, Batch], steps: dict[str, AgentStep]) -> bool:
        known = len(steps)
        for behavior, batch in batches.items():
            for row, agent in enumerate(batch.agent_id.tolist()):
                if agent in self._finished or agent in self._left_out:
                    continue
                name = self.playing.get(agent) or self._admit(behavior)
                if name is None:
                    self._left_out.add(agent)
                    continue
                self.playing[agent] = name
                mask = batch.action_mask[row].copy()
                steps[name] = AgentStep(_copy_row(batch, row), float(batch.reward[row]), mask)
        return len(steps) > known


class MultiAgentEpisodes:
    """Plays episodes on every instance.

    Args:
        behaviors: Those to control, which are waited for; none means all.

    Attributes:
        agent_specs: Every name that has been or is expected to be given out, with its behavior.
        first_counts: By behavior, how many agents took part in its first decision.
        deciding: The agents whose actions the next `step` needs.
    """

    def __init__(self, instances: Instances, behaviors: Sequence[str] = ()) -> None:
        self._instances = instances
        self._behaviors = [behaviors] if isinstance(behaviors, str) else list(behaviors)
        self._most: int | None = None
        self._explains_limit = False
        self._engines: list[_EngineEpisode] = []
        self._admitted: Counter[str] = Counter()
        self.agent_specs: dict[str, BehaviorSpec] = {}
        self.deciding: list[str] = []
        self.first_counts: Counter[str] = Counter()
        awaited: Sequence[str | None] = self._behaviors or (None,)
        for instance in instances:
            for behavior in awaited:
                instance.run_to_decision(behavior)
                for name, batch in instance.batches.items():
                    if behavior in (None, name) and len(batch):
                        self.first_counts[name] += len(batch)
        for name, count in self.first_counts.items():
            self._list(name, count)

    @property
    def playing(self) -> list[str]:
        return [name for engine in self._engines for name in engine.names]

    def limit(self, most: int) -> None:
        """Fixes `agent_specs` at this many agents of each behavior that is known by now."""
        if not isinstance(most, int | np.integer) or most < 1:
            raise InputError(f"max_agents is a whole number above 0, not {most!r}.")
        self._most, self._explains_limit = int(most), True
        self.agent_specs.clear()
        for behavior in self._behaviors or self._specs():
            self._list(behavior, most)

    def keep_to_first_agent(self) -> BehaviorSpec:
        self._behaviors = [next(iter(self.first_counts))]
        self.limit(1)
        self._explains_limit = False
        return self._specs()[self._behaviors[0]]

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> dict[str, AgentStep]:
        seed, parameters = self._instances.read_reset(seed, options)
        engines, self._engines, self.deciding = self._engines, [], []
        steps: dict[str, AgentStep] = {}
        # Resetting a game that has just reset itself would make it skip every other episode.
        if seed is None and not parameters and engines and all(e.can_go_on() for e in engines):
            for engine in engines:
                engine.go_on(steps)
        else:
            self._admitted.clear()
            for instance in self._instances:
                instance.reset(seed, parameters)
            engines = [_EngineEpisode(i, self._behaviors, self._admit) for i in self._instances]
            for engine in engines:
                engine.begin(steps)
        self._engines, self.deciding = engines, list(steps)
        return steps

    def step(
        self, actions: Mapping[str, Any], read: Callable[[BehaviorSpec, Any, str], Checked]
    ) -> dict[str, AgentStep]:
        """Takes an action for each agent in `deciding`, and ignores those of other agents."""
        checked = {
            name: read(self.agent_specs[name], actions[name], f"agent '{name}'")
            for name in self._check_names(actions)
        }
        engines, self._engines, self.deciding = self._engines, [], []
        active = [engine for engine in engines if engine.names]
        steps: dict[str, AgentStep] = {}
        for engine in active:
            engine.send(checked)
        for engine in active:
            engine.receive(steps)
        self._engines = engines
        self.deciding = [name for name, step in steps.items() if step.decides]
        return steps

    def _check_names(self, actions: Mapping[str, Any]) -> list[str]:
        if not self.deciding:
            raise InputError(
                "No episode is under way. Call reset() before the first step(), after the last "
                "one of an episode, and after one that failed."
            )
        if not isinstance(actions, Mapping):
            raise InputError(f"step() takes a dict by agent, not a {type(actions).__name__}.")
        if unknown := [name for name in actions if name not in self.agent_specs]:
            raise InputError(f"There is no agent {unknown[0]!r}. Deciding now: {self.deciding}.")
        if missing := [name for name in self.deciding if name not in actions]:
            raise InputError(f"These agents are to decide, but got no action: {missing}.")
        return self.deciding

    def _specs(self) -> dict[str, BehaviorSpec]:
        return {name: spec for i in self._instances for name, spec in i.hub.behaviors.items()}

    def _list(self, behavior: str, count: int) -> None:
        spec = self._specs()[behavior]
        self.agent_specs |= {agent_name(behavior, number): spec for number in range(count)}

    def _admit(self, behavior: str) -> str | None:
        name = agent_name(behavior, self._admitted[behavior])
        if name not in self.agent_specs:
            if self._most is not None:
                self._explain_limit(behavior)
                return None
            self.agent_specs[name] = self._specs()[behavior]
        self._admitted[behavior] += 1
        return name

    def _explain_limit(self, behavior: str) -> None:
        if self._explains_limit:
            self._explains_limit = False
            _log.warning(
                "An agent of '%s' is not among possible_agents, so it uses its heuristic. To take "
                "it in, %s.",
                behavior,
                "raise max_agents" if self._admitted[behavior] else "name it in behaviors=[...]",
            )
