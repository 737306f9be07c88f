"""How a model takes a batch, and how to run it on any number of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.policy import roles
from tickbridge.policy.model import Model, TensorInfo
from tickbridge.policy.outputs import Measured
from tickbridge.policy.sensors import RowDims
from tickbridge.policy.sessions import CPU, Session

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class InputLayout:
    """One input's shape. Our own arrays always have their rows first.

    Attributes:
        axis: The model's batch axis, or None if the input has none.
        shape: One agent's.
        role: None for an input that reads sensors.
    """

    tensor: TensorInfo
    axis: int | None
    shape: tuple[int, ...]
    role: str | None

    @property
    def fill(self) -> int:
        """A harmless value, and a constant input's only one."""
        return 1 if self.role in (roles.MASK, roles.ONES) else 0

    @property
    def width(self) -> int:
        """The number of values for each agent."""
        return prod(self.shape)

    @property
    def fixed_rows(self) -> int | None:
        """The only batch size that this input takes, if there is one."""
        if self.axis is None:
            return None if self.role in (roles.ONES, roles.ZEROS) else 1
        size = self.tensor.dims[self.axis] if self.tensor.dims else None
        return size if isinstance(size, int) else None

    def filled(self, rows: int) -> NDArray[Any]:
        """Returns rows of the harmless value."""
        return np.full((rows, *self.shape), self.fill, self.tensor.dtype)

    def for_model(self, array: NDArray[Any]) -> NDArray[Any]:
        """Returns a view of our array with the model's axes."""
        if self.axis is None:
            return array[0, ...]
        return np.moveaxis(array, 0, self.axis) if self.axis else array


@dataclass(frozen=True)
class Batching:
    """What trial runs have shown.

    Attributes:
        outputs: Those that have a row for each agent.
        output_axes: The batch axis of outputs where it is not the first.
        fixed_rows: The only batch size that the model takes, or None if it takes any.
        squeezed: Outputs that have another shape for one row, as after a bare `squeeze()`.
    """

    inputs: dict[str, InputLayout]
    outputs: dict[str, Measured]
    output_axes: dict[str, int]
    fixed_rows: int | None
    squeezed: frozenset[str] = frozenset()

    def bind(
        self, session: Session, rows: int, inputs: Arrays, outputs: Arrays
    ) -> Callable[[], None]:
        """Returns a call that runs the model on what `inputs` then hold, and fills `outputs`.

        All arrays are contiguous, outputs are `[rows, width]`, and the caller keeps them alive.
        """
        in_place = (
            self.fixed_rows in (None, rows)
            # For another device, ONNX Runtime copies an input when it is bound, and never again.
            and session.get_providers() == [CPU]
            and (rows > 1 or self.squeezed.isdisjoint(outputs))
            and not any(self.inputs[name].axis for name in inputs)
            and all(self.outputs[name].shape is not None for name in outputs)
        )
        if not in_place:
            return partial(self._run_in_chunks, session, rows, inputs, outputs)
        binding = session.io_binding()
        for name, array in inputs.items():
            view = self.inputs[name].for_model(array)
            binding.bind_input(name, "cpu", 0, view.dtype.type, view.shape, view.ctypes.data)
        for name, array in outputs.items():
            shape = (rows, *(self.outputs[name].shape or ()))
            binding.bind_output(name, "cpu", 0, array.dtype.type, shape, array.ctypes.data)
        return partial(session.run_with_iobinding, binding)

    def _run_in_chunks(self, session: Session, rows: int, inputs: Arrays, outputs: Arrays) -> None:
        size = self.fixed_rows or rows
        names = list(outputs)
        for start in range(0, rows, size):
            count = min(size, rows - start)
            # The last row pads a short chunk: zeros could be a mask that allows nothing.
            chunk: Any = slice(start, start + size)
            if count < size:
                chunk = np.minimum(np.arange(start, start + size), rows - 1)
            feed = {name: self.inputs[name].for_model(a[chunk]) for name, a in inputs.items()}
            for name, result in zip(names, session.run(names, feed), strict=True):
                axis = self.output_axes.get(name)
                rows_first = np.moveaxis(result, axis, 0) if axis else result
                outputs[name][start : start + count] = rows_first.reshape(size, -1)[:count]


def batch_axis(model: Model, name: str, role: str | None) -> int | None:
    """Returns which axis of an input counts agents, or None if none does."""
    dims = model.inputs[name].dims
    if role in (roles.ONES, roles.ZEROS):
        return 0 if dims and isinstance(dims[0], str) else None
    if dims is None:
        return 0
    others = [t.dims for t in model.inputs.values() if t.name != name and t.dims]
    if not dims or (
        len(dims) == 1 and isinstance(dims[0], int) and all(len(d) < 2 for d in others)
    ):
        return None
    # PyTorch's recurrent layers have states of (layers, batch, size).
    if role and role.startswith(roles.MEMORY) and len(dims) == 3:
        batch = next((d[0] for d in others if len(d) != 3), others[0][0] if others else None)
        symbolic_second = isinstance(dims[0], int) and isinstance(dims[1], str)
        if symbolic_second or dims[0] != batch == dims[1]:
            return 1
    return 0


def row_dims(tensor: TensorInfo, axis: int | None) -> RowDims:
    """Returns a tensor's declared axes, less the batch axis."""
    if tensor.dims is None or axis is None:
        return tensor.dims
    return (*tensor.dims[:axis], *tensor.dims[axis + 1 :])


def measure_outputs(
    model: Model, inputs: dict[str, InputLayout], memories: Mapping[str, str]
) -> Batching:
    """Learns the outputs' real shapes by running the model, since declared ones are often wrong."""
    fixed = next((layout.fixed_rows for layout in inputs.values() if layout.fixed_rows), None)
    # An exporter may call the batch axis symbolic although the graph works only for one row.
    for sizes in [(fixed,)] if fixed else [(2, 3), (1,)]:
        try:
            trials = {rows: _trial(model, inputs, rows) for rows in sizes}
        except Exception as error:
            failure = error
            continue
        axes = {output: axis for name, output in memories.items() if (axis := inputs[name].axis)}
        measured = {
            name: _measure({n: t[name] for n, t in trials.items()}) for name in model.outputs
        }
        outputs = {name: output for name, output in measured.items() if output}
        if len(sizes) == 1:
            return Batching(inputs, outputs, axes, sizes[0])
        if outputs:
            return Batching(inputs, outputs, axes, None, _squeezed(model, inputs, outputs))
    raise roles.MisfitError(f"a trial run failed: {str(failure).strip()}") from failure


def _squeezed(
    model: Model, inputs: Mapping[str, InputLayout], outputs: Mapping[str, Measured]
) -> frozenset[str]:
    try:
        results = _trial(model, inputs, 1)
    except Exception:  # The node that fails may be one that no action needs.
        return frozenset(outputs)
    return frozenset(n for n, out in outputs.items() if results[n].shape != (1, *(out.shape or ())))


def _trial(model: Model, inputs: Mapping[str, InputLayout], rows: int) -> Arrays:
    feed = {name: layout.for_model(layout.filled(rows)) for name, layout in inputs.items()}
    names = list(model.outputs)
    return dict(zip(names, model.session.run(names, feed), strict=True))


def _measure(results: Mapping[int, NDArray[Any]]) -> Measured | None:
    rows, first = next(iter(results.items()))
    width = first.size // rows
    if not width or any(result.size != n * width for n, result in results.items()):
        return None
    rows_first = all(result.shape == (n, *first.shape[1:]) for n, result in results.items())
    return Measured(first.dtype, width, first.shape[1:] if rows_first else None)
