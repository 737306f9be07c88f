"""Shares the ticks between the stages, by the progress that each has made of late."""

from collections.abc import Sequence
from dataclasses import dataclass

from tickbridge.testing.explore.plugins import Stage

_MEMORY = 6000  # of a stage's own ticks, after which its progress counts half
_LEAST_SHARE = 0.05
_LEAST_PROGRESS = 0.5  # that each stage is given credit for
_MOST_PROGRESS = 30  # of one turn. A game's first seconds run half of its code, whoever plays.


@dataclass
class _Account:
    progress: float = 0.0
    ticks: float = 0.0
    owed: float = 0.0

    @property
    def rate(self) -> float:
        return (self.progress + _LEAST_PROGRESS) / (self.ticks + 500)


class Schedule:
    """Each tick that is played is owed to the stages by their shares. The most owed goes next."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._accounts = {stage: _Account() for stage in stages}

    def choose(self) -> Stage:
        return max(self._ready(), key=lambda stage: self._accounts[stage].owed)

    def note(self, stage: Stage, ticks: int, progress: float) -> None:
        account, fading = self._accounts[stage], 0.5 ** (ticks / _MEMORY)
        account.progress = account.progress * fading + min(progress, _MOST_PROGRESS)
        account.ticks = account.ticks * fading + ticks
        accounts = [self._accounts[each] for each in self._ready()]
        rates = [
            each.rate * stage.urgency for each, stage in zip(accounts, self._ready(), strict=True)
        ]
        shares = [max(rate / sum(rates), _LEAST_SHARE) for rate in rates]
        ticks = max(ticks, 20)  # A turn that can play nothing still passes.
        account.owed -= ticks
        for each, share in zip(accounts, shares, strict=True):
            each.owed += ticks * share / sum(shares)

    def _ready(self) -> list[Stage]:
        return [stage for stage in self._accounts if stage.is_ready]
