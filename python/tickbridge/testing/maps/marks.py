"""The places that a map points at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.testing.maps.cues import Cue

Position = Sequence[float]  # x and y, or x, y and z


@dataclass(frozen=True, eq=False)
class Mark:
    """A target, or a failure.

    Attributes:
        kind: "target" if it was reached, "missed" if it was not, or else the kind of failure.
        number: Of a failure, on the map and on the page.
        trail: The places that led to it, oldest first.
        cue: The moment up to which a failure is filmed.
        command: Shows it in a window.
        confirmed: It came again in a fresh game.
        places: The agent's, by exchange. A clip then points it out among others.
    """

    kind: str
    label: str
    position: Position | None = None
    trail: Sequence[Position] | NDArray[np.floating] = ()
    cue: Cue | None = None
    text: str = ""
    command: str = ""
    confirmed: bool = True
    number: int = 1
    places: Mapping[int, Position] = field(default_factory=dict)

    @property
    def is_failure(self) -> bool:
        return self.kind not in ("target", "missed")


def place_text(position: Position) -> str:
    """Pixels are rounded to whole ones."""
    known = [number for number in position if not np.isnan(number)]
    digits = 0 if len(known) == 2 and max(map(abs, known)) > 50 else 1
    return f"({', '.join(f'{round(number, digits) + 0:g}' for number in known)})"


def flatten(places: ArrayLike) -> NDArray[np.float64]:
    """Rows of (across, down, height) on the map. In 2D, where z is absent or NaN, height is NaN.

    Places that are not finite are left out.
    """
    rows = np.atleast_2d(np.asarray(places, np.float64))
    flat = np.full((len(rows) if rows.size else 0, 3), np.nan)
    if rows.size:
        flat[:, :2] = rows[:, :2]
        if rows.shape[1] > 2:
            is_3d = ~np.isnan(rows[:, 2])
            flat[is_3d] = rows[is_3d][:, [0, 2, 1]]
    return flat.compress(np.isfinite(flat[:, :2]).all(axis=1) & ~np.isinf(flat[:, 2]), axis=0)
