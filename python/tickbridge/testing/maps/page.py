"""Maps as HTML."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from tickbridge.common.page import page_templates
from tickbridge.testing.maps.clips import Still
from tickbridge.testing.maps.marks import place_text
from tickbridge.testing.maps.painting import locate

_STRIP_STILLS = 4
_LAST_STILL_MS = 1200


@cache
def templates() -> jinja2.Environment:
    """Names count from the folder of `tickbridge.testing`."""
    environment = page_templates("tickbridge.testing")
    environment.filters.update(place=place_text, embed=_embed, animate=_animate, strip=_strip)
    environment.globals.update(locate=locate)
    return environment


def _embed(image: Image.Image, quality: int = 75, width: int = 0, **options: Any) -> str:
    """As an address. With `width`, it is first shrunk to at most that."""
    if 0 < width < image.width:
        image = image.resize((width, max(image.height * width // image.width, 1)))
    file = io.BytesIO()
    image.save(file, "WEBP", quality=quality, **options)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def _animate(stills: Sequence[Still]) -> str:
    """At the game's speed, with a rest on the last still."""
    waits = [round(1000 * (after.seconds - still.seconds)) for still, after in pairwise(stills)]
    first, *rest = (still.image.resize(stills[0].image.size) for still in stills)
    return _embed(first, 55, save_all=True, append_images=rest, duration=[*waits, _LAST_STILL_MS])


def _strip(stills: Sequence[Still]) -> list[Still]:
    chosen = np.linspace(0, len(stills) - 1, min(_STRIP_STILLS, len(stills))).round()
    return [stills[int(index)] for index in chosen]
