"""Finds where an engine's rows first differ from the recorded ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.recording.reader import Block

# An episode's return and length follow from its rewards and rows.
_DECIDING_COLUMNS = ("reward", "first", "action_mask")
_ENDED_COLUMNS = ("reward", "truncated", "gone")
_ROUNDING = 1e-4  # the size of a first difference that is likely to come of rounding alone


@dataclass(frozen=True)
class Difference:
    """Where a replay first left its recording. What does not apply is `None`.

    Attributes:
        exchange: As `Step.exchange`.
        what: The difference in words.
        agent_id: As in the recording.
        index: Within one agent's observation, or its action mask.
        size: How far two floats are apart, as a share of the recorded one where that is above 1.
        tick: The driver's, if it is one of its steps that differs.
    """

    exchange: int
    engine: int
    what: str
    behavior: str | None = None
    agent_id: int | None = None
    sensor: str | None = None
    index: tuple[int, ...] | None = None
    size: float | None = None
    tick: int | None = None

    def __str__(self) -> str:
        when = f"exchange {self.exchange}" if self.tick is None else f"tick {self.tick}"
        places = [when, f"engine {self.engine}"]
        if self.behavior is not None:
            places.append(f"behavior '{self.behavior}'")
        if self.agent_id is not None:
            places.append(f"agent {self.agent_id}")
        if self.sensor is not None:
            places.append(f"sensor '{self.sensor}'")
        if self.index:
            places.append(f"index {self.index[0] if len(self.index) == 1 else list(self.index)}")
        return f"{', '.join(places)}: {self.what}"


def likely_cause(difference: Difference, *, shown: bool) -> str:
    """A guess from where and how the replay differs."""
    if difference.size is not None and difference.size < _ROUNDING:
        return (
            "The values are close, so floats probably round otherwise, as on another processor, "
            "renderer or engine version. Replay where it was recorded, or try --tolerance."
        )
    if difference.exchange == 0 and not difference.tick:
        return (
            "It differs from the start. Check that this is the recorded game, scene and arguments. "
            "If so, check that it has the same saves, and read any warning above: it may set "
            "itself up by chance or by the clock, in code that the seed does not reach."
        )
    window = "input that reached the window, " if shown else ""
    return (
        "If the game has not changed since, it depends on something besides its seed and its "
        f"actions: look for {window}threads, audio, the network, or chance and the clock in code "
        "that the seed does not reach, and read any warning above."
    )


class Comparer:
    """Follows one engine. Its ids depend on the hub, so they only have to pair up one to one."""

    def __init__(self, engine: int, tolerance: float, version: int) -> None:
        self._removal_truncated = version <= 2  # the recording's; removal has since terminated
        self._engine = engine
        self._tolerance = tolerance
        self._live_ids: dict[int, int] = {}
        self._recorded_ids: dict[int, int] = {}

    def compare(
        self,
        exchange: int,
        blocks: list[Block],
        batches: Mapping[str, Batch],
        specs: Mapping[str, BehaviorSpec],
    ) -> Difference | None:
        place = Difference(exchange, self._engine, "")
        names = [block.spec.name for block in blocks]
        if set(names) != set(batches):
            return replace(place, what=f"recorded rows of {names}, got rows of {list(batches)}")
        for spec, _, recorded in blocks:
            place, live = replace(place, behavior=spec.name), batches[spec.name]
            if specs[spec.name] != spec:
                return replace(place, what=f"recorded ({spec}), got ({specs[spec.name]})")
            ended = live.ended
            if self._removal_truncated and 0 < len(ended) == len(recorded.ended):
                was_removed = ended.gone & recorded.ended.truncated
                ended = replace(ended, truncated=ended.truncated | was_removed)
            found = self._compare_rows(place, recorded.ended, ended)
            if found := found or self._compare_rows(place, recorded, live):
                return found
            for gone in recorded.ended.agent_id[recorded.ended.gone].tolist():
                self._recorded_ids.pop(self._live_ids.pop(gone, -1), None)
        return None

    def _compare_rows(
        self, place: Difference, recorded: Batch | Ended, live: Batch | Ended
    ) -> Difference | None:
        ended = isinstance(recorded, Ended)
        if difference := self._compare_agents(place, recorded, live):
            return difference
        first_row, first = len(recorded), None
        for sensor, label, old, new in _column_pairs(recorded, live) if first_row else ():
            where = _first_difference(old[:first_row], new[:first_row], self._tolerance)
            if where is not None:
                first_row = where[0]
                what = f"recorded {label}{old[where]!s}, got {new[where]!s}"
                first = replace(
                    place,
                    agent_id=int(recorded.agent_id[first_row]),
                    sensor=sensor,
                    index=where[1:] or None,
                    size=_size(old[where], new[where]),
                    what=f"{what} (at the end of its episode)" if ended else what,
                )
        return first

    def _compare_agents(
        self, place: Difference, recorded: Batch | Ended, live: Batch | Ended
    ) -> Difference | None:
        old, new = recorded.agent_id.tolist(), live.agent_id.tolist()
        paired = 0
        for old_id, new_id in zip(old, new, strict=False):
            if old_id not in self._live_ids and new_id not in self._recorded_ids:
                self._live_ids[old_id], self._recorded_ids[new_id] = new_id, old_id
            if self._live_ids.get(old_id) != new_id:
                break
            paired += 1
        if paired == len(old) == len(new):
            return None
        deed = "ended its episode" if isinstance(recorded, Ended) else "decided"
        counts = f"rows: recorded {len(old)}, got {len(new)}"
        if paired < len(old) and self._live_ids.get(old[paired]) not in new[paired:]:
            agent, what = old[paired], f"it {deed} in the recording, but not now ({counts})"
        else:
            agent = self._recorded_ids.get(new[paired])
            who = "a new agent" if agent is None else "it"
            what = f"{who} {deed} now, but not at this point of the recording ({counts})"
        return replace(place, agent_id=agent, what=what)


def _size(old: np.generic, new: np.generic) -> float | None:
    if not isinstance(old, np.floating):
        return None
    return abs(float(old) - float(new.item())) / max(1, abs(float(old)))


def _column_pairs(
    recorded: Batch | Ended, live: Batch | Ended
) -> Iterator[tuple[str | None, str, NDArray[Any], NDArray[Any]]]:
    for sensor, observed in recorded.obs.items():
        yield sensor, "", observed, live.obs[sensor]
    for name in _ENDED_COLUMNS if isinstance(recorded, Ended) else _DECIDING_COLUMNS:
        yield None, f"{name} ", getattr(recorded, name), getattr(live, name)


def _first_difference(
    old: NDArray[Any], new: NDArray[Any], tolerance: float
) -> tuple[int, ...] | None:
    if old.tobytes() == new.tobytes():
        return None
    if old.dtype == np.bool_:
        differs = old != new
    else:
        scale = 255 if old.dtype == np.uint8 else 1
        differs = ~(np.abs(old.astype(np.float64) - new) / scale <= tolerance)
    return tuple(np.argwhere(differs)[0].tolist()) if differs.any() else None
