"""The columns of a behavior's tables, by the names that segments and recordings give them."""

from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec

_SENSOR_DTYPES = {"float32": "<f4", "uint8": "|u1"}


class Column(NamedTuple):
    """An attribute of a `Batch`, an `Ended` or an `Actions`.

    Attributes:
        shape: Of one row.
        default: What it holds where an engine or a recording leaves the column out.
    """

    name: str
    dtype: str
    shape: tuple[int, ...] = ()
    default: float = 0

    def filled(self, rows: int) -> NDArray[Any]:
        return np.full((rows, *self.shape), self.default, self.dtype)


# Those that recordings of version 1 lack.
ADDED_DECIDING = (
    Column("team", "<i4"),
    Column("group", "<i4"),
    Column("group_reward", "<f4"),
    Column("place", "<f4", (3,), nan),
)
ADDED_ENDED = (
    *ADDED_DECIDING,
    Column("episode", "<i8"),
    Column("group_episode", "<i8"),
    Column("group_return", "<f8"),
)

ENDED_COLUMNS = (
    Column("agent_id", "<i8"),
    Column("reward", "<f4"),
    Column("truncated", "|b1"),
    Column("gone", "|b1"),
    Column("episode_return", "<f8"),
    Column("length", "<i4"),
    *ADDED_ENDED,
)


def deciding_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return (
        Column("agent_id", "<i8"),
        Column("reward", "<f4"),
        Column("first", "|b1"),
        Column("action_mask", "|b1", (sum(spec.discrete_branches),)),
        *ADDED_DECIDING,
    )


def sensor_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return tuple(Column(s.name, _SENSOR_DTYPES[s.dtype], s.shape) for s in spec.sensors)


def action_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return (
        Column("continuous", "<f4", (spec.continuous_actions,)),
        Column("discrete", "<i4", (len(spec.discrete_branches),)),
    )


def answer_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    """What the hub writes. `heuristic` holds a `Request`."""
    return (*action_columns(spec), Column("heuristic", "|u1"))


def decision_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    """What the game writes for the rows that were left to it."""
    return (*action_columns(spec), Column("decider", "|u1"))


class Request:
    """What the hub asks for a row."""

    USE_ACTIONS = 0
    USE_HEURISTIC = 1
    LEAVE_TO_GAME = 2
    OVERRULE_HEURISTIC = 3  # it runs, since it may draw random numbers, but the actions count


DECIDING_NAMES = tuple(column.name for column in deciding_columns(BehaviorSpec("", ())))
ENDED_NAMES = tuple(column.name for column in ENDED_COLUMNS)
