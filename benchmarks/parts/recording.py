"""What recording costs in throughput, and that its memory stays flat."""

from functools import partial

import psutil

import tickbridge
from benchmarks import contestants
from benchmarks.contestants import BEHAVIOR, TIMEOUT
from benchmarks.harness import Bench, Table, race
from tickbridge.bridge.hub import Observer
from tickbridge.policy.base import Policy
from tickbridge.recording import record

AGENTS = (1, 64, 1024)
EPISODE_LENGTH = 100
MEMORY_AGENTS = 4
READINGS = 4


def run(bench: Bench) -> list[Table]:
    cost = Table("Recording 64 floats an agent to disk, in Godot, with the MLP")
    cost.rows = [_cost(bench, agents) for agents in AGENTS]
    return [cost, _memory(bench)]


def _launch(bench: Bench, agents: int) -> tuple[tickbridge.Hub, Policy]:
    hub = contestants.launch(bench, f"agents={agents}", f"max_steps={EPISODE_LENGTH}")
    return hub, tickbridge.load_policy(contestants.model(bench), hub.behaviors[BEHAVIOR])


def _exchange(hub: tickbridge.Hub, policy: Policy, observer: Observer | None) -> None:
    # One engine serves both contestants, since two can differ by more than recording costs.
    hub._journal.observer = observer
    hub.send({BEHAVIOR: policy.act(hub.receive(TIMEOUT)[BEHAVIOR])})


def _cost(bench: Bench, agents: int) -> dict[str, float | str]:
    path = bench.scratch / "cost.tbrec"
    hub, policy = _launch(bench, agents)
    with hub, record(hub, path):
        observers = {"plain": None, "recorded": hub._journal.observer}
        steps = {name: partial(_exchange, hub, policy, each) for name, each in observers.items()}
        timings = race(steps, bench.seconds)
    path.unlink()
    plain, recorded = (agents / timings[name].seconds for name in observers)
    return {
        "agents": agents,
        "agent steps/s": plain,
        "recorded, agent steps/s": recorded,
        "cost, %": 100 * (1 - recorded / plain),
    }


def _memory(bench: Bench) -> Table:
    path = bench.scratch / "memory.tbrec"
    between_readings = (1_000_000 if bench.full else 100_000) // READINGS
    table = Table(f"Resident memory while recording {MEMORY_AGENTS} agents")
    hub, policy = _launch(bench, MEMORY_AGENTS)
    with hub, record(hub, path):
        for reading in range(1, READINGS + 1):
            for _ in range(between_readings):
                _exchange(hub, policy, hub._journal.observer)
            table.rows.append(
                {
                    "exchanges": reading * between_readings,
                    "file KiB": path.stat().st_size // 1024,
                    "Python KiB": psutil.Process().memory_info().rss // 1024,
                }
            )
    path.unlink()
    return table
