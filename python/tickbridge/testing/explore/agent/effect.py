"""Tells whether input changes a game at all. A run in which it does not has tested nothing.

Games also change by themselves, so play is compared with a fresh game that gets no input for as
long. What differs between two such idle games is left out.
"""

from collections.abc import Callable

from tickbridge.testing.explore.agent.walk import Fingerprint, Input, Look, Play, Walk, start

# The numbers of decisions after which games are compared.
_CHECKPOINTS = frozenset({2, 8, *(n << shift for n in (16, 24) for shift in range(9))})
_ENDED: Fingerprint = {"has ended": 1}


class InputEffect:
    """It looks at the search's walks until one has shown an effect.

    Attributes:
        is_shown: Input has changed the game.
    """

    def __init__(self, rest: Input) -> None:
        self.is_shown = False
        self._rest = rest
        self._played: dict[int, Fingerprint] = {}  # by checkpoint, the first walk's
        self._varying: dict[int, set[str]] = {}  # the keys in which other walks differed from it
        self._idle: dict[int, Fingerprint] = {}
        self._noisy: set[str] = set()

    @property
    def was_compared(self) -> bool:
        return bool(self._idle)

    def watch(self, walk: Walk) -> Play[None]:
        """Call it after each step of the search."""
        length = walk.route.length
        if self.is_shown or length not in _CHECKPOINTS or walk.now.over:
            return
        if state := (yield Look()).fingerprint:
            first = self._played.setdefault(length, state)
            self._varying.setdefault(length, set()).update(_differing(first, state))

    def judge(self, can_spend: Callable[[int], bool]) -> Play[None]:
        """Plays the idle games that the walks so far call for, if so many decisions are left."""
        while not self.is_shown:
            changed = min(filter(self._has_changed, self._idle), default=None)
            if changed is not None:
                if can_spend(changed):
                    yield from self._idle_until(changed)
                self.is_shown = self._has_changed(changed)
                continue
            unknown = set(filter(can_spend, self._played.keys() - self._idle.keys()))
            if not unknown or not (yield from self._idle_until(max(unknown))):
                return

    def _idle_until(self, last: int) -> Play[bool]:
        """Stops at the first new difference from play. Returns False if the budget ran out."""
        walk = yield from start()
        for checkpoint in sorted(each for each in self._played if each <= last):
            yield from walk.follow([self._rest] * (checkpoint - walk.route.length))
            if walk.now.is_cut:
                return False
            state = _ENDED if walk.now.over else (yield Look()).fingerprint or _ENDED
            if checkpoint in self._idle:
                self._noisy |= _differing(self._idle[checkpoint], state)
            else:
                self._idle[checkpoint] = state
                if self._has_changed(checkpoint):
                    break
        return True

    def _has_changed(self, checkpoint: int) -> bool:
        differing = _differing(self._idle[checkpoint], self._played[checkpoint])
        return bool((differing | self._varying[checkpoint]) - self._noisy)


def _differing(one: Fingerprint, other: Fingerprint) -> set[str]:
    return {key for key, _ in one.items() ^ other.items()}
