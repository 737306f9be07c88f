"""Plays a game again to draw its level, and to film its failures."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

import numpy as np
from PIL import Image

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.hub import Hub
from tickbridge.errors import BridgeError, NoBatchError
from tickbridge.recording import Recording
from tickbridge.recording.replayer import Replayer
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.display import has_display
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.godot_export import is_export
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import painting, surveyor
from tickbridge.testing.maps.clips import Clip, Still
from tickbridge.testing.maps.frame import Frame
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.marks import Mark, flatten

_MOST_CLIPS = 6
_FILMING_SECONDS = 120.0  # for all of a map's clips together
_FIRST_FRAME_SECONDS = 0.05
_NO_DISPLAY = (
    "There is no display, so the map has only collision shapes, and there are no clips. For "
    "pictures on Debian or Ubuntu: apt-get install xvfb libgl1 libgl1-mesa-dri"
)

_OnExchange = Callable[[int, Hub], None]


@dataclass
class LevelMap:
    """What a report shows of a level.

    Attributes:
        picture: With the heat and the marks. `None` if nothing has a place.
        clips: The moments before a failure.
        notes: What could not be drawn, and why.
    """

    marks: Sequence[Mark]
    frame: Frame | None = None
    picture: Image.Image | None = None
    clips: dict[Mark, list[Still]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def save_png(self, path: Path) -> None:
        """Writes nothing if there is no picture."""
        if self.picture:
            self.picture.save(path, "PNG")


def draw_map(
    run: RunSpec,
    heat: Heat,
    marks: Sequence[Mark],
    level: Path | None = None,
    level_exchange: int | None = None,
) -> LevelMap:
    """What goes wrong with the game becomes a note on the map, and is not raised.

    Args:
        level: A recording that comes to the level at `level_exchange`, by default its last.
            Without one, the level is drawn as the game starts.
    """
    studio = _Studio(run, heat, marks)
    with _unlogged():
        if _has_surveyor(run):
            studio.draw_level(level, level_exchange)
            studio.film_failures()
    return studio.finish()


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


class _OutOfTimeError(Exception):
    pass


class _Studio:
    def __init__(self, run: RunSpec, heat: Heat, marks: Sequence[Mark]) -> None:
        parameters = {**run.parameters, "tickbridge.tools": 1}
        self._run = replace(run, parameters=parameters, instances=1, show=False, game_output=False)
        self._heat = heat
        self._map = LevelMap(marks)
        self._visited = heat.cells()[0]
        placed = [flatten(mark.position) for mark in marks if mark.position is not None]
        self._marked = np.concatenate([flatten(()), *placed])
        heights = np.concatenate([self._visited, self._marked])[:, 2]
        self._dimensions = (2 if np.isnan(heights).mean() > 0.5 else 3) if len(heights) else None
        self._outlines: surveyor.Outlines | None = None
        self._photograph: Image.Image | None = None
        self._draws = has_display() or shutil.which("Xvfb") is not None

    def draw_level(self, level: Path | None, exchange: int | None) -> None:
        if not self._draws:
            self._map.notes.append(_NO_DISPLAY)
        while self._dimensions is not None:
            try:
                return self._visit_level(level, exchange)
            except BridgeError as error:
                lacking = "picture" if self._draws else "collision shapes"
                self._map.notes.append(f"The game gave no {lacking}. {_first_line(error)}")
                if not self._draws:
                    break
                self._draws = False
        return None

    def _visit_level(self, level: Path | None, exchange: int | None) -> None:
        if level is None:
            run = self._run_for_pictures(has_cameras=False)
            with open_hub(run, Watch(run, strict=False, quiet=True), drawn=self._draws) as hub:
                # Godot draws nothing in 3D before its first frame. The game may have no agents.
                with suppress(NoBatchError):
                    batches = hub.receive(_FIRST_FRAME_SECONDS)
                    hub.send(dict.fromkeys(batches, Actions(heuristic=True)))
                hub.commands()  # returns once the engine stands still again
                self._survey(hub)
            return
        recording = Recording(level)
        last = len(recording) - 1 if exchange is None else min(exchange, len(recording) - 1)
        surveyed = []

        def on_exchange(number: int, hub: Hub) -> None:
            if number == last:
                self._survey(hub)
                surveyed.append(number)

        self._replay(recording, None, last, on_exchange)
        if not surveyed:
            raise BridgeError("The game ended before it came to the level.")

    def _survey(self, hub: Hub) -> None:
        outlines = self._outlines = surveyor.read_outlines(hub, self._dimensions)
        frame = Frame.around(outlines.dimensions, outlines.extent, self._visited, self._marked)
        frame = self._map.frame = replace(frame, ceiling=outlines.lift(frame.ceiling))
        if self._draws:
            self._photograph = surveyor.photograph(hub, frame)

    def film_failures(self) -> None:
        failures = [mark for mark in self._map.marks if mark.is_failure and mark.recording]
        if not self._draws:
            return
        if len(failures) > _MOST_CLIPS:
            self._map.notes.append(f"Only the first {_MOST_CLIPS} failures have a clip.")
        by_replay = defaultdict(list)
        for mark in failures[:_MOST_CLIPS]:
            by_replay[mark.recording, mark.engine].append(mark)
        deadline = monotonic() + _FILMING_SECONDS
        for (path, engine), marks in by_replay.items():
            assert path is not None
            try:
                self._film(Recording(path), engine, marks, deadline)
            except BridgeError as error:
                self._map.notes.append(f"{path.name} could not be filmed. {_first_line(error)}")
            except _OutOfTimeError:
                self._map.notes.append(f"Filming was stopped after {_FILMING_SECONDS:g} s.")
                return

    def _film(
        self, recording: Recording, engine: int | None, marks: list[Mark], deadline: float
    ) -> None:
        last = len(recording) - 1
        clips = {
            mark: Clip(
                mark, min(last if mark.exchange is None else mark.exchange, last), self._map.frame
            )
            for mark in marks
        }
        self._map.clips |= {mark: clip.stills for mark, clip in clips.items()}

        def on_exchange(exchange: int, hub: Hub) -> None:
            if monotonic() > deadline:
                raise _OutOfTimeError
            for clip in clips.values():
                clip.film(exchange, hub)

        until = max(clip.last_exchange for clip in clips.values())
        if self._replay(recording, engine, until, on_exchange):
            self._map.notes.append(
                f"The game did not repeat {recording.path.name} exactly, so a clip of it may show "
                "something else than the failure."
            )

    def _replay(
        self, recording: Recording, engine: int | None, until: int, on_exchange: _OnExchange
    ) -> bool:
        """Returns whether the game differed."""
        sensors = [sensor for spec in recording.behaviors.values() for sensor in spec.sensors]
        run = self._run_for_pictures(any(sensor.kind == "image" for sensor in sensors))
        replayer = Replayer(
            recording,
            run,
            watch=Watch(run, strict=False, quiet=True),
            drawn=self._draws,
            on_exchange=on_exchange,
            on_difference=lambda difference: True,
        )
        return replayer.run(engine=engine or 0, until=until) is not None

    def _run_for_pictures(self, has_cameras: bool) -> RunSpec:
        """In software, the other renderers take many times as long to start."""
        is_free = not (has_cameras or has_display())
        return replace(self._run, renderer="compatibility") if is_free else self._run

    def finish(self) -> LevelMap:
        if self._dimensions is None:
            return self._map
        frame = self._map.frame or Frame.around(
            self._dimensions, flatten(()), self._visited, self._marked
        )
        photograph = self._photograph
        drawn = photograph.getbbox() if photograph else None
        # Unseen walls often reach far beyond a level. A few sprites alone do not show its size.
        if photograph and drawn and drawn[2] - drawn[0] > photograph.width / 2:
            box = frame.find_crop(drawn, np.concatenate([self._visited, self._marked]))
            frame, photograph = frame.crop(box), photograph.crop(box)
        picture = painting.paint_outlines(frame, self._outlines)
        if photograph:
            painting.paint_photograph(picture, frame, photograph)
        painting.paint_heat(picture, frame, self._heat)
        painting.paint_marks(picture, frame, self._map.marks)
        self._map.frame, self._map.picture = frame, picture
        return self._map


def _first_line(error: BridgeError) -> str:
    return str(error).partition("\n")[0]
