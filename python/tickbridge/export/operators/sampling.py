"""Random operators, which draw from the agent's own stream."""

import math
from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper

from tickbridge.export.builder import Builder, Value
from tickbridge.export.machine import Kind, Map, Reduce
from tickbridge.export.node import Node, Operator
from tickbridge.export.operators.elementwise import log, sqrt
from tickbridge.policy.rewriting import FixedDraws


def uniform(builder: Builder, shape: Sequence[int], draws: FixedDraws | None) -> Value:
    if draws:
        return builder.constant(np.full(shape, draws.uniform, np.float32))
    return builder.read(Kind.DRAW, shape)


def normal(builder: Builder, shape: Sequence[int], draws: FixedDraws | None) -> Value:
    if draws:
        return builder.constant(np.full(shape, draws.normal, np.float32))
    pairs = builder.read(Kind.DRAW, (2, *shape))  # for the Box-Muller transform
    return sqrt(log(pairs[0]) * -2) * (pairs[1] * math.tau).map(Map.COS)


def choose(logits: Value, draws: FixedDraws | None) -> Value:
    """Returns a sample of the last axis' softmax; with fixed draws, its first maximum."""
    if draws is None:
        logits = logits - log(-log(uniform(logits.builder, logits.shape, None)))  # Gumbel noise
    return logits.reduce(Reduce.ARGMAX, [-1])


def _typed(node: Node, value: Value, default: int = TensorProto.FLOAT) -> Value:
    if node.get("dtype") is None and node.arguments and default == TensorProto.FLOAT:
        return value.typed(node[0].dtype)
    return value.typed(helper.tensor_dtype_to_np_dtype(node.get("dtype", default)))


def _shape(node: Node) -> Sequence[int]:
    shape: Sequence[int] = node[0].shape if node.arguments else node.get("shape")
    return shape


def _normal(node: Node) -> Value:
    noise = normal(node.builder, _shape(node), node.draws)
    return _typed(node, noise * node.get("scale", 1.0) + node.get("mean", 0.0))


def _uniform(node: Node) -> Value:
    low, high = node.get("low", 0.0), node.get("high", 1.0)
    return _typed(node, uniform(node.builder, _shape(node), node.draws) * (high - low) + low)


def _multinomial(node: Node) -> Value:
    samples = [choose(node[0], node.draws) for _ in range(node.get("sample_size", 1))]
    return _typed(node, node.builder.join(samples, 1), TensorProto.INT32)


def _bernoulli(node: Node) -> Value:
    return _typed(node, node[0] > uniform(node.builder, node[0].shape, node.draws))


OPERATORS: dict[str, Operator] = {
    "RandomNormal": _normal,
    "RandomNormalLike": _normal,
    "RandomUniform": _uniform,
    "RandomUniformLike": _uniform,
    "Multinomial": _multinomial,
    "Bernoulli": _bernoulli,
}
