"""Lets one test after another begin with a copy of the same freshly started game."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tickbridge.common.files import read_folder
from tickbridge.running.isolation.saves import find_saves
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.run_spec import RunSpec


class WarmStart:
    """Keeps the last game's `Relauncher` for as long as a new launch would come out the same."""

    def __init__(self) -> None:
        self._relauncher = Relauncher()
        self._served: object = None
        self._is_lent = False

    def close(self) -> None:
        """The next launch starts afresh."""
        self._relauncher.close()
        self._relauncher, self._served = Relauncher(), None

    @contextmanager
    def lend(self, run: RunSpec) -> Iterator[Relauncher | None]:
        """For the life of one game. None if the game needs a start of its own."""
        game = Path(str(run.game)).expanduser().absolute()
        project = next(
            (up for up in (game, *game.parents) if (up / "project.godot").is_file()), None
        )
        # An unseeded game is meant to differ, and what `allow` permits cannot be copied.
        if self._is_lent or project is None or run.seed is None or run.allow or run.show:
            yield None
            return
        wanted = (
            run,
            os.environ | {"PYTEST_CURRENT_TEST": ""},
            sorted(Project(project).listing()),
            run.saves and read_folder(find_saves(run.saves)),
        )
        if wanted != self._served:
            self.close()
            self._served = wanted
        self._is_lent = True
        try:
            yield self._relauncher
        finally:
            self._is_lent = False
