"""Scripted tests of the garden sample: one test of 20 actions, and the rate of stepping.

godot-e2e takes part if it can be imported, and GODOT_E2E_ADDON names its folder `addons/godot_e2e`.
"""

import importlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import psutil

from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from tickbridge.running.launcher.godot import prepare_project
from tickbridge.running.launcher.godot_project import Project
from tickbridge.testing import Game, expect, open_game
from tickbridge.testing.scripted.opening import open_warm
from tickbridge.testing.scripted.warm_start import WarmStart

SAMPLES = Path(__file__).parents[2] / "samples/godot"
CLICKS = 10  # Each is followed by a check, which makes 20 actions.
GOLD = 35
UNTHROTTLED = ["--headless", "--fixed-fps", "60"]
STEPPED = {  # and for how many ticks
    "garden: 4 idle scripts": (SAMPLES / "garden", 200_000),
    "bullets: 500 bodies": (GODOT_PROJECTS / "bullets", 600),
}


def _shop(game: Game) -> None:
    with game:
        game.get("Garden")["gold"] = GOLD
        for bought in range(1, CLICKS + 1):
            game.get("Carrot").click()
            expect(game.get("Gold")).to_have_text(f"Gold: {GOLD - 3 * bought}")


def _shop_in_e2e(e2e: Any, game: Any) -> None:
    game.wait_for_node("/root/Garden")
    game.set_property("/root/Garden", "gold", GOLD)
    for bought in range(1, CLICKS + 1):
        game.locator(name="Carrot").click()
        e2e.expect(game.locator(name="Gold")).to_have_text(f"Gold: {GOLD - 3 * bought}")


def _e2e_tests(bench: Bench, godot: str, stack: ExitStack) -> dict[str, Callable[[], None]]:
    if not (addon := os.environ.get("GODOT_E2E_ADDON")):
        return {}
    e2e = importlib.import_module("godot_e2e")
    project = _copy_bare(SAMPLES / "garden", bench.scratch / "e2e")
    shutil.copytree(addon, project / "addons/godot_e2e")
    server = project / "addons/godot_e2e/automation_server.gd"  # It would listen to the network.
    server.write_text(re.sub(r"(_server\.listen\(\w+)", r'\1, "127.0.0.1"', server.read_text()))
    with (project / "project.godot").open("a") as file:
        file.write('[autoload]\nAutomationServer="*res://addons/godot_e2e/automation_server.gd"\n')
    subprocess.run([godot, "--headless", "--import"], cwd=project, check=True, capture_output=True)

    def launch(flags: list[str]) -> Any:
        # Headless, the window is too small to click in unless it is given a size.
        game = e2e.GodotE2E.launch(str(project), godot, timeout=60, extra_args=flags)
        game.call("/root", "set", ["size", e2e.Vector2i(*_window_size(project))])
        return game

    def fresh(flags: list[str]) -> None:
        with launch(flags) as game:
            _shop_in_e2e(e2e, game)

    def reloaded() -> None:
        kept.reload_scene()
        _shop_in_e2e(e2e, kept)

    kept = stack.enter_context(launch(["--headless"]))
    return {
        "godot-e2e, a new process": lambda: fresh(["--headless"]),
        "godot-e2e, a new process with --fixed-fps": lambda: fresh(UNTHROTTLED),
        "godot-e2e, only reloading the scene": reloaded,
    }


def _window_size(project: Path) -> tuple[int, int]:
    settings = Project(project).settings
    width, height = (settings.get(f"display/window/size/viewport_{s}") for s in ("width", "height"))
    return int(width or 1152), int(height or 648)


def _cpu_seconds() -> float:
    """Of this process and all below it, the ended ones included."""
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _time(work: dict[str, Callable[[], object]], turns: int) -> dict[str, tuple[float, float]]:
    """The median wall and CPU seconds of each, in turns, after one turn that does not count."""
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in work}
    for _ in range(turns + 1):
        for name, function in work.items():
            cpu, wall = _cpu_seconds(), perf_counter()
            function()
            seconds[name].append((perf_counter() - wall, _cpu_seconds() - cpu))
    return {
        name: (median(w for w, _ in each[1:]), median(c for _, c in each[1:]))
        for name, each in seconds.items()
    }


def _tests(bench: Bench) -> Table:
    garden = bench.godot_project(SAMPLES / "garden")
    godot = prepare_project(garden)[0]
    bare = _copy_bare(SAMPLES / "garden", bench.scratch / "bare")
    with ExitStack() as stack:
        warm_start = stack.enter_context(closing(WarmStart()))
        work: dict[str, Callable[[], object]] = {
            "Godot alone, starting and quitting": partial(_run_bare, godot, bare, 1),
            "tickbridge, a new process": lambda: _shop(open_game(garden)),
            "tickbridge, the fixture's later tests": lambda: _shop(open_warm(warm_start, garden)),
            **_e2e_tests(bench, godot, stack),
        }
        times = _time(work, 15 if bench.full else 5)
    rows: list[dict[str, float | str]] = [
        {"": name, "wall s": wall, "CPU s": cpu} for name, (wall, cpu) in times.items()
    ]
    return Table("A test of 20 actions, with its launch. Target: under 0.5 s.", rows)


def _copy_bare(source: Path, copy: Path) -> Path:
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns(".godot", "addons"))
    settings = copy / "project.godot"
    settings.write_text(re.sub(".*addons/tickbridge.*", "", settings.read_text()))
    return copy


def _run_bare(godot: str, project: Path, ticks: int) -> None:
    command = [godot, *UNTHROTTLED, "--quit-after", str(ticks)]
    subprocess.run(command, cwd=project, check=True, capture_output=True)


def _stepping(bench: Bench, name: str, source: Path, ticks: int) -> dict[str, float | str]:
    project = bench.godot_project(source)
    godot = prepare_project(project)[0]
    bare = _copy_bare(source, bench.scratch / f"bare-{source.name}")

    def step(count: int) -> None:
        with open_game(project) as game:
            game.step(count)

    work: dict[str, Callable[[], object]] = {}
    for count in (1, ticks + 1):
        work |= {f"bare {count}": partial(_run_bare, godot, bare, count)}
        work |= {f"driven {count}": partial(step, count)}
    times = _time(work, 7 if bench.full else 3)
    alone, driven = (
        ticks / (times[f"{kind} {ticks + 1}"][0] - times[f"{kind} 1"][0])
        for kind in ("bare", "driven")
    )
    return {"game": name, "bare ticks/s": alone, "driven ticks/s": driven, "share": driven / alone}


def run(bench: Bench) -> list[Table]:
    rates = [_stepping(bench, name, *game) for name, game in STEPPED.items()]
    return [_tests(bench), Table("Stepping. Target: 90% of the bare headless game's rate.", rates)]
