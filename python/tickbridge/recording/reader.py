"""Reads a recording's records in order, with few in memory at a time."""

import io
import struct
from collections import deque
from collections.abc import Container, Iterator
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgpack
import msgspec
import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch, Decider, Ended
from tickbridge.bridge.columns import DECIDING_NAMES, ENDED_NAMES, Column, Request, sensor_columns
from tickbridge.bridge.specs import BehaviorSpec, read_spec
from tickbridge.bridge.transport import values
from tickbridge.errors import InputError
from tickbridge.recording import layout
from tickbridge.recording.framing import RawRecord, damage_error, split_records
from tickbridge.recording.layout import BLOCK, Kind, Tables

Event = dict[str, Any]

_MOST_HELD = 4096  # records, while an engine stands still and others go on
_DECIDED_NAMES = ("continuous", "discrete", "decider")
_VALUE_BYTES = {np.dtype(code).str: np.dtype(code).itemsize for code in "?bBhHiIqQefd"}
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    struct.error,
    msgspec.ValidationError,
    msgpack.UnpackException,
)
_SEED = int | None
_EVENT_FIELDS: dict[str, dict[str, Any]] = {
    "start": {"mode": str, "seed": _SEED, "parameters": dict, "from_launch": bool},
    "engine": {"engine": int, "seed": _SEED, "parameters": dict},
    "reset": {"answers": dict, "seed": _SEED},
    "stop": {"answers": dict},
    "parameters": {"answers": dict, "parameters": dict},
    "call": {"answers": dict, "engine": int, "command": str, "arguments": list, "on": object},
    "steps": {"tick": int, "starts": list, "problem": str},
}


class Block(NamedTuple):
    """One engine's rows of one behavior."""

    spec: BehaviorSpec
    engine: int
    batch: Batch


class Observed(NamedTuple):
    blocks: list[Block]


class Answered(NamedTuple):
    """The actions for each block of the last `Observed`."""

    actions: list[Actions]


class _Decided(NamedTuple):
    """What one engine chose for those of a block's rows that were left to it."""

    spec: BehaviorSpec
    engine: int
    columns: dict[str, NDArray[Any]]


Record = Event | Observed | Answered
_Bytes = bytes | memoryview
_Behaviors = list[tuple[BehaviorSpec, Tables]]


def read_records(path: Path, *, arrays: bool = True) -> Iterator[Record]:
    """Ends at the last whole record. Without `arrays` it is quick, and their lists are empty.
    Either way it raises `InputError` on coming to damage.

    A game tells what it chose only in its next exchange. So an `Answered` is held back, with all
    that follows it, until those actions have been filled in.
    """
    held: deque[Record] = deque()
    unfilled: dict[tuple[int, str], tuple[Answered, Actions]] = {}
    blocks: list[Block] = []
    try:
        for record in _read_in_order(path, arrays):
            if isinstance(record, _Decided):
                if waiting := unfilled.pop((record.engine, record.spec.name), None):
                    _fill_in(waiting[1], record.columns, path)
            else:
                held.append(record)
            if isinstance(record, Observed):
                blocks = record.blocks
                engines = {block.engine for block in blocks}
                unfilled = {key: each for key, each in unfilled.items() if key[0] not in engines}
            elif isinstance(record, Answered):
                for block, actions in zip(blocks, record.actions, strict=True):
                    if np.any(actions.decider):
                        unfilled[block.engine, block.spec.name] = (record, actions)
            while held and (
                len(held) > _MOST_HELD or not any(held[0] is own for own, _ in unfilled.values())
            ):
                yield held.popleft()
    except InputError:
        yield from held
        raise
    yield from held


def _fill_in(actions: Actions, decided: dict[str, NDArray[Any]], path: Path) -> None:
    left = np.flatnonzero(np.asarray(actions.decider))
    if len(left) != len(decided["decider"]):
        raise InputError(f"The recording {path} is damaged: a game's decisions fit no exchange.")
    for name, column in decided.items():
        getattr(actions, name)[left] = column


def _read_in_order(path: Path, arrays: bool) -> Iterator[Record | _Decided]:
    behaviors: _Behaviors = []
    blocks: list[Block] = []
    sizes = _SizeCheck()
    previous = None  # the type of the last event
    for raw in split_records(path):
        try:
            if previous == "end":
                raise ValueError("there is more after its end")
            sizes.check(raw)
            if len(raw.data) < raw.size:
                return
            if raw.kind == Kind.EVENT:
                event = _read_event(raw.data, behaviors)
                if (event["type"] == "start") != (previous is None):
                    raise ValueError("its start is missing, or out of place")
                if (previous := event["type"]) == "behavior":
                    sizes.add_behavior(*behaviors[-1])
                yield event
            elif raw.kind == Kind.OBSERVED:
                blocks = _read_blocks(raw.data, behaviors) if arrays else []
                yield Observed(blocks)
            elif raw.kind == Kind.ANSWERED:
                yield Answered(_read_actions(raw.data, blocks, dict(behaviors)) if arrays else [])
            elif arrays:
                yield _read_decided(raw.data, behaviors)
        except _MALFORMED as error:
            raise damage_error(path, raw.position, error) from error


