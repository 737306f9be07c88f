"""tickbridge beside JSON over TCP, and beside the floor: the agents' methods plus the inference."""

import sys
from contextlib import ExitStack
from statistics import fmean

from benchmarks import contestants
from benchmarks.harness import Bench, Table, Timing, race
from benchmarks.models import BoundModel

# By the number of agents, the targets: times the baseline's rate, and share of the floor's.
TARGETS = {1: (5, None), 64: (30, 0.75), 1024: (30, 0.75)}
BASELINE = "JSON over TCP"


def run(bench: Bench) -> list[Table]:
    tables = _measure_build(bench, "Godot's editor binary", release=False)
    if contestants.can_export():
        return tables + _measure_build(bench, "an exported release build", release=True)
    print("There is no godot-template-release beside Godot: no release build.", file=sys.stderr)
    return tables


def _measure_build(bench: Bench, build: str, *, release: bool) -> list[Table]:
    """The baseline and the floor run in the same build as tickbridge."""
    rates = Table(f"Throughput in {build}. An exchange lasts from one answer to the next.")
    ratios = Table(f"tickbridge against the baseline and the floor, in {build}")
    for agents, (baseline_target, floor_target) in TARGETS.items():
        timings, methods, inference = _time_ways(bench, agents, release=release)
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


def _time_ways(
    bench: Bench, agents: int, *, release: bool
) -> tuple[dict[str, Timing], float, float]:
    """Returns each way's timing, and the seconds of the floor's methods and of its inference."""
    methods: list[float] = []
    with ExitStack() as stack:
        ways = {
            "tickbridge": contestants.bridge(bench, agents, release=release),
            "tickbridge, wait=zmq": contestants.bridge(bench, agents, wait="zmq", release=release),
            BASELINE: contestants.json_over_tcp(bench, agents, release=release),
            "methods": contestants.methods_alone(bench, agents, methods, release=release),
        }
        steps = {way: stack.enter_context(start) for way, start in ways.items()}
        steps["inference"] = BoundModel(contestants.model(bench), agents).run
        timings = race(steps, bench.seconds)
    inference = timings.pop("inference").seconds
    del timings["methods"]  # Godot timed the part that counts.
    return timings, fmean(methods), inference
