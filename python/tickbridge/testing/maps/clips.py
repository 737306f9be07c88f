"""Films the moments before a failure, while its recording is replayed."""

from typing import NamedTuple

from PIL import Image, ImageDraw

from tickbridge.bridge.hub import Hub
from tickbridge.testing.maps import surveyor
from tickbridge.testing.maps.frame import Frame
from tickbridge.testing.maps.marks import Mark, flatten
from tickbridge.testing.maps.painting import FAILURE

_SIZE = (480, 360)  # at most
_SECONDS = 2  # of the game's, that a clip covers
_STILLS_A_SECOND = 8


class Still(NamedTuple):
    image: Image.Image
    seconds: float  # of the game's time, from its start


class Clip:
    """Give it every exchange of the replay.

    It shows the game's screen. If the agent is not on that, it follows the agent instead.
    """

    def __init__(self, mark: Mark, last_exchange: int, frame: Frame | None) -> None:
        self.stills: list[Still] = []
        self.last_exchange = last_exchange
        self._mark = mark
        self._frame = frame
        self._follows = False
        self._next_tick = 2  # Godot draws nothing before its first frame.
        self._tick_rate = 0

    def film(self, exchange: int, hub: Hub) -> None:
        self._tick_rate = self._tick_rate or surveyor.read_tick_rate(hub)
        left, covered = self.last_exchange - exchange, _SECONDS * self._tick_rate
        if not 0 <= left <= covered:
            return
        tick = hub.engines[0].ticks
        if left and (tick < self._next_tick or left * tick / (exchange + 1) > covered):
            return
        place = self._mark.places.get(exchange)
        if self._mark.places and place is None:  # It is another episode's, or another agent's.
            return
        self._next_tick = tick + self._tick_rate // _STILLS_A_SECOND
        if not self._follows:
            image, at = surveyor.take_screenshot(hub, place)
            self._follows = not self.stills and at is None and place is not None
        if self._follows and self._frame and place is not None:
            close_up = self._frame.close_up(flatten(place)[0], _SIZE)
            image, at = surveyor.photograph(hub, close_up).convert("RGB"), (0.5, 0.5)
        image.thumbnail(_SIZE)
        if at:
            x, y = at[0] * image.width, at[1] * image.height
            ImageDraw.Draw(image).ellipse((x - 20, y - 20, x + 20, y + 20), None, FAILURE, 2)
        self.stills.append(Still(image, tick / self._tick_rate))
