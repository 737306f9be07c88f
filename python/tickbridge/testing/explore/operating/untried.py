"""Remembers each control that has been seen and never operated, so that none is left to chance."""

from collections import Counter
from collections.abc import Sequence
from string import digits

from tickbridge.testing.explore.operating.atlas import is_control
from tickbridge.testing.explore.operating.frontier import Cost
from tickbridge.testing.explore.operating.moves import Option
from tickbridge.testing.explore.operating.view import Operable, Thing, View
from tickbridge.testing.explore.playthrough import Playthrough

Look = tuple[str, str, str, int]  # a kind, a node's name, a label and an identity

_MOST_LOOKS = 16  # of one kind, since a label may show a number that keeps changing
_MOST_CONTROLS = 5000
_OPERATING_VERBS = ("click", "tap", "select", "fill", "drag", "scroll")


class Untried:
    """Tell it of every view and every move."""

    def __init__(self) -> None:
        self._seen: set[Look] = set()
        self._looks: Counter[str] = Counter()  # by kind
        self._waiting: dict[Look, Playthrough] = {}  # the shortest at whose end it shows

    def note_view(self, view: View, playthrough: Playthrough) -> None:
        for each in view.operables:
            if not (each.is_enabled and is_control(each)) or each.is_skipped:
                continue
            look = _look_of(each)
            has_room = self._looks[each.kind] < _MOST_LOOKS and len(self._seen) < _MOST_CONTROLS
            if look not in self._seen and has_room:
                self._seen.add(look)
                self._looks[each.kind] += 1
                self._waiting[look] = playthrough
            elif look in self._waiting and playthrough.tick < self._waiting[look].tick:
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
    return operable.kind, own_name, operable.label, operable.identity


def _operates(option: Option) -> bool:
    return option.verb in _OPERATING_VERBS and option.arms[0][1] != "right"
