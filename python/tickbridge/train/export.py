"""Turns an actor into a self-contained ONNX model, and checks that the two agree."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from tickbridge.errors import BridgeError
from tickbridge.policy.metadata import write_metadata
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import keep_outputs
from tickbridge.policy.sessions import open_session
from tickbridge.train.network.actor_critic import ACTION_LIMIT, MASK, Actor
from tickbridge.train.network.backend import Backend, backend_of, to_numpy
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.memory import MEMORY_IN, MEMORY_OUT
from tickbridge.train.network.normaliser import treatment
from tickbridge.train.steps import Steps

RESERVED_NAMES = (MASK, "continuous", "discrete", "sampled_continuous", "sampled_discrete")
MEMORY_NAMES = (MEMORY_IN, MEMORY_OUT)
_PROBES = 12
_TOLERANCE = 1e-3


def export(actor: Actor) -> onnx.ModelProto:
    """Returns a plain model, as docs/models.md describes them. The actor must be on the CPU."""
    spec, graph = actor.spec, Graph()
    written = actor.write(graph)
    outputs: dict[str, tuple[str, Any, int]] = {}
    if count := spec.continuous_actions:
        for name, value in (("continuous", written.mean), ("sampled_continuous", written.drawn)):
            outputs[name] = (graph.clip(value, ACTION_LIMIT), np.float32, count)
    if count := len(spec.discrete_branches):
        for name, value in (("discrete", written.best), ("sampled_discrete", written.chosen)):
            outputs[name] = (value, np.int64, count)
    if actor.state_size:
        outputs[MEMORY_OUT] = (written.memory, np.float32, actor.state_size)
    whole = graph.model(outputs, weights_inside=True)
    model = keep_outputs(whole, outputs)
    del model.graph.output[:]
    model.graph.output.extend(whole.graph.output)  # with their shapes
    write_metadata(model, spec)
    check_export(model, actor)
    return model


def check_export(model: onnx.ModelProto, actor: Actor) -> None:
    """Raises `BridgeError` unless the model acts as the network does, alone and in a batch."""
    session = open_session(model, PolicyOptions())
    names = [output.name for output in session.get_outputs()]
    (obs, mask), backend = _probes(actor), backend_of(actor.log_deviation)
    for rows in (slice(None), slice(1)):
        feed = {name: values[rows] for name, values in obs.items()}
        steps = _twice(feed, mask[rows], actor.state_size, backend)
        with backend.predicting():
            mean, branches = actor.forward(steps)
        mean, branches = None if mean is None else mean[1::2], [each[1::2] for each in branches]
        if branches:
            feed[MASK] = mask[rows]
        if actor.state_size:
            first = feed | {MEMORY_IN: to_numpy(steps["memory"][::2])}
            (feed[MEMORY_IN],) = session.run([MEMORY_OUT], first)
        found = dict(zip(names, session.run(names, feed), strict=True))
        gaps = []
        if mean is not None:
            gaps.append(
                np.abs(found["continuous"] - to_numpy(mean).clip(-ACTION_LIMIT, ACTION_LIMIT))
            )
        for branch, log_p in enumerate(map(to_numpy, branches)):
            # Rounding may break a tie either way, so it is the probabilities that are compared.
            gaps.append(log_p.max(1) - log_p[np.arange(len(log_p)), found["discrete"][:, branch]])
        worst = np.max([gap.max() for gap in gaps])
        if not worst <= _TOLERANCE:
            raise BridgeError(
                f"The ONNX model of '{actor.spec.name}' differs from its network by {worst:.3g}, "
                "so it was not written. The checkpoint has the network."
            )


def _twice(
    obs: dict[str, NDArray[Any]], mask: NDArray[np.bool_], state_size: int, backend: Backend
) -> Steps:
    """Each row as an episode of two steps, whose second shows whether memory is carried."""
    rows = np.arange(len(mask)).repeat(2)
    columns = {
        "action_mask": mask[rows],
        "memory": np.zeros((len(rows), state_size), np.float32),
        "starts": np.arange(len(rows)) % 2 == 0,
    }
    return Steps.load({name: values[rows] for name, values in obs.items()}, columns, backend)


def _probes(actor: Actor) -> tuple[dict[str, NDArray[Any]], NDArray[np.bool_]]:
    """Observations like those of the training. Buffers have 0, 1 and the most entities in turn."""
    random = np.random.default_rng(0)
    obs = {}
    for sensor, normaliser in actor.normalisers.each():
        noise = random.normal(size=(_PROBES, *sensor.shape)).reshape(-1, len(normaliser.mean))
        values = normaliser.shift + noise / normaliser.scale
        values = values.reshape(_PROBES, *sensor.shape)
        if treatment(sensor) == "entities":
            values[0::3], values[1::3, 1:] = 0, 0
        if sensor.dtype == "uint8":
            values = values.clip(0, 255)
        obs[sensor.name] = values.astype(sensor.dtype)
    branches = actor.spec.discrete_branches
    mask = random.random((_PROBES, sum(branches))) < 0.7
    mask[:, np.cumsum(branches, dtype=int) - 1] = True
    return obs, mask
