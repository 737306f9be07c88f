"""Counts one behavior's steps and episodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.hub.info import Stat


@dataclass(frozen=True, slots=True)
class Episode:
    """A finished episode that counts. `Ended` explains the fields."""

    behavior: str
    agent_id: int
    engine: int
    episode_return: float
    length: int
    truncated: bool
    gone: bool
    stats: Mapping[str, Stat] = field(default_factory=dict)


def played(ended: Ended) -> NDArray[np.bool_]:
    """Which rows are episodes. An agent that was removed before it could decide played none."""
    return (ended.length > 0) | ~(ended.gone & ended.truncated)


class Tally:
    """Sums over a behavior's episodes, in constant memory.

    With a limit, only the first `limit` episodes to start count. The first ones to end would be
    the short ones.

    Attributes:
        episodes: How many of those that count have ended.
        enrolling: Episodes that start now will count, and `enrol` needs to see their first rows.
    """

    def __init__(
        self,
        behavior: str,
        limit: int | None = None,
        on_episode: Callable[[Episode], None] | None = None,
    ) -> None:
        self.behavior = behavior
        self.agent_steps = 0
        self.episodes = 0
        self.truncated = 0
        self.total_return = 0.0
        self.total_length = 0
        self.least_return = np.inf
        self.greatest_return = -np.inf
        self.enrolling = limit is not None
        self._limit = limit
        self._on_episode = on_episode
        self._running: dict[int, int] = {}  # The engine of each agent whose episode counts.

    @property
    def mean_return(self) -> float | None:
        """None until an episode has ended."""
        return self.total_return / self.episodes if self.episodes else None

    @property
    def complete(self) -> bool:
        """Every episode that is to count has ended."""
        return self._limit is not None and self.episodes >= self._limit

    def enrol(self, batch: Batch) -> None:
        """Gives the places that are left to the episodes that start in this batch."""
        rows = np.flatnonzero(batch.first)[: self._places()]
        agents, engines = batch.agent_id[rows].tolist(), batch.engine[rows].tolist()
        self._running.update(zip(agents, engines, strict=True))
        self.enrolling = self._places() > 0

    def finish(self, ended: Ended, stats: Sequence[Mapping[str, Stat]] = ()) -> None:
        """Adds the ended episodes that count. Call it before `enrol` for the same batch.

        Args:
            stats: Those of each row's episode, if they are known.
        """
        if self._limit is not None and not (self._running or self.enrolling):
            return
        columns = (
            *(ended.agent_id, ended.engine, ended.episode_return),
            *(ended.length, ended.truncated, ended.gone),
        )
        rows = zip(*(column.tolist() for column in columns), stats or repeat({}), strict=False)
        for row in compress(rows, played(ended).tolist()):
            agent_id, _, episode_return, length, truncated, *_ = row
            if not self._counts(agent_id, length):
                continue
            self.episodes += 1
            self.truncated += truncated
            self.total_return += episode_return
            self.total_length += length
            self.least_return = min(self.least_return, episode_return)
            self.greatest_return = max(self.greatest_return, episode_return)
            if self._on_episode:
                self._on_episode(Episode(self.behavior, *row))
        self.enrolling = self._places() > 0

    def forget_engine(self, engine: int) -> None:
        """Frees the places of episodes that will never end, because their engine is lost."""
        self._running = {agent: at for agent, at in self._running.items() if at != engine}
        self.enrolling = self._places() > 0

    def _counts(self, agent_id: int, length: int) -> bool:
        if length == 0:  # No first row announced it.
            return self._limit is None or self._places() > 0
        return self._limit is None or self._running.pop(agent_id, None) is not None

    def _places(self) -> int:
        return 0 if self._limit is None else self._limit - self.episodes - len(self._running)
