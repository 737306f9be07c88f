"""Has a running game draw itself, through the commands of the addon's `maps/surveyor.gd`."""

from dataclasses import dataclass
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tickbridge.bridge.hub import Hub
from tickbridge.testing.maps.frame import Frame, Points
from tickbridge.testing.maps.marks import Position

PARAMETER = "tickbridge.tools"  # asks a game for these commands, which a release export has too
FIXED, MOVING, AREA = range(3)
_MOST_LIFT, _CLEARANCE = 2.5, 0.1  # metres
_LEAST_SECONDS = 10.0  # for a picture that was begun just before the deadline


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


class Surveyor:
    """Of a game that stands still. It gives up on an answer soon after the deadline."""

    def __init__(self, hub: Hub, deadline: float) -> None:
        self._hub = hub
        self._deadline = deadline

    def read_outlines(self, dimensions: int) -> Outlines:
        found = self._call("outline", dimensions)
        corners = np.asarray(found["corners"], np.float64).reshape(-1, 2)
        corners = np.nan_to_num(corners, False, 0, 0, 0)
        counts, kinds = np.asarray(found["counts"], int), np.asarray(found["kinds"], np.int32)
        heights = np.asarray(found["heights"], np.float64).reshape(-1, 2)
        # Areas, such as one that catches what falls, often reach far beyond a level.
        counted = np.repeat(kinds == FIXED if (kinds == FIXED).any() else kinds >= 0, counts)
        extent = np.column_stack([corners, np.repeat(heights[:, 1], counts)])[counted]
        if found["dimensions"] == 2 and not (kinds == FIXED).any():
            extent = np.column_stack([np.reshape(found["screen"], (2, 2)), np.zeros(2)])
        polygons = np.split(corners, np.cumsum(counts))[:-1]
        return Outlines(found["dimensions"], polygons, kinds, heights, extent)

    def photograph(self, frame: Frame) -> Image.Image:
        """It is clear where the level has nothing."""
        view = frame.dimensions, frame.start.tolist(), frame.end.tolist(), frame.size, frame.ceiling
        return _image(self._call("photograph", *view))

    def read_tick_rate(self) -> int:
        return int(self._call("get_tick_rate"))

    def take_screenshot(self, place: Position | None = None) -> Screenshot:
        known = [] if place is None else [float(x) for x in place if not np.isnan(x)]
        shot = self._call("take_screenshot", known)
        return Screenshot(_image(shot).convert("RGB"), shot["at"] and tuple(shot["at"]))

    def _call(self, command: str, *arguments: Any) -> Any:
        seconds = max(self._deadline - monotonic(), _LEAST_SECONDS)
        return self._hub.call(f"tickbridge.{command}", *arguments, timeout=seconds)


def _image(picture: dict[str, Any]) -> Image.Image:
    return Image.frombytes("RGBA", tuple(picture["size"]), picture["pixels"])
