"""Changes to an ONNX graph: dropping what is not needed, and taming how it samples."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_NORMAL = ("RandomNormal", "RandomNormalLike")
_UNIFORM = ("RandomUniform", "RandomUniformLike")
_RANDOM = (*_NORMAL, *_UNIFORM, "Multinomial", "Bernoulli")
_ONLY_MOVING = ("Identity", "Cast", "Concat", "Flatten", "Reshape", "Squeeze", "Unsqueeze")
_SEED_LIMIT = 2**24  # The attribute is a float32.

_Body = onnx.GraphProto | onnx.FunctionProto


class FixedDraws(NamedTuple):
    """What stands for every draw from 0 to 1, and for every standard normal one."""

    uniform: float
    normal: float


MEANS = FixedDraws(uniform=0.5, normal=0.0)


def keep_outputs(
    model: onnx.ModelProto, names: Iterable[str], *, keep_inputs: bool = False
) -> onnx.ModelProto:
    """Returns a copy that computes only these outputs.

    ONNX Runtime runs every node, whichever outputs are asked for. The copy declares no shapes but
    its inputs', because exporters often write down the batch size that they traced with.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    graph = result.graph
    wanted = set(names)
    makers = {output: node for node in graph.node for output in node.output if output}
    needed: set[str] = set()
    pending = list(wanted)
    while pending:
        name = pending.pop()
        if name not in needed:
            needed.add(name)
            if name in makers:
                pending.extend(names_read(makers[name]))
    needed.discard("")
    weights = {tensor.name for tensor in graph.initializer}
    _retain(graph.node, [not needed.isdisjoint(node.output) for node in graph.node])
    _retain(graph.output, [value.name in wanted for value in graph.output])
    _retain(graph.initializer, [tensor.name in needed for tensor in graph.initializer])
    _retain(
        graph.input,
        [v.name in needed or (keep_inputs and v.name not in weights) for v in graph.input],
    )
    del graph.value_info[:]
    for value in graph.output:
        value.type.tensor_type.ClearField("shape")
    return result


def make_logits(model: onnx.ModelProto, names: Iterable[str]) -> None:
    """Makes those of these outputs that are a softmax's probabilities give their logarithms."""
    graph = model.graph
    makers = {output: node for node in graph.node for output in node.output}
    readers = Counter(name for node in graph.node for name in names_read(node))
    readers.update(value.name for value in graph.output)
    for name in set(names):
        sources, pending = [], [name]
        while pending:
            value = pending.pop()
            # What is read elsewhere too has to stay as it is.
            node = makers.get(value) if readers[value] == 1 else None
            if node is not None and node.op_type in _ONLY_MOVING:
                pending.extend(node.input if node.op_type == "Concat" else node.input[:1])
            else:
                sources.append(node)
        for node in sources:
            # The logarithm of a chance that has been rounded to 0 would lose the choices' order.
            if node is not None and node.op_type == "Log" and readers[node.input[0]] == 1:
                maker = makers.get(node.input[0])
                if maker is not None and maker.op_type == "Softmax":
                    node.op_type, maker.op_type = "Identity", "LogSoftmax"
            elif node is not None and node.op_type == "Softmax":
                node.op_type = "LogSoftmax"


def samples(model: onnx.ModelProto) -> bool:
    """Returns whether the graph draws random numbers."""
    return any(node.op_type in _RANDOM for body in _bodies(model) for node in body.node)


def seed_random_nodes(model: onnx.ModelProto, random: np.random.Generator) -> None:
    """Gives each random node a seed of its own, in place of the exporter's or the process's."""
    _spell_out_bernoulli(model)
    for body in _bodies(model):
        for node in body.node:
            if node.op_type in _RANDOM:
                _retain(node.attribute, [entry.name != "seed" for entry in node.attribute])
                seed = float(random.integers(1, _SEED_LIMIT))
                node.attribute.append(helper.make_attribute("seed", seed))


