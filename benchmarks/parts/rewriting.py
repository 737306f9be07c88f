"""What the rewrite of scripts costs: in each tick, and in a launch with nothing changed.

The baseline is the same project with `# tickbridge: ignore` on every line, so it has no overlay.
"""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import tickbridge
from benchmarks import contestants
from benchmarks.harness import GODOT_PROJECTS, Bench, Table, race
from tickbridge.running.isolation.rules import RULES
from tickbridge.running.launcher.godot import prepare_project, rewrite_scripts
from tickbridge.running.launcher.godot_project import Project

TICKS_A_STEP = 10
LAUNCHES = 5
FOLDERS, SCRIPTS_EACH, OTHERS_EACH = 200, 5, 95  # of the large project


def _grow(project: Path) -> None:
    """One script in five needs the rewrite."""
    source = (project / "main.gd").read_text()
    plain = "extends Node\n" + "".join(f"func f{i}(a):\n\treturn a + {i}\n" for i in range(50))
    for number in range(FOLDERS):
        folder = project / f"part_{number}"
        folder.mkdir()
        for index in range(SCRIPTS_EACH):
            (folder / f"{index}.gd").write_text(plain if index else source)
        for index in range(OTHERS_EACH):
            (folder / f"{index}.txt").touch()


def _baseline(project: Path) -> Path:
    copy = shutil.copytree(project, project.with_name(f"{project.name}-plain"))
    for script in (*copy.glob("*.gd"), *copy.glob("part_*/*.gd")):
        script.write_text(script.read_text().replace("\n", "  # tickbridge: ignore\n"))
    assert rewrite_scripts(Project(copy), RULES).manifest is None
    return copy


def _step(hub: tickbridge.Hub) -> None:
    batches = hub.receive(contestants.TIMEOUT)
    hub.send({name: tickbridge.Actions(discrete=[[0]]) for name in batches})


def _ticks(project: Path, baseline: Path, seconds: float) -> Table:
    with tickbridge.launch(project) as rewritten, tickbridge.launch(baseline) as plain:
        steps = {"rewritten": partial(_step, rewritten), "as written": partial(_step, plain)}
        timings = race(steps, 4 * seconds)
    table = Table("A tick of 21 moving bodies. Target: the rewrite adds 3% at most.")
    medians = {name: each.percentile_us(50) / TICKS_A_STEP for name, each in timings.items()}
    for name, median in medians.items():
        table.rows.append(
            {"scripts": name, "median us": median, "ratio": median / medians["as written"]}
        )
    return table


def _least(work: dict[str, Callable[[], object]]) -> dict[str, tuple[float, float]]:
    """The least wall and CPU seconds of each, in turns. CPU includes the games that have ended."""
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in work}
    for _ in range(LAUNCHES):
        for name, function in work.items():
            wall, cpu = perf_counter(), sum(os.times()[:4])
            function()
            seconds[name].append((perf_counter() - wall, sum(os.times()[:4]) - cpu))
    return {
        name: (min(w for w, _ in each), min(c for _, c in each)) for name, each in seconds.items()
    }


def _launch_row(name: str, project: Path, baseline: Path) -> dict[str, float | str]:
    """The baseline's launch checks its scripts too, so that check is added to the difference."""
    least = _least(
        {
            "rewritten": lambda: tickbridge.launch(project).close(),
            "plain": lambda: tickbridge.launch(baseline).close(),
            "check": lambda: rewrite_scripts(Project(baseline), RULES),
        }
    )
    wall, cpu = (least["rewritten"][i] - least["plain"][i] + least["check"][i] for i in (0, 1))
    return {"project": name, "launch s": least["rewritten"][0], "added s": wall, "added CPU s": cpu}


def run(bench: Bench) -> list[Table]:
    small = bench.godot_project(GODOT_PROJECTS / "rewritten")
    prepare_project(small)
    large = shutil.copytree(small, bench.scratch / "rewritten-large")
    _grow(large)
    prepare_project(large)
    small_baseline = _baseline(small)
    launches = Table("A launch with nothing changed. Target: the rewrite adds 0.3 s at most.")
    launches.rows.append(_launch_row("1 script", small, small_baseline))
    launches.rows.append(_launch_row("1,000 scripts in 21,000 files", large, _baseline(large)))
    return [_ticks(small, small_baseline, bench.seconds), launches]
