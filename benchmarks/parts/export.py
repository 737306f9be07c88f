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
TOLERANCES = {"float32": 1e-4, "int8": 0.1}


def run(bench: Bench) -> list[Table]:
    folder = bench.scratch
    networks = {
        "64-64-64-2": (write_mlp(folder, (64, 64, 64, 2)), SensorSpec("vector", (64,)), 2),
        "300-256-256-6": (write_mlp(folder, (300, 256, 256, 6)), SensorSpec("vector", (300,)), 6),
        "Nature CNN": (write_nature_cnn(folder, 6), SensorSpec("camera", (84, 84, 3)), 6),
        "attention, 20 x 128": (write_attention(folder, 6), SensorSpec("entities", (20, 16)), 6),
    }
    table = Table(
        "One call. Targets: at least ONNX Runtime's speed, for one agent in float32 and for 64 "
        "agents in one of the formats. The difference is the largest from ONNX Runtime's actions."
    )
    for name, (path, sensor, actions) in networks.items():
        spec = BehaviorSpec(name, (sensor,), actions)
        files = {
            form: PolicyFile(path, export_policy(path, spec, int8=form == "int8"))
            for form in TOLERANCES
        }
        for rows in BATCH_SIZES:
            theirs = BoundModel(path, rows)
            # ONNX Runtime gets an image with its channels first already.
            values = theirs.input.transpose(0, 2, 3, 1) if len(sensor.shape) == 3 else theirs.input
            states = np.zeros((rows, files["float32"].state_size), np.uint8)
            batch = ({sensor.name: values}, np.ones((rows, 0), bool), state_addresses(states), True)
            theirs.run()
            found = {form: file.run(*batch).continuous for form, file in files.items()}
            calls = {form: file.bind(*batch) for form, file in files.items()}
            timings = race({"theirs": theirs.run, **calls}, bench.seconds / 2)
            their_us = timings["theirs"].percentile_us(50)
            for form, file in files.items():
                np.testing.assert_allclose(found[form], theirs.output, atol=TOLERANCES[form])
                our_us = timings[form].percentile_us(50)
                table.rows.append(
                    {
                        "network": name,
                        "agents": rows,
                        "format": form,
                        "KB": len(file.data) / 1000,
                        "ONNX Runtime µs": their_us,
                        ".tbpolicy µs": our_us,
                        "times as fast": their_us / our_us,
                        "difference": float(np.abs(found[form] - theirs.output).max()),
                    }
                )
    return [table]
