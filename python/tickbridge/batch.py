"""What one exchange carries, each way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

SLOT_BITS = 24
_SLOT_MASK = (1 << SLOT_BITS) - 1


@dataclass(frozen=True, slots=True, eq=False)
class Ended:
    """One behavior's episodes that ended, oldest first. Handle these before the deciding rows.

    An episode can end before its first decision. Its `length` is 0, no `first` row announced it,
    and only through such rows can an agent appear here twice.

    Attributes:
        obs: By sensor, the true last observation; for an agent that is gone, its previous one.
        reward: What was earned since the agent's last decision.
        truncated: Cut short, so that a learner should bootstrap. Otherwise terminated.
        gone: The agent was removed, and its id will not return.
        episode_return: The sum of all the episode's rewards.
        length: The episode's deciding rows.
    """

    agent_id: NDArray[np.int64]
    engine: NDArray[np.int32]
    obs: Mapping[str, NDArray[Any]]
    reward: NDArray[np.float32]
    truncated: NDArray[np.bool_]
    gone: NDArray[np.bool_]
    episode_return: NDArray[np.float64]
    length: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.agent_id)

    @property
    def slot(self) -> NDArray[np.int64]:
        """See `Batch.slot`."""
        return self.agent_id & _SLOT_MASK


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """One behavior's deciding agents, a row each. It has no rows if episodes only ended.

    The arrays are read-only views that are valid until `Hub.send`: copy what you keep. While the
    rows lie at the same address and their number is the same, `obs` is the same object.

    Attributes:
        agent_id: Unique across engines, and kept from one episode to the next.
        engine: The index of each row's engine.
        obs: By sensor, `[rows, *shape]`, contiguous.
        reward: What was earned since the agent's last decision; 0 in a first row.
        first: The row opens an episode.
        action_mask: `[rows, sum(discrete_branches)]`; true means allowed.
    """

    agent_id: NDArray[np.int64]
    engine: NDArray[np.int32]
    obs: Mapping[str, NDArray[Any]]
    reward: NDArray[np.float32]
    first: NDArray[np.bool_]
    action_mask: NDArray[np.bool_]
    ended: Ended

    def __len__(self) -> int:
        return len(self.agent_id)

    @property
    def slot(self) -> NDArray[np.int64]:
        """Small indices for per-agent arrays. A slot is reused only after its agent is gone."""
        return self.agent_id & _SLOT_MASK


@dataclass(slots=True, eq=False)
class Actions:
    """The answer to one batch, row for row.

    Attributes:
        continuous: `[rows, continuous_actions]`, finite. They reach the game unclamped.
        discrete: `[rows, len(discrete_branches)]`, whole numbers.
        heuristic: `[rows]`, true where the agent is to use its own heuristic; or `True` for all
            rows, and then the other two can be left out.
    """

    continuous: ArrayLike | None = None
    discrete: ArrayLike | None = None
    heuristic: ArrayLike | None = None
