"""Learns on which screens the game is played, and which only lead there."""

from collections import defaultdict
from dataclasses import dataclass, field

_MEMORY = 60  # moves
_UNKNOWN_FOR = 10  # moves without anything new, after which half of a screen's promise is gone
_LEAST = 0.02
_BY_WAY_OF = 0.7  # what a screen is worth for leading to another


@dataclass(slots=True)
class _Screen:
    play: float = 0.0
    moves: float = 0.0
    since_novelty: int = 0
    worth: float = 0.0
    exits: set[int] = field(default_factory=set)


class Interest:
    """Both measures go from about 0 to 1."""

    def __init__(self) -> None:
        self._screens: dict[int, _Screen] = defaultdict(_Screen)

    def note_move(self, before: int, after: int, play: float, novelty: float) -> None:
        screen, fading = self._screens[before], 1 - 1 / _MEMORY
        screen.play, screen.moves = screen.play * fading + play, screen.moves * fading + 1
        screen.since_novelty = (
            screen.since_novelty // 2 if novelty >= 1 else screen.since_novelty + 1
        )
        if after != before:
            screen.exits.add(after)
        onward = max(map(self.worth, screen.exits), default=0.0)
        screen.worth = _BY_WAY_OF * onward

    def of(self, key: int) -> float:
        """How much moves change the game's numbers there, and how little it is known."""
        screen = self._screens[key]
        unknown = 0.5 / (1 + (screen.since_novelty / _UNKNOWN_FOR) ** 2)
        return _LEAST + screen.play / (screen.moves + 3) + unknown

    def worth(self, key: int) -> float:
        """Its own interest, or that of the screens to which it leads."""
        return max(self.of(key), self._screens[key].worth)
