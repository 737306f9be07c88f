"""Shares the ticks between the stages, by the progress that each has made of late."""

from collections.abc import Sequence
from dataclasses import dataclass

from tickbridge.testing.explore.plugins import Stage

_MEMORY = 6000  # of a stage's own ticks, after which its progress counts half
_TURN = 1000  # ticks that a turn is taken to last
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
    """Each tick is owed to the stages by their shares. The next is the first to be owed a turn."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._accounts = {stage: _Account() for stage in stages}

    def choose(self) -> Stage:
        shares = self._shares()
        return min(shares, key=lambda stage: (_TURN - self._accounts[stage].owed) / shares[stage])

    def note(self, stage: Stage, ticks: int, progress: float) -> None:
        account, fading = self._accounts[stage], 0.5 ** (ticks / _MEMORY)
        account.progress = account.progress * fading + min(progress, _MOST_PROGRESS)
        account.ticks = account.ticks * fading + ticks
        ticks = max(ticks, 20)  # A turn that can play nothing still passes.
        account.owed -= ticks
        for each, share in self._shares().items():
            self._accounts[each].owed += ticks * share

    def _shares(self) -> dict[Stage, float]:
        ready = (stage for stage in self._accounts if stage.is_ready)
        rates = {stage: self._accounts[stage].rate * stage.urgency for stage in ready}
        shares = {
            stage: max(rate / sum(rates.values()), _LEAST_SHARE) for stage, rate in rates.items()
        }
        if all(stage.urgency <= 1 for stage in shares):
            shares = {stage: max(share, stage.least_share) for stage, share in shares.items()}
        return {stage: share / sum(shares.values()) for stage, share in shares.items()}
