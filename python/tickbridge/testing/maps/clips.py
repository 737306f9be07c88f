"""Pictures of the game's screen: one of a moment, or a clip of the seconds before a failure."""

from math import ceil
from time import monotonic
from typing import NamedTuple

from PIL import Image

from tickbridge.testing.maps import painting
from tickbridge.testing.maps.cues import Cue
from tickbridge.testing.maps.level_map import LevelMap
from tickbridge.testing.maps.marks import Mark, flatten
from tickbridge.testing.maps.playback import STILLS_A_SECOND, Pause

_SIZE = (640, 480)  # at most
_SECONDS = 2.0  # of the game's, that a clip covers
_FILMING_SECONDS = 6.0  # for one clip. A game that draws slowly then gets only its last still.


class Still(NamedTuple):
    image: Image.Image
    seconds: float  # of the game's time, from its start


class ScreenPicture:
    """It takes none if the game has come to another scene than `scene`."""

    lead_in = 0.0

    def __init__(self, cue: Cue, scene: str | None = None) -> None:
        self.cue = cue
        self.image: Image.Image | None = None
        self._scene = scene

    def take(self, pause: Pause, is_cue: bool) -> None:
        if pause.shows(self._scene):
            self.image = _fitted(pause.surveyor.take_screenshot().image)


class Clip:
    """It shows the game's screen. If the mark's agent is not on that, it follows the agent.

    Args:
        level: Where to follow the agent.
        is_still: Take only the last picture.
    """

    def __init__(self, mark: Mark, level: LevelMap | None = None, is_still: bool = False) -> None:
        assert mark.cue is not None
        self.cue = mark.cue
        self.lead_in = 0.0 if is_still else _SECONDS
        self.stills: list[Still] = []
        self._mark = mark
        self._level = level
        self._follows = False
        self._spent = 0.0

    def take(self, pause: Pause, is_cue: bool) -> None:
        since = pause.seconds - self.stills[-1].seconds if self.stills else _SECONDS
        if not is_cue and (since < 0.9 / STILLS_A_SECOND or self._spent > _FILMING_SECONDS):
            return
        place = self._mark.position if is_cue else None
        if self._mark.places and pause.exchange is not None:
            place = self._mark.places.get(pause.exchange)
            if place is None:  # It is another episode's, or another agent's.
                return
        started = monotonic()
        frame = self._level.frame if self._level and self._mark.places else None
        if not self._follows:
            image, at = pause.surveyor.take_screenshot(place)
            self._follows = not self.stills and at is None and None not in (place, frame)
        if self._follows and frame and place is not None:
            close_up = frame.close_up(flatten(place)[0], _SIZE)
            image, at = pause.surveyor.photograph(close_up).convert("RGB"), (0.5, 0.5)
        image = _fitted(image)
        if at:
            painting.paint_ring(image, at)
        if pointer := pause.find_pointer():
            painting.paint_pointer(image, pointer)
        if self.stills:  # The first picture waits for every shader to be compiled.
            self._spent += monotonic() - started
        if not since:
            self.stills.pop()
        self.stills.append(Still(image, pause.seconds))


def _fitted(image: Image.Image) -> Image.Image:
    """A small screen is most often pixel art, which a browser would blur as it enlarges it."""
    times = max(min(ceil(_SIZE[0] / image.width), ceil(_SIZE[1] / image.height)), 1)
    image = image.resize((image.width * times, image.height * times), Image.Resampling.NEAREST)
    image.thumbnail(_SIZE)
    return image