class _SizeCheck:
    """Holds each record's size against its content, which is all that guards versions 1 and 2."""

    def __init__(self) -> None:
        self._row_bytes: list[tuple[int, ...]] = []  # by behavior, for each of its `Tables`
        self._answer_bytes: int | None = None

    def add_behavior(self, spec: BehaviorSpec, tables: Tables) -> None:
        deciding, ended, answered, decided = map(_row_bytes, tables)
        observed = _row_bytes(sensor_columns(spec))
        self._row_bytes.append((deciding + observed, ended + observed, answered, decided))

    def check(self, raw: RawRecord) -> None:
        """Of a record that is cut off, the part that is there must fit."""
        is_whole = len(raw.data) == raw.size
        if raw.kind == Kind.EVENT:
            fits = is_whole or not _holds_a_value(raw.data)
        elif raw.kind == Kind.ANSWERED:
            fits = raw.size == self._answer_bytes
        elif raw.kind in (Kind.OBSERVED, Kind.DECIDED):
            size = self._size_of_blocks(raw)
            fits = size == raw.size if is_whole else size <= raw.size
        else:
            raise ValueError(f"no record is of kind {raw.kind}")
        if not fits:
            raise ValueError("a record's size does not fit its content")

    def _size_of_blocks(self, raw: RawRecord) -> int:
        size = answer_bytes = 0
        while size + BLOCK.size <= len(raw.data):
            number, _, rows, ended_rows = BLOCK.unpack_from(raw.data, size)
            if number >= len(self._row_bytes):
                raise ValueError(f"there is no behavior {number}")
            deciding, ended, answered, decided = self._row_bytes[number]
            if raw.kind == Kind.DECIDED:
                size += BLOCK.size + rows * decided
            else:
                size += BLOCK.size + rows * deciding + ended_rows * ended
                answer_bytes += rows * answered
        if raw.kind == Kind.OBSERVED:
            self._answer_bytes = answer_bytes
        return size


def _row_bytes(columns: tuple[Column, ...]) -> int:
    for name, dtype, shape, _ in columns:
        if dtype not in _VALUE_BYTES or min(shape, default=0) < 0:
            raise ValueError(f"the column '{name}' has an unknown dtype or a negative size")
    return sum(prod(column.shape) * _VALUE_BYTES[column.dtype] for column in columns)


def _holds_a_value(data: _Bytes) -> bool:
    unpacker = msgpack.Unpacker(io.BytesIO(data))
    with suppress(msgpack.OutOfData):
        unpacker.skip()
        return True
    return False


def _read_event(data: _Bytes, behaviors: _Behaviors) -> Event:
    event = dict(msgpack.unpackb(data, strict_map_key=False))
    for name, kind in _EVENT_FIELDS.get(event["type"], {}).items():
        if not isinstance(event[name], kind):
            raise TypeError(f"the field '{name}' is a {type(event[name]).__name__}")
    if event["type"] == "start":
        event["launched_with"] = dict(event.get("launched_with", {}))
        event["saves"] = msgspec.convert(event.get("saves", {}), dict[bytes, bytes | None] | None)
    elif event["type"] == "behavior":
        event["spec"] = read_spec(event["spec"])
        behaviors.append((event["spec"], layout.read_tables(event["spec"], event.get("columns"))))
    elif event["type"] == "call":
        for name in ("arguments", "on"):
            event[name] = values.decode(event[name], event["engine"])
    return event


def _read_columns(
    stream: BinaryIO, columns: tuple[Column, ...], rows: int, known: Container[str] | None = None
) -> dict[str, Any]:
    """Columns that a later tickbridge has added are passed over."""
    found = {}
    for name, dtype, shape, _ in columns:
        data = bytearray(stream.read(rows * prod(shape) * _VALUE_BYTES[dtype]))
        array = np.frombuffer(data, dtype).reshape(rows, *shape)
        if known is None or name in known:
            found[name] = array
    return found


def _read_blocks(data: _Bytes, behaviors: _Behaviors) -> list[Block]:
    stream, blocks = io.BytesIO(data), []
    while stream.tell() < len(data):
        number, engine, rows, ended_rows = BLOCK.unpack(stream.read(BLOCK.size))
        spec, tables = behaviors[number]
        sensors = sensor_columns(spec)
        deciding = _read_columns(stream, tables.deciding, rows, DECIDING_NAMES)
        obs = _read_columns(stream, sensors, rows)
        ended = Ended(
            **_read_columns(stream, tables.ended, ended_rows, ENDED_NAMES),
            obs=_read_columns(stream, sensors, ended_rows),
            engine=np.full(ended_rows, engine, np.int32),
        )
        batch = Batch(**deciding, engine=np.full(rows, engine, np.int32), obs=obs, ended=ended)
        blocks.append(Block(spec, engine, batch))
    return blocks


def _read_actions(
    data: _Bytes, blocks: list[Block], tables: dict[BehaviorSpec, Tables]
) -> list[Actions]:
    stream, answers = io.BytesIO(data), []
    for spec, _, batch in blocks:
        columns = _read_columns(stream, tables[spec].answered, len(batch))
        left, game = columns["heuristic"] != 0, columns["heuristic"] == Request.LEAVE_TO_GAME
        # Nobody has written the actions of those rows yet, so they hold whatever lay there.
        columns["continuous"][left] = columns["discrete"][left] = 0
        decider = left * np.uint8(Decider.NOBODY.value)
        answers.append(
            Actions(columns["continuous"], columns["discrete"], left & ~game, game, decider)
        )
    return answers


def _read_decided(data: _Bytes, behaviors: _Behaviors) -> _Decided:
    stream = io.BytesIO(data)
    number, engine, rows, _ = BLOCK.unpack(stream.read(BLOCK.size))
    spec, tables = behaviors[number]
    return _Decided(spec, engine, _read_columns(stream, tables.decided, rows, _DECIDED_NAMES))
