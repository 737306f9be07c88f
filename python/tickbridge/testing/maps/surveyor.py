"""Has a running game draw itself, through the commands of the addon's `maps/surveyor.gd`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tickbridge.bridge.hub import Hub
from tickbridge.testing.maps.frame import Frame, Points
from tickbridge.testing.maps.marks import Position

FIXED, MOVING, AREA = range(3)
_MOST_LIFT, _CLEARANCE = 2.5, 0.1  # metres
_DRAWING_SECONDS = 180.0  # The first picture waits for every shader to be compiled.


@dataclass(frozen=True, eq=False)
class Outlines:
    """A level's collision shapes as polygons, seen from above in 3D.

    Attributes:
        kinds: `FIXED`, `MOVING` or `AREA`, for each polygon.
        heights: The bottom and the top of each.
        extent: Points that the level reaches to, as `flatten` gives them.
    """

    dimensions: int
    polygons: list[Points]
    kinds: NDArray[np.int32]
    heights: Points
    extent: Points

    def lift(self, ceiling: float) -> float:
        """Raises a ceiling a little, if it then cuts fewer shapes and still shows no roof."""
        bottoms, tops = self.heights[self.kinds == FIXED].T
        roof = bottoms[bottoms > ceiling].min(initial=ceiling + _MOST_LIFT)
        above = tops + _CLEARANCE
        return float(above[above < roof].max(initial=ceiling))


class Screenshot(NamedTuple):
    """`at` is where the place that was asked about shows, from 0 to 1 each way, if it does."""

    image: Image.Image
    at: tuple[float, float] | None


def read_outlines(hub: Hub, dimensions: int | None) -> Outlines:
    found = hub.call("tickbridge.outline", dimensions or 0)
    corners = np.nan_to_num(np.asarray(found["corners"], np.float64).reshape(-1, 2), False, 0, 0, 0)
    counts, kinds = np.asarray(found["counts"], int), np.asarray(found["kinds"], np.int32)
    heights = np.asarray(found["heights"], np.float64).reshape(-1, 2)
    # Areas, such as one that catches what falls, often reach far beyond a level.
    counted = np.repeat(kinds == FIXED if (kinds == FIXED).any() else kinds >= 0, counts)
    extent = np.column_stack([corners, np.repeat(heights[:, 1], counts)])[counted]
    if found["dimensions"] == 2 and not (kinds == FIXED).any():
        extent = np.column_stack([np.reshape(found["screen"], (2, 2)), np.zeros(2)])
    polygons = np.split(corners, np.cumsum(counts))[:-1]
    return Outlines(found["dimensions"], polygons, kinds, heights, extent)


def photograph(hub: Hub, frame: Frame) -> Image.Image:
    """It is clear where the level has nothing."""
    view = frame.dimensions, frame.start.tolist(), frame.end.tolist(), frame.size, frame.ceiling
    return _image(hub.call("tickbridge.photograph", *view, timeout=_DRAWING_SECONDS))


def read_tick_rate(hub: Hub) -> int:
    return int(hub.call("tickbridge.get_tick_rate"))


def take_screenshot(hub: Hub, place: Position | None) -> Screenshot:
    known = [] if place is None else [float(x) for x in place if not np.isnan(x)]
    shot = hub.call("tickbridge.take_screenshot", known, timeout=_DRAWING_SECONDS)
    return Screenshot(_image(shot).convert("RGB"), shot["at"] and tuple(shot["at"]))


def _image(picture: dict[str, Any]) -> Image.Image:
    return Image.frombytes("RGBA", tuple(picture["size"]), picture["pixels"])
