"""The places that a map points at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

Position = Sequence[float]  # x and y, or x, y and z


@dataclass(frozen=True, eq=False)
class Mark:
    """A target, or a failure.

    Attributes:
        kind: "target" if it was reached, "missed" if it was not, or else the kind of failure.
        trail: The places that led to it, oldest first.
        recording: The one to film a failure from, up to `exchange`, by default its last.
        command: Shows it in a window.
        confirmed: It came again in a fresh game.
        engine: The recording's engine to play.
        places: The agent's, by exchange. A clip then points it out among others.
    """

    kind: str
    label: str
    position: Position | None = None
    trail: Sequence[Position] | NDArray[np.floating] = ()
    recording: Path | None = None
    exchange: int | None = None
    text: str = ""
    command: str = ""
    confirmed: bool = True
    engine: int | None = None
    places: Mapping[int, Position] = field(default_factory=dict)

    @property
    def is_failure(self) -> bool:
        return self.kind not in ("target", "missed")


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
