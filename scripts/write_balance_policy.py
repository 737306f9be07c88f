"""Writes samples/godot/balance/balance.onnx: a small controller, as a plain ONNX model.

It aims the board against the ball's offset and velocity, and turns it towards that aim.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tickbridge.policy.metadata import write_metadata
from tickbridge.specs import BehaviorSpec, SensorSpec

DESTINATION = Path(__file__).resolve().parent.parent / "samples/godot/balance/balance.onnx"
SPEC = BehaviorSpec("balance", (SensorSpec("vector", (8,)),), continuous_actions=2)

# Columns of the observation.
TILT_Z, TILT_X, OFFSET_X, OFFSET_Z, VELOCITY_X, VELOCITY_Z = 0, 1, 2, 4, 5, 7
# Tilts are components of the board's quaternion: half the angle in radians.
TILT_PER_METRE = 0.08
TILT_PER_METRE_A_SECOND = 0.13
STEEPEST_AIM = 0.12
ACTION_PER_TILT = 40.0


def controller() -> onnx.ModelProto:
    aim = np.zeros((8, 2))
    aim[[OFFSET_X, VELOCITY_X], 0] = TILT_PER_METRE, TILT_PER_METRE_A_SECOND
    aim[[OFFSET_Z, VELOCITY_Z], 1] = -TILT_PER_METRE, -TILT_PER_METRE_A_SECOND
    tilt = np.zeros((8, 2))
    tilt[[TILT_Z, TILT_X], [0, 1]] = 1
    weights = {
        "aim_weights": aim,
        "tilt_weights": tilt,
        "least_aim": -STEEPEST_AIM,
        "greatest_aim": STEEPEST_AIM,
        "gain": ACTION_PER_TILT,
    }
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["vector", "aim_weights"], ["free_aim"]),
            helper.make_node("Clip", ["free_aim", "least_aim", "greatest_aim"], ["aim"]),
            helper.make_node("MatMul", ["vector", "tilt_weights"], ["tilt"]),
            helper.make_node("Sub", ["aim", "tilt"], ["error"]),
            helper.make_node("Mul", ["error", "gain"], ["turn"]),
            helper.make_node("Tanh", ["turn"], ["continuous"]),
        ],
        "balance",
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, ["batch", 8])],
        [helper.make_tensor_value_info("continuous", TensorProto.FLOAT, ["batch", 2])],
        [numpy_helper.from_array(np.array(v, np.float32), name) for name, v in weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    write_metadata(model, SPEC)
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    onnx.save(controller(), DESTINATION)
