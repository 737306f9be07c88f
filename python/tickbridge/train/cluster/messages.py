"""What crosses the network in a round."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.hub import EngineInfo, Stat
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.run_spec import MAX_INSTANCES
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import Snapshot
from tickbridge.train.rollout import Rollout

_ENDED = {
    "reward": np.float32,
    "truncated": np.bool_,
    "gone": np.bool_,
    "episode_return": np.float64,
    "length": np.int32,
    "team": np.int32,
    "group_episode": np.int64,
}


class Weights(NamedTuple):
    actor: Snapshot
    gamma: float


@dataclass
class Orders:
    """
    Attributes:
        weights: By behavior, where they have changed.
        collectors: How many share each rollout.
        steps: The round ends after so many at the latest, as it does after `seconds`.
        begin_anew: See `Games.begin_anew`.
    """

    weights: dict[str, Weights]
    collectors: int
    steps: float
    seconds: float
    lesson: int
    begin_anew: bool


@dataclass
class EpisodeLog:
    """One behavior's steps, and the episodes that began and ended, without their observations."""

    steps: int = 0
    exchanges: list[tuple[list[int], list[list[Any]]]] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        self.steps += len(batch.agent_id)
        if len((ended := batch.ended).agent_id) or 1 in batch.first.tobytes():
            columns = [getattr(ended, name).tolist() for name in ("agent_id", *_ENDED)]
            self.exchanges.append((batch.agent_id[batch.first].tolist(), columns))

    def replay(self, learner: Learner, collector: int) -> None:
        """Counts them as if the learner had played, with each collector as one engine."""

        def agents(ids: list[int]) -> dict[str, Any]:
            unique = np.array(ids, np.int64) * MAX_INSTANCES + collector
            return {"agent_id": unique, "engine": np.full(len(ids), collector, np.int32), "obs": {}}

        learner.count_steps(self.steps)
        for begun, (over, *values) in self.exchanges:
            typed = zip(_ENDED.items(), values, strict=True)
            columns: dict[str, Any] = {name: np.array(v, kind) for (name, kind), v in typed}
            ended, rows = Ended(**agents(over), **columns), len(begun)
            if over:
                learner.count_episodes(ended)
            reward, first = np.zeros(rows, np.float32), np.ones(rows, bool)
            mask = np.zeros((rows, 0), bool)
            learner.selection.watch(
                Batch(**agents(begun), reward=reward, first=first, action_mask=mask, ended=ended)
            )


@dataclass
class Harvest:
    """
    Attributes:
        rollouts: By behavior, as `episodes` is.
        self_play: As `SelfPlay.standing` gives it.
        lost_episodes: Its game was started again, so those under way will never end.
        stats: Since its start, as `stopped` is.
    """

    behaviors: dict[str, BehaviorSpec]
    engines: list[EngineInfo]
    stats: dict[str, Stat]
    stopped: list[Stop]
    rollouts: dict[str, list[Rollout]] = field(default_factory=dict)
    episodes: dict[str, EpisodeLog] = field(default_factory=dict)
    self_play: dict[str, Any] | None = None
    lost_episodes: bool = False
