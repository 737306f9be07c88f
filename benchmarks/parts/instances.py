"""More engines than cores, which must not cost much of the total throughput."""

from contextlib import ExitStack
from functools import partial

import tickbridge
from benchmarks import contestants
from benchmarks.harness import GODOT_PROJECTS, Bench, Table, race
from tickbridge.policy import Policy

AGENTS = 64
INSTANCES = (1, 2, 4, 8)
STEPS = 64 * AGENTS  # agent steps that are timed as one; a batch holds however many are ready


def _serve(hub: tickbridge.Hub, policy: Policy, owed: list[int]) -> None:
    owed[0] += STEPS
    while owed[0] > 0:
        batch = hub.receive(contestants.TIMEOUT)[contestants.BEHAVIOR]
        hub.send({contestants.BEHAVIOR: policy.act(batch)})
        owed[0] -= len(batch)


def run(bench: Bench) -> list[Table]:
    game = bench.godot_project(GODOT_PROJECTS / "agents")
    steps = {}
    with ExitStack() as stack:
        for count in INSTANCES:
            hub = stack.enter_context(tickbridge.launch(game, count, args=[f"agents={AGENTS}"]))
            spec = hub.behaviors[contestants.BEHAVIOR]
            policy = tickbridge.load_policy(contestants.model(bench), spec)
            steps[count] = partial(_serve, hub, policy, [0])
        timings = race(steps, bench.seconds)
    table = Table(f"Engines of {AGENTS} agents each. Target: 8 keep 0.8 of the throughput of 2.")
    for count, timing in timings.items():
        table.rows.append(
            {
                "engines": count,
                "agent steps/s": STEPS / timing.seconds,
                "share of 2 engines'": timings[2].seconds / timing.seconds,
            }
        )
    return [table]
