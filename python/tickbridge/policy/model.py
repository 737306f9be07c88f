"""An ONNX file, read and checked, before it meets a behavior."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tickbridge.errors import InputError
from tickbridge.policy.files import POLICY_MAGIC, file_stamp, read_start
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import keep_outputs
from tickbridge.policy.sessions import open_session


@dataclass(frozen=True)
class TensorInfo:
    """An input or output as the file declares it.

    Attributes:
        dims: A size, or the name of a symbolic one, for each axis. None if even the rank is open.
    """

    name: str
    dtype: np.dtype[Any]
    dims: tuple[int | str, ...] | None

    @property
    def stem(self) -> str:
        """The name without the `:0` that TensorFlow adds."""
        return self.name.removesuffix(":0")

    def __str__(self) -> str:
        dims = "..." if self.dims is None else ", ".join(map(str, self.dims))
        return f"{self.name} {self.dtype}[{dims}]"


class Model:
    """A file that ONNX Runtime can load.

    Attributes:
        proto: The graph, less the outputs that no node makes. Copy it to change it.
        inputs: By name, those that need feeding.
        outputs: By name.
        dangling: Outputs that the file declares and no node makes.
        session: The whole graph on the CPU, for trial runs.
        stamp: The file's state from just before it was read.
    """

    def __init__(self, path: Path, proto: onnx.ModelProto | None = None) -> None:
        """With `proto`, nothing is read, and `path` only names the model in messages."""
        self.path = path
        self.stamp = file_stamp(path)
        declared = _read(path) if proto is None else proto
        graph = declared.graph
        weights = {tensor.name for tensor in graph.initializer}
        made = weights.union(
            (value.name for value in graph.input), *(node.output for node in graph.node)
        )
        self.dangling = [value.name for value in graph.output if value.name not in made]
        self.inputs = {v.name: self._tensor(v) for v in graph.input if v.name not in weights}
        self.outputs = {
            value.name: self._tensor(value)
            for value in graph.output
            if value.name in made and value.type.HasField("tensor_type")
        }
        self.metadata = {entry.key: entry.value for entry in declared.metadata_props}
        if not self.outputs:
            raise InputError(f"{path} is not a whole ONNX model: it has no outputs. {_CURE}")
        self.proto = keep_outputs(declared, self.outputs, keep_inputs=True)
        self._constants = _constants_of(graph)
        try:
            self.session = open_session(self.proto, PolicyOptions())
        except Exception as error:
            raise InputError(f"ONNX Runtime cannot load {path}: {str(error).strip()}") from error

    def input_named(self, stem: str) -> str | None:
        """Returns the full name of an input, if the model has it."""
        return next((t.name for t in self.inputs.values() if t.stem == stem), None)

    def output_named(self, *stems: str) -> str | None:
        """Returns the full name of the first of these outputs that the model has."""
        names = {tensor.stem: tensor.name for tensor in self.outputs.values()}
        return next((names[stem] for stem in stems if stem in names), None)

    def constant(self, stem: str) -> list[float] | None:
        """Returns the values of a constant, whether or not it is an output."""
        tensor = self._constants.get(stem, self._constants.get(f"{stem}:0"))
        if tensor is None:
            return None
        return [float(number) for number in onnx.numpy_helper.to_array(tensor).flat]

    def _tensor(self, value: onnx.ValueInfoProto) -> TensorInfo:
        declared = value.type.tensor_type
        try:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
        except KeyError:
            raise InputError(
                f"'{value.name}' in {self.path} is not a tensor of a known type. {_CURE}"
            ) from None
        dims = tuple(
            d.dim_value if d.dim_value > 0 else d.dim_param or "?" for d in declared.shape.dim
        )
        return TensorInfo(value.name, dtype, dims if declared.HasField("shape") else None)


_CURE = "Export or copy it again."
_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
    b"PK\x03\x04": "a zip archive, such as a training checkpoint. Export the policy as ONNX",
    POLICY_MAGIC: "an exported policy. Give the .onnx file that it was made from",
    # Barracuda's files begin with their version, as 8 bytes.
    **dict.fromkeys(
        (version.to_bytes(8, "little") for version in range(10, 32)),
        "a Barracuda .nn file, which cannot be turned back into ONNX. Use the .onnx file from the "
        "same training if there is one, or train again with a newer ML-Agents",
    ),
}


def _read(path: Path) -> onnx.ModelProto:
    start = read_start(path, 64)
    for magic, explanation in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise InputError(f"{path} is not an ONNX model but {explanation}.")
    try:
        return onnx.load(path, format="protobuf")
    except Exception as error:  # protobuf's, the checker's, or the system's for external weights
        raise InputError(f"{path} is not a whole ONNX model ({error}). {_CURE}") from error


def _constants_of(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute and node.attribute[0].name == "value":
            tensors[node.output[0]] = node.attribute[0].t
        elif node.op_type in ("Identity", "Cast") and node.input and node.input[0] in tensors:
            tensors[node.output[0]] = tensors[node.input[0]]
    return tensors
