"""C# agents under Mono beside the Godot scene, with the same model."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tickbridge
from benchmarks import contestants
from benchmarks.contestants import BEHAVIOR, TIMEOUT
from benchmarks.harness import Bench, Step, Table, race

BUILD = Path(__file__).parents[2] / "scripts" / "build_csharp.py"
GODOT = "Godot"


def run(bench: Bench) -> list[Table]:
    command = [sys.executable, str(BUILD), "benchmark"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        raise tickbridge.InputError(built.stderr.strip())
    player = built.stdout.strip()

    table = Table("C# on the stand-in for Unity, whose own frame costs next to nothing. Target: 1.")
    for agents in (64, 1024):
        with ExitStack() as stack:
            ways = {
                GODOT: contestants.bridge(bench, agents),
                "Mono": _mono(bench, player, str(agents)),
                "Mono, a call a float": _mono(bench, player, str(agents), "singly"),
            }
            steps = {way: stack.enter_context(start) for way, start in ways.items()}
            timings = race(steps, bench.seconds)
        for way, timing in timings.items():
            table.rows.append(
                {
                    "agents": agents,
                    "way": way,
                    "agent steps/s": agents / timing.seconds,
                    "p50 µs": timing.percentile_us(50),
                    "p99 µs": timing.percentile_us(99),
                    "times Godot": timings[GODOT].seconds / timing.seconds,
                }
            )
    return [table]


@contextmanager
def _mono(bench: Bench, player: str, *args: str) -> Iterator[Step]:
    with tickbridge.launch(player, args=args) as hub:
        first = hub.receive(TIMEOUT)[BEHAVIOR]
        policy = tickbridge.load_policy(contestants.model(bench), hub.behaviors[BEHAVIOR])
        hub.send({BEHAVIOR: policy.act(first)})
        yield lambda: hub.send({BEHAVIOR: policy.act(hub.receive(TIMEOUT)[BEHAVIOR])})
