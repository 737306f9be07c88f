"""Unchanged Godot RL Agents games with random actions: their Sync node, tickbridge, and the floor.

The floor is the same game with no bridge and no sensors. TICKBRIDGE_GODOT_RL_GAMES lists the
projects' folders, as PATH does. They run without isolation, so name only games that you trust.
"""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import psutil

import tickbridge
from benchmarks.contestants import TIMEOUT, godot
from benchmarks.harness import GODOT_PROJECTS, Bench, Step, Table, race
from benchmarks.json_link import JsonLink, json_link
from tickbridge.running.install import install
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project

_SYNC = "addons/godot_rl_agents/sync.gd"
_FLOOR_TURN = 8  # decisions between two of the floor's messages
_CHOICES = 251  # random actions, drawn before the timing


def run(bench: Bench) -> list[Table]:
    games = os.environ.get("TICKBRIDGE_GODOT_RL_GAMES")
    if not games:
        print("real_games is left out, since TICKBRIDGE_GODOT_RL_GAMES is not set.")
        return []
    rows = [_measure(bench, Path(game)) for game in games.split(os.pathsep)]
    mean = geometric_mean(float(row["times Sync"]) for row in rows)
    return [Table(f"Agent steps a second. The geometric mean is {mean:.2f} times Sync.", rows)]


def _measure(bench: Bench, source: Path) -> dict[str, float | str]:
    plain, floored, bridged = _copy_thrice(source, bench.scratch / "real_games")
    with _link_to(plain) as sync, _link_to(floored) as floor, _through_tickbridge(bridged) as step:
        agents, exchange = _through_sync(sync)
        steps = {"sync": exchange, "floor": _floor(floor), "bridge": step}
        pollers = {"sync": psutil.Process(sync.pid), "floor": psutil.Process(floor.pid)}
        timings = race(_alone(steps, pollers), bench.seconds * 2)
    rates = {name: agents / timing.seconds for name, timing in timings.items()}
    rates["floor"] *= _FLOOR_TURN
    return {
        "game": source.name,
        "Sync": rates["sync"],
        "tickbridge": rates["bridge"],
        "floor": rates["floor"],
        "times Sync": rates["bridge"] / rates["sync"],
        "share of floor": rates["bridge"] / rates["floor"],
    }


def _alone(steps: dict[str, Step], pollers: dict[str, psutil.Process]) -> dict[str, Step]:
    """A Sync node that waits keeps polling, so it is suspended outside its own turns."""
    running = ""

    def take_step(name: str) -> None:
        nonlocal running
        if name != running:
            running = name
            for owner, process in pollers.items():
                (process.resume if owner == name else process.suspend)()
        steps[name]()

    return {name: partial(take_step, name) for name in steps}


def _copy_thrice(source: Path, folder: Path) -> tuple[Path, Path, Path]:
    shutil.rmtree(folder, ignore_errors=True)
    plain = shutil.copytree(source, folder / "plain")
    build_project(Project(plain), godot())
    floored, bridged = (shutil.copytree(plain, folder / name) for name in ("floor", "bridged"))
    sync = floored / _SYNC
    lines = sync.read_text(encoding="utf-8").splitlines(keepends=True)
    naming = [line for line in lines if line.startswith("class_name ")]
    old = "".join(line for line in lines if line not in naming)
    sync.with_name("sync_as_it_was.gd").write_text(old, encoding="utf-8")
    floor = (GODOT_PROJECTS / "sync_floor/floor.gd").read_text(encoding="utf-8")
    sync.write_text("".join(naming) + floor, encoding="utf-8")
    install(bridged)
    return plain, floored, bridged


def _link_to(project: Path) -> AbstractContextManager[JsonLink]:
    command: list[str | Path] = [godot(), "--path", project, "--disable-render-loop", "--speedup=1"]
    return json_link(command, lambda port: [f"--port={port}"], TIMEOUT)


def _greet(link: JsonLink) -> tuple[int, list[dict[str, Any]]]:
    """Returns the number of agents, and random actions for one."""
    link.send({"type": "handshake", "major_version": "0", "minor_version": "7"})
    link.send({"type": "env_info"})
    info = link.receive()
    spaces = info["action_space"]
    space = spaces[0] if isinstance(spaces, list) else spaces
    random = np.random.default_rng(0)

    def draw(size: int, action_type: str) -> Any:
        is_discrete = action_type == "discrete"
        return int(random.integers(size)) if is_discrete else random.uniform(-1, 1, size).tolist()

    return info["n_agents"], [{key: draw(**space[key]) for key in space} for _ in range(_CHOICES)]


def _through_sync(link: JsonLink) -> tuple[int, Step]:
    agents, choices = _greet(link)
    actions = itertools.cycle(choices)
    link.send({"type": "reset"})
    link.receive()

    def exchange() -> None:
        link.send({"type": "action", "action": list(itertools.islice(actions, agents))})
        link.receive()

    return agents, exchange


def _floor(link: JsonLink) -> Step:
    link.send({"choices": _greet(link)[1], "turn": _FLOOR_TURN})
    link.receive()

    def turn() -> None:
        link.send({})
        link.receive()

    return turn


@contextmanager
def _through_tickbridge(project: Path) -> Iterator[Step]:
    with tickbridge.launch(project) as hub:
        batches = hub.receive(TIMEOUT)
        policies = {name: tickbridge.load_policy("random", hub.behaviors[name]) for name in batches}

        def exchange() -> None:
            nonlocal batches
            hub.send({name: policies[name].act(batch) for name, batch in batches.items()})
            batches = hub.receive(TIMEOUT)

        yield exchange
