"""All that stands around one game process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tickbridge.running.isolation.private_folder import DATA, PrivateFolder
from tickbridge.running.isolation.saves import copy_saves, find_saves
from tickbridge.running.run_spec import RunSpec


@dataclass(frozen=True)
class Footprint:
    """Where a kind of game keeps its files.

    Attributes:
        user_folder: Finds the path of its saves from the top of a private folder.
    """

    user_folder: Callable[[], Path] = lambda: DATA


class Enclosure:
    """Make it before the process starts, and close it once that has ended."""

    def __init__(self, run: RunSpec, footprint: Footprint) -> None:
        self.folder = PrivateFolder()
        try:
            if run.saves is not None:
                copy_saves(find_saves(run.saves), self.folder.path / footprint.user_folder())
        except BaseException:
            self.close()
            raise

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        return self.folder.environment(inherited)

    def close(self) -> None:
        self.folder.remove()
