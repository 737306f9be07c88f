"""Plays a .tbpolicy file through the C that a game runs it with."""

import ctypes
import functools
import weakref
from collections.abc import Callable, Mapping
from ctypes import c_char_p, c_float, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.c_specs import CBehaviorSpec, c_struct, from_c_behavior, to_c_behavior
from tickbridge.bridge.specs import BehaviorSpec, read_settings
from tickbridge.bridge.transport.native import load_core
from tickbridge.errors import InputError
from tickbridge.policy.base import check_observations, no_actions, random_generator
from tickbridge.policy.changes import ERROR_SIZE, warn_of_changes
from tickbridge.policy.files import MAX_POLICY_BYTES, file_stamp, read_start
from tickbridge.policy.notes import SETTINGS, read_notes
from tickbridge.policy.options import PolicyOptions

RANDOM_BYTES = 8  # A state is a random stream, and then what a new episode sets to zeros.
_NOBODY = -1

_CBatch = c_struct(
    "CBatch",
    count=c_uint32,
    deterministic=c_uint32,
    rows=c_void_p,
    states=c_void_p,
    sensors=c_void_p,
    mask=c_void_p,
    continuous=c_void_p,
    discrete=c_void_p,
    failed=c_void_p,
)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "tb_policy_load": (c_void_p, c_char_p, c_size_t, c_char_p),
    "tb_policy_release": (None, c_void_p),
    "tb_policy_spec": (ctypes.POINTER(CBehaviorSpec), c_void_p),
    "tb_policy_fit": (c_int, c_void_p, c_void_p, c_void_p, c_char_p),
    "tb_policy_state_size": (c_uint32, c_void_p),
    "tb_policy_seed_state": (None, c_void_p, c_void_p, c_uint64, c_uint64),
    "tb_policy_run": (c_uint32, c_void_p, c_void_p),
    "tb_skill_handicap": (c_float, c_void_p, c_float, c_int),
    "tb_skill_state_size": (c_uint32, c_void_p),
    "tb_skill_seed_state": (None, c_void_p, c_void_p, c_uint64, c_uint64),
    "tb_skill_apply": (None, c_void_p, c_void_p, c_void_p, c_float),
}


@functools.cache
def _core() -> ctypes.CDLL:
    core = load_core()
    for name, (result, *arguments) in _PROTOTYPES.items():
        getattr(core, name).restype = result
        getattr(core, name).argtypes = arguments
    return core


def state_addresses(states: NDArray[Any]) -> NDArray[np.uintp]:
    """Returns where each row of an array lies."""
    return states.ctypes.data + np.arange(len(states), dtype=np.uintp) * states.strides[0]


class Decided(NamedTuple):
    """New arrays. `failed` marks the agents that got no actions, and is None if all got them."""

    continuous: NDArray[np.float32]
    discrete: NDArray[np.int32]
    failed: NDArray[np.bool_] | None


