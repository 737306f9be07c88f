"""The map of one level: what a game gives for it, and how it is put together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from tickbridge.testing.maps import painting
from tickbridge.testing.maps.cues import Cue, RouteCue
from tickbridge.testing.maps.frame import Frame
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.marks import Mark, flatten
from tickbridge.testing.maps.playback import Pause
from tickbridge.testing.maps.surveyor import Outlines


class LevelMap:
    """Give it to a `Studio` for the level's shapes and picture, and then `paint` it.

    Args:
        cue: A moment at which the level is built. By default it is the game's start.
        scene: The level's. If the game is in another at the cue, nothing of that is drawn.

    Attributes:
        dimensions: `None` if nothing has a place, and then there is no picture.
        picture: With the heat and the marks.
    """

    lead_in = 0.0

    def __init__(
        self, heat: Heat, marks: Sequence[Mark], cue: Cue | None = None, scene: str | None = None
    ) -> None:
        self.heat = heat
        self.marks = marks
        self.cue = cue or RouteCue()
        self.scene = scene
        self.frame: Frame | None = None
        self.picture: Image.Image | None = None
        placed = [(flatten(m.position), m.kind) for m in marks if m.position is not None]
        # The frame makes room for a mark, but not for the end of a fall.
        falls = [place for place, kind in placed if kind == "out_of_world"]
        others = [place for place, kind in placed if kind != "out_of_world"]
        self._visited = np.concatenate([heat.cells()[0], *falls])
        self._marked = np.concatenate([flatten(()), *others])
        heights = np.concatenate([self._visited, self._marked])[:, 2]
        self.dimensions = (2 if np.isnan(heights).mean() > 0.5 else 3) if len(heights) else None
        self._outlines: Outlines | None = None
        self._photograph: Image.Image | None = None

    def take(self, pause: Pause, is_cue: bool) -> None:
        assert self.dimensions is not None
        if not pause.shows(self.scene):
            return
        outlines = self._outlines = pause.surveyor.read_outlines(self.dimensions)
        frame = Frame.around(self.dimensions, outlines.extent, self._visited, self._marked)
        self.frame = replace(frame, ceiling=outlines.lift(frame.ceiling))
        if pause.draws:
            self._photograph = pause.surveyor.photograph(self.frame)

    def paint(self) -> None:
        if self.dimensions is None:
            return
        frame = self.frame or Frame.around(
            self.dimensions, flatten(()), self._visited, self._marked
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
        painting.paint_heat(picture, frame, self.heat)
        painting.paint_marks(picture, frame, self.marks)
        self.frame, self.picture, self._photograph = frame, picture, None
