"""Remembers each control that has been seen and never operated, so that none is left to chance."""

from collections import Counter
from collections.abc import Sequence
from string import digits

from tickbridge.testing.explore.operating.atlas import is_control
from tickbridge.testing.explore.operating.frontier import Cost
from tickbridge.testing.explore.operating.moves import Option
from tickbridge.testing.explore.operating.view import Operable, Thing, View
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.sightings import Sightings

Look = tuple[str, str, str, int, str]  # a kind, a node's name, a label, an identity and flags

_MOST_LOOKS = 16  # of one kind, since a label may show a number that keeps changing
_MOST_CAPTIONS = 300  # of buttons of one kind with only words, as the answers of a dialogue
_MOST_STATES = 3  # of one look's flags, as of a door that is locked and then open
_MOST_CONTROLS = 5000
_OPERATING_VERBS = ("click", "tap", "select", "fill", "drag", "scroll")


class Untried:
    """Tell it of every view and every move."""

    def __init__(self) -> None:
        self._seen = Sightings()
        self._looks: Counter[str] = Counter()  # by kind
        self._states: Counter[object] = Counter()  # by a look without its flags
        self._waiting: dict[Look, Playthrough] = {}  # the shortest at whose end it shows

    def note_view(self, view: View, playthrough: Playthrough) -> None:
        for each in view.operables:
            if not (each.is_enabled and is_control(each)) or each.is_skipped:
                continue
            look = _look_of(each)
            if look not in self._seen and not self._admit(look, _most_looks(each)):
                continue
            rival = self._waiting.get(look)
            is_better = rival and _burden(playthrough) < _burden(rival)
            if self._seen.note(look, playthrough.errors) or is_better:
                self._waiting[look] = playthrough

    def note_move(self, option: Option, member: Thing | None) -> None:
        if isinstance(member, Operable) and _operates(option):
            self._waiting.pop(_look_of(member), None)

    def take(self, cost: Cost) -> tuple[Look, Playthrough] | None:
        """The first of the kind that has fewest looks: a button before the tenth card of a deck."""
        while self._waiting:
            look = min(self._waiting, key=lambda each: self._looks[each[0]])
            playthrough = self._waiting.pop(look)
            if cost(playthrough) is not None:
                return look, playthrough
        return None

    def _admit(self, look: Look, most: int) -> bool:
        states = self._states[look[:-1]]
        has_room = states < _MOST_STATES if states else self._looks[look[0]] < most
        if not has_room or len(self._seen) >= _MOST_CONTROLS:
            return False
        self._looks[look[0]] += not states
        self._states[look[:-1]] += 1
        return True


def options_on(look: Look, options: Sequence[Option]) -> list[Option]:
    """Those that operate such a control, with no other among their members."""
    found = []
    for option in filter(_operates, options):
        members = [m for m in option.members if isinstance(m, Operable) and _look_of(m) == look]
        if members:
            found.append(Option(option.arms, option.share, option.make, members, option.is_exact))
    return found


def _look_of(operable: Operable) -> Look:
    name = operable.path.rpartition("/")[2]
    own_name = "" if "@" in name else name.rstrip(digits)
    return operable.kind, own_name, operable.label, operable.identity, operable.flags


def _most_looks(operable: Operable) -> int:
    return _MOST_CAPTIONS if operable.is_worded and operable.widget == "button" else _MOST_LOOKS


def _burden(playthrough: Playthrough) -> tuple[int, int]:
    return len(playthrough.errors), playthrough.tick


def _operates(option: Option) -> bool:
    return option.verb in _OPERATING_VERBS and option.arms[0][1] != "right"
