"""Finds, by least squares, the controls that steer a player and the way that each one goes.

Directions over the ground are complex numbers, so that turning is multiplying.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.testing.walking.moves import Control, Frame

_RIDGE = 0.3
_WEAKEST = 0.25  # of the strongest control's effect
_OPPOSED, _ALIKE = -0.7, 0.85  # cosines
_SNAP = np.radians(14)  # A direction this near an axis is that axis, bent by a wall.
_LEAST_TURN = 0.04  # radians in a decision
# The error in each frame is weighed by this. Until something turns, all frames fit equally well.
_BIAS: dict[Frame, float] = {"camera": 0.85, "world": 1.0, "body": 1.1}
_ANGLES: dict[Frame, int] = {"body": 6, "camera": 8}  # the first of its two columns


class Steering(NamedTuple):
    """`headings`, `turns` and `frame` are as in a `Burst`.

    Attributes:
        controls: All that steer or turn, as bits.
        axes: Along how many the player can move without turning.
    """

    frame: Frame = "world"
    headings: Sequence[tuple[int, float, float]] = ()
    turns: Sequence[tuple[int, float]] = ()
    controls: int = 0
    axes: int = 0


def find_steering(
    controls: Sequence[Control],
    held: Sequence[int],
    rows: NDArray[np.float64],
    dimensions: int,
    is_flat: bool,
) -> Steering:
    """A row has a decision's way, the way before it, and the angles of the body and the camera."""
    bits = np.array(held, object)[:, None] >> np.arange(len(controls)).astype(object) & 1
    pressed = bits.astype(np.float64)
    across = 1 if is_flat else 2
    way, last = rows[:, 0] + 1j * rows[:, across], rows[:, 3] + 1j * rows[:, 3 + across]
    frames: list[Frame] = list(_BIAS) if dimensions == 3 else ["world", "body"][: 1 + is_flat]  # type: ignore[assignment]
    best, least = Steering(), np.inf
    for frame in frames:
        before, after = rows[:, _ANGLES.get(frame, 0) :][:, :2].T * (frame != "world")
        turn = np.angle(np.exp(1j * (after - before)))
        back = np.exp(-1j * (before + turn / 2))
        scale = np.abs(way).max() or 1.0
        inputs = np.column_stack([pressed, np.ones(len(rows)), last * back / scale])
        effects = _solve(inputs, way * back / scale)
        error = _BIAS[frame] * (np.abs(inputs @ effects - way * back / scale) ** 2).mean()
        turning = _solve(pressed, turn).real
        found = _interpret(controls, effects[:-2], turning, frame)
        if found.headings and error < least:
            best, least = found, error
    return best


def _solve(inputs: np.ndarray, outputs: np.ndarray) -> NDArray[np.complex128]:
    gram = inputs.conj().T @ inputs + _RIDGE * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.conj().T @ outputs).astype(np.complex128)


def _interpret(
    controls: Sequence[Control],
    effects: NDArray[np.complex128],
    turning: NDArray[np.float64],
    frame: Frame,
) -> Steering:
    sizes = np.abs(effects) * [control.device != "look" for control in controls]
    units = np.exp(1j * np.angle(effects))
    strong = [int(i) for i in np.argsort(-sizes) if sizes[i] > _WEAKEST * sizes.max()]
    # A dash moves the player too, but no other control undoes it.
    paired = [i for i in strong if any(_cosine(units[i], units[j]) < _OPPOSED for j in strong)]
    moving: list[int] = []
    for index in paired:
        if all(_cosine(units[index], units[other]) < _ALIKE for other in moving):
            moving.append(index)
    axes = min(len(moving) // 2, 2)
    is_look = np.array([control.device == "look" for control in controls])
    may_turn = np.array([index not in paired for index in range(len(controls))])
    turns = _find_turns(turning * (may_turn & (is_look | (axes < 2))))
    if turns and not moving:
        moving = [i for i in strong if all(1 << i != bit for bit, _ in turns)][:1]
    if turns and axes == 2:  # A camera looks along its negative z axis.
        moving.sort(key=lambda index: units[index].imag)
    directions = {1 << index: _snap(units[index]) for index in moving}
    for first, second in combinations(moving, 2):
        is_one_branch = controls[first].excludes(controls[second])
        if _cosine(units[first], units[second]) > _OPPOSED and not is_one_branch:
            both = directions[1 << first] + directions[1 << second]
            directions[1 << first | 1 << second] = both / abs(both)
    headings = [(bits, unit.real, unit.imag) for bits, unit in directions.items()]
    used = sum(1 << index for index in {*paired, *moving}) | sum(bit for bit, _ in turns)
    return Steering(frame, headings, turns, used, axes)


def _find_turns(turning: NDArray[np.float64]) -> list[tuple[int, float]]:
    ends = int(turning.argmin()), int(turning.argmax())
    if min(-turning[ends[0]], turning[ends[1]]) < _LEAST_TURN:
        return []
    return [(1 << index, float(turning[index])) for index in ends]


def _cosine(first: complex, second: complex) -> float:
    return float((first * second.conjugate()).real)


def _snap(unit: complex) -> complex:
    angle = np.angle(unit)
    nearest = np.round(angle / (np.pi / 2)) * np.pi / 2
    return complex(np.exp(1j * nearest)) if abs(angle - nearest) < _SNAP else complex(unit)
