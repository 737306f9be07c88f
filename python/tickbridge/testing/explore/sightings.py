"""A script error may have broken the game, so what was seen only after one is news without it."""

from collections.abc import Hashable

_MOST_TIMES = 3  # that one thing is news


class Sightings:
    """It keeps, for each thing, the script errors of the plays in which that was news."""

    def __init__(self) -> None:
        self._errors: dict[Hashable, list[tuple[str, ...]]] = {}

    def __len__(self) -> int:
        return len(self._errors)

    def __contains__(self, thing: Hashable) -> bool:
        return thing in self._errors

    def note(self, thing: Hashable, errors: tuple[str, ...]) -> bool:
        """Returns whether it is news: each earlier play had met an error that this one has not."""
        earlier = self._errors.setdefault(thing, [])
        if len(earlier) == _MOST_TIMES or any(set(each) <= set(errors) for each in earlier):
            return False
        earlier.append(errors)
        return True
