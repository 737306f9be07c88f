"""The bytes of a recording, which docs/recordings.md describes. Version 1 may never change."""

import struct
from dataclasses import asdict
from enum import IntEnum
from typing import Any, NamedTuple

from tickbridge.specs import BehaviorSpec, SensorSpec

MAGIC = b"\x89TBREC\r\n"  # a transfer that rewrites text spoils it
VERSION = 1
PREAMBLE = struct.Struct("<8sI")  # magic, version
RECORD = struct.Struct("<BQ")  # kind, the size of what follows
BLOCK = struct.Struct("<IIII")  # behavior number, engine, deciding rows, ended rows

_SENSOR_DTYPES = {"float32": "<f4", "uint8": "u1"}


class Kind(IntEnum):
    NOTHING = 0  # what a file system leaves where a power cut lost the data
    EVENT = 1
    OBSERVED = 2
    ANSWERED = 3


class Column(NamedTuple):
    """An attribute of a `Batch`, an `Ended` or an `Actions`, and the shape of one of its rows."""

    name: str
    dtype: str
    shape: tuple[int, ...] = ()


ENDED_COLUMNS = (
    Column("agent_id", "<i8"),
    Column("reward", "<f4"),
    Column("truncated", "?"),
    Column("gone", "?"),
    Column("episode_return", "<f8"),
    Column("length", "<i4"),
)


def deciding_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return (
        Column("agent_id", "<i8"),
        Column("reward", "<f4"),
        Column("first", "?"),
        Column("action_mask", "?", (sum(spec.discrete_branches),)),
    )


def sensor_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return tuple(Column(s.name, _SENSOR_DTYPES[s.dtype], s.shape) for s in spec.sensors)


def action_columns(spec: BehaviorSpec) -> tuple[Column, ...]:
    return (
        Column("continuous", "<f4", (spec.continuous_actions,)),
        Column("discrete", "<i4", (len(spec.discrete_branches),)),
        Column("heuristic", "?"),
    )


def spec_fields(spec: BehaviorSpec) -> dict[str, Any]:
    return asdict(spec)


def read_spec(fields: dict[str, Any]) -> BehaviorSpec:
    sensors = tuple(
        SensorSpec(s["name"], tuple(s["shape"]), s["dtype"], s["stack"], s["kind"])
        for s in fields["sensors"]
    )
    return BehaviorSpec(
        fields["name"],
        sensors,
        fields["continuous_actions"],
        tuple(fields["discrete_branches"]),
        tuple((name, kind, size) for name, kind, size in fields["action_order"]),
    )
