"""tickbridge beside JSON over TCP, and beside the floor: the agents' methods plus the inference."""

from contextlib import ExitStack
from statistics import median

from benchmarks import contestants
from benchmarks.harness import Bench, Table, race
from benchmarks.models import BoundModel

# By the number of agents, the targets: times the baseline's rate, and share of the floor's.
TARGETS = {1: (5, None), 64: (30, 0.5), 1024: (30, 0.5)}
BASELINE = "JSON over TCP"


def run(bench: Bench) -> list[Table]:
    rates = Table("Throughput. An exchange is timed from one answer to the next, tick included.")
    ratios = Table("tickbridge against the baseline and the floor")
    for agents, (baseline_target, floor_target) in TARGETS.items():
        methods_seconds: list[float] = []
        with ExitStack() as stack:
            ways = {
                "tickbridge": contestants.bridge(bench, agents),
                "tickbridge, wait=zmq": contestants.bridge(bench, agents, wait="zmq"),
                BASELINE: contestants.json_over_tcp(bench, agents),
                "methods": contestants.methods_alone(bench, agents, methods_seconds),
            }
            steps = {way: stack.enter_context(start) for way, start in ways.items()}
            steps["inference"] = BoundModel(contestants.model(bench), agents).run
            timings = race(steps, bench.seconds)
        inference = timings.pop("inference").seconds
        methods = median(methods_seconds)
        del timings["methods"]  # Godot timed the part that counts.
        for way, timing in timings.items():
            rates.rows.append(
                {
                    "agents": agents,
                    "way": way,
                    "agent steps/s": agents / timing.seconds,
                    "p50 µs": timing.percentile_us(50),
                    "p99 µs": timing.percentile_us(99),
                }
            )
        ours = timings["tickbridge"].seconds
        ratios.rows.append(
            {
                "agents": agents,
                "times baseline": timings[BASELINE].seconds / ours,
                "target times": baseline_target,
                "methods µs": methods * 1e6,
                "inference µs": inference * 1e6,
                "floor steps/s": agents / (methods + inference),
                "share of floor": (methods + inference) / ours,
                "target share": floor_target or "",
            }
        )
    return [rates, ratios]
