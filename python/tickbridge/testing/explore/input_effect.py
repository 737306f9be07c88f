"""Tells whether input changes a game at all. A run in which it does not has tested nothing.

Games also change by themselves, so play is compared with a fresh game that gets no input for as
long. What differs between two such idle games is left out.
"""

from collections.abc import Mapping

from tickbridge.testing.driver.route import Advance
from tickbridge.testing.explore.executor import PARAMETER, Executor

Fingerprint = Mapping[str, int]  # a hash for each part of a game's state

_ENDED: Fingerprint = {"has ended": 1}
_IDLE_SHARE = 0.2  # of the ticks so far, for games without input
_FIRST_ALLOWANCE = 400  # ticks
_MOST_SAMPLES = 6  # that wait for a comparison


class InputEffect:
    """It takes samples of play until one has shown an effect.

    Attributes:
        is_shown: Input has changed the game.
        was_compared: There has been a game without input.
    """

    def __init__(self, executor: Executor) -> None:
        self.is_shown = False
        self.was_compared = False
        self._executor = executor
        self._samples: dict[int, Fingerprint] = {}  # by tick
        self._idle_ticks = 0

    def sample(self) -> None:
        """Notes the running game as it is."""
        if not (self.is_shown or self._executor.is_over):
            self._samples[self._executor.tick] = self._take_fingerprint()
            if len(self._samples) > _MOST_SAMPLES:
                del self._samples[next(iter(self._samples))]

    def compare(self) -> None:
        """Plays idle games, as far as their share of the ticks allows."""
        executor = self._executor
        allowance = _FIRST_ALLOWANCE + _IDLE_SHARE * executor.ticks - self._idle_ticks
        allowance = min(allowance, (executor.limit - executor.ticks) / 2)
        ticks = sorted(tick for tick in self._samples if tick <= allowance)
        if self.is_shown or not ticks:
            return
        executor.restart()
        for tick in ticks:
            idle = self._idle_until(tick)
            self.was_compared = True
            if differing := _differing(idle, self._samples.pop(tick)):
                executor.restart()
                self.is_shown = bool(differing - _differing(idle, self._idle_until(tick)))
                return

    def _idle_until(self, tick: int) -> Fingerprint:
        ticks = tick - self._executor.tick
        self._idle_ticks += ticks
        self._executor.perform(Advance(ticks=max(ticks, 0)))
        return self._take_fingerprint()

    def _take_fingerprint(self) -> Fingerprint:
        return self._executor.call(f"{PARAMETER}.fingerprint") or _ENDED


def _differing(one: Fingerprint, other: Fingerprint) -> set[str]:
    return {key for key, _ in one.items() ^ other.items()}
