"""Agents come and go for a long time. No step may be lost or repeated, and nothing may grow."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

import tickbridge
from benchmarks import churn
from benchmarks.harness import GODOT_PROJECTS, Bench, Table

READINGS = 5


def run(bench: Bench) -> list[Table]:
    godot = bench.godot_project(GODOT_PROJECTS / "churn")
    exchanges = 10_000_000 if bench.full else 100_000
    # The simulator runs the same core, at a fraction of the pace.
    plan = [("Godot", str(godot), exchanges), ("the simulator", churn.SIMULATOR, exchanges // 10)]
    tables = []
    for name, game, count in plan:
        tables.append(Table(f"Soak in {name}. Every row was checked."))
        for reading in soak(game, count):
            tables[-1].rows.append(dict(reading))
            if bench.full:  # which takes a quarter of an hour
                print(f"{name}: {reading}", file=sys.stderr)
    return tables


def soak(game: str | Path, exchanges: int) -> Iterator[dict[str, int]]:
    """Yields readings at even intervals, the first after a warm-up that includes a crowd."""
    with tickbridge.launch(game, timeout=None) as hub:
        ledger = churn.Ledger(hub)
        processes = {"hub": psutil.Process(), "engine": psutil.Process(hub.engines[0].pid)}
        for reading in range(READINGS + 1):
            for _ in range(exchanges // READINGS if reading else 4 * churn.CROWD_EXCHANGES):
                ledger.exchange()
            row = {
                "exchanges": ledger.exchanges,
                "agent steps": ledger.steps,
                "agents": ledger.agents,
                "episodes": ledger.episodes,
            }
            for name, process in processes.items():
                row[f"{name} KiB"] = process.memory_info().rss // 1024
                row[f"{name} descriptors"] = _count_descriptors(process)
            yield row


def _count_descriptors(process: psutil.Process) -> int:
    if sys.platform == "win32":
        return process.num_handles()
    return process.num_fds()
