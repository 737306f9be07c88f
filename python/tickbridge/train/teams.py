"""Teams: a member that died for its group is still paid what the group earns later.

A living member's rewards include its group's, so it needs nothing here. A dead member's last step
stays in the experience, unlearned, until the group's episode ends.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Batch, Ended, GroupTotal

# Some groups never end their episode. A debt is settled once later rewards count for this little,
# or after this many of the group's decisions.
_MIN_DISCOUNT, _MAX_DECISIONS = 0.02, 4096


@dataclass
class _Debt:
    ticket: int
    group_return: float  # as far as it has been counted
    owed: float = 0.0
    decisions: int = 0  # of the group, since the member left


class Debts:
    """What groups owe to their dead members. An ended row finds its debt by a ticket."""

    def __init__(self) -> None:
        self._tickets = count(1)
        self._open: dict[tuple[int, int, int], list[_Debt]] = {}  # by engine, group and episode
        self._settled: dict[int, float] = {}

    def __bool__(self) -> bool:
        return bool(self._open)

    def open(self, ended: Ended) -> NDArray[np.int64] | None:
        """Returns each row's ticket, or 0; or nothing, if no group plays on."""
        if not ended.group_episode.any():
            return None
        # A member that only ran out of steps is bootstrapped, like any other agent.
        died = (ended.group_episode != 0) & (ended.gone | ~ended.truncated) & (ended.length > 0)
        tickets = np.zeros(len(ended), np.int64)
        for row in np.flatnonzero(died):
            key = int(ended.engine[row]), int(ended.group[row]), int(ended.group_episode[row])
            debt = _Debt(next(self._tickets), float(ended.group_return[row]))
            self._open.setdefault(key, []).append(debt)
            tickets[row] = debt.ticket
        return tickets

    def accrue(
        self, totals: Iterable[GroupTotal], batches: Mapping[str, Batch], gamma: float
    ) -> None:
        """Adds what the groups earned in an exchange.

        It is discounted as it would be for a living member, or dying would pay better than living.
        """
        ended = set()
        for total in totals:
            key = total.engine, total.group, total.episode
            for debt in self._open.get(key, ()):
                debt.owed += gamma**debt.decisions * (total.total - debt.group_return)
                debt.group_return = total.total
            if total.ended:
                ended.add(key)
        deciding = {
            pair
            for batch in batches.values()
            for pair in zip(batch.engine.tolist(), batch.group.tolist(), strict=True)
        }
        for key, debts in list(self._open.items()):
            for debt in debts:
                debt.decisions += key[:2] in deciding
            while debts and (key in ended or _has_faded(debts[0], gamma)):
                self._settle(debts.pop(0))
            if not debts:
                del self._open[key]

    def close(self, engine: int | None) -> None:
        """Settles a lost engine's debts as they stand, or all of them."""
        for key in [key for key in self._open if engine in (None, key[0])]:
            for debt in self._open.pop(key):
                self._settle(debt)

    def collect(self, tickets: NDArray[np.int64]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Returns what each row is paid now, and which rows must wait."""
        paid, unpaid = np.zeros(len(tickets), np.float32), np.zeros(len(tickets), bool)
        for row in np.flatnonzero(tickets):
            owed = self._settled.pop(int(tickets[row]), None)
            paid[row], unpaid[row] = owed or 0.0, owed is None
        return paid, unpaid

    def _settle(self, debt: _Debt) -> None:
        self._settled[debt.ticket] = debt.owed


def _has_faded(debt: _Debt, gamma: float) -> bool:
    return gamma**debt.decisions < _MIN_DISCOUNT or debt.decisions >= _MAX_DECISIONS
