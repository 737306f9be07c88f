"""Gives every block its place, and writes the file that docs/export.md describes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.c_specs import to_c_behavior
from tickbridge.bridge.specs import BehaviorSpec, pack_settings
from tickbridge.export.machine import (
    BLOCK_SHIFT,
    OFFSET_MASK,
    Address,
    Argument,
    Instruction,
    Kind,
    OffsetTable,
    Program,
    Stretches,
)
from tickbridge.policy.notes import HEADER, SETTINGS, pack_text, seal, with_notes

_CONSTANT = 1 << 31  # set in the address of a constant
_INSTRUCTION_WORDS = 14
_LINE = 16  # words in a cache line
_VECTOR = 16  # floats in the widest vector


class _Pool:
    """Arrays of 32-bit words, end to end. Equal ones are stored once."""

    def __init__(self, alignment: int) -> None:
        self._alignment = alignment
        self._starts: dict[bytes, int] = {}
        self.data = bytearray()

    def add(self, data: bytes) -> int:
        if data not in self._starts:
            if len(data) >= 4 * self._alignment:
                self.data += bytes(-len(self.data) % (4 * self._alignment))
            self._starts[data] = len(self.data) // 4
            self.data += data
        return self._starts[data]


def assemble(
    spec: BehaviorSpec, memory_size: int, sampled: Program, deterministic: Program
) -> bytes:
    """Returns a file's bytes. The two programs share their constants and tables."""
    constants, tables = _Pool(_LINE), _Pool(1)
    encoded = [_encode(program, constants, tables) for program in (sampled, deterministic)]
    body = _spec_bytes(spec) + _words([memory_size, max(row_size for row_size, _ in encoded)])
    body += b"".join(program for _, program in encoded)
    body += _words([len(tables.data) // 4]) + tables.data + _words([len(constants.data) // 4])
    body += bytes(-(HEADER.size + len(body)) % (4 * _LINE)) + constants.data
    # The earliest version that can hold the programs, so that games with an older addon load it.
    kinds = {each.kind for program in (sampled, deterministic) for each in program.instructions}
    data = seal(body, 2 if Kind.MATMUL_INT8 in kinds else 1)
    return with_notes(data, {SETTINGS: pack_settings(spec.settings)} if spec.settings else {})


def _words(numbers: Iterable[int] | NDArray[Any]) -> bytes:
    return np.array(numbers, np.int64).astype("<u4").tobytes()


def _spec_bytes(spec: BehaviorSpec) -> bytes:
    c_spec = to_c_behavior(spec)
    data = pack_text(c_spec.name) + _words([c_spec.sensor_count])
    for s in c_spec.sensors[: c_spec.sensor_count]:
        data += pack_text(s.name) + _words([s.kind, s.dtype, s.stack, s.rank, *s.shape[: s.rank]])
    branches = spec.discrete_branches
    data += _words([spec.continuous_actions, len(branches), *branches, c_spec.action_name_count])
    for action in c_spec.action_names[: c_spec.action_name_count]:
        data += pack_text(action.name) + _words([action.discrete, action.size])
    return data


def _encode(program: Program, constants: _Pool, tables: _Pool) -> tuple[int, bytes]:
    """Returns the size of the row that a program needs, and its part of the file."""
    instructions, last_read = _needed(program)
    row_size, starts = _place_in_row(instructions, last_read)
    for block in sorted(last_read.keys() & program.constants.keys()):
        starts[block] = _CONSTANT | constants.add(program.constants[block].astype("<f4").tobytes())

    def real(address: int) -> int:
        return starts[address >> BLOCK_SHIFT] + (address & OFFSET_MASK)

    def word(argument: Argument) -> int:
        if isinstance(argument, Address):
            return real(argument.address)
        if isinstance(argument, OffsetTable):
            return tables.add(_words(argument.entries))
        if isinstance(argument, Stretches):
            rows = argument.rows.copy()
            rows[:, 0] = list(map(real, rows[:, 0].tolist()))
            return tables.add(_words(rows))
        return argument

    words = [real(program.result), len(instructions)]
    for each in instructions:
        own = [each.kind, each.function, starts[each.out], each.outer, each.inner]
        own += map(word, each.arguments)
        words += own + [0] * (_INSTRUCTION_WORDS - len(own))
    return row_size, _words(words)


def _needed(program: Program) -> tuple[list[Instruction], dict[int, int | None]]:
    """Returns the instructions that lead to the result, and the last one to read each block.

    An instruction goes by the block that it writes. The result is never done with.
    """
    last_read: dict[int, int | None] = {program.result >> BLOCK_SHIFT: None}
    needed = []
    for instruction in reversed(program.instructions):
        if instruction.out in last_read:
            needed.append(instruction)
            for block in instruction.blocks_read():
                last_read.setdefault(block, instruction.out)
    return needed[::-1], last_read


def _place_in_row(
    instructions: Sequence[Instruction], last_read: dict[int, int | None]
) -> tuple[int, dict[int, int]]:
    """Puts each block into the first gap among those that are still to be read."""
    starts: dict[int, int] = {}
    live: list[tuple[int, int, int]] = []  # start, end and block
    row_size = 0
    for instruction in instructions:
        size = -(-instruction.outer * instruction.inner // _VECTOR) * _VECTOR
        start = 0
        for taken, end, _ in sorted(live):
            if start + size <= taken:
                break
            start = end
        starts[instruction.out] = start
        row_size = max(row_size, start + size)
        live = [entry for entry in live if last_read[entry[2]] != instruction.out]
        live.append((start, start + size, instruction.out))
    return row_size, starts
