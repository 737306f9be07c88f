"""Takes a report's pictures in as few games as it can, and in bounded time."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic

from tickbridge.errors import BridgeError, EngineLostError
from tickbridge.running.launcher.display import has_display
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.godot_export import is_export
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import surveyor
from tickbridge.testing.maps.clips import Clip, Still
from tickbridge.testing.maps.cues import Cue, RecordingCue, RouteCue
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.level_map import LevelMap
from tickbridge.testing.maps.marks import Mark
from tickbridge.testing.maps.playback import OutOfTimeError, Playback, Shot

MOST_CLIPS = 6
MOST_SECONDS = 120.0  # for all of a report's pictures together

_NO_DISPLAY = (
    "There is no display, so there are no pictures or clips, and a map has only collision shapes. "
    "For pictures on Debian or Ubuntu: apt-get install xvfb libgl1 libgl1-mesa-dri"
)


@dataclass
class DrawnMap:
    """One level, with the moments before each failure, and notes on what could not be drawn."""

    level: LevelMap
    clips: dict[Mark, list[Still]]
    notes: list[str]


def draw_map(run: RunSpec, heat: Heat, marks: Sequence[Mark], cue: Cue | None = None) -> DrawnMap:
    """Plays the game again for a `LevelMap`, and for clips of its first failures."""
    level = LevelMap(heat, marks, cue)
    failures = [mark for mark in marks if mark.is_failure and mark.cue]
    clips = {mark: Clip(mark, level) for mark in failures[:MOST_CLIPS]}
    notes = Studio(run).shoot([level], list(clips.values()))
    if len(failures) > MOST_CLIPS and any(clip.stills for clip in clips.values()):
        notes.append(f"Only the first {MOST_CLIPS} failures have a clip.")
    return DrawnMap(
        level, {mark: clip.stills for mark, clip in clips.items() if clip.stills}, notes
    )


class Studio:
    """What goes wrong with the game becomes a note, and is not raised."""

    def __init__(self, run: RunSpec, seconds: float = MOST_SECONDS) -> None:
        self._run = replace(
            run,
            parameters={**run.parameters, surveyor.PARAMETER: 1},
            instances=1,
            show=False,
            game_output=False,
            coverage=False,
        )
        self._seconds = seconds
        self._deadline = 0.0
        self._draws = has_display() or shutil.which("Xvfb") is not None
        self._notes: list[str] = []

    def shoot(self, levels: Sequence[LevelMap], pictures: Sequence[Shot]) -> list[str]:
        """Paints the levels, and takes the pictures, the earlier first. Returns the notes."""
        self._deadline = monotonic() + self._seconds
        placed = [level for level in levels if level.dimensions]
        if (placed or pictures) and _has_surveyor(self._run):
            if not self._draws:
                self._notes.append(_NO_DISPLAY)
            try:
                with _unlogged():
                    self._shoot(placed, pictures)
            except OutOfTimeError:
                self._notes.append(
                    f"Drawing was stopped after {self._seconds:g} s, so some pictures are missing."
                )
        for level in placed:
            level.paint()
        return list(dict.fromkeys(self._notes))

    def _shoot(self, levels: Sequence[LevelMap], pictures: Sequence[Shot]) -> None:
        waiting: list[Shot] = [*levels, *(pictures if self._draws else ())]
        has_drawn = False
        while waiting:
            cue, shots = _next_game(waiting)
            playback = Playback(self._run, shots, self._draws, self._deadline)
            error = self._play(playback, cue)
            has_drawn = has_drawn or playback.has_paused
            if error and self._draws and not has_drawn:
                self._notes.append(f"The game gave no picture. {_first_line(error)}")
                self._draws, waiting = False, [*levels]
                continue
            waiting = [shot for shot in waiting if shot not in shots]
            # A clip of a crash ends with the game.
            missed = [shot for shot in playback.waiting if not isinstance(shot, Clip)]
            if error and (missed or not isinstance(error, EngineLostError)):
                lacking = "A picture is" if self._draws else "The collision shapes are"
                self._notes.append(f"{lacking} missing. {_first_line(error)}")
            elif missed:
                self._notes.append("The game ended before it came to a level.")
            elif playback.has_differed:
                played = cue.path.name if isinstance(cue, RecordingCue) else "a route"
                self._notes.append(
                    f"The game did not repeat {played} exactly, so a picture may show something "
                    "else than was found."
                )

    def _play(self, playback: Playback, cue: Cue) -> BridgeError | None:
        if monotonic() > self._deadline:
            raise OutOfTimeError
        try:
            playback.play(cue)
        except BridgeError as error:
            if monotonic() > self._deadline:
                raise OutOfTimeError from error
            return error
        return None


def _next_game(shots: Sequence[Shot]) -> tuple[Cue, list[Shot]]:
    """Of the cues that lead past the first shot, the one that serves most, with those it serves."""

    def served(cue: Cue) -> list[Shot]:
        return [shot for shot in shots if _lies_on(shot.cue, cue)]

    cues = [shot.cue for shot in shots if _lies_on(shots[0].cue, shot.cue)]
    best = max(cues, key=lambda cue: len(served(cue)))
    return best, served(best)


def _lies_on(cue: Cue, other: Cue) -> bool:
    if isinstance(cue, RouteCue):
        return isinstance(other, RouteCue) and cue.lies_on(other)
    return isinstance(other, RecordingCue) and cue.lies_on(other)


def _has_surveyor(run: RunSpec) -> bool:
    try:
        return bool(run.game and (find_game(run).project or is_export(Path(run.game))))
    except (BridgeError, OSError):
        return False


@contextmanager
def _unlogged() -> Iterator[None]:
    """A game would give the warnings that it gave when it was played once more."""

    def refuse(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("tickbridge")
    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)


def _first_line(error: BridgeError) -> str:
    return str(error).partition("\n")[0]
