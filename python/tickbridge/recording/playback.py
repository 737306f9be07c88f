"""A recording as a policy: its actions go to a game that need not do exactly what it did then."""

import os
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.recording.recording import Recording
from tickbridge.recording.replayer import same_actions

_ACTIONS = ("continuous", "discrete")


@dataclass
class _Part:
    """What one recorded agent did: for each episode, its rows among those of its behavior."""

    episodes: list[list[int]] = field(default_factory=list)
    last_place: NDArray[np.float32] | None = None


@dataclass
class _Actor:
    """A live agent, and how far it is in its part."""

    part: _Part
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
        self._parts: dict[str, dict[int, _Part]] = {}
        self._actors: list[_Actor] = []
        answers: dict[str, list[Actions]] = {}
        counts = Counter[str]()
        for step in self.recording:
            for name, actions in step.actions.items():
                self._add_rows(name, step.batches[name], counts[name])
                answers.setdefault(name, []).append(actions)
                counts[name] += len(step.batches[name])
        self.steps = counts.total()
        if not self.steps:
            raise InputError(f"{path} holds no decision. Record the game again.")
        self._columns = {name: _join(parts) for name, parts in answers.items()}

    def _add_rows(self, behavior: str, batch: Batch, first_row: int) -> None:
        parts = self._parts.setdefault(behavior, {})
        for row, agent in enumerate(batch.agent_id.tolist()):
            part = parts.setdefault(agent, _Part())
            if batch.first[row] or not part.episodes:
                part.episodes.append([])
            part.episodes[-1].append(first_row + row)
            part.last_place = batch.place[row]

    def policy_for(self, spec: BehaviorSpec, mapping: object = None) -> "_Player":
        """A behavior that the recording lacks is left to its heuristic."""
        parts = list(self._parts.get(spec.name, {}).values())
        if parts and not _has_same_actions(recorded := self.recording.behaviors[spec.name], spec):
            raise InputError(
                f"The actions of '{spec.name}' have changed since {self.recording.path} was "
                f"recorded, from {_describe_actions(recorded)} to {_describe_actions(spec)}. "
                "Record it again."
            )
        return _Player(parts, self._columns.get(spec.name, {}), self._actors)

    def distance_from_end(self) -> float | None:
        """How far the agent that is farthest off stands from where its recorded one ended.

        `None` if no agent has a place.
        """
        offsets = [
            actor.place - actor.part.last_place
            for actor in self._actors
            if actor.place is not None and actor.part.last_place is not None
        ]
        known = [np.nan_to_num(offset) for offset in offsets if not np.isnan(offset[0])]
        return float(np.linalg.norm(known, axis=1).max()) if known else None


class _Player:
    """The policy for one behavior."""

    def __init__(
        self, parts: list[_Part], columns: dict[str, NDArray[Any]], cast: list[_Actor]
    ) -> None:
        self._parts, self._columns, self._cast = parts, columns, cast
        self._actors: dict[int, _Actor] = {}
        self._joined = Counter[int]()  # by engine

    def act(self, batch: Batch, /) -> Actions:
        for agent in batch.ended.agent_id[batch.ended.gone].tolist():
            self._actors.pop(agent, None)
        if not self._parts:
            return Actions(heuristic=True)
        rows = np.array([self._next_row(batch, row) for row in range(len(batch))], int)
        return Actions(**{name: column[rows] for name, column in self._columns.items()})

    def _next_row(self, batch: Batch, row: int) -> int:
        agent, engine = int(batch.agent_id[row]), int(batch.engine[row])
        if agent not in self._actors:
            self._actors[agent] = _Actor(self._parts[self._joined[engine] % len(self._parts)])
            if self._joined[engine] < len(self._parts):
                self._cast.append(self._actors[agent])
            self._joined[engine] += 1
        actor = self._actors[agent]
        if batch.first[row] or actor.episode < 0:
            actor.episode, actor.decision = actor.episode + 1, 0
        rows = actor.part.episodes[actor.episode % len(actor.part.episodes)]
        actor.decision += 1
        actor.place = batch.place[row].copy()
        return rows[actor.decision - 1] if actor.decision <= len(rows) else -1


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
