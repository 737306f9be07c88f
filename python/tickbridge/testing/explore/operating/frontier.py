"""Keeps the playthroughs that are worth going on from, and chooses one."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Self

from tickbridge.testing.explore.operating.errands import Whereabouts
from tickbridge.testing.explore.operating.interest import Interest
from tickbridge.testing.explore.operating.moves import Option
from tickbridge.testing.explore.operating.state import (
    COUNT,
    INTERFACE,
    PLACE,
    PUSHED,
    GameState,
    Variable,
    is_rearranged,
    rank_of,
)
from tickbridge.testing.explore.operating.view import Values, View, digest
from tickbridge.testing.explore.playthrough import Playthrough

# The ticks of a return, or `None` for one that the budget does not allow.
Cost = Callable[[Playthrough], int | None]
_Depth = tuple[int, tuple[str, ...]]  # a rank, and the script errors on the way

_MOST_STARTS = 3000  # of one tier
_MOST_BOARDS = 50_000
_MOST_WEIGHED = 6  # starts whose cost of return is asked for
_NEWEST, _NEWEST_TRIES, _NEWEST_SHARE = 5, 5, 0.5  # Progress tends to go on where it has just been.
_MOST_CHASED = 25  # records of one variable. One that rises for ever, as a zoom, leads nowhere.
_CHASED_SALIENCE = 0.04
_LISTED = 3.0  # the weight of a list's new arrangement, beside that of a whole kind's
_TIER_MEMORY = 8000  # ticks
_BEHIND = 0.3  # the weight of a start for each milestone that it lies behind
_LEAST_BY_RANK = 0.05
_BY_ERROR = 0.5  # the weight of a start for each script error on its way
_BROKEN_LEAD = 0.15  # how much of a lead counts if it has come with other script errors


@dataclass(slots=True, eq=False)
class Start:
    """Somewhere to go on from.

    Attributes:
        screen, values, rank: As they are there, once it has been looked at.
        tries: It grows less when a try finds something.
        last: The move that led there.
        pushed: The variable whose `record` it holds, with 1 for the highest and -1 for the lowest.
    """

    playthrough: Playthrough
    weight: float = 1.0
    screen: int = 0
    values: Mapping[str, Values] = field(default_factory=dict)
    rank: int = 0
    tries: float = 0.0
    last: Option | None = None
    pushed: tuple[Variable, int] | None = None
    record: float = 0.0

    @property
    def depth(self) -> _Depth:
        return self.rank, self.playthrough.errors

    def locate(self, view: View, rank: int) -> Self:
        self.screen, self.values, self.rank = view.screen, view.values, rank
        return self

    def is_lost(self, view: View) -> bool:
        """Whether its variable has gone back from the record."""
        if self.pushed is None:
            return False
        (kind, name), sign = self.pushed
        value = view.values.get(kind, {}).get(name)
        return isinstance(value, float) and sign * value < sign * self.record


@dataclass(eq=False)
class _Tier:
    share: float
    starts: dict[Hashable, Start] = field(default_factory=dict)
    gain: float = 0.0
    ticks: float = 0.0

    @property
    def rate(self) -> float:
        return (self.gain + 2) / (self.ticks + 2000)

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
    arrangement of a kind's pieces. A script error may have broken the game, so a start is hardly
    outdone by one that has met an error which it has not.
    """

    def __init__(self, random: Random, state: GameState, interest: Interest) -> None:
        self._random, self._state, self._interest = random, state, interest
        self._entries, self._records, self._boards = _Tier(1.0), _Tier(1.0), _Tier(0.5)
        self._tiers = (self._entries, self._records, self._boards)
        self._seen_boards: set[int] = set()
        self._news: Counter[object] = Counter()  # how often each variable or kind was new
        self._newest: deque[Start] = deque(maxlen=_NEWEST)
        self._top_ranks: Counter[tuple[str, ...]] = Counter()  # by the errors on the way
        self._ranked_by: dict[Variable, int] = {}
        self._chosen: _Tier | None = None

    def add_entry(self, playthrough: Playthrough, novelty: float, view: View | None) -> Start:
        start = Start(playthrough, min(novelty, 25) ** 0.5)
        self._entries.put(playthrough, start)
        if view:
            self._newest.append(start.locate(view, self._state.rank(view)))
        return start

    def has_entry(self, playthrough: Playthrough) -> bool:
        return playthrough in self._entries.starts

    def add_values(
        self,
        playthrough: Playthrough,
        before: View,
        view: View,
        changed: list[Variable],
        last: Option,
    ) -> float:
        """Returns how much is new in them, where a block of code counts 1."""
        state, rank, novelty = self._state, self._state.rank(view), 0.0
        self._note_rank(playthrough, rank)
        for variable in (each for each in changed if not state.is_tally(each)):
            value = view.values.get(variable[0], {}).get(variable[1])
            if is_rearranged(before, view, variable) and not state.is_restless(variable):
                start = Start(playthrough).locate(view, rank)
                novelty += self._add_board(start, variable[0], digest(variable, value), variable)
            for sign in (1, -1) if isinstance(value, float) else ():
                start = Start(
                    playthrough, last=last, pushed=(variable, sign), record=float(value or 0)
                )
                novelty += self._add_record(start.locate(view, rank), variable, sign, view.scene)
        for kind in dict.fromkeys(each[0] for each in changed if not state.is_restless(each)):
            start = Start(playthrough).locate(view, rank)
            novelty += self._add_board(start, kind, state.digest_of(view, kind))
        if changed and not state.drift_in[view.mode].is_live:
            start = Start(playthrough).locate(view, rank)
            novelty += self._add_board(start, "", state.digest(view))
        return novelty

    def add_place(self, playthrough: Playthrough, view: View, avatar: Whereabouts) -> float:
        """For an avatar whose place gets lost among those of its kind that move by themselves.

        A place is new again once there are other pieces, as when a guard or a key is gone.
        """
        state = self._state
        if not state.is_restless((avatar.kind, PLACE)):
            return 0.0
        pieces = [
            (kind, values[COUNT])
            for kind, values in sorted(view.values.items())
            if PLACE in values and not state.is_restless((kind, COUNT))
        ]
        start = Start(playthrough).locate(view, state.rank(view))
        return self._add_board(start, PLACE, digest(view.mode, avatar.cell, pieces))

    def choose(self, cost: Cost) -> Start | None:
        self._update_ranks()
        self._chosen = None
        if self._random.random() < _NEWEST_SHARE and (start := self._choose_newest(cost)):
            return start
        tiers = [each for each in self._tiers if each.starts]
        rates = sum(each.rate for each in tiers)
        weights = [each.share * (0.25 + each.rate / rates) for each in tiers]
        for tier in (*self._random.choices(tiers, weights), self._entries):
            starts = list(tier.starts.values())
            drawn = self._random.choices(starts, self._chances(starts), k=_MOST_WEIGHED)
            costs = [(each, cost(each.playthrough)) for each in drawn]
            eases = [(each, 1 / (200 + ticks)) for each, ticks in costs if ticks is not None]
            if eases:
                self._chosen = tier
                return self._random.choices(eases, [ease for _, ease in eases])[0][0]
        return None

    def visit(self, playthrough: Playthrough) -> Start:
        """For an attempt that it has not chosen, and for which no tier gets the credit."""
        self._chosen = None
        return Start(playthrough)

    def note_try(self, start: Start, ticks: int, gain: float) -> None:
        if tier := self._chosen:
            fading = 0.5 ** (ticks / _TIER_MEMORY)
            tier.gain, tier.ticks = tier.gain * fading + min(gain, 10), tier.ticks * fading + ticks
        start.tries = max(start.tries + (0.3 if gain >= 1 else 1), 0.1)

    def _choose_newest(self, cost: Cost) -> Start | None:
        fresh = (each for each in self._newest if each.tries < _NEWEST_TRIES)
        starts = [each for each in fresh if cost(each.playthrough) is not None]
        if not starts:
            return None
        promises = [
            self._weight(each) ** 0.7 * self._interest.of(each.screen) * 2**index
            for index, each in enumerate(starts)
        ]
        (start,) = self._random.choices(starts, promises)
        return start if self._random.random() < 8 * self._interest.of(start.screen) else None

    def _update_ranks(self) -> None:
        """What counts as a milestone changes as more is seen."""
        milestones = self._state.milestones
        if (sizes := {each: len(levels) for each, levels in milestones.items()}) != self._ranked_by:
            self._ranked_by, self._top_ranks = sizes, Counter()
            for start in (each for tier in self._tiers for each in tier.starts.values()):
                start.rank = rank_of(start.values, milestones)
                self._note_rank(start.playthrough, start.rank)

    def _note_rank(self, playthrough: Playthrough, rank: int) -> None:
        self._top_ranks[playthrough.errors] = max(self._top_ranks[playthrough.errors], rank)

    def _weight(self, start: Start) -> float:
        if start.pushed is None:
            return start.weight
        variable = start.pushed[0]
        salience = self._state.salience(variable, start.values.get(variable[0], {}))
        return 30 if variable[0] == PUSHED else float(8 * salience**1.5)

    def _chances(self, starts: list[Start]) -> list[float]:
        """The many starts of a low rank must not outweigh the few of the highest."""
        crowds = Counter(each.screen for each in starts)
        promises = [self._promise(each) / crowds[each.screen] ** 0.4 for each in starts]
        sums: dict[int, float] = defaultdict(float)  # by rank
        for start, promise in zip(starts, promises, strict=True):
            sums[start.rank] += promise
        depths = {each.depth for each in starts}
        factors = {depth: self._standing(*depth) / sums[depth[0]] ** 0.6 for depth in depths}
        return [each * factors[start.depth] for start, each in zip(starts, promises, strict=True)]

    def _standing(self, rank: int, errors: tuple[str, ...]) -> float:
        rival = max(self._top_ranks[errors[:count]] for count in range(len(errors) + 1))
        top_rank = rival + _BROKEN_LEAD * (max(self._top_ranks.values(), default=0) - rival)
        behind = max(top_rank - rank, 0) / max(top_rank / 5, 1)
        return float(max(_BEHIND**behind, _LEAST_BY_RANK) * _BY_ERROR ** len(errors))

    def _promise(self, start: Start) -> float:
        by_screen = self._interest.of(start.screen) ** 1.5
        return float(self._weight(start) * by_screen / (1 + start.tries) ** 2) + 1e-12

    def _add_record(self, start: Start, variable: Variable, sign: int, scene: str) -> float:
        values = start.values[variable[0]]
        # The numbers of a kind are added up, so its last piece has records of its own.
        is_last = variable[1] != COUNT and values.get(COUNT) == 1
        depth = start.depth
        key = (scene, depth, is_last, variable, sign)
        known = self._records.starts.get(key)
        if known is None:
            self._records.put(key, start)
        elif start.record == known.record and start.playthrough.tick < known.playthrough.tick:
            start.tries = known.tries
            self._records.put(key, start)
        elif sign * start.record > sign * known.record:
            self._records.put(key, start)
            self._news[variable, depth] += 1
            salience, news = self._state.salience(variable, values), self._news[variable, depth]
            is_chased = salience > _CHASED_SALIENCE and not self._state.is_restless(variable)
            if variable[0] == PUSHED or (is_chased and news < _MOST_CHASED):
                self._chase(start)
            return 0.5 if variable[0] == PUSHED else float(0.5 * salience / news**0.5)
        return 0.0

    def _chase(self, start: Start) -> None:
        last = self._newest[-1] if self._newest else None
        if last is None or last.playthrough is not start.playthrough:
            self._newest.append(start)
        elif self._weight(start) > self._weight(last):
            self._newest[-1] = start

    def _add_board(
        self, start: Start, kind: str, board: int, part: Variable | None = None
    ) -> float:
        """With no kind, it is the whole game's. `part` is a list that holds a board by itself."""
        if board in self._seen_boards:
            known = self._boards.starts.get(board)
            if known and not kind and start.playthrough.tick < known.playthrough.tick:
                known.playthrough = start.playthrough
            return 0.0
        if len(self._seen_boards) > _MOST_BOARDS:
            self._seen_boards.clear()
        self._seen_boards.add(board)
        self._news[part or kind] += 1
        rarity = self._news[part or kind] ** -0.3
        is_minor = not kind or INTERFACE in start.values.get(kind, {})
        start.weight = (0.2 if is_minor else _LISTED if part else 1) * rarity
        self._boards.put(board, start)
        return float(0.1 * start.weight * rarity)
