"""A recording as a policy: its actions go to a game that need not do exactly what it did then."""

import os
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.recording.recording import Recording
from tickbridge.recording.replayer import same_actions

_ACTIONS = ("continuous", "discrete")


@dataclass
class _RecordedAgent:
    """`episodes` has each one's rows, among those of the agent's behavior."""

    episodes: list[list[int]] = field(default_factory=list)
    finished: int = 0  # of those episodes
    last_place: NDArray[np.float32] | None = None


@dataclass
class _LiveAgent:
    """An agent of the game, and how far it has come in the actions of its recorded one."""

    id: int
    recorded: _RecordedAgent
    episode: int = -1
    decision: int = 0
    place: NDArray[np.float32] | None = None


class Playback:
    """Each agent gets the actions of the recorded one that appeared in the same order.

    They start afresh with each episode, so that one which ends a little early or late does not
    upset the next. An episode that outlasts the recorded one goes on with zeros.

    Attributes:
        steps: The recording's agent steps.
    """

    tensor_names = frozenset[str]()  # as a model's source has them

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.recording = Recording(path)
        self._recorded: dict[str, dict[int, _RecordedAgent]] = {}
        self._live: list[_LiveAgent] = []
        answers: dict[str, list[Actions]] = {}
        counts = Counter[str]()
        for step in self.recording:
            for name, batch in step.batches.items():
                self._count_ends(name, batch.ended)
            for name, actions in step.actions.items():
                self._add_rows(name, step.batches[name], counts[name])
                answers.setdefault(name, []).append(actions)
                counts[name] += len(step.batches[name])
        self.steps = counts.total()
        if not self.steps:
            raise InputError(f"{path} holds no decision. Record the game again.")
        self._columns = {name: _join(each) for name, each in answers.items()}

    def _count_ends(self, behavior: str, ended: Ended) -> None:
        """An agent that was only removed, as by closing the window, has not finished."""
        for agent in ended.agent_id[~(ended.gone & ended.truncated)].tolist():
            if recorded := self._recorded.get(behavior, {}).get(agent):
                recorded.finished = len(recorded.episodes)

    def overdue_agents(self) -> set[int]:
        """The live agents whose latest episode is one that the recording saw to its end."""
        return {live.id for live in self._live if live.episode < live.recorded.finished}

    def _add_rows(self, behavior: str, batch: Batch, first_row: int) -> None:
        agents = self._recorded.setdefault(behavior, {})
        for row, agent in enumerate(batch.agent_id.tolist()):
            recorded = agents.setdefault(agent, _RecordedAgent())
            if batch.first[row] or not recorded.episodes:
                recorded.episodes.append([])
            recorded.episodes[-1].append(first_row + row)
            recorded.last_place = batch.place[row]

    def policy_for(self, spec: BehaviorSpec, mapping: object = None) -> "_Player":
        """A behavior that the recording lacks is left to its heuristic."""
        agents = list(self._recorded.get(spec.name, {}).values())
        if agents and not _has_same_actions(recorded := self.recording.behaviors[spec.name], spec):
            raise InputError(
                f"The actions of '{spec.name}' have changed since {self.recording.path} was "
                f"recorded, from {_describe_actions(recorded)} to {_describe_actions(spec)}. "
                "Record it again."
            )
        return _Player(agents, self._columns.get(spec.name, {}), self._live)

    def distance_from_end(self) -> float | None:
        """How far the agent that is farthest off stands from where its recorded one ended.

        `None` if no agent has a place.
        """
        offsets = [
            live.place - live.recorded.last_place
            for live in self._live
            if live.place is not None and live.recorded.last_place is not None
        ]
        known = [np.nan_to_num(offset) for offset in offsets if not np.isnan(offset[0])]
        return float(np.linalg.norm(known, axis=1).max()) if known else None


class _Player:
    """The policy for one behavior."""

    def __init__(
        self,
        agents: list[_RecordedAgent],
        columns: dict[str, NDArray[Any]],
        paired: list[_LiveAgent],
    ) -> None:
        self._recorded, self._columns, self._paired = agents, columns, paired
        self._live: dict[int, _LiveAgent] = {}
        self._joined = Counter[int]()  # by engine

    def act(self, batch: Batch, /) -> Actions:
        for agent in batch.ended.agent_id[batch.ended.gone].tolist():
            self._live.pop(agent, None)
        if not self._recorded:
            return Actions(heuristic=True)
        rows = np.array([self._next_row(batch, row) for row in range(len(batch))], int)
        return Actions(**{name: column[rows] for name, column in self._columns.items()})

    def _next_row(self, batch: Batch, row: int) -> int:
        agent, engine = int(batch.agent_id[row]), int(batch.engine[row])
        if agent not in self._live:
            self._live[agent] = _LiveAgent(
                agent, self._recorded[self._joined[engine] % len(self._recorded)]
            )
            if self._joined[engine] < len(self._recorded):
                self._paired.append(self._live[agent])
            self._joined[engine] += 1
        live = self._live[agent]
        if batch.first[row] or live.episode < 0:
            live.episode, live.decision = live.episode + 1, 0
        rows = live.recorded.episodes[live.episode % len(live.recorded.episodes)]
        live.decision += 1
        live.place = batch.place[row].copy()
        return rows[live.decision - 1] if live.decision <= len(rows) else -1


def _join(answers: list[Actions]) -> dict[str, NDArray[Any]]:
    """Each column gets one more row, whose actions are zeros."""
    columns = {}
    for name in (each.name for each in fields(Actions)):
        if getattr(answers[0], name) is not None:
            column = np.concatenate([getattr(each, name) for each in answers])
            last = np.zeros_like(column[-1:]) if name in _ACTIONS else column[-1:]
            columns[name] = np.concatenate([column, last])
    return columns


def _has_same_actions(recorded: BehaviorSpec, live: BehaviorSpec) -> bool:
    return same_actions(recorded, live) and recorded.action_order == live.action_order


def _describe_actions(spec: BehaviorSpec) -> str:
    unnamed = (
        f"{spec.continuous_actions} continuous and the branches {list(spec.discrete_branches)}"
    )
    return str([name for name, _, _ in spec.action_order]) if spec.action_order else unnamed
