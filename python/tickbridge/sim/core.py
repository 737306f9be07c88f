"""bridge/include/tickbridge.h, for ctypes."""

import enum
from ctypes import c_char_p, c_double, c_float, c_int, c_int32, c_uint32, c_uint64, c_void_p
from typing import Any

from tickbridge.bridge.c_specs import c_struct, declare
from tickbridge.bridge.transport.native import load_core


class TaskKind(enum.IntEnum):
    BEGIN_EPISODE = 1
    OBSERVE = 2
    OBSERVE_LAST = 3
    ACT = 4
    HEURISTIC = 5
    RESET = 6
    WARNING = 7
    ERROR = 8
    QUIT = 9
    COMMAND = 10


ANY_OFFSET = 2**32 - 1

_u32 = c_uint32
Config = c_struct(
    "Config", engine=c_char_p, channel=c_char_p, connect=_u32, budget_us=_u32, fallback_ms=_u32
)
AgentConfig = c_struct(
    "AgentConfig", name=c_char_p, tag=c_uint64, behavior=_u32, period=_u32, offset=_u32, limit=_u32
)
Task = c_struct(
    "Task",
    kind=_u32,
    behavior=_u32,
    count=_u32,
    has_seed=_u32,
    seed=c_uint64,
    agents=c_void_p,
    tags=c_void_p,
    continuous=c_void_p,
    discrete=c_void_p,
    text=c_char_p,
    command_tag=c_uint64,
    object_tag=c_uint64,
)
CWriter = c_struct(
    "CWriter",
    data=c_void_p,
    dtype=_u32,
    size=_u32,
    shape=_u32 * 3,
    count=_u32,
    strays=_u32,
    dropped=_u32,
    non_finite=_u32,
    sensor=_u32,
    row=_u32,
    opened_ns=c_uint64,
)
Grid = c_struct(
    "Grid",
    cells_wide=_u32,
    cells_deep=_u32,
    groups=_u32,
    encoding=_u32,
    axes=_u32,
    cell_width=c_float,
    cell_depth=c_float,
)
Image = c_struct(
    "Image", pixels=c_char_p, width=_u32, height=_u32, channels=_u32, row_bytes=_u32, bottom_up=_u32
)
CEvent = c_struct(
    "CEvent",
    kind=c_char_p,
    text=c_char_p,
    source=c_char_p,
    position=c_float * 3,
    dimensions=_u32,
    in_callback=_u32,
)
Reader = c_struct("Reader", at=c_void_p, end=c_void_p)
CommandSpec = c_struct(
    "CommandSpec", name=c_char_p, help=c_char_p, tag=c_uint64, least=_u32, most=_u32
)

_at, _id = c_void_p, c_uint64
_PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "tb_default_config": (Config,),
    "tb_create": (_at, _at),
    "tb_destroy": (None, _at),
    "tb_get_mode": (c_int, _at),
    "tb_get_seed": (c_int, _at, _at),
    "tb_last_error": (c_char_p, _at),
    "tb_behavior_add": (c_int32, _at, _at, c_char_p),
    "tb_report_event": (None, _at, _at),
    "tb_agent_set_needs_hub": (None, _at, _id, c_int),
    "tb_agent_set_policy": (c_int, _at, _id, _at, c_int),
    "tb_agent_set_skill": (None, _at, _id, c_float),
    "tb_agent_set_place": (None, _at, _id, _at, _u32),
    "tb_agent_set_team": (None, _at, _id, c_int32, c_int32),
    "tb_add_group_reward": (None, _at, c_int32, c_double),
    "tb_end_group_episode": (None, _at, c_int32),
    "tb_truncate_group_episode": (None, _at, c_int32),
    "tb_report_actions": (None, _at, _u32, _at, _at),
    "tb_report_agent_stat": (None, _at, _id, c_char_p, c_double),
    "tb_agent_add": (_id, _at, _at),
    "tb_agent_add_settings": (None, _at, _id, c_char_p),
    "tb_agent_remove": (None, _at, _id),
    "tb_agent_set_paused": (None, _at, _id, c_int),
    "tb_request_decision": (None, _at, _id),
    "tb_add_rewards": (None, _at, _at, _at, _u32),
    "tb_end_episode": (None, _at, _id),
    "tb_truncate_episode": (None, _at, _id),
    "tb_tick_open": (None, _at, c_uint64),
    "tb_tick_close": (None, _at),
    "tb_next_task": (c_int, _at, _at),
    "tb_writer_open": (None, _at, _u32, _u32, _at),
    "tb_writer_close": (None, _at, _at),
    "tb_writer_init": (None, _at, _at, _at),
    "tb_write_floats": (None, _at, _at, _u32),
    "tb_write_bytes": (None, _at, _at, _u32),
    "tb_write_one_hot": (None, _at, c_int32, _u32),
    "tb_write_at": (None, _at, _u32, c_float),
    "tb_write_cell": (None, _at, _u32, _u32, _u32, c_float),
    "tb_ray_angles": (None, _u32, c_float, _u32, _at),
    "tb_write_rays": (None, _at, _at, _u32, _u32),
    "tb_write_ray_distances": (None, _at, _at, _u32),
    "tb_write_grid": (None, _at, _at, _at, _u32),
    "tb_write_entities": (None, _at, _at, _u32),
    "tb_write_image": (c_int, _at, _at),
    "tb_write_rows": (None, _at, _u32, _at, _u32, _u32),
    "tb_mask": (_at, _at, _u32),
    "tb_is_profiling": (c_int, _at),
    "tb_add_sensor_time": (None, _at, _u32, c_uint64),
    "tb_parameter": (c_double, _at, c_char_p, c_double),
    "tb_report_stat": (None, _at, c_char_p, c_double),
    "tb_object_add": (_id, _at, c_uint64),
    "tb_object_remove": (None, _at, _id),
    "tb_command_add": (c_int, _at, _id, _at),
    "tb_command_arguments": (_u32, _at, _at),
    "tb_command_result": (_at, _at),
    "tb_command_fail": (None, _at, _u32, c_char_p),
    "tb_pack_raw": (None, _at, c_char_p, _u32),
}

core = declare(load_core(), _PROTOTYPES)
