"""Maps as HTML, in pages that load nothing else and run no script."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from tickbridge.common.text import counted, number, printable
from tickbridge.errors import InputError
from tickbridge.testing.maps.clips import Still
from tickbridge.testing.maps.level_map import LevelMap
from tickbridge.testing.maps.marks import Position
from tickbridge.testing.maps.painting import locate

_STRIP_STILLS = 4
_LAST_STILL_MS = 1200


@cache
def templates() -> jinja2.Environment:
    """Names count from the folder of `tickbridge.testing`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tickbridge.testing", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=number, counted=counted, place=_place, embed=_embed, animate=_animate, strip=_strip
    )
    environment.globals.update(locate=locate)
    return environment


def write_page(path: Path, title: str, summary: Sequence[str], level_map: LevelMap) -> None:
    template = templates().get_template("maps/map_page.html")
    page = printable(template.render(title=title, summary=summary, level_map=level_map))
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _place(position: Position) -> str:
    return f"({', '.join(f'{round(x, 1) + 0:g}' for x in position if not np.isnan(x))})"


def _embed(image: Image.Image, quality: int = 75, **options: Any) -> str:
    file = io.BytesIO()
    image.save(file, "WEBP", quality=quality, **options)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def _animate(stills: Sequence[Still]) -> str:
    """At the game's speed, with a rest on the last still."""
    waits = [round(1000 * (after.seconds - still.seconds)) for still, after in pairwise(stills)]
    first, *rest = (still.image for still in stills)
    return _embed(first, 60, save_all=True, append_images=rest, duration=[*waits, _LAST_STILL_MS])


def _strip(stills: Sequence[Still]) -> list[Still]:
    chosen = np.linspace(0, len(stills) - 1, min(_STRIP_STILLS, len(stills))).round()
    return [stills[int(index)] for index in chosen]
