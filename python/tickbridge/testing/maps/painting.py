"""Paints a map: the level, the heat over it, and then the trails and the marks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance, ImageFont

from tickbridge.testing.maps.frame import Frame, Points
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.marks import Mark, flatten
from tickbridge.testing.maps.surveyor import AREA, FIXED, Outlines

FAILURE = (235, 45, 60)
_UNCONFIRMED, _REACHED, _MISSED = (176, 120, 0), (60, 220, 120), (255, 90, 220)
_WHITE, _INK = (255, 255, 255), (16, 20, 28)
_GROUND, _LOW, _HIGH = (24, 28, 36), (62, 70, 84), (150, 160, 176)
_MOVING, _AREA = (196, 170, 130), (110, 150, 200)
# From seldom to often. The legend in page.css has the same colours.
_HEAT = np.array([(40, 110, 255, 0), (40, 140, 255, 50), (70, 215, 230, 95), (255, 230, 80, 165)])
_HEAT_STOPS = (0, 0.15, 0.55, 1)
_HEAT_PIXEL = 4  # of the picture's
_FINE = 2  # Pillow smooths no edges, so marks are drawn this many times as large.
_POINTER = ((0, 0), (0, 21), (5, 16), (9, 24), (12, 23), (9, 15), (15, 15))
_RADIUS = 18  # of a failure's mark, in pixels


def paint_outlines(frame: Frame, outlines: Outlines | None) -> Image.Image:
    """In 3D, the higher a thing is, the lighter."""
    picture = Image.new("RGB", frame.size, _GROUND)
    if outlines is None or not outlines.polygons:
        return picture
    pen = ImageDraw.Draw(picture)
    bottoms, tops = outlines.heights.T
    is_flat = frame.dimensions == 2
    tops = np.minimum(tops, frame.ceiling)
    shades = np.ones(len(tops)) * 0.6 if is_flat else (tops - tops.min()) / (np.ptp(tops) or 1)
    for index in np.lexsort((tops, outlines.kinds)):
        if not is_flat and bottoms[index] > frame.ceiling:
            continue
        # Pillow's coordinates overflow far outside the picture.
        corners = frame.to_pixels(outlines.polygons[index]).clip(-1e6, 1e6).ravel().tolist()
        kind = outlines.kinds[index]
        if kind == AREA:
            pen.line(corners + corners[:2], _AREA)
            continue
        shade = np.add(_LOW, np.subtract(_HIGH, _LOW) * shades[index]).astype(int)
        colour = tuple(shade.tolist()) if kind == FIXED else _MOVING
        pen.polygon(corners, colour)
        pen.line(corners + corners[:2], colour, 2)
    return picture


def paint_photograph(picture: Image.Image, frame: Frame, photograph: Image.Image) -> None:
    """Dimly, so that the heat and the marks stand out from a game's own colours.

    The outlines stay where it is clear, as at a wall that the ceiling cuts. In 3D they also shine
    through, since a picture from above shows little of heights.
    """
    dimmed = ImageEnhance.Color(photograph.convert("RGB")).enhance(0.7)
    dimmed = ImageEnhance.Brightness(dimmed).enhance(0.7)
    if frame.dimensions == 3:
        dimmed = Image.blend(dimmed, picture, 0.25)
    picture.paste(dimmed, mask=photograph.getchannel("A"))


def paint_heat(picture: Image.Image, frame: Frame, heat: Heat) -> None:
    places, visits = heat.cells()
    width, height = frame.size
    across, down = frame.to_pixels(places).T
    bins = height // _HEAT_PIXEL, width // _HEAT_PIXEL
    grid = np.histogram2d(down, across, bins, [(0, height), (0, width)], weights=visits)[0]
    if not grid.any():
        return
    spread = np.clip(heat.cell_size * frame.scale / _HEAT_PIXEL, 2, 12)
    density = _blur(grid, spread)
    # On a scale of logarithms, since a start is visited far more often than anywhere else.
    level = np.log1p(density * 4 / visits.min())
    level /= np.quantile(level[grid > 0], 0.995)
    colours = np.dstack([np.interp(level, _HEAT_STOPS, channel) for channel in _HEAT.T])
    layer = Image.fromarray(colours.astype(np.uint8)).resize(frame.size, Image.Resampling.BICUBIC)
    picture.paste(layer, mask=layer)


def _blur(grid: NDArray[np.float64], spread: float) -> NDArray[np.float64]:
    """A Gaussian blur under which a lone visit keeps its height."""
    rows, columns = (
        np.exp(-0.5 * (np.subtract.outer(np.arange(n), np.arange(n)) / spread) ** 2)
        for n in grid.shape
    )
    blurred: NDArray[np.float64] = rows @ grid @ columns
    return blurred


def locate(frame: Frame, mark: Mark) -> Points | None:
    """The mark's pixel. One that is off the picture stands at its edge."""
    place = flatten(() if mark.position is None else mark.position)
    if not len(place):
        return None
    return frame.to_pixels(place[0]).clip(_RADIUS + 2, np.subtract(frame.size, _RADIUS + 2))


