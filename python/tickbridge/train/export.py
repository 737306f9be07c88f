"""Turns an actor into a self-contained ONNX model, and checks that the two agree."""

import copy
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from tickbridge.errors import BridgeError
from tickbridge.policy.metadata import write_metadata
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import keep_outputs
from tickbridge.policy.sessions import open_session
from tickbridge.train.network import ActorCritic
from tickbridge.train.network.actor_critic import ACTION_LIMIT, MASK
from tickbridge.train.network.encoders import treatment
from tickbridge.train.network.graph import Graph

RESERVED_NAMES = (MASK, "continuous", "discrete", "sampled_continuous", "sampled_discrete")
_PROBES = 12
_TOLERANCE = 1e-3


def export(network: ActorCritic) -> onnx.ModelProto:
    """Returns a plain model, as docs/models.md describes them."""
    network = copy.deepcopy(network).cpu()
    spec, graph = network.spec, Graph()
    written = network.actor.write(graph)
    outputs: dict[str, tuple[str, Any, int]] = {}
    if count := spec.continuous_actions:
        for name, value in (("continuous", written.mean), ("sampled_continuous", written.drawn)):
            outputs[name] = (graph.clip(value, ACTION_LIMIT), np.float32, count)
    if count := len(spec.discrete_branches):
        for name, value in (("discrete", written.best), ("sampled_discrete", written.chosen)):
            outputs[name] = (value, np.int64, count)
    whole = graph.model(outputs, weights_inside=True)
    model = keep_outputs(whole, outputs)
    del model.graph.output[:]
    model.graph.output.extend(whole.graph.output)  # with their shapes
    write_metadata(model, spec)
    check_export(model, network)
    return model


def check_export(model: onnx.ModelProto, network: ActorCritic) -> None:
    """Raises `BridgeError` unless the model acts as the network does, alone and in a batch."""
    session = open_session(model, PolicyOptions())
    names = [output.name for output in session.get_outputs()]
    obs, mask = _probes(network)
    for rows in (slice(None), slice(1)):
        feed = {name: values[rows] for name, values in obs.items()}
        with torch.no_grad():
            tensors = {name: torch.from_numpy(values) for name, values in feed.items()}
            mean, branches = network.actor.forward(tensors, torch.from_numpy(mask[rows]))
        results = session.run(names, feed | ({MASK: mask[rows]} if branches else {}))
        found = dict(zip(names, results, strict=True))
        gaps = []
        if mean is not None:
            gaps.append(
                np.abs(found["continuous"] - mean.clamp(-ACTION_LIMIT, ACTION_LIMIT).numpy())
            )
        for branch, log_p in enumerate(map(torch.Tensor.numpy, branches)):
            # Rounding may break a tie either way, so it is the probabilities that are compared.
            gaps.append(log_p.max(1) - log_p[np.arange(len(log_p)), found["discrete"][:, branch]])
        worst = np.max([gap.max() for gap in gaps])
        if not worst <= _TOLERANCE:
            raise BridgeError(
                f"The ONNX model of '{network.spec.name}' differs from its network by {worst:.3g}, "
                "so it was not written. The checkpoint has the network."
            )


def _probes(network: ActorCritic) -> tuple[dict[str, NDArray[Any]], NDArray[np.bool_]]:
    """Observations like those of the training. Buffers have 0, 1 and the most entities in turn."""
    random = np.random.default_rng(0)
    obs = {}
    for sensor, normaliser in network.senses.each():
        noise = random.normal(size=(_PROBES, *sensor.shape)).reshape(-1, len(normaliser.mean))
        values = normaliser.shift.numpy() + noise / normaliser.scale.numpy()
        values = values.reshape(_PROBES, *sensor.shape)
        if treatment(sensor) == "entities":
            values[0::3], values[1::3, 1:] = 0, 0
        if sensor.dtype == "uint8":
            values = values.clip(0, 255)
        obs[sensor.name] = values.astype(sensor.dtype)
    branches = network.spec.discrete_branches
    mask = random.random((_PROBES, sum(branches))) < 0.7
    mask[:, np.cumsum(branches, dtype=int) - 1] = True
    return obs, mask
