"""The interpreter's instructions, with the numbers of bridge/src/policy/program.h.

While a model is compiled, memory is a list of blocks: constants, and what one instruction writes.
An address is a block's number in its upper 32 bits and an offset in its lower ones. Blocks get
their real places when the file is assembled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import InputError

PANEL = 16  # columns of a matrix that are stored together
MAX_VALUES = 1 << 24  # of one agent's working memory
LARGEST = float(np.finfo(np.float32).max)
BLOCK_SHIFT = 32
OFFSET_MASK = (1 << BLOCK_SHIFT) - 1
ZERO = 0  # The first block is the constant 0, so numpy's own padding means the same for addresses.

Addresses = NDArray[np.int64]

Kind = IntEnum(
    "Kind",
    "READ_SENSOR READ_MASK READ_MEMORY DRAW COPY MAP REDUCE MATMUL LOOKUP MATMUL_INT8",
    start=0,
)
Map = IntEnum(
    "Map",
    "ADD SUBTRACT MULTIPLY DIVIDE MINIMUM MAXIMUM LESS LESS_EQUAL EQUAL SELECT "
    "ABS SQRT ROUND FLOOR EXP LOG TANH SIGMOID ERF SIN COS",
    start=0,
)
Reduce = IntEnum("Reduce", "SUM PRODUCT MAXIMUM ARGMAX", start=0)


class UnsupportedError(InputError):
    """The interpreter cannot do something that a model does. The text says what."""


@dataclass(frozen=True)
class Address:
    """An argument that points into a block."""

    address: int


@dataclass(frozen=True)
class OffsetTable:
    """An argument that points at these numbers."""

    entries: NDArray[np.int64]


@dataclass(frozen=True)
class Stretches:
    """An argument that points at rows of an address, a step and a length."""

    rows: NDArray[np.int64]


Argument = int | Address | OffsetTable | Stretches


@dataclass(frozen=True)
class Instruction:
    """Fills the block `out` with `[outer, inner]` values."""

    kind: Kind
    function: int
    out: int
    outer: int
    inner: int
    arguments: Sequence[Argument]

    def blocks_read(self) -> set[int]:
        blocks = set()
        for argument in self.arguments:
            if isinstance(argument, Address):
                blocks.add(argument.address >> BLOCK_SHIFT)
            elif isinstance(argument, Stretches):
                blocks.update(np.unique(argument.rows[:, 0] >> BLOCK_SHIFT).tolist())
        return blocks


@dataclass(frozen=True)
class Program:
    """One way to decide.

    Attributes:
        constants: By block. Every other block is written by one instruction.
        result: The address of the continuous actions, the choices and the next memory.
    """

    instructions: Sequence[Instruction]
    constants: dict[int, NDArray[np.float32]]
    result: int
