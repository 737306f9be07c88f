"""Small graphs, specs and batches for the policy tests."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from tickbridge.bridge.batch import Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec


def graph(text, opset=17, **weights):
    """A model from ONNX's text syntax: `(inputs) => (outputs) {nodes}`."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> g {text}')
    for name, value in weights.items():
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def spec_of(continuous=0, branches=(), order=(), **sensors):
    """Each sensor is a size, a shape, or `(shape, dtype)`."""

    def sensor(name, shape):
        shape = (shape,) if isinstance(shape, int) else shape
        return SensorSpec(name, *shape) if isinstance(shape[0], tuple) else SensorSpec(name, shape)

    sensors = tuple(sensor(*item) for item in sensors.items())
    return BehaviorSpec("agent", sensors, continuous, tuple(branches), tuple(order))


def batch_of(spec, rows, seed=0, *, ids=None, first=False, masked=False, **given):
    """Random read-only observations, but for the sensors that are given."""
    random = np.random.default_rng(seed)
    obs = {}
    for sensor in spec.sensors:
        shape = (rows, *sensor.shape)
        values = (
            random.integers(0, 256, shape) if sensor.dtype == "uint8" else random.normal(size=shape)
        )
        obs[sensor.name] = np.array(given.get(sensor.name, values), sensor.dtype)
        obs[sensor.name].flags.writeable = False
    mask = np.ones((rows, sum(spec.discrete_branches)), bool)
    if masked:
        mask = random.random(mask.shape) < 0.5
        start = 0
        for size in spec.discrete_branches:
            mask[np.arange(rows), start + random.integers(0, size, rows)] = True
            start += size
    return Batch(
        agent_id=np.array(range(rows) if ids is None else ids, np.int64),
        engine=np.zeros(rows, np.int32),
        obs=obs,
        reward=np.zeros(rows, np.float32),
        first=np.broadcast_to(first, rows).astype(bool),
        action_mask=mask,
        ended=ended_of(),
    )


def ended_of(*episodes, gone=False):
    """Each episode is `(agent_id, episode_return, length)`."""
    ids, returns, lengths = np.array(episodes).reshape(-1, 3).T
    flags = np.full(len(ids), gone)
    return Ended(
        agent_id=ids.astype(np.int64),
        engine=np.zeros(len(ids), np.int32),
        obs={},
        reward=np.zeros(len(ids), np.float32),
        truncated=flags,
        gone=flags,
        episode_return=returns.astype(np.float64),
        length=lengths.astype(np.int32),
    )


def run_directly(model, outputs, feed):
    """What ONNX Runtime gives, with no tickbridge in between."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(outputs, feed)


def best_allowed(scores, mask, branches):
    """Each branch's first maximum among the allowed choices."""
    pieces = np.split(np.where(mask, scores, -np.inf), np.cumsum(branches)[:-1], axis=1)
    return np.stack([piece.argmax(axis=1) for piece in pieces], axis=1)
