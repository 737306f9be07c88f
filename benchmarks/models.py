"""Untrained models of a given size, and the fastest plain way to run one."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def write_mlp(folder: Path, sizes: Sequence[int]) -> Path:
    """Writes a network with ReLU between its layers, from the sensor `vector` to `continuous`."""
    random = np.random.default_rng(0)
    nodes, weights, value = [], [], "vector"
    for layer, (fan_in, fan_out) in enumerate(pairwise(sizes)):
        if layer:
            nodes.append(helper.make_node("Relu", [value], [f"hidden{layer}"]))
            value = f"hidden{layer}"
        for name, shape in ((f"weight{layer}", (fan_in, fan_out)), (f"bias{layer}", (fan_out,))):
            values = random.normal(scale=fan_in**-0.5, size=shape).astype(np.float32)
            weights.append(numpy_helper.from_array(values, name))
        output = "continuous" if layer == len(sizes) - 2 else f"sum{layer}"
        nodes.append(helper.make_node("Gemm", [value, f"weight{layer}", f"bias{layer}"], [output]))
        value = output

    def port(name: str, size: int) -> list[onnx.ValueInfoProto]:
        return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])]

    graph = helper.make_graph(
        nodes, "mlp", port("vector", sizes[0]), port("continuous", sizes[-1]), weights
    )
    path = folder / f"mlp-{'-'.join(map(str, sizes))}.onnx"
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path)
    return path


class BoundModel:
    """A model of one input and one output, on one thread, bound once to arrays of its own."""

    def __init__(self, path: Path, rows: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        (source,), (result,) = self._session.get_inputs(), self._session.get_outputs()
        self.input = np.random.default_rng(0).random((rows, *source.shape[1:]), np.float32)
        self.output = np.zeros((rows, *result.shape[1:]), np.float32)
        self._binding = self._session.io_binding()
        view = onnxruntime.OrtValue.ortvalue_from_numpy
        self._binding.bind_ortvalue_input(source.name, view(self.input))
        self._binding.bind_ortvalue_output(result.name, view(self.output))

    def run(self) -> None:
        self._session.run_with_iobinding(self._binding)
