"""Learns which moves do something on which screen, and chooses the next."""

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from tickbridge.testing.explore.operating.moves import Arm, Option
from tickbridge.testing.explore.operating.view import Thing

_PRIOR, _PRIOR_TRIES = 0.5, 2.0  # the reward that is expected of an unknown move, and how firmly
_MEMORY = 30  # tries of an arm
_AS_GOOD = 0.6  # of a slower move's reward
_INERT_TRIES = 3
_USUAL_TICKS = 25  # of a move
_GREED = 2.2  # the power of a move's value, as a share of the best one's
_MOST_STATES = 100_000  # pairs of a state and a move


@dataclass(slots=True)
class _Record:
    """`uses` is exact. The others fade."""

    uses: int = 0
    tries: float = 0.0
    reward: float = 0.0
    ticks: float = 0.0
    disruptions: int = 0

    @property
    def mean(self) -> float:
        return self.reward / self.tries if self.tries else 0.0


class _Estimate(NamedTuple):
    """`proven` goes from 0 to 1 with the reward that moves of its sort have had."""

    value: float
    ticks: float
    proven: float
    uses: float
    disruptions: int


class Policy:
    """A bandit whose arms inherit from broader ones, so that a new card is tried as cards are."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._records: dict[Arm, _Record] = {}
        self._tried: Counter[tuple[int, Arm, str]] = Counter()  # by state, arm and member

    def choose(
        self, options: list[Option], state: int, last: Option | None, is_curious: bool
    ) -> tuple[Option, Thing | None]:
        """A curious choice goes by what was seldom tried, and not by what has worked."""
        estimates = [self._estimate(option, last) for option in options]
        best = max(each.value for each in estimates)
        weights = [
            _weigh(option, estimate, best, is_curious) / (1 + self._count_tries(option, state)) ** 2
            for option, estimate in zip(options, estimates, strict=True)
        ]
        (option,) = self._random.choices(options, weights)
        members = self._random.sample(option.members, len(option.members))
        arm = option.arms[-1]
        member = min(members, key=lambda each: self._tried[state, arm, each.path], default=None)
        if len(self._tried) > _MOST_STATES:
            self._tried.clear()
        self._tried[state, arm, member.path if member else ""] += 1
        return option, member

    def learn(
        self, option: Option, last: Option | None, reward: float, ticks: int, is_inert: bool = False
    ) -> None:
        """An inert move has changed nothing and run none of the game's code, which is telling."""
        tries = _INERT_TRIES if is_inert else 1
        for arm in (*option.arms, _after(option, last)):
            record = self._records.setdefault(arm, _Record())
            fading = 1 - 1 / _MEMORY
            record.uses += 1
            record.tries = record.tries * fading + tries
            record.reward = record.reward * fading + reward
            record.ticks = record.ticks * fading + ticks * tries

    def take_back(self, option: Option, reward: float) -> None:
        """For a move that has turned out to lead nowhere."""
        for arm in option.arms:
            record = self._records[arm]
            record.reward = max(record.reward - reward, 0)

    def note_disruption(self, option: Option, severity: int = 1) -> None:
        """The move has quit, paused or restarted the game."""
        self._records[option.arms[-1]].disruptions += severity

    def _count_tries(self, option: Option, state: int) -> int:
        """How often the very same move has been made in this state."""
        if not option.is_exact:
            return 0
        paths = [each.path for each in option.members] or [""]
        return min(self._tried[state, option.arms[-1], path] for path in paths)

    def _estimate(self, option: Option, last: Option | None) -> _Estimate:
        value, ticks, proven = _PRIOR, float(_USUAL_TICKS), 0.0
        records = [self._records.get(arm) for arm in option.arms]
        for record in filter(None, records):
            value = (record.reward + _PRIOR_TRIES * value) / (record.tries + _PRIOR_TRIES)
            ticks = (record.ticks + ticks) / (record.tries + 1)
            proven = max(proven, record.reward / (record.reward + 1))
        if paired := self._records.get(_after(option, last)):
            value = (paired.reward + 2 * _PRIOR_TRIES * value) / (paired.tries + 2 * _PRIOR_TRIES)
        broad, narrow = records[0] or _Record(), records[-1] or _Record()
        rival = self._records.get(option.rival) if option.rival else None
        if option.rival and (rival is None or rival.mean >= _AS_GOOD * narrow.mean):
            value, proven = value * (0.6 if rival else 1), 0.0
        disruptions = narrow.disruptions if narrow.disruptions > narrow.uses / 2 else 0
        uses = narrow.uses + broad.uses / 4
        return _Estimate(value / (1 + disruptions), ticks, proven, uses, disruptions)


def _weigh(option: Option, estimate: _Estimate, best: float, is_curious: bool) -> float:
    """What does nothing is tried by its price. What works is worth its time."""
    price, standing = (estimate.ticks + 8) / (_USUAL_TICKS + 8), estimate.value / best
    if is_curious:
        return float(
            option.share / (1 + estimate.uses) ** 0.8 / price / (1 + estimate.disruptions**2)
        )
    share = option.share + max(1 - option.share, 0) * estimate.proven * standing**2
    return float(share * standing**_GREED / price ** (1 - 0.45 * standing))


def _after(option: Option, last: Option | None) -> Arm:
    """Many orders take two moves: choose something, and then say where."""
    return "after", last and last.arms[0], option.arms[0]
