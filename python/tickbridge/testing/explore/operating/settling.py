"""Waits out what a move has set going, such as a fade or the enemy's turn."""

from collections import Counter

from tickbridge.testing.driver.route import Advance
from tickbridge.testing.explore.executor import PARAMETER
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.operating.view import Observer, View

_WAITS = (4, 6, 8, 10, 12, 12, 12, 12, *[16] * 6, *[24] * 12)  # ticks
_LONG, _GAP = 4, 3  # of them: what makes a turn, and the longest pause within one
_LIVE_WAITS = 2  # of them, in a game that goes on by itself
_BLANK_WAITS = (12,) * 5 + (30,) * 3  # ticks


class Settling:
    """It learns which timers and animations never end, and no longer waits for those."""

    def __init__(self, fuzzer: Fuzzer, observer: Observer) -> None:
        self._fuzzer, self._observer = fuzzer, observer
        self._lasting: Counter[int] = Counter()  # by screen
        self._endless: Counter[tuple[int, str]] = Counter()  # by screen and clock

    def wait(self, before: View, is_live: bool) -> tuple[View | None, float]:
        """Returns the view afterwards, and the novelty of what has happened meanwhile."""
        novelty = self._wait_for_clocks(before.screen, is_live)
        after = self._observer.look()
        if not (after and before.has_buttons) or after.has_buttons or is_live:
            return after, novelty
        # All buttons are gone, so the next page may be on its way.
        blank = after.screen
        for ticks in _BLANK_WAITS if self._lasting[blank] < 2 else ():
            novelty += self._fuzzer.attempt(Advance(ticks=ticks))[1]
            if not (after := self._observer.look()) or after.screen != blank:
                self._lasting[blank] = max(self._lasting[blank] - 1, -3)
                return after, novelty
        self._lasting[blank] += 1
        return after, novelty

    def _wait_for_clocks(self, screen: int, is_live: bool) -> float:
        fuzzer, novelty = self._fuzzer, 0.0
        heard: list[set[str]] = []
        for ticks in _WAITS[:_LIVE_WAITS] if is_live else _WAITS:
            clocks = fuzzer.executor.call(f"{PARAMETER}.list_clocks") or ()
            heard.append({each for each in clocks if self._endless[screen, each] < 2})
            # A turn's parts often lie apart by a `create_timer`, which cannot be asked about.
            may_be_a_gap = not is_live and len(heard) > _LONG and any(heard[-_GAP - 1 :])
            if not (heard[-1] or may_be_a_gap):
                for clock in set().union(*heard):
                    self._endless[screen, clock] = max(self._endless[screen, clock] - 1, -3)
                return novelty
            novelty += fuzzer.attempt(Advance(ticks=ticks))[1]
        if not is_live:
            self._endless.update({(screen, clock): 2 for clock in set().union(*heard[-6:])})
        return novelty
