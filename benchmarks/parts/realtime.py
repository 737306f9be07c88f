"""A game at its normal speed under `tickbridge serve`: how long frames wait, and the hub's CPU."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import psutil

from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from benchmarks.models import write_mlp
from tickbridge import BridgeError
from tickbridge.running.launcher.godot import prepare_project

AGENTS = 256
LAYERS = (64, 64, 64, 2)
_SLOW_POLICY = """
import time, tickbridge

class policy:
    def __init__(self, spec):
        self.model, self.calls = tickbridge.load_policy({model!r}, spec), 0

    def act(self, batch):
        self.calls += 1
        if self.calls % 10 == 0:
            end = time.perf_counter() + 0.05
            time.sleep({sleep})
            while time.perf_counter() < end:
                pass
        return self.model.act(batch)
"""


def run(bench: Bench) -> list[Table]:
    model = write_mlp(bench.scratch, LAYERS)
    policies = {"quick": model}
    for verb, sleep in (("sleeps", 0.05), ("computes", 0)):
        script = policies[f"{verb} 50 ms at every 10th"] = bench.scratch / f"{verb}.py"
        script.write_text(_SLOW_POLICY.format(model=str(model), sleep=sleep), encoding="utf-8")
    pace = Table(f"Real time: {AGENTS} agents at 60 ticks a second, an MLP of {LAYERS}")
    waits = Table("What a frame waits, by the game's clock, with a budget of 1 ms")
    for name, policy in policies.items():
        figures, seconds, hub_seconds = _play(bench, policy)
        pace.rows.append(
            {
                "policy": name,
                "ticks/s": figures["ticks"] / seconds,
                "frames that asked": len(figures["waits_usec"]),
                "budget ran out": figures["missed"],
                "hub, % of a core": 100 * hub_seconds / seconds,
            }
        )
        waits.rows.append(_spread(name, figures["waits_usec"]))
        waits.rows.append(_spread("beside it, a bare sleep of 1 ms", figures["sleeps_usec"]))
    return [pace, waits]


def _spread(name: str, microseconds: Sequence[int]) -> dict[str, float | str]:
    percents = {"median, ms": 50, "99%, ms": 99, "longest, ms": 100}
    spread = {key: float(np.percentile(microseconds, at)) / 1000 for key, at in percents.items()}
    return {"policy": name, "samples": len(microseconds), **spread}


def _play(bench: Bench, policy: Path) -> tuple[dict[str, Any], float, float]:
    """Returns the game's figures, the seconds that they cover, and the hub's CPU time in those."""
    play = prepare_project(bench.godot_project(GODOT_PROJECTS / "realtime"))
    play += ["--headless", "--", str(AGENTS), str(6 * bench.seconds)]
    serve = [sys.executable, "-m", "tickbridge", "serve", "--policy", str(policy)]
    # A folder of channels of its own keeps the user's games away from this hub.
    with tempfile.TemporaryDirectory(prefix="tb-", ignore_cleanup_errors=True) as channels:
        variables = {**os.environ, "TICKBRIDGE_DIR": channels, "TICKBRIDGE_CHANNEL": "default"}
        with _started(serve, variables) as hub, _started(play, variables) as game:
            _read_until(game, "timing")
            began, spent = perf_counter(), _cpu_seconds(hub)
            figures = json.loads(_read_until(game, "{"))
            seconds, spent = perf_counter() - began, _cpu_seconds(hub) - spent
            game.wait()
    return figures, seconds, spent


@contextmanager
def _started(command: list[str], variables: Mapping[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _read_until(game: subprocess.Popen[str], start: str) -> str:
    assert game.stdout is not None
    for line in game.stdout:
        if line.startswith(start):
            return line
    raise BridgeError("The real-time game ended without its figures. See its errors above.")


def _cpu_seconds(process: subprocess.Popen[str]) -> float:
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system
