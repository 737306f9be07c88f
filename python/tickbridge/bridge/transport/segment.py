"""Lays out one engine's segment, and views its columns as arrays."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.columns import (
    ENDED_COLUMNS,
    Column,
    answer_columns,
    deciding_columns,
    decision_columns,
)
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.bridge.transport import doorbell, shared_memory
from tickbridge.bridge.transport.messages import MAX_STATS, PROTOCOL_VERSION

_MAGIC = int.from_bytes(b"tickbrdg", "little")
_ALIGNMENT = 64


@dataclass(frozen=True)
class TableRequest:
    spec: BehaviorSpec
    rows: int
    ended_rows: int


@dataclass(frozen=True)
class Columns:
    """One behavior's columns, at their full capacity. The keys are the protocol's."""

    request: TableRequest
    fixed: dict[str, NDArray[Any]]
    obs: dict[str, NDArray[Any]]
    ended_obs: dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Place:
    offset: int
    dtype: str
    shape: tuple[int, ...]
    default: float = 0


class _Planner:
    def __init__(self) -> None:
        self.size = doorbell.HEADER_BYTES

    def place(self, dtype: str, *shape: int) -> _Place:
        placed = _Place(self.size, dtype, shape)
        self.size += -(-prod(shape) * np.dtype(dtype).itemsize // _ALIGNMENT) * _ALIGNMENT
        return placed

    def place_fixed(self, request: TableRequest) -> dict[str, _Place]:
        spec, rows, ended = request.spec, request.rows, request.ended_rows
        return {
            "counts": self.place("uint32", 2),
            "sensor_ns": self.place("uint64", len(spec.sensors)),
            **{
                column.name: self.place_column(column, rows)
                for column in dict.fromkeys(
                    (*deciding_columns(spec), *answer_columns(spec), *decision_columns(spec))
                )
            },
            **{f"ended_{c.name}": self.place_column(c, ended) for c in ENDED_COLUMNS},
        }

    def place_column(self, column: Column, rows: int) -> _Place:
        return replace(self.place(column.dtype, rows, *column.shape), default=column.default)

    def place_sensors(self, spec: BehaviorSpec, rows: int) -> dict[str, _Place]:
        return {s.name: self.place(s.dtype, rows, *s.shape) for s in spec.sensors}


class Segment:
    """A new segment. It is never closed: its memory goes with the last array that views it.

    Attributes:
        words: The header, by the indices in `doorbell`.
        description: The fields of the message that tells the engine where everything lies.
    """

    def __init__(self, path: Path, requests: list[TableRequest]) -> None:
        planner = _Planner()
        stats = planner.place("float64", MAX_STATS, 5)
        plans = [
            (
                planner.place_fixed(request),
                planner.place_sensors(request.spec, request.rows),
                planner.place_sensors(request.spec, request.ended_rows),
            )
            for request in requests
        ]
        self._path = path
        memory, name = shared_memory.create(path, planner.size)
        self._bytes = np.frombuffer(memory, np.uint8)
        self.address: int = self._bytes.ctypes.data
        self.words = memoryview(memory)[: doorbell.HEADER_BYTES].cast("Q")
        self.words[doorbell.MAGIC] = _MAGIC
        self.words[doorbell.PROTOCOL] = PROTOCOL_VERSION
        self.words[doorbell.SIZE] = planner.size
        self.stats = self._view(stats)
        self.columns = [
            Columns(request, *({key: self._view(at) for key, at in part.items()} for part in plan))
            for request, plan in zip(requests, plans, strict=True)
        ]
        tables = [
            {key: at.offset for key, at in fixed.items()}
            | {"obs": [at.offset for at in obs.values()]}
            | {"ended_obs": [at.offset for at in ended_obs.values()]}
            for fixed, obs, ended_obs in plans
        ]
        self.description = {
            "name": name,
            "size": planner.size,
            "stats": stats.offset,
            "tables": tables,
        }

    def _view(self, place: _Place) -> NDArray[Any]:
        view: NDArray[Any] = np.ndarray(place.shape, place.dtype, self._bytes, place.offset)
        if place.default:  # An engine may leave a column as it is.
            view.fill(place.default)
        return view

    def remove_name(self) -> None:
        self._path.unlink(missing_ok=True)
