"""Turns a program's weights into 8-bit integers."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tickbridge.export.machine import (
    BLOCK_SHIFT,
    OFFSET_MASK,
    PANEL,
    Address,
    Argument,
    Instruction,
    Kind,
    OffsetTable,
    Program,
)

_LARGEST_WEIGHT = 127
# A deeper sum leaves its values fewer than 8 bits, since it must fit into 32.
_MOST_PAIRS = 1 << 16


def quantize(program: Program) -> Program:
    """Returns the program with MATMUL_INT8 for each product with learned weights."""
    constants = dict(program.constants)
    next_block = 1 + max(*constants, *(each.out for each in program.instructions))

    def store(words: NDArray[np.float32]) -> Address:
        nonlocal next_block
        constants[next_block] = words.ravel()
        next_block += 1
        return Address(next_block - 1 << BLOCK_SHIFT)

    def convert(instruction: Instruction) -> Instruction:
        if instruction.kind != Kind.MATMUL:
            return instruction
        left, starts, offsets, _, groups, right, bias = instruction.arguments
        assert isinstance(left, Address) and isinstance(right, Address)
        assert isinstance(starts, OffsetTable) and isinstance(offsets, OffsetTable)
        assert isinstance(groups, int)
        block = constants.get(right.address >> BLOCK_SHIFT)
        if block is None or left.address >> BLOCK_SHIFT in constants:
            return instruction
        shape = (groups * -(-instruction.inner // PANEL), len(offsets.entries), PANEL)
        weights = block[right.address & OFFSET_MASK :][: np.prod(shape)].reshape(shape)
        firsts, paired = _in_pairs(offsets.entries, weights)
        if not _are_learned(weights) or len(firsts) > _MOST_PAIRS:
            return instruction
        largest = np.abs(paired).max(axis=(1, 3), keepdims=True)
        scales = np.maximum(largest / _LARGEST_WEIGHT, np.float32(2**-40))
        rounded = np.rint(paired / scales).astype(np.int8)
        span = int(starts.entries.max() + offsets.entries.max()) + 1
        arguments: list[Argument] = [left, starts, OffsetTable(firsts), len(firsts), groups]
        arguments += [store(rounded.ravel().view("<f4")), bias, store(scales), span]
        return replace(instruction, kind=Kind.MATMUL_INT8, arguments=arguments)

    return Program(list(map(convert, program.instructions)), constants, program.result)


def _are_learned(weights: NDArray[np.float32]) -> bool:
    """A matrix of whole numbers picks, counts or sums up, and an index may depend on it."""
    return bool(np.isfinite(weights).all() and (weights != np.rint(weights)).any())


def _in_pairs(
    offsets: NDArray[np.int64], weights: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Pairs neighbouring values. One without a neighbour is paired with a weight of 0.

    Returns each pair's first offset, and the weights as `[panels, pairs, PANEL, 2]`.
    """
    depths = np.arange(len(offsets))
    starts_run = np.append(True, np.diff(offsets) != 1)
    is_second = (depths - np.maximum.accumulate(depths * starts_run)) % 2
    pair = np.cumsum(1 - is_second) - 1
    paired = np.zeros((pair[-1] + 1, 2, len(weights), PANEL), np.float32)
    paired[pair, is_second] = weights.transpose(1, 0, 2)
    return offsets[is_second == 0], paired.transpose(2, 0, 3, 1)
