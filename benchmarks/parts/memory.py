"""The memory of both processes over many exchanges, which should stay flat."""

import psutil

from benchmarks import contestants
from benchmarks.harness import Bench, Table

AGENTS = 4
EPISODE_LENGTH = 100
WARM_UP = 10_000
READINGS = 5


def run(bench: Bench) -> list[Table]:
    exchanges = 1_000_000 if bench.full else 100_000
    table = Table(f"Resident memory: {AGENTS} agents, episodes of {EPISODE_LENGTH} decisions")
    hub = psutil.Process()
    with contestants.bridge(bench, AGENTS, f"max_steps={EPISODE_LENGTH}") as exchange:
        engines = hub.children(recursive=True)
        for reading in range(READINGS + 1):
            for _ in range(exchanges // READINGS if reading else WARM_UP):
                exchange()
            table.rows.append(
                {
                    "exchanges after warm-up": reading * exchanges // READINGS,
                    "Python KiB": hub.memory_info().rss // 1024,
                    "Godot KiB": sum(engine.memory_info().rss for engine in engines) // 1024,
                }
            )
    return [table]
