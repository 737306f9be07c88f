"""Chooses the part of a level that a map shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

_LARGEST_SIZE = (1600, 1200)  # pixels
_MOST_ELONGATED = 6  # one side over the other
_HEADROOM = 2.5  # metres
_SMALLEST_SIDE = {2: 256.0, 3: 4.0}  # by dimensions: in pixels, or metres

Points = NDArray[np.float64]
Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


@dataclass(frozen=True, eq=False)
class Frame:
    """A rectangle of the world, and the picture that shows it.

    Attributes:
        start: The corner at the top left: x and y, or in 3D x and z.
        ceiling: In 3D, what is higher is left out, so that a roof hides nothing.
    """

    dimensions: int
    start: Points
    end: Points
    size: tuple[int, int]
    ceiling: float

    @classmethod
    def around(cls, dimensions: int, level: Points, visited: Points, marked: Points) -> Self:
        """Shows the level, but for a vast one only the part in use, and no endless fall.

        All three are rows as `flatten` gives them, and they are not all empty.
        """
        used = np.concatenate([visited, marked])
        if len(level):
            near = np.concatenate(
                [_within(visited, *_bounds(level, 0.25)), _within(marked, *_bounds(level, 2))]
            )
            # A level with no floor or walls says little of where the game is played.
            used = near if len(near) * 4 >= len(used) else used
        start, end = _bounds(np.concatenate([level, used]), 0.03)
        smallest = _SMALLEST_SIDE[dimensions]
        if len(used):
            low, high = _bounds(used, 0)
            reach = max(*(high - low), 6 * smallest)
            start, end = np.maximum(start, low - reach), np.minimum(end, high + reach)
        sides = np.maximum(end - start, max(smallest, *(end - start) / _MOST_ELONGATED))
        scale = np.min(_LARGEST_SIZE / sides)
        width, height = np.round(sides * scale).astype(int).tolist()
        heights = used[:, 2] if len(used) else level[:, 2]
        ceiling = float(np.nan_to_num(heights, nan=-1e6).max()) + _HEADROOM
        middle = (start + end) / 2
        return cls(dimensions, middle - sides / 2, middle + sides / 2, (width, height), ceiling)

    def find_crop(self, drawn: Box, used: Points) -> Box:
        """The box of pixels around the drawn ones and the places in use, with a margin."""
        pixels = np.concatenate(
            [np.reshape(drawn, (2, 2)), self.to_pixels(used).clip(0, self.size)]
        )
        start, end = (corner.clip(0, self.size).astype(int) for corner in _bounds(pixels, 0.03))
        return start[0], start[1], end[0], end[1]

    def crop(self, box: Box) -> "Frame":
        start, end = self.start + np.reshape(box, (2, 2)) / self.scale
        size = int(box[2] - box[0]), int(box[3] - box[1])
        return Frame(self.dimensions, start, end, size, self.ceiling)

    def close_up(self, place: Points, size: tuple[int, int]) -> "Frame":
        """The surroundings of one row of `flatten`."""
        half = np.array(size) / size[0] * 2 * _SMALLEST_SIDE[self.dimensions]
        return Frame(self.dimensions, place[:2] - half, place[:2] + half, size, self.ceiling)

    @property
    def scale(self) -> float:
        """The picture's pixels for one unit of the world."""
        return float(self.size[0] / (self.end[0] - self.start[0]))

    def to_pixels(self, points: ArrayLike) -> Points:
        return (np.asarray(points, np.float64)[..., :2] - self.start) * self.scale


def _bounds(points: Points, margin: float) -> tuple[Points, Points]:
    start, end = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    grown = (end - start).max() * margin
    return start - grown, end + grown


def _within(points: Points, start: Points, end: Points) -> Points:
    inside: Points = points[((points[:, :2] >= start) & (points[:, :2] <= end)).all(axis=1)]
    return inside
