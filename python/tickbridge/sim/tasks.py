"""Carries out the core's tasks for agents, by calling their `Agents`."""

import ctypes
import time
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.c_specs import DTYPES
from tickbridge.errors import InputError
from tickbridge.sim.core import TaskKind, core
from tickbridge.sim.writer import Writer

if TYPE_CHECKING:
    from tickbridge.sim.agents import Agents, Indices

_FLOAT32, _UINT8 = DTYPES.index("float32"), DTYPES.index("uint8")


def _copy(address: int, dtype: type[Any], rows: int, width: int) -> NDArray[Any]:
    size = rows * width * np.dtype(dtype).itemsize
    return np.frombuffer(bytearray(ctypes.string_at(address, size)), dtype).reshape(rows, width)


def _rows_of(value: Any, population: "Agents", count: int, what: str) -> NDArray[Any]:
    array = np.asarray(value)
    if array.shape[:1] != (count,):
        raise InputError(
            f"{type(population).__name__}: {what} has shape {array.shape}, "
            f"but needs a row for each of the {count} agents that were asked for."
        )
    return array


def _observe(bridge: int, population: "Agents", agents: "Indices", deciding: bool) -> None:
    started = time.perf_counter_ns()
    frames = population.observe(agents)
    if core.tb_is_profiling(bridge):
        # One call made all the arrays, so its time is shared out evenly.
        for sensor in range(len(frames)):
            core.tb_add_sensor_time(
                bridge, sensor, (time.perf_counter_ns() - started) // len(frames)
            )
    names = [sensor.name for sensor in population.spec.sensors]
    if frames.keys() != set(names):
        raise InputError(
            f"{type(population).__name__}.observe gave {list(frames)}, and not {names}."
        )
    for sensor, name in enumerate(names):
        frame = frames[name]
        if callable(frame):
            writer = Writer()
            for row, agent in enumerate(agents.tolist()):
                core.tb_writer_open(bridge, row, sensor, writer._address)
                frame(agent, writer)
                core.tb_writer_close(bridge, writer._address)
            continue
        array = _rows_of(frame, population, len(agents), f"sensor '{name}'")
        dtype = _UINT8 if array.dtype == np.uint8 else _FLOAT32
        data = array.astype(DTYPES[dtype], copy=False).tobytes()
        core.tb_write_rows(bridge, sensor, data, dtype, array.size // len(agents))
    if (
        deciding
        and population.spec.discrete_branches
        and (mask := population.mask(agents)) is not None
    ):
        allowed = _rows_of(mask, population, len(agents), "the mask").astype(bool)
        if allowed.shape[1:] != (sum(population.spec.discrete_branches),):
            raise InputError(
                f"{type(population).__name__}: the mask has shape {allowed.shape}, but needs a "
                f"column for each choice of the branches {population.spec.discrete_branches}."
            )
        ctypes.memmove(core.tb_mask(bridge, 0), allowed.tobytes(), allowed.size)


def _set_places(bridge: int, population: "Agents", agents: "Indices") -> None:
    if (given := population.place_of(agents)) is None:
        return
    places = _rows_of(given, population, len(agents), "the place").astype(np.float32)
    if places.shape[1:] not in ((2,), (3,)):
        raise InputError(
            f"{type(population).__name__}: the place has shape {places.shape}, but needs 2 or 3 "
            "numbers for each agent."
        )
    for handle, place in zip(population._handles[agents].tolist(), places, strict=True):
        core.tb_agent_set_place(bridge, handle, place.tobytes(), len(place))


def _use_heuristic(bridge: int, population: "Agents", agents: "Indices", rows: "Indices") -> None:
    chosen = population.heuristic(agents)
    continuous = np.zeros((len(agents), population.spec.continuous_actions), np.float32)
    discrete = np.zeros((len(agents), len(population.spec.discrete_branches)), np.int32)
    if chosen.continuous is not None:
        continuous[:] = chosen.continuous
    if chosen.discrete is not None:
        discrete[:] = chosen.discrete
    floats, choices = continuous.ctypes.data, discrete.ctypes.data
    for row in rows.tolist():
        core.tb_report_actions(bridge, row, floats, choices)
        floats += continuous.shape[1] * continuous.itemsize
        choices += discrete.shape[1] * discrete.itemsize
    population.act(agents, continuous, discrete)


def carry_out(bridge: int, task: Any, population: "Agents") -> None:
    kind, count, spec = task.kind, task.count, population.spec
    # A tag is the agent's number plus 1; or 0, in an act task, if it has since been removed.
    tags = np.frombuffer(ctypes.string_at(task.tags, 8 * count), np.int64)
    if kind in (TaskKind.OBSERVE, TaskKind.OBSERVE_LAST):
        _observe(bridge, population, tags - 1, kind == TaskKind.OBSERVE)
        _set_places(bridge, population, tags - 1)
        return
    rows = slice(None) if np.count_nonzero(tags) == count else tags > 0
    agents = tags[rows] - 1
    if not len(agents):
        return
    if kind == TaskKind.ACT:
        continuous = _copy(task.continuous, np.float32, count, spec.continuous_actions)
        discrete = _copy(task.discrete, np.int32, count, len(spec.discrete_branches))
        population.act(agents, continuous[rows], discrete[rows])
    elif kind == TaskKind.BEGIN_EPISODE:
        population.begin_episode(agents)
    else:
        _use_heuristic(bridge, population, agents, np.flatnonzero(tags))
