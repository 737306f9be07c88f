"""What one behavior's agents have seen and done since the last update.

An exchange only appends copies of its rows. Which row follows which is worked out once for each
update, from the agents' ids, so agents may come, go and decide whenever they like.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Batch, Ended
from tickbridge.specs import BehaviorSpec
from tickbridge.train.rollout import Rollout

Array = NDArray[Any]

# A row's kind. A deciding row's `first` flag is its kind as it stands.
_LATER, _FIRST, _TERMINATED, _TRUNCATED = range(4)
# An episode that is to be whole is cut at this length, since some games never end one.
LONGEST_WHOLE_EPISODE = 4096


class Experience:
    """Rows are kept as bytes, which are the cheapest to copy and to join.

    Attributes:
        fresh: The decisions that were made since the last `take`.
        agents: How many agents had rows at the last `take`, or in the largest batch since.
    """

    def __init__(self, spec: BehaviorSpec) -> None:
        self._sensors = [sensor.name for sensor in spec.sensors]
        self._seen_types = [
            (np.int64, ()),  # agent id
            (np.int32, ()),  # engine
            (np.uint8, ()),  # kind
            (np.float32, ()),  # the reward for the agent's previous row
            (np.bool_, (sum(spec.discrete_branches),)),
            *((np.dtype(sensor.dtype).type, sensor.shape) for sensor in spec.sensors),
        ]
        self._done_types = [
            (np.float32, (spec.continuous_actions,)),
            (np.int64, (len(spec.discrete_branches),)),
            (np.float32, ()),  # log-probability
        ]
        self._choices = sum(spec.discrete_branches)
        self._done_bytes = (4 * spec.continuous_actions, 8 * len(spec.discrete_branches), 4)
        self._seen: list[list[bytes]] = []
        self._done: list[list[bytes]] = []
        self._rows = 0
        self._unanswered = 0  # the last rows, which have nothing in `_done` yet
        self.fresh = 0
        self.agents = 0

    def observe(self, batch: Batch) -> None:
        """If the batch has deciding rows, `record` must follow before the next one."""
        if len(batch.ended.agent_id):
            self._end(batch.ended)
        if rows := len(batch.agent_id):
            obs = batch.obs
            columns = (batch.agent_id, batch.engine, batch.first, batch.reward, batch.action_mask)
            chunk = [column.tobytes() for column in columns]
            chunk += [obs[name].tobytes() for name in self._sensors]
            self._seen.append(chunk)
            self._rows += rows
            self._unanswered = rows
            self.agents = max(self.agents, rows)

    def record(self, continuous: Array, discrete: Array, log_prob: Array) -> None:
        """Takes the actions for the deciding rows that were observed last."""
        self._done.append([continuous.tobytes(), discrete.tobytes(), log_prob.tobytes()])
        self.fresh += self._unanswered
        self._unanswered = 0

    def take(self, *, whole_episodes: bool = False) -> Rollout | None:
        """Removes the steps whose outcome is known, and returns them if there are any."""
        self.fresh = 0
        if not self._rows:
            return None
        seen, done = self._columns()
        agent_id, _, kinds, reward, mask, *obs = seen
        order, kind, leads_on, stretch, is_open = _link(agent_id, kinds)
        self.agents = int(is_open.sum())
        waits = np.zeros(len(order), bool)
        if whole_episodes:
            waits = (is_open & (np.bincount(stretch) <= LONGEST_WHOLE_EPISODE))[stretch]
        taken = leads_on & ~waits
        self._keep(seen, done, np.sort(order[is_open[stretch] & ~taken]))
        steps = np.flatnonzero(taken)
        if not len(steps):
            return None
        rows, following = order[steps], order[steps + 1]
        continues = taken[steps + 1]
        cut = np.flatnonzero(~continues & (kind[steps + 1] != _TERMINATED))
        named = list(zip(self._sensors, obs, strict=True))
        return Rollout(
            obs={name: column.take(rows, 0) for name, column in named},
            mask=mask.take(rows, 0),
            continuous=done[0].take(rows, 0),
            discrete=done[1].take(rows, 0),
            log_prob=done[2][rows],
            reward=reward[following],
            continues=continues,
            cut=cut,
            cut_obs={name: column.take(following[cut], 0) for name, column in named},
        )

    def forget_engine(self, engine: int) -> None:
        """Drops the episodes that a lost engine left unfinished."""
        if self._rows:
            seen, done = self._columns()
            order, _, _, stretch, is_open = _link(seen[0], seen[2])
            broken = is_open[stretch] & (seen[1][order] == engine)
            self._keep(seen, done, np.sort(order[~broken]))
            self.fresh = max(0, self.fresh - int(broken.sum()))

    def _end(self, ended: Ended) -> None:
        rows = len(ended.agent_id)
        kind = ended.truncated.view(np.uint8) + _TERMINATED
        chunk = [column.tobytes() for column in (ended.agent_id, ended.engine, kind, ended.reward)]
        chunk.append(bytes(rows * self._choices))
        chunk += [ended.obs[name].tobytes() for name in self._sensors]
        self._seen.append(chunk)
        self._done.append(self._no_actions(rows))
        self._rows += rows

    def _no_actions(self, rows: int) -> list[bytes]:
        return [bytes(rows * size) for size in self._done_bytes]

    def _columns(self) -> tuple[list[Array], list[Array]]:
        def joined(chunks: list[list[bytes]], types: list[Any]) -> list[Array]:
            return [
                np.frombuffer(b"".join(parts), dtype).reshape(self._rows, *shape)
                for parts, (dtype, shape) in zip(zip(*chunks, strict=True), types, strict=True)
            ]

        done = [*self._done, self._no_actions(self._unanswered)]
        return joined(self._seen, self._seen_types), joined(done, self._done_types)

    def _keep(self, seen: list[Array], done: list[Array], rows: Array) -> None:
        answered = rows[: len(rows) - self._unanswered]
        self._seen = [[column.take(rows, 0).tobytes() for column in seen]]
        self._done = [[column.take(answered, 0).tobytes() for column in done]]
        self._rows = len(rows)


def _link(agent_id: Array, kinds: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Sorts the rows by agent and time, and splits them into stretches of one episode each.

    Returns the order. In that order: each row's kind, whether the next row is its outcome, and its
    stretch. Last, for each stretch, whether its agent is still playing it. An episode that ended
    before its first decision is a stretch of one row, which leads nowhere.
    """
    order = np.argsort(agent_id, kind="stable")
    agent, kind = agent_id[order], kinds[order]
    same_agent = np.append(agent[1:] == agent[:-1], False)
    decides = kind <= _FIRST
    leads_on = same_agent & decides & (np.roll(kind, -1) != _FIRST)
    closes = ~leads_on
    stretch = np.cumsum(closes) - closes
    return order, kind, leads_on, stretch, (decides & ~same_agent)[closes]
