"""Posthumous credit: a member that has died still gets what its group earns later.

A living member's rewards include its group's, so it needs nothing here. A dead member's last step
stays in the experience, unlearned, until the group's episode ends.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended, GroupTotal

# Some groups never end their episode. A dead member's reward is final once later rewards count
# for this little, or after this many of the group's decisions.
_MIN_DISCOUNT, _MAX_DECISIONS = 0.02, 4096


@dataclass
class _PendingReward:
    id: int
    group_return: float  # as far as it has been counted
    earned: float = 0.0
    decisions: int = 0  # of the group, since the member left


class PosthumousRewards:
    """What groups earn after members have died. An ended row finds its reward by an id."""

    def __init__(self) -> None:
        self._ids = count(1)
        self._open: dict[
            tuple[int, int, int], list[_PendingReward]
        ] = {}  # by engine, group and episode
        self._final: dict[int, float] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def open(self, ended: Ended) -> NDArray[np.int64] | None:
        """Returns each row's id, or 0; or nothing, if no group plays on."""
        if not ended.group_episode.any():
            return None
        # A member that only ran out of steps is bootstrapped, like any other agent.
        died = (ended.group_episode != 0) & (ended.gone | ~ended.truncated) & (ended.length > 0)
        ids = np.zeros(len(ended), np.int64)
        for row in np.flatnonzero(died):
            key = int(ended.engine[row]), int(ended.group[row]), int(ended.group_episode[row])
            pending = _PendingReward(next(self._ids), float(ended.group_return[row]))
            self._open.setdefault(key, []).append(pending)
            ids[row] = pending.id
        return ids

    def accrue(
        self, totals: Iterable[GroupTotal], batches: Mapping[str, Batch], gamma: float
    ) -> None:
        """Adds what the groups earned in an exchange.

        It is discounted as it would be for a living member, or dying would pay better than living.
        """
        ended = set()
        for total in totals:
            key = total.engine, total.group, total.episode
            for pending in self._open.get(key, ()):
                pending.earned += gamma**pending.decisions * (total.total - pending.group_return)
                pending.group_return = total.total
            if total.ended:
                ended.add(key)
        deciding = {
            pair
            for batch in batches.values()
            for pair in zip(batch.engine.tolist(), batch.group.tolist(), strict=True)
        }
        for key, waiting in list(self._open.items()):
            for pending in waiting:
                pending.decisions += key[:2] in deciding
            while waiting and (key in ended or _has_faded(waiting[0], gamma)):
                self._finish(waiting.pop(0))
            if not waiting:
                del self._open[key]

    def close(self, engine: int | None) -> None:
        """Makes a lost engine's rewards final as they stand, or all rewards."""
        for key in [key for key in self._open if engine in (None, key[0])]:
            for pending in self._open.pop(key):
                self._finish(pending)

    def collect(self, ids: NDArray[np.int64]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Returns what each row is paid now, and which rows must wait."""
        paid, unpaid = np.zeros(len(ids), np.float32), np.zeros(len(ids), bool)
        for row in np.flatnonzero(ids):
            earned = self._final.pop(int(ids[row]), None)
            paid[row], unpaid[row] = earned or 0.0, earned is None
        return paid, unpaid

    def _finish(self, pending: _PendingReward) -> None:
        self._final[pending.id] = pending.earned


def _has_faded(pending: _PendingReward, gamma: float) -> bool:
    return gamma**pending.decisions < _MIN_DISCOUNT or pending.decisions >= _MAX_DECISIONS
