"""The bytes of a recording, which docs/recordings.md describes. No released version may change."""

import struct
import zlib
from enum import IntEnum
from typing import Any, NamedTuple

import msgpack

from tickbridge.bridge import columns
from tickbridge.bridge.columns import Column
from tickbridge.bridge.specs import BehaviorSpec

MAGIC = b"\x89TBREC\r\n"  # a transfer that rewrites text spoils it
VERSION = 3
PREAMBLE = struct.Struct("<8sI")  # magic, version
CHUNK = struct.Struct("<QII")  # the size of its records, their running CRC-32, this head's CRC-32
RECORD = struct.Struct("<BQ")  # kind, the size of what follows
BLOCK = struct.Struct("<IIII")  # behavior number, engine, deciding rows, ended rows


class Kind(IntEnum):
    NOTHING = 0  # what a file system leaves where a power cut lost the data
    EVENT = 1
    OBSERVED = 2
    ANSWERED = 3
    DECIDED = 4


_CHECKED_HEAD = struct.Struct("<QI")


def chunk_head(size: int, checksum: int) -> bytes:
    return CHUNK.pack(size, checksum, zlib.crc32(_CHECKED_HEAD.pack(size, checksum)))


def event_record(kind: str, /, **fields: Any) -> bytes:
    data: bytes = msgpack.packb({"type": kind, **fields})
    return RECORD.pack(Kind.EVENT, len(data)) + data


END_RECORD = event_record("end")  # the last bytes of every file that was closed


class Tables(NamedTuple):
    """The columns of one behavior in one file, in their order there. The sensors' follow them."""

    deciding: tuple[Column, ...]
    ended: tuple[Column, ...]
    answered: tuple[Column, ...]
    decided: tuple[Column, ...]


def current_tables(spec: BehaviorSpec) -> Tables:
    return Tables(
        columns.deciding_columns(spec),
        columns.ENDED_COLUMNS,
        columns.answer_columns(spec),
        columns.decision_columns(spec),
    )


def table_fields(spec: BehaviorSpec) -> dict[str, Any]:
    """The `columns` of a behavior's event."""
    return {
        table: [(column.name, column.dtype, column.shape) for column in listed]
        for table, listed in current_tables(spec)._asdict().items()
    }


def read_tables(spec: BehaviorSpec, fields: dict[str, Any] | None) -> Tables:
    """The inverse of `table_fields`. Version 1 has no such fields.

    Raises:
        ValueError: A column of version 1 is missing, or a known one has another form.
    """
    tables = []
    for table, known in current_tables(spec)._asdict().items():
        required = tuple(column for column in known if column not in columns.ADDED_ENDED)
        if fields is None:
            tables.append(required)
            continue
        listed = tuple(Column(name, dtype, tuple(shape)) for name, dtype, shape in fields[table])
        forms = {column.name: column[:3] for column in listed}
        for column in known:
            if forms.get(column.name, None if column in required else column[:3]) != column[:3]:
                raise ValueError(f"the column '{column.name}' is missing, or has another form")
        tables.append(listed)
    return Tables(*tables)
