"""The ways to drive N agents of 64 floats and 2 actions. Each yields a function: one exchange."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import tickbridge
from benchmarks.exporting import export_release, release_template
from benchmarks.harness import GODOT_PROJECTS, Bench, Step
from benchmarks.json_link import json_link
from benchmarks.models import BoundModel, write_mlp
from tickbridge.running.launcher.godot import find_godot

LAYERS = (64, 64, 64, 2)
BEHAVIOR = "bench"
TIMEOUT = 60.0


def model(bench: Bench) -> Path:
    return write_mlp(bench.scratch, LAYERS)


def godot() -> Path:
    found = find_godot()
    if found is None:
        raise tickbridge.InputError("Godot 4 was not found. Set GODOT to its executable.")
    return found


def can_export() -> bool:
    return release_template(godot()).exists()


@cache
def _exported(project: Path) -> Path:
    return export_release(godot(), project, project.with_name(f"{project.name}-release"))


def command(bench: Bench, *, release: bool) -> list[str | Path]:
    """What starts godot/agents with no hub."""
    return _command(bench.godot_project(GODOT_PROJECTS / "agents"), release=release)


def _command(project: Path, *, release: bool) -> list[str | Path]:
    return [_exported(project)] if release else [godot(), "--path", project]


def launch(
    bench: Bench, *args: str, wait: Literal["auto", "zmq"] = "auto", release: bool = False
) -> tickbridge.Hub:
    """Starts godot/agents, whose main.gd lists the arguments; with `release`, as an export."""
    project = bench.godot_project(GODOT_PROJECTS / "agents")
    return tickbridge.launch(_exported(project) if release else project, args=args, wait=wait)


@contextmanager
def bridge(
    bench: Bench,
    agents: int,
    *args: str,
    wait: Literal["auto", "zmq"] = "auto",
    release: bool = False,
) -> Iterator[Step]:
    """tickbridge, through its public API."""
    with launch(bench, f"agents={agents}", *args, wait=wait, release=release) as hub:
        first = hub.receive(TIMEOUT)[BEHAVIOR]
        assert len(first) == agents
        policy = tickbridge.load_policy(model(bench), hub.behaviors[BEHAVIOR])
        hub.send({BEHAVIOR: policy.act(first)})
        yield lambda: hub.send({BEHAVIOR: policy.act(hub.receive(TIMEOUT)[BEHAVIOR])})


@contextmanager
def json_over_tcp(bench: Bench, agents: int, *, release: bool = False) -> Iterator[Step]:
    """The baseline: messages shaped like those of Godot RL Agents, to the same batched model.

    It has no addon, no tree to pause and no checks, so it is if anything faster than the original.
    """
    project = bench.godot_project(GODOT_PROJECTS / "json_baseline", addon=False)
    game = _command(project, release=release)
    network = BoundModel(model(bench), agents)

    def exchange() -> None:
        network.input[:] = [row["obs"] for row in link.receive()["obs"]]
        network.run()
        link.send({"type": "action", "action": [{"move": row} for row in network.output.tolist()]})

    with json_link(game, lambda port: ["--", str(port), str(agents)], TIMEOUT) as link:
        exchange()
        yield exchange


@contextmanager
def methods_alone(
    bench: Bench, agents: int, seconds: list[float], *, release: bool = False
) -> Iterator[Step]:
    """Each step appends what all agents' `_observe` and `_act` took, as timed inside Godot."""

    def exchange() -> None:
        hub.receive(TIMEOUT)
        if stat := hub.stats.get("methods_usec"):
            seconds.append(stat.last / 1e6)
        hub.send({"floor": tickbridge.Actions(continuous=[[0.0]])})

    with launch(bench, f"agents={agents}", "floor=1", release=release) as hub:
        yield exchange
