"""The interpreter that runs a .tbpolicy file in a game, beside ONNX Runtime on one thread.

Each is one call from Python, bound beforehand to arrays of its own.
"""

import numpy as np

from benchmarks.harness import Bench, Table, race
from benchmarks.models import BoundModel, write_mlp
from benchmarks.networks import write_attention, write_nature_cnn
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.export import export_policy
from tickbridge.policy.exported import PolicyFile, state_addresses

BATCH_SIZES = (1, 64)


def run(bench: Bench) -> list[Table]:
    folder = bench.scratch
    networks = {
        "64-64-64-2": (write_mlp(folder, (64, 64, 64, 2)), SensorSpec("vector", (64,)), 2),
        "300-256-256-6": (write_mlp(folder, (300, 256, 256, 6)), SensorSpec("vector", (300,)), 6),
        "Nature CNN": (write_nature_cnn(folder, 6), SensorSpec("camera", (84, 84, 3)), 6),
        "attention, 20 x 128": (write_attention(folder, 6), SensorSpec("entities", (20, 16)), 6),
    }
    table = Table(
        "One call. Targets: 4 times as fast for one agent with the small MLP, at most 3.5 times "
        "slower for 64 agents, and attention under 200 µs an agent."
    )
    for name, (path, sensor, actions) in networks.items():
        file = PolicyFile(path, export_policy(path, BehaviorSpec(name, (sensor,), actions)))
        for rows in BATCH_SIZES:
            theirs = BoundModel(path, rows)
            # ONNX Runtime gets an image with its channels first already.
            values = theirs.input.transpose(0, 2, 3, 1) if len(sensor.shape) == 3 else theirs.input
            states = np.zeros((rows, file.state_size), np.uint8)
            batch = ({sensor.name: values}, np.ones((rows, 0), bool), state_addresses(states), True)
            theirs.run()
            np.testing.assert_allclose(file.run(*batch).continuous, theirs.output, atol=1e-4)
            timings = race({"theirs": theirs.run, "ours": file.bind(*batch)}, bench.seconds / 2)
            their_us, our_us = (timing.percentile_us(50) for timing in timings.values())
            table.rows.append(
                {
                    "network": name,
                    "agents": rows,
                    "ONNX Runtime µs": their_us,
                    ".tbpolicy µs": our_us,
                    "µs an agent": our_us / rows,
                    "times as fast": their_us / our_us,
                }
            )
    return [table]
