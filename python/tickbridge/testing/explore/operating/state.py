"""Learns which of a game's variables change by themselves, and which mark its progress."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tickbridge.testing.explore.operating.view import Values, View, digest

Variable = tuple[str, str]  # a kind, and a name in it
PLACE, TILES, COUNT = "@place", "@tiles", "@count"
INTERFACE = "@interface"  # is among the values of a kind that is, or belongs to, a Control
FLAG = "?"  # begins the name of a bool, whose value is how many of the kind have it set
PUSHED = "@pushed"  # the kind of the values that the game names itself

_CELL = ".cell"  # ends the name of a vector of whole numbers
_KNOWN_AFTER = 2  # waits
_RESTLESS = 0.3  # the share of waits in which such a variable changes
_OF_THE_INTERFACE = 0.12  # a factor on what its variables mean
_TELLING_VALUES = 6  # that a variable has had, if it measures something
_HABIT = 100  # changes of a variable, after which another means less
_MOST_SIGHTS = 100_000
_RARE = 0.04  # the share of moves in which a milestone changes
_TALLYING, _TALLY_AFTER = 0.7, 20  # a share of a kind's changes, and how many it takes to tell
_MOST_LEVELS = 200  # of one milestone


class Effect(NamedTuple):
    """Each is from 0 to 1.

    Attributes:
        play: On numbers and places, such as gold, health and where the crates are.
        looks: On the rest, which also changes when one only hovers, or opens a list.
    """

    play: float
    looks: float


def is_of_play(before: View, after: View, variable: Variable) -> bool:
    kind, name = variable
    was, now = before.values.get(kind, {}), after.values.get(kind, {})
    if was.get(COUNT) != now.get(COUNT) or name[0] == FLAG:
        return False
    is_a_place = name in (PLACE, TILES) or name.endswith(_CELL)
    return name in was and (
        is_a_place or isinstance(now.get(name), float) or is_rearranged(before, after, variable)
    )


def is_rearranged(before: View, after: View, variable: Variable) -> bool:
    """For a variable that has changed: whether it is a list that has kept its size."""
    kind, size = variable[0], f"{variable[1]}.size"
    was, now = before.values.get(kind, {}), after.values.get(kind, {})
    return size in now and was.get(size) == now[size]


def is_worth_noting(before: View, after: View, variable: Variable) -> bool:
    """Of pieces in the world, how many there are or have a bool set is too, as crates on goals."""
    kind, name = variable
    now = after.values.get(kind, {})
    if before.scene_id != after.scene_id:
        return False
    if name == COUNT or name[0] == FLAG:
        return PLACE in now and (name == COUNT or now[COUNT] != 1)
    return before.screen == after.screen or is_of_play(before, after, variable)


def is_of_the_world(before: View, after: View, variable: Variable) -> bool:
    """Whether its change is more than a list that has opened, or a button that is lit."""
    kind, name = variable
    was, now = before.values.get(kind, {}), after.values.get(kind, {})
    if INTERFACE in was or INTERFACE in now:
        return False
    return PLACE in was or PLACE in now if name == COUNT else was.get(COUNT) == now.get(COUNT)


def changes(before: View, after: View) -> list[Variable]:
    """A kind that has come or gone changes only in its count."""
    changed = [(kind, COUNT) for kind in sorted(before.values.keys() ^ after.values.keys())]
    for kind, now in after.values.items():
        if (was := before.values.get(kind, now)) is not now:
            changed += [(kind, name) for name in now if now[name] != was.get(name)]
    return changed


def rank_of(values: Mapping[str, Values], milestones: Mapping[Variable, list[float]]) -> int:
    """How far a game has come."""
    rank = 0
    for (kind, name), levels in milestones.items():
        if isinstance(value := values.get(kind, {}).get(name), float):
            rank += bisect_left(levels, value + 0.5)
    return rank


class Drift:
    """How often each variable has changed while there was no input."""

    def __init__(self) -> None:
        self.waits = 0
        self._changes: Counter[Variable] = Counter()
        self._waits_by_kind: Counter[str] = Counter()
        self._with_motion = 0

    @property
    def is_known(self) -> bool:
        return self.waits >= _KNOWN_AFTER

    @property
    def is_live(self) -> bool:
        """Things move by themselves, so the game does not wait for the player."""
        return self.is_known and self._with_motion > 0.6 * self.waits

    def note_wait(self, view: View, changed: list[Variable]) -> None:
        self.waits += 1
        self._waits_by_kind.update(view.values.keys() | {kind for kind, _ in changed})
        self._changes.update(changed)
        self._with_motion += any(name == PLACE for _, name in changed)

    def of(self, variable: Variable) -> float:
        return self._changes.get(variable, 0) / (self._waits_by_kind.get(variable[0], 0) + 0.5)

    @property
    def variables(self) -> Iterable[Variable]:
        return self._changes.keys()

    def has_seen(self, kind: str) -> bool:
        return self._waits_by_kind.get(kind, 0) >= _KNOWN_AFTER


class GameState:
    """All that is known of the variables.

    A milestone is a number that rises seldom, by 1 or 2, and never falls, as a floor or a wave.
    A tally goes up or down by 1 with nearly every move, as a count of moves or an undo list does.
    """

    def __init__(self) -> None:
        self.drift = Drift()
        self.drift_in: dict[int, Drift] = defaultdict(Drift)  # by a view's mode
        self._moves = 0
        self._changes: Counter[Variable] = Counter()
        self._rises: dict[Variable, list[float]] = {}  # the values that it has risen to
        self._values: dict[Variable, set[object]] = defaultdict(set)  # the first that it took
        self._fallen: set[Variable] = set()
        self._sights: Counter[tuple[Variable, object]] = Counter()  # of a variable with a value
        self._ticked: Counter[Variable] = Counter()  # by 1, as others of its kind changed
        self._busy: Counter[str] = Counter()  # by kind, the moves that changed several variables
        self._digests: dict[str, tuple[Values, int]] = {}

    def note_move(self, before: View, after: View, changed: list[Variable], is_wait: bool) -> None:
        if is_wait:
            self.drift.note_wait(before, changed)
            self.drift_in[before.mode].note_wait(before, changed)
        self._moves += 1
        self._changes.update(changed)
        if before.scene_id != after.scene_id:
            return
        busy = {kind for kind, count in Counter(kind for kind, _ in changed).items() if count > 1}
        self._busy.update(busy)
        for variable in changed:
            kind, name = variable
            was, now = before.values.get(kind, {}), after.values.get(kind, {})
            if not now:  # What is gone, as a fight's effects are after it, marks no progress.
                gone = [each for each in self._rises if each[0] == kind]
                self._fallen.update(gone)
                self._rises = {each: v for each, v in self._rises.items() if each not in gone}
            if was.get(COUNT) != now.get(COUNT):
                continue
            old, new = was.get(name), now.get(name)
            if kind in busy and isinstance(old, float) and isinstance(new, float):
                self._ticked[variable] += abs(new - old) == 1
            if len(seen := self._values[variable]) < _TELLING_VALUES:
                seen.add(now.get(name))
            if variable in self._fallen or name[0] in "@?" or INTERFACE in now:
                continue
            if (
                isinstance(old, float)
                and isinstance(new, float)
                and old < new == int(new) <= old + 2
            ):
                levels = self._rises.setdefault(variable, [])
                if new not in levels and len(levels) < _MOST_LEVELS:
                    insort(levels, new)
            elif old is not None:
                self._fallen.add(variable)
                self._rises.pop(variable, None)

    def effect(self, before: View, after: View, changed: list[Variable]) -> Effect:
        """What input, and not time, has changed."""
        local, play, looks = self.drift_in[before.mode], 0.0, 0.0
        if len(self._sights) > _MOST_SIGHTS:
            self._sights.clear()
        for variable in changed:
            kind, name = variable
            drift = local if local.has_seen(kind) else self.drift
            weight = (1 - drift.of(variable)) ** 12
            if is_of_play(before, after, variable):
                weight *= _OF_THE_INTERFACE if INTERFACE in after.values[kind] else 1
                play += weight * 0.35 / (1 + self._changes[variable] / _HABIT) ** 0.7
            elif weight > 0.1:
                sight = (variable, after.values.get(kind, {}).get(name))
                self._sights[sight] += 1
                looks += weight * (0.05 if name[0] == FLAG else 0.25) / self._sights[sight] ** 0.5
        return Effect(min(play, 1.0), min(looks, 0.4))

    def needs_a_wait(self, view: View) -> bool:
        has_new_kind = not all(map(self.drift.has_seen, view.values))
        return has_new_kind or not self.drift_in[view.mode].is_known

    def is_restless(self, variable: Variable) -> bool:
        return self.drift.of(variable) > _RESTLESS

    def is_tally(self, variable: Variable) -> bool:
        """It would make each arrangement look new. A list whose size is a tally is one too."""
        kind, name = variable
        ticked = self._ticked.get(variable) or self._ticked.get((kind, f"{name}.size"), 0)
        return ticked > max(_TALLYING * self._busy[kind], _TALLY_AFTER)

    @property
    def restless(self) -> list[Variable]:
        return [each for each in self.drift.variables if self.is_restless(each)]

    def salience(self, variable: Variable, values: Values) -> float:
        """From 0 to 1: how much it looks like health or gold, which moves change in steps."""
        if variable[0] == PUSHED:
            return 1.0
        rarity = 1 / (1 + 6 * self._changes[variable] / (self._moves + 20))
        variety = (len(self._values[variable]) + 0.5) / (_TELLING_VALUES + 0.5)
        is_minor = variable[1].endswith(".size") or variable[1] == COUNT
        weight = (_OF_THE_INTERFACE if INTERFACE in values else 1) * (0.3 if is_minor else 1)
        return weight * rarity * variety**2

    @property
    def milestones(self) -> dict[Variable, list[float]]:
        """Each with the values that it has risen to."""
        most = 3 + _RARE * self._moves
        rises = self._rises.items()
        return {
            each: levels for each, levels in rises if len(levels) > 1 and self._changes[each] < most
        }

    def rank(self, view: View) -> int:
        return rank_of(view.values, self.milestones)

    def digest_of(self, view: View, kind: str) -> int:
        """Of what input decides, without the bools."""
        values = view.values.get(kind, {})
        known = self._digests.get(kind)
        if known is None or known[0] is not values:
            calm = [
                (name, value)
                for name, value in values.items()
                if name[0] != FLAG
                and not (self.is_restless((kind, name)) or self.is_tally((kind, name)))
            ]
            known = self._digests[kind] = values, digest(kind, calm)
        return known[1]

    def digest(self, view: View) -> int:
        return view.mode + sum(self.digest_of(view, kind) for kind in view.values)