def remove_randomness(model: onnx.ModelProto, draws: FixedDraws = MEANS) -> None:
    """Makes each random node give one value, by default its mean, or its most likely choice."""
    _spell_out_bernoulli(model)
    _replace_nodes(model, _RANDOM, lambda node: _without_randomness(node, draws))


def _replace_nodes(
    model: onnx.ModelProto,
    kinds: Collection[str],
    replace: Callable[[onnx.NodeProto], list[onnx.NodeProto]],
) -> None:
    for body in _bodies(model):
        for index in reversed(range(len(body.node))):
            if body.node[index].op_type in kinds:
                replacements = replace(body.node[index])
                del body.node[index]
                for node in reversed(replacements):
                    body.node.insert(index, node)


def _spell_out_bernoulli(model: onnx.ModelProto) -> None:
    """ONNX Runtime gives 1 with the chance 1 - p, and the specification asks for p."""

    def spell_out(node: onnx.NodeProto) -> list[onnx.NodeProto]:
        result = node.output[0]
        chance, draw, won = (f"{result}/{part}" for part in ("chance", "draw", "won"))
        dtype = next((entry.i for entry in node.attribute if entry.name == "dtype"), None)
        return [
            helper.make_node("Cast", node.input, [chance], to=TensorProto.FLOAT),
            helper.make_node("RandomUniformLike", [chance], [draw]),
            helper.make_node("Less", [draw, chance], [won]),
            helper.make_node("CastLike", [won, node.input[0]], [result])
            if dtype is None
            else helper.make_node("Cast", [won], [result], to=dtype),
        ]

    _replace_nodes(model, ["Bernoulli"], spell_out)


def _without_randomness(node: onnx.NodeProto, draws: FixedDraws) -> list[onnx.NodeProto]:
    """Uses only operators that have meant the same since opset 7."""
    settings = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
    result = node.output[0]
    first, second, third = (f"{result}/deterministic_{step}" for step in range(3))
    if node.op_type == "Multinomial":
        return [
            helper.make_node("ArgMax", node.input, [first], axis=1, keepdims=1),
            helper.make_node("Concat", [first] * settings.get("sample_size", 1), [second], axis=1),
            helper.make_node(
                "Cast", [second], [result], to=settings.get("dtype", TensorProto.INT32)
            ),
        ]
    if node.op_type in _NORMAL:
        fixed = settings.get("mean", 0.0) + draws.normal * settings.get("scale", 1.0)
    else:
        # One value for every choice also turns Gumbel sampling into a plain argmax.
        low, high = settings.get("low", 0.0), settings.get("high", 1.0)
        fixed = low + draws.uniform * (high - low)
    # The draw stays, for its shape and type: less itself, it is zeros.
    draw = helper.make_node(node.op_type, node.input, [first], **settings)
    if fixed == 0:
        return [draw, helper.make_node("Sub", [first, first], [result])]
    dtype = helper.tensor_dtype_to_np_dtype(settings.get("dtype", TensorProto.FLOAT))
    value = numpy_helper.from_array(np.array(fixed, dtype))
    return [
        draw,
        helper.make_node("Sub", [first, first], [second]),
        helper.make_node("Constant", [], [third], value=value),
        helper.make_node("Add", [second, third], [result]),
    ]


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for entry in node.attribute:
        if entry.HasField("g"):
            yield entry.g
        yield from entry.graphs


def names_read(node: onnx.NodeProto) -> Iterator[str]:
    """Yields a node's inputs, and the names that its subgraphs may take from outside."""
    yield from node.input
    for graph in _subgraphs(node):
        yield from (value.name for value in graph.output)
        for inner in graph.node:
            yield from names_read(inner)


def _bodies(model: onnx.ModelProto) -> Iterator[_Body]:
    pending: list[_Body] = [model.graph, *model.functions]
    while pending:
        body = pending.pop()
        yield body
        pending.extend(graph for node in body.node for graph in _subgraphs(node))


def _retain(repeated: Any, keep: list[bool]) -> None:
    for index in reversed(range(len(keep))):
        if not keep[index]:
            del repeated[index]
