"""Puts the judges together for one game process."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from tickbridge.running.isolation.file_limits import FileLimits
from tickbridge.running.isolation.linux.files import FileJudge
from tickbridge.running.isolation.linux.network import NetworkJudge
from tickbridge.running.isolation.linux.processes import GameProcesses
from tickbridge.running.isolation.linux.programs import ProgramJudge
from tickbridge.running.isolation.linux.supervisor import Judge, Supervisor
from tickbridge.running.run_spec import Permission


def make_guard(
    held: Collection[Permission],
    command: Sequence[str],
    environment: Mapping[str, str],
    may_reach: Callable[[str], bool],
    limits: FileLimits,
    on_stop: Callable[[Permission, str], None],
) -> Supervisor:
    processes = GameProcesses(Path(command[0]))
    judges: dict[str, Judge] = {}
    if "programs" in held:
        programs = ProgramJudge(command, processes, partial(on_stop, "programs"))
        judges |= dict.fromkeys(programs.CALLS, programs)
    if "network" in held:
        on_network = partial(on_stop, "network")
        network = NetworkJudge(may_reach, limits.private, environment, processes, on_network)
        judges |= dict.fromkeys(network.CALLS, network)
    if "files" in held:
        files = FileJudge(limits, processes, partial(on_stop, "files"))
        judges |= dict.fromkeys(files.CALLS, files)
    return Supervisor(judges)