class PolicyFile:
    """A file that the core has loaded. It has working memory, so use it from one thread.

    Attributes:
        handle: The `tb_policy *`, which is released with this object.
        spec: The behavior that it was exported for.
        notes: What else the file remembers, by name.
        data: The file's bytes, which are read from `path` unless they are given.
        stamp: The file's state from just before it was read.
    """

    def __init__(self, path: Path, data: bytes | None = None) -> None:
        self.path, self.stamp = path, file_stamp(path)
        # One byte more than the limit is enough for the core to refuse the file.
        self.data = read_start(path, MAX_POLICY_BYTES + 1) if data is None else data
        self._core = core = _core()
        error = ctypes.create_string_buffer(ERROR_SIZE)
        self.handle = c_void_p(core.tb_policy_load(self.data, len(self.data), error))
        if not self.handle:
            raise InputError(f"{path}: {error.value.decode(errors='replace')}")
        weakref.finalize(self, core.tb_policy_release, self.handle).atexit = False
        self.notes = read_notes(self.data)
        self.spec = replace(
            from_c_behavior(core.tb_policy_spec(self.handle).contents),
            settings=read_settings(self.notes.get(SETTINGS, b"")),
        )
        self.state_size: int = core.tb_policy_state_size(self.handle)
        self.skill_state_size: int = core.tb_skill_state_size(self.handle)
        self._tables = (c_void_p * len(self.spec.sensors))()
        self._batch = _CBatch(sensors=ctypes.addressof(self._tables))
        self._held: list[NDArray[Any] | None] = [None] * len(self.spec.sensors)
        self._call = functools.partial(core.tb_policy_run, self.handle, ctypes.byref(self._batch))
        self._choices = sum(self.spec.discrete_branches)
        self._make_room(0)

    def check_fit(self, spec: BehaviorSpec) -> None:
        """Raises an InputError that says what has changed, unless the file can play `spec`."""
        error = ctypes.create_string_buffer(ERROR_SIZE)
        if not self._core.tb_policy_fit(
            self.handle, ctypes.byref(to_c_behavior(spec)), None, error
        ):
            raise InputError(
                f"{self.path} does not fit the behavior '{spec.name}'. "
                f"{error.value.decode(errors='replace')}"
            )

    def seed_state(self, address: int, seed: int, stream: int) -> None:
        """Sets up the `state_size` bytes at an address for a new agent."""
        self._core.tb_policy_seed_state(self.handle, address, seed % 2**64, stream)

    def seed_skill_state(self, address: int, seed: int, stream: int) -> None:
        """Likewise, for `skill_state_size` bytes."""
        self._core.tb_skill_seed_state(self.handle, address, seed % 2**64, stream)

    def handicap_at(self, skill: float, deterministic: bool) -> float:
        """By the file's calibration, or else by the default curve."""
        return float(self._core.tb_skill_handicap(self.handle, skill, deterministic))

    def run(
        self,
        obs: Mapping[str, NDArray[Any]],
        mask: NDArray[np.bool_],
        states: NDArray[np.uintp],
        deterministic: bool,
        handicap: float = 0.0,
    ) -> Decided:
        """Decides for the agents whose states lie at these addresses.

        With a handicap, each state must be followed by the agent's skill state.
        """
        rows = len(states)
        failed = (
            self._failed[:rows].copy() if self.bind(obs, mask, states, deterministic)() else None
        )
        if handicap:
            np.add(states, self.state_size, out=self._skill_states[:rows])
            self._apply_skill(handicap)
        return Decided(self._continuous[:rows].copy(), self._discrete[:rows].copy(), failed)

    def bind(
        self,
        obs: Mapping[str, NDArray[Any]],
        mask: NDArray[np.bool_],
        states: NDArray[np.uintp],
        deterministic: bool,
    ) -> Callable[[], int]:
        """Returns the core's own call for `run`, which is valid until the next `bind` or `run`."""
        rows = len(states)
        check_observations(self.spec, obs, rows)
        for index, sensor in enumerate(self.spec.sensors):
            # The hub gives the same arrays again and again, and asking for an address is slow.
            if obs[sensor.name] is not self._held[index]:
                self._held[index] = table = np.ascontiguousarray(obs[sensor.name], sensor.dtype)
                self._tables[index] = table.ctypes.data
        if rows > len(self._failed):
            self._make_room(2 * rows)
        if self._choices:
            self._mask[:rows] = mask
        self._states[:rows] = states
        self._batch.count, self._batch.deterministic = rows, deterministic
        return self._call

    def _make_room(self, rows: int) -> None:
        """Copying through arrays of our own is quicker than asking numpy for new addresses."""
        batch, spec = self._batch, self.spec
        self._states = np.zeros(rows, np.uintp)
        self._mask = np.zeros((rows, self._choices), np.bool_)
        self._continuous = np.zeros((rows, spec.continuous_actions), np.float32)
        self._discrete = np.zeros((rows, len(spec.discrete_branches)), np.int32)
        self._failed = np.zeros(rows, np.bool_)
        batch.states, batch.mask = self._states.ctypes.data, self._mask.ctypes.data
        batch.continuous, batch.discrete = self._continuous.ctypes.data, self._discrete.ctypes.data
        batch.failed = self._failed.ctypes.data
        self._skill_states = np.zeros(rows, np.uintp)
        self._apply_skill = functools.partial(
            self._core.tb_skill_apply,
            *(self.handle, ctypes.byref(batch), self._skill_states.ctypes.data),
        )


