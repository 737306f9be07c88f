"""Reads from a recording where its agents went."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.recording import Recording
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.marks import Position

_TRAIL_EXCHANGES = 400


class Moment(Protocol):
    """Without an agent, it is the one nearest the position, or else the engine's only one."""

    @property
    def engine(self) -> int: ...
    @property
    def exchange(self) -> int: ...
    @property
    def agent_id(self) -> int | None: ...
    @property
    def position(self) -> Position | None: ...


class _Rows(NamedTuple):
    exchange: int
    agent_id: NDArray[np.int64]
    engine: NDArray[np.int32]
    place: NDArray[np.float32]
    are_ended: bool


@dataclass
class Traces:
    """What `trace` found.

    Attributes:
        trails: For each moment, its agent's places in that episode by exchange, oldest first.
        first_placed: The first exchange in which an agent has a place.
    """

    heat: Heat = field(default_factory=Heat)
    trails: list[dict[int, Position]] = field(default_factory=list)
    first_placed: int | None = None


def trace(recording: Recording, moments: Sequence[Moment]) -> Traces:
    traces = Traces(trails=[{} for _ in moments])
    recent: deque[list[_Rows]] = deque(maxlen=_TRAIL_EXCHANGES)
    due: dict[int, list[int]] = {}
    for index, moment in enumerate(moments):
        due.setdefault(min(moment.exchange, len(recording) - 1), []).append(index)
    for step in recording:
        recent.append([rows for b in step.batches.values() for rows in _rows(step.exchange, b)])
        for rows in recent[-1]:
            traces.heat.add(rows.place)
            if traces.first_placed is None and not np.isnan(rows.place).all():
                traces.first_placed = step.exchange
        for index in due.get(step.exchange, ()):
            newest_first = [rows for each in reversed(recent) for rows in reversed(each)]
            traces.trails[index] = _follow_back(newest_first, moments[index])
    return traces


def _rows(exchange: int, batch: Batch) -> Iterator[_Rows]:
    parts: tuple[Ended, Batch] = (batch.ended, batch)
    for part in parts:
        if len(part):
            yield _Rows(exchange, part.agent_id, part.engine, part.place, part is batch.ended)


def _follow_back(newest_first: list[_Rows], moment: Moment) -> dict[int, Position]:
    agent = _guess_agent(newest_first, moment) if moment.agent_id is None else moment.agent_id
    trail: dict[int, Position] = {}
    for rows in newest_first:
        for place in rows.place[rows.agent_id == agent]:
            # An episode that ends at the moment is the one meant, and not the one that then begins.
            if rows.are_ended and trail and rows.exchange < max(trail):
                return dict(reversed(trail.items()))
            if not np.isnan(place[0]):
                trail[rows.exchange] = place.tolist()
    return dict(reversed(trail.items()))


def _guess_agent(newest_first: list[_Rows], moment: Moment) -> int | None:
    places: dict[int, NDArray[np.float32]] = {}
    for rows in newest_first:
        if places and rows.exchange < newest_first[0].exchange - 10:
            break
        here = (rows.engine == moment.engine) & ~np.isnan(rows.place[:, 0])
        places = dict(zip(rows.agent_id[here].tolist(), rows.place[here], strict=True)) | places
    if places and moment.position:
        at = np.array(moment.position)
        return min(places, key=lambda agent: float(np.nansum((places[agent][: len(at)] - at) ** 2)))
    return next(iter(places)) if len(places) == 1 else None
