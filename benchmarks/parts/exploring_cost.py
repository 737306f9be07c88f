"""The ticks a second of `explore` beside the bare headless game, and its memory over a long run.

Set TICKBRIDGE_BENCH_GAME to a project's folder to measure that game instead. The bare game is not
isolated, so name only one that you would start yourself.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import psutil

from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from tickbridge.errors import InputError
from tickbridge.running.launcher.godot import find_godot
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project
from tickbridge.testing.explore.settings import DEFAULT_TICKS

GAMES = (Path(__file__).parents[2] / "samples/godot/platformer", GODOT_PROJECTS / "explore/towers")
QUICK_TICKS = 20_000
LONGER = 10  # times the budget, for the memory
SAMPLE_SECONDS = 0.5


class Cost(NamedTuple):
    """`megabytes` is the peak over all processes, in which a shared page counts once."""

    ticks_a_second: float
    megabytes: float


def run(bench: Bench) -> list[Table]:
    own = os.environ.get("TICKBRIDGE_BENCH_GAME")
    ticks = DEFAULT_TICKS if bench.full else QUICK_TICKS
    table = Table(f"`explore` for {ticks:,} ticks, and the same game by itself, with no input")
    for game in [Path(own).resolve()] if own else GAMES:
        project = bench.godot_project(game)
        bare = _bare_rate(project, ticks)
        one, two = (_explore(project, ticks, instances) for instances in (1, 2))
        long = _explore(project, LONGER * ticks, 1)
        table.rows.append(
            {
                "game": game.name,
                "bare, ticks/s": bare,
                "explore, ticks/s": one.ticks_a_second,
                "share of bare": one.ticks_a_second / bare,
                "two instances, times one": two.ticks_a_second / one.ticks_a_second,
                "memory, MB": one.megabytes,
                f"at {LONGER} times the ticks": long.megabytes,
            }
        )
    return [table]


def _bare_rate(project: Path, ticks: int) -> float:
    """The addon finds no hub, and idles. The time of a run of one tick is taken off."""
    godot = find_godot()
    if godot is None:
        raise InputError("Godot was not found. Set GODOT.")
    build_project(Project(project), godot)
    rate = Project(project).tick_rate
    command = [str(godot), "--headless", "--path", str(project), "--fixed-fps", str(rate)]
    alone = {**os.environ, "TICKBRIDGE_CHANNEL": "no-hub"}
    seconds = []
    for frames in (1, ticks + 1):
        started = perf_counter()
        subprocess.run(
            [*command, "--quit-after", str(frames)], env=alone, capture_output=True, check=True
        )
        seconds.append(perf_counter() - started)
    return ticks / (seconds[1] - seconds[0])


def _explore(project: Path, ticks: int, instances: int) -> Cost:
    with tempfile.TemporaryDirectory(dir=project.parent) as out:
        command = [sys.executable, "-m", "tickbridge", "explore", str(project), "--no-report"]
        command += [f"--ticks={ticks}", f"--instances={instances}", f"--out={out}"]
        peak = 0
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, _memory(process))
                with suppress(psutil.TimeoutExpired):
                    process.wait(SAMPLE_SECONDS)
        result = json.loads(Path(out, "results.json").read_text("utf-8"))
    return Cost(result["ticks"] / result["seconds"], peak / 1e6)


def _memory(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                memory = each.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
    return total
