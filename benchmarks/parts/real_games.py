"""Unchanged Godot RL Agents games with random actions: their Sync node, tickbridge, and the floor.

The floor is the same game with no bridge and no sensors, and with its threads set up as the
launcher would. TICKBRIDGE_GODOT_RL_GAMES lists the projects' folders, as PATH does. They run
without isolation, so name only games that you trust.
"""

import itertools
import math
import os
import shutil
import sys
import timeit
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
from tickbridge import Actions, Batch
from tickbridge.running.install import install
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project

_SYNC = "addons/godot_rl_agents/sync.gd"
_FLOOR_SECONDS = 0.02  # between two of the floor's messages
_WARM_UP = 30  # decisions
_CHOICES = 251  # random actions, drawn before the timing
_ONE_WORKER = "\n[threading]\nworker_pool/max_threads=1\n"


def named_games() -> list[Path]:
    named = os.environ.get("TICKBRIDGE_GODOT_RL_GAMES", "")
    return [Path(game) for game in named.split(os.pathsep) if game]


def run(bench: Bench) -> list[Table]:
    if not named_games():
        print("real_games is left out, since TICKBRIDGE_GODOT_RL_GAMES is not set.")
        return []
    rows = [_measure(bench, game) for game in named_games()]
    mean = geometric_mean(float(row["times Sync"]) for row in rows)
    return [Table(f"Agent steps a second. The geometric mean is {mean:.2f} times Sync.", rows)]


def _measure(bench: Bench, source: Path) -> dict[str, float | str]:
    plain, floored, bridged = _copy_thrice(source, bench.scratch / "real_games")
    with (
        _link_to(plain) as sync,
        _link_to(floored, *_keep_to_one_core(floored)) as floor,
        _through_tickbridge(bridged) as step,
    ):
        agents, exchange = _through_sync(sync)
        decisions, turn = _floor(floor)
        steps = {"sync": exchange, "floor": turn, "bridge": step}
        pollers = {"sync": psutil.Process(sync.pid), "floor": psutil.Process(floor.pid)}
        timings = race(_alone(steps, pollers), bench.seconds * 3)
    rates = {name: agents / timing.seconds for name, timing in timings.items()}
    rates["floor"] *= decisions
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


def _keep_to_one_core(project: Path) -> list[str]:
    """Does what the launcher does for a game's threads. Returns the start of a command line.

    Without it, the floor of a game with little physics lies below tickbridge's own rate.
    """
    if sys.platform != "linux" or Project(project).may_use_threads():
        return []
    with (project / "override.cfg").open("a", encoding="utf-8") as settings:
        settings.write(_ONE_WORKER)
    return ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), "chrt", "--batch", "0"]


def _link_to(project: Path, *wrapper: str) -> AbstractContextManager[JsonLink]:
    command = [*wrapper, str(godot()), "--path", str(project), "--disable-render-loop"]
    return json_link([*command, "--speedup=1"], lambda port: [f"--port={port}"], TIMEOUT)


def _greet(link: JsonLink) -> list[list[dict[str, Any]]]:
    """Returns random actions for each agent."""
    link.send({"type": "handshake", "major_version": "0", "minor_version": "7"})
    link.send({"type": "env_info"})
    info = link.receive()
    spaces = info["action_space"]
    random = np.random.default_rng(0)

    def draw(size: int, action_type: str) -> Any:
        if action_type == "discrete":
            return int(random.integers(max(size, 2)))  # A button has the size 1.
        return random.uniform(-1, 1, size).tolist()

    return [
        [{key: draw(**space[key]) for key in space} for _ in range(_CHOICES)]
        for space in (spaces if isinstance(spaces, list) else [spaces] * info["n_agents"])
    ]


def _through_sync(link: JsonLink) -> tuple[int, Step]:
    """Also returns the number of agents."""
    choices = _greet(link)
    actions = itertools.cycle(zip(*choices, strict=True))
    link.send({"type": "reset"})
    link.receive()

    def exchange() -> None:
        link.send({"type": "action", "action": next(actions)})
        link.receive()

    return len(choices), exchange


def _floor(link: JsonLink) -> tuple[int, Step]:
    """Also returns the decisions in one step, which are so many that its message costs nothing."""
    link.send({"choices": _greet(link)})
    link.receive()

    def play(decisions: int) -> None:
        link.send({"decisions": decisions})
        link.receive()

    seconds = min(timeit.repeat(partial(play, _WARM_UP), number=1, repeat=2))
    decisions = math.ceil(_FLOOR_SECONDS / seconds * _WARM_UP)
    return decisions, partial(play, decisions)


@contextmanager
def _through_tickbridge(project: Path) -> Iterator[Step]:
    with tickbridge.launch(project) as hub:
        batches = hub.receive(TIMEOUT)
        choices: dict[tuple[str, int], Iterator[Actions]] = {}

        def choose(name: str, batch: Batch) -> Actions:
            key = name, len(batch)
            if key not in choices:
                policy = tickbridge.load_policy("random", hub.behaviors[name])
                choices[key] = itertools.cycle([policy.act(batch) for _ in range(_CHOICES)])
            return next(choices[key])

        def exchange() -> None:
            nonlocal batches
            hub.send({name: choose(name, batch) for name, batch in batches.items()})
            batches = hub.receive(TIMEOUT)

        yield exchange
