"""How soon a killed engine is reported, and how soon all is over after the hub is killed."""

import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import median
from time import perf_counter, sleep

import psutil

import tickbridge
from benchmarks import churn
from benchmarks.harness import GODOT_PROJECTS, Bench, Table

GIVE_UP_SECONDS = 30


def run(bench: Bench) -> list[Table]:
    # A shell's background job ignores SIGINT, and `serve` would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    godot = str(bench.godot_project(GODOT_PROJECTS / "churn"))
    cases: list[tuple[str, str, float | str, Callable[[], float]]] = []
    for engine, game in (("simulator", churn.SIMULATOR), ("Godot", godot)):
        cases += [
            (engine, "engine killed, until reported", 1, partial(_kill_engine, game)),
            (engine, "hub killed, until all exit", 2, partial(_end_hub, game)),
            (engine, "hub killed while the engine hangs", 2, partial(_end_hub, game, hang=True)),
        ]
        if os.name == "posix":
            interrupt = partial(_end_hub, game, interrupt=True)
            cases += [
                (engine, "Ctrl-C, until all exit", "", interrupt),
                (engine, "Ctrl-C while the engine hangs", "", partial(interrupt, hang=True)),
            ]
    if shutil.which("Xvfb"):
        drawn = partial(_end_hub, godot, xvfb=True)
        cases.append(("Godot on Xvfb", "hub killed, until all exit", 2, drawn))

    trials = 10 if bench.full else 2
    table = Table(f"Seconds from a fault to its consequence, over {trials} trials")
    for engine, fault, bound, trial in cases:
        seconds = [trial() for _ in range(trials)]
        figures = {"median": median(seconds), "worst": max(seconds), "bound": bound}
        table.rows.append({"engine": engine, "fault": fault, **figures})
    return [table]


def _kill_engine(game: str) -> float:
    """Another thread kills it, at whatever point of an exchange it has come to."""
    killed_at = []

    def kill() -> None:
        killed_at.append(perf_counter())
        engine.kill()

    with tickbridge.launch(game) as hub:
        engine = psutil.Process(hub.engines[0].pid)
        threading.Timer(random.uniform(0.05, 0.15), kill).start()
        with suppress(tickbridge.EngineLostError):
            while True:
                hub.receive(GIVE_UP_SECONDS)
                hub.send({churn.BEHAVIOR: tickbridge.Actions(heuristic=True)})
        return perf_counter() - killed_at[0]


def _end_hub(
    game: str, *, hang: bool = False, interrupt: bool = False, xvfb: bool = False
) -> float:
    command = [sys.executable, "-m", "tickbridge", "serve", "--launch", game]
    command += ["--policy", "heuristic", *(["--parameter", "hang_at=5"] if hang else [])]
    drawing = {"TICKBRIDGE_RENDER": "1", "DISPLAY": "", "WAYLAND_DISPLAY": ""} if xvfb else {}
    with subprocess.Popen(
        command, env=os.environ | drawing, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as serve:
        try:
            assert serve.stderr is not None
            if not any(b"connected" in line for line in serve.stderr):
                raise RuntimeError(f"{game} never connected.")
            sleep(0.3)  # until it plays, or hangs
            hub = psutil.Process(serve.pid)
            family = [hub, *hub.children(recursive=True)]
            start = perf_counter()
            if interrupt:
                serve.send_signal(signal.SIGINT)
            else:
                serve.kill()
            while left := [process for process in family if _runs(process)]:
                if perf_counter() - start > GIVE_UP_SECONDS:
                    raise RuntimeError(f"These outlived their hub: {left}")
                sleep(0.005)
            return perf_counter() - start
        finally:
            serve.kill()


def _runs(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