def paint_marks(picture: Image.Image, frame: Frame, marks: Sequence[Mark]) -> None:
    layer = Image.new("RGBA", (picture.width * _FINE, picture.height * _FINE))
    pen = ImageDraw.Draw(layer)
    failures = [mark for mark in marks if mark.is_failure]
    for mark in failures:
        for stroke in _strokes(frame, mark):
            for colour, width in ((_WHITE, 5), (FAILURE, 3)):
                pen.line((stroke * _FINE).ravel().tolist(), colour, width * _FINE, "curve")
    for mark in marks:
        if not mark.is_failure and (at := locate(frame, mark)) is not None:
            is_reached = mark.kind == "target"
            _disc(pen, at, 18, None, _INK, 6)
            _disc(pen, at, 17, None, _REACHED if is_reached else _MISSED, 4)
            if not is_reached:
                for slant in ((11, 11), (11, -11)):
                    ends = np.concatenate([at - slant, at + slant]) * _FINE
                    pen.line(ends.tolist(), _MISSED, 3 * _FINE)
    for mark in reversed(failures):
        if (at := locate(frame, mark)) is not None:
            _disc(pen, at, _RADIUS, FAILURE if mark.confirmed else _UNCONFIRMED, _WHITE, 2)
            middle = tuple(at * _FINE)
            font = ImageFont.load_default((22 if mark.number < 100 else 15) * _FINE)
            pen.text(middle, str(mark.number), _WHITE, font, "mm", stroke_width=1)
    layer = layer.resize(picture.size, Image.Resampling.LANCZOS)
    picture.paste(layer, mask=layer)


def paint_ring(image: Image.Image, at: tuple[float, float]) -> None:
    """Points out a place on a screenshot, from 0 to 1 each way."""
    x, y = at[0] * image.width, at[1] * image.height
    ImageDraw.Draw(image).ellipse((x - 24, y - 24, x + 24, y + 24), None, FAILURE, 2)


def paint_pointer(image: Image.Image, at: tuple[float, float]) -> None:
    """The system draws the mouse's arrow, so a screenshot lacks it."""
    corners = np.add(_POINTER, np.multiply(at, image.size)).ravel().tolist()
    ImageDraw.Draw(image).polygon(corners, _WHITE, _INK)


def _strokes(frame: Frame, mark: Mark) -> list[Points]:
    """A trail, broken where the player was moved at once, as by a respawn."""
    pixels = frame.to_pixels(flatten(mark.trail)).clip(-1e4, 1e4)
    steps = np.linalg.norm(np.diff(pixels, axis=0), axis=1)
    if not steps.any():
        return []
    leaps = steps > max(10 * np.median(steps[steps > 0]), 60)
    return [part for part in np.split(pixels, np.flatnonzero(leaps) + 1) if len(part) > 1]


def _disc(
    pen: ImageDraw.ImageDraw,
    at: Points,
    radius: int,
    fill: tuple[int, int, int] | None,
    rim: tuple[int, int, int],
    width: int,
) -> None:
    box = np.concatenate([at - radius, at + radius]) * _FINE
    pen.ellipse(box.tolist(), fill, rim, width * _FINE)
