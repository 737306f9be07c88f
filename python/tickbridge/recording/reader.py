"""Reads a recording's records in order, with few in memory at a time."""

import io
import os
import struct
from collections import deque
from collections.abc import Container, Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch, Decider, Ended
from tickbridge.bridge.columns import DECIDING_NAMES, ENDED_NAMES, Column, Request, sensor_columns
from tickbridge.bridge.specs import BehaviorSpec, read_spec
from tickbridge.bridge.transport import values
from tickbridge.errors import InputError
from tickbridge.recording import layout
from tickbridge.recording.layout import BLOCK, MAGIC, PREAMBLE, RECORD, VERSION, Kind, Tables

Event = dict[str, Any]

_MOST_HELD = 4096  # records, while an engine stands still and others go on
_DECIDED_NAMES = ("continuous", "discrete", "decider")
_VALUE_BYTES = {np.dtype(code).str: np.dtype(code).itemsize for code in "?bBhHiIqQefd"}
_SEED = int | None
_EVENT_FIELDS: dict[str, dict[str, Any]] = {
    "start": {"mode": str, "seed": _SEED, "parameters": dict, "from_launch": bool},
    "engine": {"engine": int, "seed": _SEED, "parameters": dict},
    "reset": {"answers": dict, "seed": _SEED},
    "parameters": {"answers": dict, "parameters": dict},
    "call": {"answers": dict, "engine": int, "command": str, "arguments": list, "on": object},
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
_Behaviors = list[tuple[BehaviorSpec, Tables]]


def read_records(path: Path, *, arrays: bool = True) -> Iterator[Record]:
    """Ends at the last whole record. Without `arrays` it is quick, and their lists are empty.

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
    with _opened(path) as file:
        end = os.fstat(file.fileno()).st_size
        position = PREAMBLE.size
        behaviors: _Behaviors = []
        blocks: list[Block] = []
        while position + RECORD.size <= end:
            file.seek(position)
            kind, size = RECORD.unpack(file.read(RECORD.size))
            if kind == Kind.NOTHING or position + RECORD.size + size > end:
                return
            try:
                if kind == Kind.EVENT:
                    yield _read_event(file.read(size), behaviors)
                elif kind == Kind.OBSERVED:
                    blocks = _read_blocks(file.read(size), behaviors) if arrays else []
                    yield Observed(blocks)
                elif kind == Kind.ANSWERED:
                    data = file.read(size) if arrays else b""
                    yield Answered(_read_actions(data, blocks, dict(behaviors)))
                elif kind != Kind.DECIDED:
                    raise ValueError(f"no record is of kind {kind}")
                elif arrays:
                    yield _read_decided(file.read(size), behaviors)
            except (ValueError, TypeError, LookupError, OverflowError, struct.error) as error:
                raise InputError(
                    f"The recording {path} is damaged at byte {position:,} ({error}). Copy it "
                    "again, as a binary file, or cut it off there."
                ) from error
            position += RECORD.size + size


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the recording {path}: {error.strerror}.") from error
    with file:
        preamble = file.read(PREAMBLE.size)
        if not MAGIC.startswith(preamble[: len(MAGIC)]):
            raise InputError(
                f"{path} is not a tickbridge recording. `tickbridge serve --record` makes one."
            )
        if len(preamble) == PREAMBLE.size and (version := PREAMBLE.unpack(preamble)[1]) > VERSION:
            raise InputError(
                f"{path} is a recording of format version {version}, and this tickbridge reads "
                f"versions up to {VERSION}. Upgrade tickbridge."
            )
        yield file


def _read_event(data: bytes, behaviors: _Behaviors) -> Event:
    event = dict(msgpack.unpackb(data, strict_map_key=False))
    for name, kind in _EVENT_FIELDS.get(event["type"], {}).items():
        if not isinstance(event[name], kind):
            raise TypeError(f"the field '{name}' is a {type(event[name]).__name__}")
    if event["type"] == "start":
        event["launched_with"] = dict(event.get("launched_with", {}))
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
        if dtype not in _VALUE_BYTES or min(shape, default=0) < 0:
            raise ValueError(f"the column '{name}' has an unknown dtype or a negative size")
        data = bytearray(stream.read(rows * prod(shape) * _VALUE_BYTES[dtype]))
        array = np.frombuffer(data, dtype).reshape(rows, *shape)
        if known is None or name in known:
            found[name] = array
    return found


def _read_blocks(data: bytes, behaviors: _Behaviors) -> list[Block]:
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
    data: bytes, blocks: list[Block], tables: dict[BehaviorSpec, Tables]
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
    if stream.tell() < len(data):
        raise ValueError("there are more actions than agents")
    return answers


def _read_decided(data: bytes, behaviors: _Behaviors) -> _Decided:
    stream = io.BytesIO(data)
    number, engine, rows, _ = BLOCK.unpack(stream.read(BLOCK.size))
    spec, tables = behaviors[number]
    return _Decided(spec, engine, _read_columns(stream, tables.decided, rows, _DECIDED_NAMES))
