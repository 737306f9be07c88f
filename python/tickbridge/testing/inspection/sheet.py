"""A picture of what cameras and grids have seen: a row a camera or a channel, a column a moment."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from tickbridge.common.files import write_if_different
from tickbridge.common.output_folder import hide_from_godot
from tickbridge.errors import InputError
from tickbridge.testing.inspection.ranges import BehaviorRanges, SensorRange

MOST_CHANNELS = 16
_TILE = 160  # pixels; a smaller frame is enlarged toward this by a whole factor
_GAP = 12
_LINE = 20
_BACKGROUND = (44, 48, 58)
_CELL_BORDER = (70, 70, 70)
_TEXT = (235, 235, 235)
_LEAST_RULED_CELL = 6


@dataclass(frozen=True)
class _Row:
    title: str
    tiles: list[tuple[int, Image.Image]]  # each with the number of its decision


def draw_sheet(behaviors: Iterable[BehaviorRanges]) -> Image.Image | None:
    """None if no sensor of rank 3 has observed."""
    rows = [
        row
        for behavior in behaviors
        for sensor in behavior.sensors
        if sensor.samples
        for row in _rows(behavior.spec.name, sensor)
    ]
    if not rows:
        return None
    font = ImageFont.load_default(14)
    column = max(_TILE, *(row.tiles[0][1].width for row in rows)) + _GAP
    width = max(max(len(row.tiles) * column, int(font.getlength(row.title)) + _GAP) for row in rows)
    heights = [row.tiles[0][1].height + 2 * _LINE + _GAP for row in rows]
    sheet = Image.new("RGB", (width + _GAP, sum(heights) + _GAP), _BACKGROUND)
    draw = ImageDraw.Draw(sheet)
    top = _GAP
    for row, height in zip(rows, heights, strict=True):
        draw.text((_GAP, top), row.title, _TEXT, font)
        for index, (decision, tile) in enumerate(row.tiles):
            left = _GAP + index * column
            sheet.paste(tile, (left, top + _LINE))
            draw.text((left, top + _LINE + tile.height + 2), f"decision {decision}", "gray", font)
        top += height
    return sheet


def save_sheet(sheet: Image.Image, path: Path) -> None:
    """An earlier one stays whole if this cannot be written."""
    sheet.save(data := io.BytesIO(), "PNG")
    try:
        hide_from_godot(path.parent, [path.name])
        write_if_different(path, data.getvalue())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def is_sheet(path: Path) -> bool:
    """Every sheet has a margin of the background's colour at its top."""
    try:
        with Image.open(path) as image:
            margin = image.crop((0, 0, image.width, _GAP))
            return margin.getcolors(1) == [(image.width * _GAP, _BACKGROUND)]
    except (OSError, Image.DecompressionBombError):
        return False


def _rows(behavior: str, sensor: SensorRange) -> Iterator[_Row]:
    spec = sensor.spec
    channels = spec.frame_shape[2]
    title = f"{behavior} / {spec.name} {list(spec.frame_shape)}"
    if spec.kind == "image" and channels in (1, 3, 4):
        yield _Row(title, [(at, _enlarge(frame[..., :3])) for at, frame in sensor.samples])
        return
    for channel in range(min(channels, MOST_CHANNELS)):
        black = min(0.0, float(sensor.least[..., channel].min()))
        white = max(1.0, float(sensor.greatest[..., channel].max()))
        tiles = [
            (at, _rule(_enlarge((frame[..., [channel]] - black) / (white - black)), frame.shape[0]))
            for at, frame in sensor.samples
        ]
        shades = f"black is {black:.4g}, white is {white:.4g}"
        if channel + 1 == MOST_CHANNELS < channels:
            shades += f"; the other {channels - MOST_CHANNELS:,} channels are not drawn"
        yield _Row(f"{title}, channel {channel} of {channels}: {shades}", tiles)


def _enlarge(values: NDArray[np.floating]) -> Image.Image:
    """From `(h, w, 1)` or `(h, w, 3)` within 0 to 1."""
    height, width = values.shape[:2]
    pixels = np.broadcast_to(np.rint(values.clip(0, 1) * 255), (height, width, 3))
    scale = max(1, _TILE // max(height, width))
    image = Image.fromarray(pixels.astype(np.uint8))
    return image.resize((width * scale, height * scale), Image.Resampling.NEAREST)


def _rule(tile: Image.Image, rows: int) -> Image.Image:
    cell = tile.height // rows
    if cell >= _LEAST_RULED_CELL:
        draw = ImageDraw.Draw(tile)
        for x in range(cell, tile.width, cell):
            draw.line((x, 0, x, tile.height), _CELL_BORDER)
        for y in range(cell, tile.height, cell):
            draw.line((0, y, tile.width, y), _CELL_BORDER)
    return tile
