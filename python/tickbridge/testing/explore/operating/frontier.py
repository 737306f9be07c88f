"""Keeps the playthroughs that are worth going on from, and chooses one."""

from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from random import Random

from tickbridge.testing.explore.operating.interest import Interest
from tickbridge.testing.explore.operating.moves import Option
from tickbridge.testing.explore.operating.state import COUNT, PUSHED, GameState, Variable
from tickbridge.testing.explore.operating.view import View
from tickbridge.testing.explore.playthrough import Playthrough

_MOST_STARTS = 3000  # of one tier
_MOST_BOARDS = 50_000
_MOST_WEIGHED = 6  # starts whose cost of return is asked for
_NEWEST, _NEWEST_TRIES, _NEWEST_SHARE = 5, 5, 0.5  # Progress tends to go on where it has just been.
_MOST_CHASED = 25  # records of one variable
_TIER_MEMORY = 8000  # ticks
_OTHER_RANK = 0.25  # the weight of a start for each milestone that it lies behind, down to the next
_LEAST_BY_RANK = 0.05


@dataclass(slots=True, eq=False)
class Start:
    """Somewhere to go on from.

    Attributes:
        screen: 0 until it has been looked at.
        value: The record that it holds, if it is a variable's highest or lowest.
        tries: It falls when a try finds something.
        last: The move that led there.
        pushed: The variable of that record, with 1 for its highest and -1 for its lowest.
    """

    playthrough: Playthrough
    weight: float
    screen: int = 0
    rank: int = 0
    value: float = 0.0
    tries: float = 0.0
    last: Option | None = None
    pushed: tuple[Variable, int] | None = None

    def is_lost(self, view: View) -> bool:
        """Whether its variable has gone back from the record."""
        if self.pushed is None:
            return False
        (kind, name), sign = self.pushed
        value = view.values.get(kind, {}).get(name)
        return isinstance(value, float) and sign * value < sign * self.value


