"""A vector environment's model of a game: a fixed number of agents that decide together.

A slot is one sub-environment. An agent keeps its slot, and one that replaces it inherits it.
"""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.adapters.actions import Checked
from tickbridge.adapters.instances import Instance, Instances
from tickbridge.bridge.batch import Actions, Batch, Ended
from tickbridge.errors import InputError, NoBatchError

_WHAT_FITS = (
    "make_parallel_env (PettingZoo) and make_rllib_env fit such a game, as does `tickbridge "
    "train`; make_env controls one of its agents."
)
_log = logging.getLogger("tickbridge")


class FinalStep(NamedTuple):
    """The last step of one slot's episode."""

    slot: int
    obs: dict[str, NDArray[Any]]
    reward: float
    truncated: bool
    episode_return: float
    length: int


class VectorStep(NamedTuple):
    """The caller owns the arrays. Where an episode ended, `obs` opens the next one."""

    obs: dict[str, NDArray[Any]]
    reward: NDArray[np.float32]
    endings: list[FinalStep]


class _EngineSlots:
    """One instance's slots, from `start` on."""

    def __init__(self, instance: Instance, behavior: str | None, start: int) -> None:
        self.instance = instance
        self._start = start
        self._told_of_groups = False
        self._is_chosen = behavior is not None
        self.behavior = instance.run_to_decision(behavior)
        self._check_alone(instance.batches)
        self.size = len(instance.batches[self.behavior])
        self._span = slice(start, start + self.size)
        self._slots: dict[int, int] = {}  # by agent id, counted from `start`
        self._ids = b""  # of the last batch, in its order
        self._rows: slice | NDArray[np.intp] = slice(None)  # of each slot, in that batch

    def forget_agents(self) -> None:
        self._slots, self._ids = {}, b""

    def send(self, actions: Checked) -> None:
        parts = [None if given is None else given[self._span] for given in actions]
        if not isinstance(self._rows, slice):
            slots = np.argsort(self._rows)
            parts = [None if part is None else part[slots] for part in parts]
        self.instance.send({self.behavior: Actions(*parts)})

    def receive(self, step: VectorStep, mask: NDArray[np.bool_]) -> None:
        """Runs the engine to these agents' next decision, and fills in their slots."""
        try:
            batch = self._run_to_decision(step.endings)
        except NoBatchError as silence:
            if self._ids and not self._slots:
                raise self._changed_to(0) from silence
            raise
        if batch.agent_id.tobytes() != self._ids:
            self._assign_slots(batch)
        for name, obs in batch.obs.items():
            step.obs[name][self._span] = obs[self._rows]
        step.reward[self._span] = batch.reward[self._rows]
        if mask.size:
            mask[self._span] = batch.action_mask[self._rows]

    def _run_to_decision(self, endings: list[FinalStep]) -> Batch:
        for batches in self.instance.exchanges(self.behavior):
            batch = batches.get(self.behavior)
            if len(batches) > 1 or batch is None:
                self._check_alone(batches)
            if batch is not None:
                if len(batch.ended):
                    self._take_ended(batch.ended, endings)
                if len(batch):
                    return batch
        raise AssertionError("exchanges() never returns")

    def _changed_to(self, count: int) -> InputError:
        return InputError(
            f"The number of deciding agents of '{self.behavior}' changed from {self.size} to "
            f"{count}, and a vector environment's is fixed. {_WHAT_FITS}"
        )

    def _check_alone(self, batches: Mapping[str, Batch]) -> None:
        if not self._is_chosen and batches.keys() - {self.behavior}:
            raise InputError(
                f"The game has several behaviors, {list(self.instance.hub.behaviors)}, and a "
                "vector environment has one. Name it with behavior=..., and the others use their "
                f"heuristic. {_WHAT_FITS}"
            )

    def _take_ended(self, ended: Ended, endings: list[FinalStep]) -> None:
        for row, agent in enumerate(ended.agent_id.tolist()):
            if not ended.length[row]:
                self.instance.set_aside(ended, row)
            else:
                endings.append(
                    FinalStep(
                        self._start + self._slots[agent],
                        {name: obs[row].copy() for name, obs in ended.obs.items()},
                        float(ended.reward[row]),
                        bool(ended.truncated[row]),
                        float(ended.episode_return[row]),
                        int(ended.length[row]),
                    )
                )
            if ended.group_episode[row] and not self._told_of_groups:
                self._told_of_groups = True
                _log.warning(
                    "An agent has ended before its group, and a vector environment cannot pay it "
                    "what the group earns later. make_parallel_env and make_rllib_env do."
                )
            if ended.gone[row]:
                self._slots.pop(agent, None)

    def _assign_slots(self, batch: Batch) -> None:
        agents = batch.agent_id.tolist()
        if absent := self._slots.keys() - set(agents):
            raise InputError(
                f"The agents of '{self.behavior}' do not all decide on the same ticks: "
                f"{len(absent)} of {self.size} sat this one out, as with mixed decision periods. "
                f"A vector environment steps them all together. {_WHAT_FITS}"
            )
        if len(agents) != self.size:
            raise self._changed_to(len(agents))
        free = sorted(set(range(self.size)) - set(self._slots.values()))
        self._slots.update(zip([a for a in agents if a not in self._slots], free, strict=True))
        slots = [self._slots[agent] for agent in agents]
        self._rows = slice(None) if slots == sorted(slots) else np.argsort(slots)
        self._ids = batch.agent_id.tobytes()


class Slots:
    """Every instance's slots, one instance after the other.

    Attributes:
        mask: `[size, sum(discrete_branches)]`, for the last observations. It is reused.
    """

    def __init__(self, instances: Instances, behavior: str | None) -> None:
        self._instances = instances
        self._engines: list[_EngineSlots] = []
        self.size = 0
        with instances.closing_on_error():
            for instance in instances:
                self._engines.append(_EngineSlots(instance, behavior, self.size))
                self.size += self._engines[-1].size
            specs = [e.instance.hub.behaviors[e.behavior] for e in self._engines]
            if len(set(specs)) > 1:
                raise InputError(
                    f"The instances' behaviors differ, and a vector environment has one: "
                    f"{[f'{spec.name} ({spec})' for spec in specs]}. {_WHAT_FITS}"
                )
        self.spec = specs[0]
        self.mask = np.ones((self.size, sum(self.spec.discrete_branches)), np.bool_)
        self._awaits_actions = self._is_running = False

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> VectorStep:
        seed, parameters = self._instances.read_reset(seed, options)
        self._awaits_actions = False
        for engine in self._engines:
            engine.instance.reset(seed, parameters)
            engine.forget_agents()
        self._is_running = True
        return self.receive()

    def send(self, actions: Checked) -> None:
        if not self._awaits_actions:
            raise InputError("Call reset() before the first step(), and after a step that failed.")
        self._awaits_actions = False
        for engine in self._engines:
            engine.send(actions)
        self._is_running = True

    def receive(self) -> VectorStep:
        if not self._is_running:
            raise InputError("There is no step to wait for: send its actions first.")
        self._is_running = False
        obs = {s.name: np.empty((self.size, *s.shape), s.dtype) for s in self.spec.sensors}
        step = VectorStep(obs, np.empty(self.size, np.float32), [])
        for engine in self._engines:
            engine.receive(step, self.mask)
        for ending in step.endings:
            step.reward[ending.slot] = ending.reward
        self._awaits_actions = True
        return step
