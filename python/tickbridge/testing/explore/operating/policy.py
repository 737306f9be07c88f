"""Learns which moves do something on which screen, and chooses the next."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from tickbridge.testing.explore.operating.moves import Arm, Option
from tickbridge.testing.explore.operating.view import Thing

_PRIOR, _PRIOR_TRIES = 0.5, 2.0  # the reward that is expected of an unknown move, and how firmly
_MEMORY = 30  # tries of an arm
_INERT_TRIES = 3
_USUAL_TICKS = 25  # of a move
_CURIOSITY = 0.005  # the weight that a move keeps though it has never done anything
_MOST_STATES = 100_000  # pairs of a state and a move


@dataclass(slots=True)
class _Record:
    """`uses` is exact. The others fade."""

    uses: int = 0
    tries: float = 0.0
    reward: float = 0.0
    ticks: float = 0.0
    disruptions: int = 0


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
        weights = [self._weigh(option, state, last, is_curious) for option in options]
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

    def untried(self, options: list[Option]) -> float:
        """The shares of those that have never been made."""
        return sum(each.share for each in options if each.arms[-1] not in self._records)

    def _weigh(self, option: Option, state: int, last: Option | None, is_curious: bool) -> float:
        value, ticks, proven = _PRIOR, float(_USUAL_TICKS), 0.0
        for arm in option.arms:
            if record := self._records.get(arm):
                value = (record.reward + _PRIOR_TRIES * value) / (record.tries + _PRIOR_TRIES)
                ticks = (record.ticks + ticks) / (record.tries + 1)
                proven = max(proven, record.reward / (record.reward + 1))
        uses = record.uses if record else 0
        proven *= min(2 * value, 1) ** 2
        if paired := self._records.get(_after(option, last)):
            value = (paired.reward + 2 * _PRIOR_TRIES * value) / (paired.tries + 2 * _PRIOR_TRIES)
        share = option.share + max(1 - option.share, 0) * proven
        if is_curious:
            weight = option.share / (1 + uses) ** 0.7
        else:
            weight = share * value**1.3 + option.share * _CURIOSITY / (1 + uses) ** 0.5
            weight += 0 if uses else 0.2 * option.share
        if option.is_exact:
            paths = [each.path for each in option.members] or [""]
            weight /= (1 + min(self._tried[state, option.arms[-1], path] for path in paths)) ** 2
        if record and record.disruptions > uses / 2:
            weight /= 1 + record.disruptions**2
        # What does nothing is tried by its price. What works is worth its time.
        haste = 1.0 - 0.6 * min(2 * value, 1)
        return float(weight * ((_USUAL_TICKS + 8) / (ticks + 8)) ** haste)


def _after(option: Option, last: Option | None) -> Arm:
    """Many orders take two moves: choose something, and then say where."""
    return "after", last and last.arms[0], option.arms[0]
