"""What one behavior's agents have seen and done since the last update.

An exchange only appends copies of its rows. Which row follows which is worked out once for each
update, from the agents' ids, so agents may come, go and decide whenever they like.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.train.posthumous import PosthumousRewards
from tickbridge.train.rollout import Rollout
from tickbridge.train.steps import Arrays

Array = NDArray[Any]

# A row's kind. A deciding row's `first` flag is its kind as it stands.
_LATER, _FIRST, _TERMINATED, _TRUNCATED = range(4)
# An episode that is to be whole is cut at this length, since some games never end one.
LONGEST_WHOLE_EPISODE = 4096
_LEARNED_FROM = ("action_mask", "continuous", "discrete", "log_prob", "memory")


class ColumnType(NamedTuple):
    dtype: Any
    shape: tuple[int, ...] = ()


class Chunk(NamedTuple):
    """Some rows, as bytes, which are cheapest to copy and to join. Missing columns are zeros."""

    rows: int
    data: dict[str, bytes]


class Links(NamedTuple):
    """Rows sorted by agent and time, and split into stretches of one episode each.

    An episode that ended before its first decision is a stretch of one row, which leads nowhere.
    """

    order: Array  # The next three are in this order.
    kind: Array
    leads_on: Array  # The next row is this one's outcome.
    stretch: Array
    is_open: Array  # For each stretch: its agent is still playing it.


class Experience:
    """A table that grows by a chunk in each exchange.

    Attributes:
        fresh: The decisions that were made since the last `take`.
        agents: How many agents had rows at the last `take`, or in the largest batch since.
        posthumous: What groups earn after a member's episode has ended.
    """

    def __init__(self, spec: BehaviorSpec, state_size: int = 0) -> None:
        self._sensors = {sensor.name: f"obs/{sensor.name}" for sensor in spec.sensors}
        columns = {
            "agent_id": ColumnType(np.int64),
            "engine": ColumnType(np.int32),
            "kind": ColumnType(np.uint8),
            "reward": ColumnType(np.float32),  # for the agent's previous row
            "posthumous_id": ColumnType(np.int64),  # an ended row's id in `posthumous`, or 0
            "memory": ColumnType(np.float32, (state_size,)),  # before the decision
            "action_mask": ColumnType(np.bool_, (sum(spec.discrete_branches),)),
            "continuous": ColumnType(np.float32, (spec.continuous_actions,)),  # before clipping
            "discrete": ColumnType(np.int64, (len(spec.discrete_branches),)),
            "log_prob": ColumnType(np.float32),  # of the actions, under the policy that drew them
            **{self._sensors[s.name]: ColumnType(s.dtype, s.shape) for s in spec.sensors},
        }
        self._columns = {name: column for name, column in columns.items() if prod(column.shape)}
        self._chunks: list[Chunk] = []
        self._unanswered: Chunk | None = None  # the last chunk, until it has its actions
        self.fresh = 0
        self.agents = 0
        self.posthumous = PosthumousRewards()

    def end(self, ended: Ended, memory: Array | None = None) -> None:
        """Takes a batch's ended rows, before its deciding ones."""
        kind = ended.truncated.view(np.uint8) + _TERMINATED
        data = self._append(ended, kind, memory).data
        if (ids := self.posthumous.open(ended)) is not None:
            # What the group earns later takes the place of the critic's guess at the future.
            data["kind"] = np.where(ids, _TERMINATED, kind).astype(np.uint8).tobytes()
            data["posthumous_id"] = ids.tobytes()

    def observe(self, batch: Batch, memory: Array | None = None) -> None:
        """Takes a batch's deciding rows. `record` must follow before any other rows."""
        self._unanswered = chunk = self._append(batch, batch.first, memory)
        chunk.data["action_mask"] = batch.action_mask.tobytes()
        self.agents = max(self.agents, chunk.rows)

    def record(self, drawn: Arrays) -> None:
        """Takes `continuous`, `discrete` and `log_prob` for the rows that were observed last."""
        assert self._unanswered is not None
        rows, data = self._unanswered
        for name, column in drawn.items():
            data[name] = column.tobytes()
        self.fresh += rows
        self._unanswered = None

    def take(self, *, whole_episodes: bool = False) -> Rollout | None:
        """Removes the steps whose outcome is known, and returns them if there are any."""
        self.fresh = 0
        if not self._chunks:
            return None
        table = self._join()
        order, kind, leads_on, stretch, is_open = _link(table)
        self.agents = int(is_open.sum())
        paid, unpaid = self.posthumous.collect(table["posthumous_id"][order])
        unfinished = is_open | (np.bincount(stretch, unpaid) > 0)
        waits = np.roll(unpaid, -1)
        if whole_episodes:
            waits |= (unfinished & (np.bincount(stretch) <= LONGEST_WHOLE_EPISODE))[stretch]
        taken = leads_on & ~waits
        self._keep(table, order[unfinished[stretch] & ~taken])
        steps = np.flatnonzero(taken)
        if not len(steps):
            return None
        rows, following = order[steps], order[steps + 1]
        continues = taken[steps + 1]
        cut = np.flatnonzero(~continues & (kind[steps + 1] != _TERMINATED))
        return Rollout(
            obs={name: table[key].take(rows, 0) for name, key in self._sensors.items()},
            columns={name: table[name].take(rows, 0) for name in _LEARNED_FROM if name in table},
            reward=table["reward"][following] + paid[steps + 1],
            continues=continues,
            cut=cut,
            cut_obs={name: table[key][following[cut]] for name, key in self._sensors.items()},
            cut_columns={"memory": table["memory"][following[cut]]} if "memory" in table else {},
        )

    def forget(self, engine: int | None = None) -> None:
        """Drops the episodes that a lost engine left unfinished, or that a reset left in all."""
        self.posthumous.close(engine)
        if self._chunks:
            table = self._join()
            links = _link(table)
            broken = links.is_open[links.stretch]
            if engine is not None:
                broken &= table["engine"][links.order] == engine
            self._keep(table, links.order[~broken])
            self.fresh = max(0, self.fresh - int(broken.sum()))

    def _append(self, rows: Batch | Ended, kind: Array, memory: Array | None) -> Chunk:
        obs = rows.obs
        data = {key: obs[name].tobytes() for name, key in self._sensors.items()}
        data["agent_id"] = rows.agent_id.tobytes()
        data["engine"] = rows.engine.tobytes()
        data["kind"] = kind.tobytes()
        data["reward"] = rows.reward.tobytes()
        if memory is not None:
            data["memory"] = memory.tobytes()
        self._chunks.append(chunk := Chunk(len(kind), data))
        return chunk

    def _join(self) -> dict[str, Array]:
        table = {}
        for name, (dtype, shape) in self._columns.items():
            width = np.dtype(dtype).itemsize * prod(shape)
            parts = [data.get(name) or bytes(rows * width) for rows, data in self._chunks]
            table[name] = np.frombuffer(b"".join(parts), dtype).reshape(-1, *shape)
        return table

    def _keep(self, table: Arrays, rows: Array) -> None:
        waiting = [self._unanswered] if self._unanswered else []
        rows = np.sort(rows)[: len(rows) - sum(chunk.rows for chunk in waiting)]
        kept = Chunk(len(rows), {name: column[rows].tobytes() for name, column in table.items()})
        self._chunks = [kept, *waiting] if len(rows) else waiting


def _link(table: Arrays) -> Links:
    order = np.argsort(table["agent_id"], kind="stable")
    agent, kind = table["agent_id"][order], table["kind"][order]
    same_agent = np.append(agent[1:] == agent[:-1], False)
    decides = kind <= _FIRST
    leads_on = same_agent & decides & (np.roll(kind, -1) != _FIRST)
    closes = ~leads_on
    stretch = np.cumsum(closes) - closes
    return Links(order, kind, leads_on, stretch, (decides & ~same_agent)[closes])
