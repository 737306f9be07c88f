"""Builds an ONNX graph node by node.

PyTorch's exporter takes seconds and fixes the weights. The sampler needs the same graph at once,
with weights that it can replace after each update.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from tickbridge.train.network.backend import Array, to_numpy

OPSET = 17
_IR_VERSION = 8  # of that opset, so that older runtimes load the file
BATCH = "batch"

Dimensions = Sequence[int | str]


def _declare(name: str, dtype: Any, shape: Dimensions) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


class Graph:
    """Values are known by their names. Those made here begin with "/", which no sensor's does."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._weights: dict[str, Callable[[], Array]] = {}

    def input(self, name: str, dtype: Any, shape: Dimensions) -> str:
        self._inputs.append(_declare(name, dtype, (BATCH, *shape)))
        return name

    def constant(self, value: Any, dtype: Any = np.float32) -> str:
        name = f"/constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def weight(self, read: Callable[[], Array]) -> str:
        """A value that training changes."""
        name = f"/weight{len(self._weights)}"
        self._weights[name] = read
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"/{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def include(
        self,
        model: onnx.ModelProto,
        inputs: Mapping[str, str],
        weights: Mapping[str, Callable[[], Array]],
    ) -> str:
        """Adds another model's nodes, and returns its output. The mappings go by its own names."""
        prefix = f"/included{len(self._nodes)}/"
        other = onnx.compose.add_prefix_graph(model.graph, prefix)
        given = dict(inputs)
        for tensor in other.initializer:
            name = tensor.name.removeprefix(prefix)
            if name in weights:
                given[name] = self.weight(weights[name])
            else:
                self._constants.append(tensor)
        self._nodes += [helper.make_node("Identity", [v], [prefix + k]) for k, v in given.items()]
        self._nodes += other.node
        return str(other.output[0].name)

    def clip(self, value: str, limit: float) -> str:
        return self.op("Clip", value, self.constant(-limit), self.constant(limit))

    def join(self, values: Sequence[str]) -> str:
        return values[0] if len(values) == 1 else self.op("Concat", *values, axis=1)

    def columns(self, value: str, start: int, stop: int) -> str:
        return self.op("Slice", value, *(self.constant([n], np.int64) for n in (start, stop, 1)))

    def sum(self, value: str, axis: int) -> str:
        """The axis stays, with size 1."""
        return self.op("ReduceSum", value, self.constant([axis], np.int64))

    def read_weights(self) -> dict[str, NDArray[Any]]:
        """Copies of the weights as they are now."""
        return {name: to_numpy(read()).copy() for name, read in self._weights.items()}

    def model(
        self, outputs: Mapping[str, tuple[str, Any, int]], *, weights_inside: bool
    ) -> onnx.ModelProto:
        """`outputs` maps a name to its value, type and width. Weights not inside are inputs."""
        nodes, inputs, constants = [*self._nodes], [*self._inputs], [*self._constants]
        for name, array in self.read_weights().items():
            if weights_inside:
                constants.append(numpy_helper.from_array(array, name))
            else:
                inputs.append(_declare(name, array.dtype, array.shape))
        declared = []
        for name, (value, dtype, width) in outputs.items():
            nodes.append(helper.make_node("Identity", [value], [name]))
            declared.append(_declare(name, dtype, (BATCH, width)))
        return helper.make_model(
            helper.make_graph(nodes, "policy", inputs, declared, constants),
            producer_name="tickbridge",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
