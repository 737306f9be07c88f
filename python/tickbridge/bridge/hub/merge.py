"""Joins several engines' rows of one behavior, so that a model is called once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.columns import DECIDING_NAMES, ENDED_NAMES
from tickbridge.bridge.hub.table import MOST_REMEMBERED, read_only

_COLUMNS = ("engine", *DECIDING_NAMES)
Arrays = dict[str, NDArray[Any]]


def _merge_ended(parts: list[Ended]) -> Ended:
    filled = [part for part in parts if len(part.agent_id)]
    if len(filled) <= 1:
        return (filled or parts)[0]
    return Ended(
        obs={name: np.concatenate([part.obs[name] for part in filled]) for name in parts[0].obs},
        **{
            name: np.concatenate([getattr(part, name) for part in filled])
            for name in ("engine", *ENDED_NAMES)
        },
    )


class Merger:
    """The joined rows stay at one address, so that a model's bindings can be remembered."""

    def __init__(self) -> None:
        self._capacity = -1
        self._columns: Arrays = {}
        self._obs: Arrays = {}
        self._views: dict[int, tuple[Arrays, Arrays]] = {}

    def _grow(self, like: Batch, capacity: int) -> None:
        def room_for(array: NDArray[Any]) -> NDArray[Any]:
            return np.empty((capacity, *array.shape[1:]), array.dtype)

        self._capacity = capacity
        self._columns = {name: room_for(getattr(like, name)) for name in _COLUMNS}
        self._obs = {name: room_for(array) for name, array in like.obs.items()}
        self._views.clear()

    def merge(self, parts: list[Batch]) -> Batch:
        size = sum([len(part.agent_id) for part in parts])
        if size > self._capacity:
            self._grow(parts[0], max(size, 2 * self._capacity))
        for name, joined in self._columns.items():
            np.concatenate([getattr(part, name) for part in parts], out=joined[:size])
        for name, joined in self._obs.items():
            np.concatenate([part.obs[name] for part in parts], out=joined[:size])
        if size not in self._views:
            if len(self._views) >= MOST_REMEMBERED:
                self._views.clear()
            self._views[size] = (
                {name: read_only(array, size) for name, array in self._columns.items()},
                {name: read_only(array, size) for name, array in self._obs.items()},
            )
        columns, obs = self._views[size]
        return Batch(obs=obs.copy(), ended=_merge_ended([part.ended for part in parts]), **columns)
