"""What one exchange carries, each way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.bridge.columns import ADDED_DECIDING, ADDED_ENDED, Column

SLOT_BITS = 24
_SLOT_MASK = (1 << SLOT_BITS) - 1
_LEFT_OUT = np.zeros(0)


def _left_out() -> NDArray[Any]:
    return _LEFT_OUT


def _fill_left_out(rows: "Batch | Ended", columns: tuple[Column, ...]) -> None:
    for column in columns:
        if getattr(rows, column.name) is _LEFT_OUT:
            object.__setattr__(rows, column.name, column.filled(len(rows)))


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
        team: As in `Batch`, and so are `group`, `group_reward` and `place`.
        episode: A number that no other episode of this engine has.
        group_episode: The episode of its group that goes on without it, or 0. A `GroupTotal`
            tells what that earns later.
        group_return: What its group had earned in that episode when it left.
    """

    agent_id: NDArray[np.int64]
    engine: NDArray[np.int32]
    obs: Mapping[str, NDArray[Any]]
    reward: NDArray[np.float32]
    truncated: NDArray[np.bool_]
    gone: NDArray[np.bool_]
    episode_return: NDArray[np.float64]
    length: NDArray[np.int32]
    team: NDArray[np.int32] = field(default_factory=_left_out)
    group: NDArray[np.int32] = field(default_factory=_left_out)
    group_reward: NDArray[np.float32] = field(default_factory=_left_out)
    place: NDArray[np.float32] = field(default_factory=_left_out)
    episode: NDArray[np.int64] = field(default_factory=_left_out)
    group_episode: NDArray[np.int64] = field(default_factory=_left_out)
    group_return: NDArray[np.float64] = field(default_factory=_left_out)

    def __post_init__(self) -> None:
        _fill_left_out(self, ADDED_ENDED)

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
    rows lie at the same address and their number is the same, each array is the same object.

    Attributes:
        agent_id: Unique across engines, and kept from one episode to the next.
        engine: The index of each row's engine.
        obs: By sensor, `[rows, *shape]`, contiguous.
        reward: What was earned since the agent's last decision; 0 in a first row.
        first: The row opens an episode.
        action_mask: `[rows, sum(discrete_branches)]`; true means allowed.
        team: The agent's side.
        group: Those of its engine with whom it shares rewards; 0 for none.
        group_reward: The part of `reward` that its group earned.
        place: `[rows, 3]`, where it is in the game's world. The axes that it lacks are NaN.
    """

    agent_id: NDArray[np.int64]
    engine: NDArray[np.int32]
    obs: Mapping[str, NDArray[Any]]
    reward: NDArray[np.float32]
    first: NDArray[np.bool_]
    action_mask: NDArray[np.bool_]
    ended: Ended
    team: NDArray[np.int32] = field(default_factory=_left_out)
    group: NDArray[np.int32] = field(default_factory=_left_out)
    group_reward: NDArray[np.float32] = field(default_factory=_left_out)
    place: NDArray[np.float32] = field(default_factory=_left_out)

    def __post_init__(self) -> None:
        _fill_left_out(self, ADDED_DECIDING)

    def __len__(self) -> int:
        return len(self.agent_id)

    @property
    def slot(self) -> NDArray[np.int64]:
        """Small indices for per-agent arrays. A slot is reused only after its agent is gone."""
        return self.agent_id & _SLOT_MASK


class Decider(IntEnum):
    """Who chose a row's actions. `NOBODY` also stands where the game did not tell."""

    # Give numpy a member's `value`. With the member itself it runs the enum's Python code, and
    # drops a KeyboardInterrupt that is raised there.
    HUB = 0
    HEURISTIC = 1
    POLICY = 2
    NOBODY = 3


@dataclass(slots=True, eq=False)
class Actions:
    """The answer to one batch, row for row.

    Attributes:
        continuous: `[rows, continuous_actions]`, finite. They reach the game unclamped.
        discrete: `[rows, len(discrete_branches)]`, whole numbers.
        heuristic: `[rows]`, true where the agent is to use its own heuristic; or `True` for all
            rows, and then the other two can be left out.
        game: Likewise, for rows that are left to whatever the game would do with no hub: the
            agent's own policy, or else its heuristic.
        decider: In a recording, each row's `Decider`; the actions are then those that were
            applied. Sending them applies them again, also where the game had chosen them.
    """

    continuous: ArrayLike | None = None
    discrete: ArrayLike | None = None
    heuristic: ArrayLike | None = None
    game: ArrayLike | None = None
    decider: ArrayLike | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Decisions:
    """What one engine chose for the rows of a batch that were left to it, in their order.

    Attributes:
        decider: Each row's `Decider`. The actions are zeros where that is `NOBODY`.
    """

    behavior: str
    engine: int
    agent_id: NDArray[np.int64]
    decider: NDArray[np.uint8]
    continuous: NDArray[np.float32]
    discrete: NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class GroupTotal:
    """What a group has earned so far in an episode that some of its members have left.

    Such a member is owed `total` less its `Ended.group_return`.

    Attributes:
        episode: As in `Ended.group_episode`.
        ended: Nothing more will come.
    """

    engine: int
    group: int
    episode: int
    total: float
    ended: bool
