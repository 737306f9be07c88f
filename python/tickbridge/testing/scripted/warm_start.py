"""Lets one test after another begin with a copy of the same freshly started game."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
        folders = [project, *([Path(run.saves).expanduser()] if run.saves else [])]
        environment = os.environ | {"PYTEST_CURRENT_TEST": ""}
        wanted = run, environment, [(folder.absolute(), _stamps(folder)) for folder in folders]
        if wanted != self._served:
            self.close()
            self._served = wanted
        self._is_lent = True
        try:
            yield self._relauncher
        finally:
            self._is_lent = False


def _stamps(folder: Path) -> dict[tuple[str, str], tuple[int, int]]:
    """Each file's size and time of change, but for Godot's, Python's and Git's own."""
    stamps = {}
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        for name in files:
            with suppress(OSError):  # A link may lead nowhere, and a file may just have gone.
                status = Path(parent, name).stat()
                stamps[parent, name] = status.st_size, status.st_mtime_ns
    return stamps