@dataclass(eq=False)
class _Tier:
    share: float
    starts: dict[Hashable, Start] = field(default_factory=dict)
    gain: float = 0.0
    ticks: float = 0.0

    def put(self, key: Hashable, start: Start) -> None:
        self.starts.pop(key, None)
        self.starts[key] = start
        if len(self.starts) > _MOST_STARTS:
            oldest = list(self.starts)[: _MOST_STARTS // 4]
            for worn in sorted(oldest, key=lambda each: -self.starts[each].tries)[:50]:
                del self.starts[worn]


class Frontier:
    """It has three tiers, which share the ticks by what each has led to.

    They are the corpus's entries; each number's highest and lowest value, as in IJON; and each new
    arrangement of a kind's pieces.
    """

    def __init__(self, random: Random, state: GameState, interest: Interest) -> None:
        self._random, self._state, self._interest = random, state, interest
        self._entries, self._records, self._boards = _Tier(1.0), _Tier(0.9), _Tier(0.4)
        self._seen_boards: set[int] = set()
        self._news: Counter[object] = Counter()  # how often each variable or kind was new
        self._newest: deque[Start] = deque(maxlen=_NEWEST)
        self._top_rank = 0
        self._chosen: _Tier | None = None

    def add_entry(self, playthrough: Playthrough, novelty: float, view: View | None) -> Start:
        start = Start(playthrough, min(novelty, 25) ** 0.5)
        if view:
            start.screen, start.rank = view.screen, self._state.rank(view)
        self._entries.put(playthrough, start)
        self._newest.extend([start] if view else [])
        return start

    def has_entry(self, playthrough: Playthrough) -> bool:
        return playthrough in self._entries.starts

    def add_values(self, playthrough: Playthrough, view: View, changed: list[Variable]) -> float:
        """Returns how much is new in them, where a block of code counts 1."""
        state, rank, novelty = self._state, self._state.rank(view), 0.0
        self._top_rank = max(self._top_rank, rank)
        for variable in changed:
            value = view.values.get(variable[0], {}).get(variable[1], 0.0)
            if isinstance(value, float):
                novelty += self._add_record(playthrough, view, rank, variable, value)
        for kind in dict.fromkeys(each[0] for each in changed if not state.is_restless(each)):
            novelty += self._add_board(playthrough, view, rank, kind, state.digest_of(view, kind))
        if changed and not state.drift_in[view.mode].is_live:
            novelty += self._add_board(playthrough, view, rank, "", state.digest(view))
        return novelty

    def choose(self, cost: Callable[[Playthrough], int | None]) -> Start | None:
        """`cost` gives the ticks of a return, or `None` for one that the budget does not allow."""
        newest = [
            e for e in self._newest if e.tries < _NEWEST_TRIES and cost(e.playthrough) is not None
        ]
        if newest and self._random.random() < _NEWEST_SHARE:
            promises = [
                each.weight**0.5 * self._interest.of(each.screen) * 2**index
                for index, each in enumerate(newest)
            ]
            (start,) = self._random.choices(newest, promises)
            if self._random.random() < 8 * self._interest.of(start.screen):
                self._chosen = None
                return start
        tiers = [each for each in (self._entries, self._records, self._boards) if each.starts]
        rates = [(each.gain + 2) / (each.ticks + 2000) for each in tiers]
        weights = [
            t.share * (0.25 + rate / sum(rates)) for t, rate in zip(tiers, rates, strict=True)
        ]
        for tier in (*self._random.choices(tiers, weights), self._entries):
            starts = list(tier.starts.values())
            crowds = Counter(each.screen for each in starts)
            promises = [self._promise(each) / crowds[each.screen] ** 0.5 for each in starts]
            drawn = [*self._random.choices(starts, promises, k=_MOST_WEIGHED)]
            costs = {each: cost(each.playthrough) for each in drawn}
            drawn = [each for each in drawn if costs[each] is not None]
            if drawn:
                self._chosen = tier
                ease = [1 / (200 + (costs[each] or 0)) for each in drawn]
                return self._random.choices(drawn, ease)[0]
        return None

    def note_try(self, start: Start, ticks: int, gain: float) -> None:
        if tier := self._chosen:
            fading = 0.5 ** (ticks / _TIER_MEMORY)
            tier.gain, tier.ticks = tier.gain * fading + min(gain, 10), tier.ticks * fading + ticks
        start.tries += 0.3 if gain >= 1 else 1

    def _promise(self, start: Start) -> float:
        behind = (self._top_rank - start.rank) / max(self._top_rank / 6, 1)
        by_rank = max(_OTHER_RANK ** max(behind, 0), _LEAST_BY_RANK)
        if not start.tries and start.playthrough in self._entries.starts:
            by_rank = max(by_rank, 0.5)
        by_screen = self._interest.of(start.screen) ** 1.5
        return float(start.weight * by_rank * by_screen / (1 + start.tries) ** 2)

    def _add_record(
        self, playthrough: Playthrough, view: View, rank: int, variable: Variable, value: float
    ) -> float:
        is_pushed, novelty = variable[0] == PUSHED, 0.0
        weight = 30.0 if is_pushed else self._state.rarity(variable)
        # The numbers of a kind are added up, so those of its last piece have their own records.
        context = (
            view.scene,
            rank,
            variable[1] == COUNT or view.values.get(variable[0], {}).get(COUNT) == 1,
        )
        for sign in (1, -1):
            key = (context[:2] if is_pushed else context, variable, sign)
            known = self._records.starts.get(key)
            if known is None or sign * value > sign * known.value:
                start = Start(
                    playthrough, weight, view.screen, rank, value, pushed=(variable, sign)
                )
                self._records.put(key, start)
                if known is None:
                    start.tries = 1
                else:
                    self._news[variable] += 1
                    # A number that can be raised for ever, as a camera's zoom, leads nowhere.
                    is_telling = self._news[variable] < _MOST_CHASED * (1 + rank) or is_pushed
                    if (
                        is_telling
                        and variable[1][0] not in "@?"
                        and not self._state.is_restless(variable)
                    ):
                        if self._newest and self._newest[-1].playthrough is playthrough:
                            self._newest.pop()
                        self._newest.append(start)
                    novelty += 0.5 if is_pushed else 0.3 * weight / self._news[variable] ** 0.5
            elif value == known.value and playthrough.tick < known.playthrough.tick:
                known.playthrough, known.screen = playthrough, view.screen
        return novelty

    def _add_board(
        self, playthrough: Playthrough, view: View, rank: int, kind: str, board: int
    ) -> float:
        if board in self._seen_boards:
            known = self._boards.starts.get(board)
            if known and playthrough.tick < known.playthrough.tick and not kind:
                known.playthrough = playthrough
            return 0.0
        if len(self._seen_boards) > _MOST_BOARDS:
            self._seen_boards.clear()
        self._seen_boards.add(board)
        self._news[kind] += 1
        weight = (1 if kind else 0.3) / self._news[kind] ** 0.3
        self._boards.put(board, Start(playthrough, weight, view.screen, rank))
        return float(0.1 * weight / self._news[kind] ** 0.3)