class ExportedPolicy:
    """Keeps each agent's states by its slot. An agent's random streams follow from its id.

    Attributes:
        handicap: What its skill comes to. Calibration sets it between episodes.
    """

    def __init__(self, file: PolicyFile, spec: BehaviorSpec, options: PolicyOptions) -> None:
        if options.mapping:
            raise InputError(
                f"{file.path} takes no mapping: it has the one that it was exported with. "
                "Give --map to `tickbridge export`."
            )
        file.check_fit(spec)
        warn_of_changes(file.path, file.spec, spec)
        self._file = PolicyFile(file.path, file.data)  # with working memory of its own
        self._spec = spec
        self._deterministic = options.deterministic
        self.handicap = file.handicap_at(options.skill, options.deterministic)
        self._seed = int(random_generator(options.seed, spec).integers(2**63))
        self._owners = np.empty(0, np.int64)
        self._states = np.zeros((0, file.state_size + file.skill_state_size), np.uint8)
        self._last_ids = b""
        self._addresses = np.empty(0, np.uintp)  # of those agents' states

    def act(self, batch: Batch) -> Actions:
        if not len(batch.agent_id):
            return no_actions(self._spec)
        if (ids := batch.agent_id.tobytes()) != self._last_ids:
            self._find_states(batch)
            self._last_ids = ids
        size = self._file.state_size
        if (size > RANDOM_BYTES or self.handicap) and 1 in batch.first.tobytes():
            beginning = batch.slot[batch.first]
            self._states[beginning, RANDOM_BYTES:size] = 0
            self._states[beginning, size + RANDOM_BYTES :] = 0
        decided = self._file.run(
            batch.obs, batch.action_mask, self._addresses, self._deterministic, self.handicap
        )
        continuous, discrete = decided.continuous, decided.discrete
        if decided.failed is not None:
            # A NaN reaches the hub, which reports it.
            continuous[decided.failed] = np.nan
            discrete = np.where(decided.failed[:, None], np.nan, discrete)
        return Actions(
            continuous if self._spec.continuous_actions else None,
            discrete if self._spec.discrete_branches else None,
        )

    def inherit(self, old: "ExportedPolicy") -> None:
        """Takes over the agents' random streams, and their memory if it has the same size."""
        self._grow(len(old._owners))
        self._owners[:] = old._owners
        size, old_size = self._file.state_size, old._file.state_size
        kept = size if size == old_size else RANDOM_BYTES
        self._states[:, :kept] = old._states[:, :kept]
        self._states[:, size:] = old._states[:, old_size:]

    def _find_states(self, batch: Batch) -> None:
        slots = batch.slot
        if slots.max() >= len(self._owners):
            self._grow(2 * (int(slots.max()) + 1))
        file, states = self._file, self._states
        self._addresses = (states.ctypes.data + slots * states.shape[1]).astype(np.uintp)
        for row in np.flatnonzero(self._owners[slots] != batch.agent_id):
            address, agent = int(self._addresses[row]), int(batch.agent_id[row])
            file.seed_state(address, self._seed, agent)
            file.seed_skill_state(address + file.state_size, self._seed, agent)
        self._owners[slots] = batch.agent_id

    def _grow(self, slots: int) -> None:
        more = slots - len(self._owners)
        self._owners = np.pad(self._owners, (0, more), constant_values=_NOBODY)
        self._states = np.pad(self._states, ((0, more), (0, 0)))
