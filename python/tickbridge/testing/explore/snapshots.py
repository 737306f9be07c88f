"""The games that are kept standing, so that a return to their playthroughs takes no ticks."""

from tickbridge.testing.driver.driver import SavedGame
from tickbridge.testing.explore.playthrough import START, Playthrough

MOST_SNAPSHOTS = 64  # Each is a process, with some megabytes of its own.


class Snapshots:
    """Past the limit, the one goes that saves the fewest ticks for the time since its last use."""

    def __init__(self) -> None:
        self._saved: dict[Playthrough, SavedGame] = {}
        self._used_at: dict[Playthrough, int] = {}
        self._uses = 0

    def nearest(self, playthrough: Playthrough | None) -> Playthrough:
        """The latest part of it that has a snapshot, or else the start."""
        while playthrough is not None and playthrough not in self._saved:
            playthrough = playthrough.before
        return playthrough or START

    def use(self, playthrough: Playthrough) -> SavedGame:
        self._uses += 1
        self._used_at[playthrough] = self._uses
        return self._saved[playthrough]

    def add(self, playthrough: Playthrough, saved: SavedGame) -> None:
        if len(self._saved) >= MOST_SNAPSHOTS:
            self.drop(min(self._saved, key=self._worth))
        self._saved[playthrough] = saved
        self.use(playthrough)

    def drop(self, playthrough: Playthrough) -> None:
        del self._used_at[playthrough]
        self._saved.pop(playthrough).close()

    def _worth(self, playthrough: Playthrough) -> float:
        saves = playthrough.tick - self.nearest(playthrough.before).tick
        return saves / (1 + self._uses - self._used_at[playthrough])
