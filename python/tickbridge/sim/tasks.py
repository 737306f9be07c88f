"""Carries out the core's tasks for agents, by calling their `Agents`."""

import ctypes
import time
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import InputError
from tickbridge.sim.core import DTYPES, TaskKind, core
from tickbridge.sim.writer import Writer

if TYPE_CHECKING:
    from tickbridge.sim.agents import Agents, Indices

_FLOAT32, _UINT8 = DTYPES.index("float32"), DTYPES.index("uint8")


def _copy(address: int, dtype: type[Any], rows: int, width: int) -> NDArray[Any]:
    size = rows * width * np.dtype(dtype).itemsize
    return np.frombuffer(bytearray(ctypes.string_at(address, size)), dtype).reshape(rows, width)


def _rows_of(value: Any, group: "Agents", count: int, what: str) -> NDArray[Any]:
    array = np.asarray(value)
    if array.shape[:1] != (count,):
        raise InputError(
            f"{type(group).__name__}: {what} has shape {array.shape}, "
            f"but needs a row for each of the {count} agents that were asked for."
        )
    return array


def _observe(bridge: int, group: "Agents", agents: "Indices", deciding: bool) -> None:
    started = time.perf_counter_ns()
    frames = group.observe(agents)
    if core.tb_is_profiling(bridge):
        # One call made all the arrays, so its time is shared out evenly.
        for sensor in range(len(frames)):
            core.tb_add_sensor_time(
                bridge, sensor, (time.perf_counter_ns() - started) // len(frames)
            )
    names = [sensor.name for sensor in group.spec.sensors]
    if frames.keys() != set(names):
        raise InputError(f"{type(group).__name__}.observe gave {list(frames)}, and not {names}.")
    for sensor, name in enumerate(names):
        frame = frames[name]
        if callable(frame):
            writer = Writer()
            for row, agent in enumerate(agents.tolist()):
                core.tb_writer_open(bridge, row, sensor, writer._address)
                frame(agent, writer)
                core.tb_writer_close(bridge, writer._address)
            continue
        array = _rows_of(frame, group, len(agents), f"sensor '{name}'")
        dtype = _UINT8 if array.dtype == np.uint8 else _FLOAT32
        data = array.astype(DTYPES[dtype], copy=False).tobytes()
        core.tb_write_rows(bridge, sensor, data, dtype, array.size // len(agents))
    if deciding and group.spec.discrete_branches and (mask := group.mask(agents)) is not None:
        allowed = _rows_of(mask, group, len(agents), "the mask").astype(bool)
        if allowed.shape[1:] != (sum(group.spec.discrete_branches),):
            raise InputError(
                f"{type(group).__name__}: the mask has shape {allowed.shape}, but needs a column "
                f"for each choice of the branches {group.spec.discrete_branches}."
            )
        ctypes.memmove(core.tb_mask(bridge, 0), allowed.tobytes(), allowed.size)


def _use_heuristic(group: "Agents", agents: "Indices") -> None:
    chosen = group.heuristic(agents)
    continuous = np.zeros((len(agents), group.spec.continuous_actions), np.float32)
    discrete = np.zeros((len(agents), len(group.spec.discrete_branches)), np.int32)
    if chosen.continuous is not None:
        continuous[:] = chosen.continuous
    if chosen.discrete is not None:
        discrete[:] = chosen.discrete
    group.act(agents, continuous, discrete)


def carry_out(bridge: int, task: Any, group: "Agents") -> None:
    kind, count, spec = task.kind, task.count, group.spec
    # A tag is the agent's number plus 1; or 0, in an act task, if it has since been removed.
    tags = np.frombuffer(ctypes.string_at(task.tags, 8 * count), np.int64)
    if kind in (TaskKind.OBSERVE, TaskKind.OBSERVE_LAST):
        _observe(bridge, group, tags - 1, kind == TaskKind.OBSERVE)
        return
    rows = slice(None) if np.count_nonzero(tags) == count else tags > 0
    agents = tags[rows] - 1
    if not len(agents):
        return
    if kind == TaskKind.ACT:
        continuous = _copy(task.continuous, np.float32, count, spec.continuous_actions)
        discrete = _copy(task.discrete, np.int32, count, len(spec.discrete_branches))
        group.act(agents, continuous[rows], discrete[rows])
    elif kind == TaskKind.BEGIN_EPISODE:
        group.begin_episode(agents)
    else:
        _use_heuristic(group, agents)
