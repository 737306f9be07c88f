"""A recording as steps, and as arrays."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch, Decider, Ended
from tickbridge.bridge.columns import (
    DECIDING_NAMES,
    ENDED_COLUMNS,
    ENDED_NAMES,
    Column,
    action_columns,
    deciding_columns,
    sensor_columns,
)
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.text import counted
from tickbridge.errors import InputError
from tickbridge.recording.framing import read_version
from tickbridge.recording.reader import Answered, Block, Event, Observed, read_records
from tickbridge.recording.saves import PackedSaves

_EXPLORING = "tickbridge.explore"  # the parameter that marks an unattended run in version 2
PERSON = "tickbridge.person"  # the parameter with which a person plays through the driver
_USER_EVENTS = ("reset", "parameters", "call")
_DECIDING = ("engine", *DECIDING_NAMES)
_ENDED = ("engine", *ENDED_NAMES)
_WHO_DECIDED = (
    Column("heuristic", "|b1"),
    Column("game", "|b1"),
    Column("decider", "|u1", default=Decider.NOBODY.value),
)
_ACTIONS = ("continuous", "discrete", *(column.name for column in _WHO_DECIDED))

_log = logging.getLogger("tickbridge")


@dataclass(frozen=True, eq=False)
class Step:
    """One `receive` and its answer. The arrays are the caller's to keep.

    Attributes:
        exchange: Its place in the recording, from 0.
        actions: By behavior, those that were applied, whoever chose them. Empty if a reset, or
            the end of the recording, came instead.
    """

    exchange: int
    batches: dict[str, Batch]
    actions: dict[str, Actions]


class Recording:
    """A recording's file. Iterating gives its whole `Step`s, at flat memory.

    Opening it checks the whole file, so no part of a damaged one is ever given out.

    Attributes:
        version: Of the file's format.
        has_calls: It holds calls of commands.
        mode: "lockstep" or "realtime".
        seed: The hub's.
        parameters: Those that the run began with.
        launched_with: How the game was started, such as its `scene` and `args`, if that is known.
        behaviors: All that appear, by name.
        complete: The recording was closed, and not cut off.
        saves: The files that `user://` began with, or `None` if they were too large to keep.
        unattended: Nobody chose its input; see `RunSpec`.

    Raises:
        InputError: The file is missing, damaged, no recording, or of a later format.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.behaviors: dict[str, BehaviorSpec] = {}
        self.complete = self.has_calls = False
        self._steps = 0
        start: Event = {}
        unanswered = False
        for record in read_records(self.path, arrays=False):
            if isinstance(record, Observed):
                unanswered = True
            elif _ends_step(record):
                self._steps += unanswered
                unanswered = False
            if isinstance(record, dict):
                self.complete = record["type"] == "end"
                self.has_calls |= record["type"] == "call"
                if record["type"] == "start":
                    start = record
                elif record["type"] == "behavior":
                    self.behaviors[record["spec"].name] = record["spec"]
        self.version = read_version(self.path)
        self.mode: str = start.get("mode", "lockstep")
        self.seed: int | None = start.get("seed")
        self.parameters: dict[str, float] = start.get("parameters", {})
        self.launched_with: dict[str, Any] = start.get("launched_with", {})
        self.saves: PackedSaves | None = start.get("saves", {})
        self.unattended = bool(start.get("unattended", _EXPLORING in self.parameters))
        self._from_launch: bool = start.get("from_launch", True)
        if not self.complete:
            _log.warning(
                "%s was cut off, and is read up to there: %s.",
                self.path,
                counted(self._steps, "whole step"),
            )

    def __len__(self) -> int:
        """The number of whole steps."""
        return self._steps

    def __iter__(self) -> Iterator[Step]:
        for exchange, blocks, answers in self._whole_steps():
            places = defaultdict(list)
            for place, block in enumerate(blocks):
                places[block.spec.name].append(place)
            batches = {name: _joined([blocks[i].batch for i in at]) for name, at in places.items()}
            actions = {
                name: Actions(**_concatenated([answers[i] for i in at], _ACTIONS))
                for name, at in places.items()
                if answers
            }
            yield Step(exchange, batches, actions)

    def events(self) -> Iterator[dict[str, Any]]:
        """The resets, changes of parameters and calls of commands, in order.

        Each has its `type`, its fields, and `exchange`: how many batches had come before it.
        """
        exchange = 0
        for record in read_records(self.path, arrays=False):
            exchange += isinstance(record, Observed)
            if isinstance(record, dict) and record["type"] in _USER_EVENTS:
                del record["answers"]
                yield {**record, "exchange": exchange}

    def arrays(self, behavior: str) -> dict[str, NDArray[Any]]:
        """All of a behavior's rows in memory, by column, in a form that `numpy.savez` takes.

        Deciding rows have `exchange`, the columns of `Batch` and `Actions`, `obs/SENSOR`, and
        `answered`; the actions are zeros where that is false. Ended rows have `ended/exchange`,
        and the columns of `Ended` in the same way.
        """
        if behavior not in self.behaviors:
            raise InputError(
                f"{self.path} has no behavior '{behavior}'; only {list(self.behaviors)}."
            )
        spec = self.behaviors[behavior]
        # Bytes that grow in place take far less memory than an array for each step.
        columns = {column.name: (column, bytearray()) for column in _flat_columns(spec)}
        for exchange, blocks, answers in self._whole_steps():
            for place, block in enumerate(blocks):
                if block.spec == spec:
                    found = _flat_arrays(exchange, block, answers[place] if answers else None)
                    for name, array in found.items():
                        columns[name][1].extend(array.tobytes())
                elif block.spec.name == behavior:
                    raise InputError(
                        f"The sensors or actions of '{behavior}' change within {self.path}, so "
                        "its rows do not fit one array. Iterate over the steps instead."
                    )
        rows = {ended: len(columns[f"{ended}exchange"][1]) // 8 for ended in ("", "ended/")}
        return {
            name: np.frombuffer(data, column.dtype).reshape(
                rows["ended/" if name.startswith("ended/") else ""], *column.shape
            )
            for name, (column, data) in columns.items()
        }

    def _whole_steps(self) -> Iterator[tuple[int, list[Block], list[Actions]]]:
        exchange, blocks = 0, None
        for record in read_records(self.path):
            if exchange == self._steps:  # The file may still be growing.
                return
            if isinstance(record, Observed):
                blocks = record.blocks
            elif blocks is not None and _ends_step(record):
                yield exchange, blocks, record.actions if isinstance(record, Answered) else []
                exchange, blocks = exchange + 1, None


def _ends_step(record: Event | Answered) -> bool:
    return isinstance(record, Answered) or record["type"] in ("reset", "end")


def _concatenated(parts: Sequence[object], names: Sequence[str]) -> dict[str, Any]:
    return {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}


def _joined_obs(parts: Sequence[Batch | Ended]) -> Mapping[str, NDArray[Any]]:
    return {name: np.concatenate([part.obs[name] for part in parts]) for name in parts[0].obs}


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    ends = [part.ended for part in parts]
    ended = Ended(obs=_joined_obs(ends), **_concatenated(ends, _ENDED))
    return Batch(obs=_joined_obs(parts), ended=ended, **_concatenated(parts, _DECIDING))


def _flat_columns(spec: BehaviorSpec) -> list[Column]:
    both = [Column("exchange", "<i8"), Column("engine", "<i4")]
    both += [column._replace(name=f"obs/{column.name}") for column in sensor_columns(spec)]
    ended = [c._replace(name=f"ended/{c.name}") for c in (*both, *ENDED_COLUMNS)]
    answered = Column("answered", "?")
    return [*both, *deciding_columns(spec), *action_columns(spec), *_WHO_DECIDED, answered, *ended]


def _flat_arrays(exchange: int, block: Block, actions: Actions | None) -> dict[str, NDArray[Any]]:
    batch = block.batch
    found = {"answered": np.full(len(batch), actions is not None)}
    for column in (*action_columns(block.spec), *_WHO_DECIDED):
        found[column.name] = getattr(actions, column.name) if actions else column.filled(len(batch))
    for prefix, rows, names in (("", batch, _DECIDING), ("ended/", batch.ended, _ENDED)):
        found[f"{prefix}exchange"] = np.full(len(rows), exchange, np.int64)
        found |= {prefix + name: getattr(rows, name) for name in names}
        found |= {f"{prefix}obs/{name}": array for name, array in rows.obs.items()}
    return found
