"""Learns which inputs quit, pause or restart a game, so that the search seldom makes them.

It goes by what follows an input, and never by what the input is called.
"""

from collections import Counter, deque
from collections.abc import Iterator
from math import dist
from random import Random
from typing import TypeAlias

from tickbridge.testing.explore.agent.walk import Input, Situation, Walk

_SUSPECT_SHARE = 0.55  # of an input's uses; a player also dies now and then, whatever is pressed
_PROMPT, _DELAYED = 3, 15  # decisions in which an input may be the cause; a quit may fade out first
_AWAY, _BACK = 3, 1.5  # strides from the place where the player began
_BUTTON_CHOICES = 256  # the clicks that pointer.gd aims at buttons

Press: TypeAlias = tuple[str | int, ...]
Recent: TypeAlias = deque[tuple[int, Press]]  # each with the length of the route when it was made


class Disruptions:
    """A key is judged apart in menus, near the start and away from it.

    A pause key also resumes, and near the start a key that leads back there shows no effect.
    """

    def __init__(self, random: Random) -> None:
        self._random = random
        self._uses: Counter[Press] = Counter()
        self._disrupted: Counter[Press] = Counter()

    def key_chance(self, control: int, has_player: bool) -> float:
        """With which a manoeuvre may use this control."""
        places = ("near", "away") if has_player else ("menu",)
        return min(self._chance((place, control)) for place in places)

    def sparing_click(self, pressed: Input, now: Situation) -> Input:
        """The input, and most often without its click if that is one that disrupts."""
        chance = self._chance(_click(pressed[-1], now)) if pressed[-1] else 1
        return pressed if chance == 1 or self._random.random() < chance else (*pressed[:-1], 0)

    def learn(self, walk: Walk, recent: Recent, stride: float) -> bool:
        """Takes the walk's last step. Returns whether an input that is known to disrupt did so."""
        before, now, length = walk.moments[-2], walk.now, walk.route.length
        start = next((m.place for m in walk.moments if m.place and m.stage == before.stage), None)
        is_away = (
            bool(start and before.place and stride) and _distance(before, start) > _AWAY * stride
        )
        place = "menu" if before.place is None else "away" if is_away else "near"
        recent.extend((length, press) for press in _new_presses(walk, place))
        is_back = is_away and _distance(now, start) < _BACK * stride
        has_changed = now.place is None or (now.stage, now.life) != (before.stage, before.life)
        is_disrupted = now.over or (before.place is not None and (has_changed or is_back))
        oldest = length - (_PROMPT if is_disrupted and not now.over else _DELAYED)
        while recent and recent[0][0] <= oldest:
            self._uses[recent.popleft()[1]] += 1
        if not is_disrupted:
            return False
        suspects = {press for _, press in recent}
        recent.clear()
        if now.over and not suspects:  # The game ends by itself, maybe for want of input.
            self._disrupted = Counter({press: n // 2 for press, n in self._disrupted.items()})
        most = max(map(self._share, suspects), default=0)
        for press in [press for press in suspects if self._share(press) == most]:
            self._uses[press] += 1
            self._disrupted[press] += 1
        return most > _SUSPECT_SHARE

    def _share(self, press: Press) -> float:
        """Two more uses are assumed, so that it takes three disruptions to be suspected."""
        return self._disrupted[press] / (self._uses[press] + 2)

    def _chance(self, press: Press) -> float:
        """It falls by steps, so that an input that was suspected wrongly soon clears itself."""
        is_suspect = self._share(press) > _SUSPECT_SHARE
        return 1 / self._disrupted[press] ** 2 if is_suspect else 1


def _new_presses(walk: Walk, place: str) -> Iterator[Press]:
    *keys, click = walk.route.last
    held = walk.route.before.last if walk.route.before else ()
    for control, choice in enumerate(keys):
        if choice and not (held and held[control]):
            yield (place, control)
    if click:
        yield _click(click, walk.moments[-2])


def _click(choice: int, at: Situation) -> Press:
    is_on_button = choice <= _BUTTON_CHOICES and at.buttons
    aim = (choice - 1) % at.buttons if is_on_button else choice
    return ("click", at.stage, 0 if at.place else at.progress, at.buttons, aim)


def _distance(at: Situation, start: tuple[float, ...] | None) -> float:
    is_comparable = start and at.place and len(start) == len(at.place)
    return dist(at.place or (), start or ()) if is_comparable else float("inf")
