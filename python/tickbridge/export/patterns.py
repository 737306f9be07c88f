"""Finds, in arrays of addresses, the patterns that instructions can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.export.machine import BLOCK_SHIFT, Address, Addresses, OffsetTable


class Operand(NamedTuple):
    """Value `[o, i]` is at `start + o * outer_step + i * inner_step`."""

    start: Address
    outer_step: int
    inner_step: int


class Windows(NamedTuple):
    """Value `[o, k]` is at `start + starts[o] + offsets[k]`."""

    start: Address
    starts: OffsetTable
    offsets: OffsetTable
    depth: int


def in_one_block(addresses: Addresses) -> bool:
    return bool(addresses.min() >> BLOCK_SHIFT == addresses.max() >> BLOCK_SHIFT)


def is_contiguous(addresses: Addresses) -> bool:
    return bool((np.diff(addresses.ravel()) == 1).all())


def first_line(addresses: Addresses) -> int:
    """Returns how many addresses, from the first on, are evenly spaced."""
    steps = np.diff(addresses)
    uneven = np.flatnonzero(steps != steps[:1])
    return int(uneven[0]) + 1 if len(uneven) else len(addresses)


def as_operand(lines: Addresses) -> Operand | None:
    """Describes `[outer, inner]` addresses, if each line is contiguous or repeats one value."""
    outer, inner = lines.shape
    start = int(lines[0, 0])
    outer_step = int(lines[1, 0]) - start if outer > 1 else 0
    inner_step = int(lines[0, 1]) - start if inner > 1 else 0
    if outer_step < 0 or inner_step not in (0, 1) or not in_one_block(lines):
        return None
    expected = start + outer_step * np.arange(outer)[:, None] + inner_step * np.arange(inner)
    return Operand(Address(start), outer_step, inner_step) if (lines == expected).all() else None


def are_windows(rows: Addresses) -> bool:
    """Returns whether all rows of addresses lie in one block, and differ only by a shift."""
    return in_one_block(rows) and bool((rows - rows[:, :1] == rows[0] - rows[0, 0]).all())


def as_windows(rows: Addresses) -> Windows:
    """Describes rows of addresses that `are_windows`."""
    starts = rows.min(axis=1)
    start = int(starts.min())
    return Windows(
        Address(start), OffsetTable(starts - start), OffsetTable(rows[0] - starts[0]), rows.shape[1]
    )


def as_stretches(addresses: Addresses) -> NDArray[np.int64]:
    """Splits flat addresses into evenly spaced stretches: rows of address, step and length."""
    steps = np.diff(addresses)
    ends = np.append(np.flatnonzero(np.diff(steps)) + 1, len(steps))
    last = ends[np.searchsorted(ends, np.arange(len(steps)), side="right")]
    alone = np.append(np.diff(addresses >> BLOCK_SHIFT) != 0, True)
    stretches, at = [], 0
    while at < len(addresses):
        length = 1 if alone[at] else last[at] - at + 1
        stretches.append((addresses[at], 0 if alone[at] else steps[at], length))
        at += length
    return np.array(stretches, np.int64)


def distinct(keys: Sequence[NDArray[Any]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns where each distinct tuple of keys is, in sorted order, and each position's tuple."""
    order = np.lexsort(keys[::-1])
    is_new = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
    inverse = np.empty_like(order)
    inverse[order] = np.cumsum(is_new) - 1
    return order[is_new], inverse


def distinct_rows(*arrays: Addresses) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """As `distinct`, for the arrays' first axis. It may miss a repeat, but invents none."""
    rows = np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1)
    picks, inverse = distinct([rows.sum(axis=1)])
    if (rows[picks][inverse] == rows).all():
        return picks, inverse
    return np.arange(len(rows)), np.arange(len(rows))
