"""A failed test's exception, and the page and recording that it leaves."""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from tickbridge.common.output_folder import hide_from_godot
from tickbridge.common.text import command_line, printable
from tickbridge.errors import BridgeError, EngineLostError
from tickbridge.testing.driver.drawn_copy import DrawnCopy, is_drawn_up_to_date
from tickbridge.testing.driver.driver import Driver, Screen

if TYPE_CHECKING:
    from PIL import Image

MOST_STEPS = 500  # that a page lists: the last ones

_MOST_PICTURES = 24  # of the last steps
_STEP_PICTURES_SECONDS = 60.0  # A 3D game that is drawn in software takes many for each.
_PICTURE_SIZE = (960, 720)  # at most
_PAGE, _RECORDING = "index.html", "test.tbrec"

_games_by_test = Counter[str]()


class GameAssertionError(AssertionError, BridgeError):
    """The game did not do what a test waited for, or one of its scripts had an error."""


class NoWayError(BridgeError):
    """The player could not be walked to a node. The game goes on."""


@dataclass
class LoggedStep:
    """One line of a test.

    Attributes:
        source: The file and line that asked for it.
        turns: How many the driver had taken by its end.
    """

    action: str
    source: str
    start: int
    end: int = 0
    turns: int = 0
    picture: "Image.Image | None" = None


@dataclass
class Evidence:
    """What a page tells about one failure.

    Attributes:
        screen: None if the game was lost.
        pictures: By their captions.
    """

    message: str
    entries: Sequence[LoggedStep]
    turns: int
    screen: Screen | None
    loss: EngineLostError | None
    pictures: dict[str, "Image.Image"] = field(default_factory=dict)
    note: str = "Pictures are added once the test has failed."


class FailureFolder:
    """Where one game's failure is kept. It is named after the test, so a rerun replaces it."""

    def __init__(self, parent: Path, game: str) -> None:
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        self._title = test or Path(game).name
        identity = test or f"{game} {os.getpid()}"
        _games_by_test[identity] += 1
        digest = hashlib.sha256(os.fsencode(f"{identity} {_games_by_test[identity]}")).hexdigest()
        words = re.sub(r"\W+", "-", self._title.rpartition("::")[2], flags=re.ASCII).strip("-")
        self.path = parent.absolute() / f"{words[:60]}-{digest[:8]}"
        self._game = str(Path(game).absolute())

    def write(self, evidence: Evidence, driver: Driver, recording: Path) -> str:
        """Returns the lines that tell where things are."""
        from tickbridge.testing.maps.page import templates

        command = self._replay_command(driver)
        template = templates().get_template("scripted/failure.html")
        page = template.render(
            title=self._title, evidence=evidence, command=command, output=driver.hub.output()
        )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            hide_from_godot(self.path, [_PAGE, _RECORDING])
            (self.path / ".gitignore").write_text("*\n", encoding="utf-8")
            shutil.copyfile(recording, self.path / _RECORDING)
            (self.path / _PAGE).write_text(printable(page), encoding="utf-8")
        except OSError as error:
            return f"The failure's page cannot be written to {self.path}: {error.strerror}."
        return f"Steps and pictures: {self.path / _PAGE}\nReplay: {command}"

    def remove(self) -> None:
        """Removes what a failure has left, and nothing else."""
        if self.path.is_dir():
            with suppress(OSError):
                for name in (_PAGE, _RECORDING, ".gdignore", ".gitignore"):
                    (self.path / name).unlink(missing_ok=True)
                self.path.rmdir()

    def _replay_command(self, driver: Driver) -> str:
        words = ["tickbridge", "replay", str(self.path / _RECORDING), "--launch", self._game]
        words += [f"--ignore-error={text}" for text in driver.run.ignore_errors]
        words += [f"--allow={permission}" for permission in driver.run.allow]
        if driver.run.saves:  # A recording holds only small ones itself.
            words += ["--saves", str(Path(driver.run.saves).expanduser().absolute())]
        return command_line([*words, "--show"])


def add_pictures(evidence: Evidence, driver: Driver) -> None:
    """Plays the test again in a game that draws. If that cannot be done, the page says why."""
    evidence.note = ""
    entries = list(evidence.entries)
    turns = evidence.turns
    if evidence.loss:  # The last picture is then from before the step that ended the game.
        entries = entries[:-1]
        turns = entries[-1].turns if entries else 0
    try:
        with DrawnCopy(driver) as copy:
            deadline = monotonic() + _STEP_PICTURES_SECONDS
            for entry in entries[-_MOST_PICTURES:]:
                if monotonic() > deadline:
                    evidence.note = "The game draws slowly here, so some steps have no picture."
                    break
                copy.follow(entry.turns)
                if entry.end > entry.start and is_drawn_up_to_date(copy.driver):
                    entry.picture = _shrunk(copy.take_picture())
            copy.follow(turns)
            if entries and copy.driver.tick != entries[-1].end:
                evidence.note = "The game did not repeat itself, so the pictures may mislead."
            caption = "Before the last step" if evidence.loss else "When the test failed"
            evidence.pictures = {caption: _shrunk(copy.take_picture())} | evidence.pictures
    except BridgeError as error:
        evidence.note = f"Pictures are missing, since the game could not be drawn: {error}"


def _shrunk(picture: "Image.Image") -> "Image.Image":
    picture.thumbnail(_PICTURE_SIZE)
    return picture
