"""Runs an ONNX model for one behavior."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import BridgeError, InputError
from tickbridge.policy import rewriting, roles
from tickbridge.policy.base import check_observations, no_actions, random_generator
from tickbridge.policy.decoding import Decoder, make_decoder
from tickbridge.policy.memory import Memory
from tickbridge.policy.model import Model
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.plan import make_plan
from tickbridge.policy.sessions import Session, open_session

# A binding keeps its observations alive, and with them a segment that the hub may have outgrown.
MAX_BINDINGS = 256
_MAX_BOUND_BYTES = 256 << 20

_Step = Callable[[Batch], object]
# The id of each sensor's array. Not that of `Batch.obs`, in which a caller may swap arrays.
_Key = tuple[int, ...]


@dataclass(slots=True)
class _Binding:
    """The model, bound to one array for each sensor.

    Attributes:
        held: Whatever ONNX Runtime has the address of, and those arrays, so that their ids stay
            their own.
        steps: What fills the inputs that cannot be read where they lie.
        states: By recurrent input, the output array that has its next value.
    """

    rows: int
    held: object
    nbytes: int
    steps: list[_Step]
    run: Callable[[], None]
    decode: Decoder
    states: dict[str, Any]


class ModelPolicy:
    """One inference call a batch. All the matching is done beforehand, once for each binding."""

    def __init__(self, model: Model, spec: BehaviorSpec, options: PolicyOptions) -> None:
        self._path = model.path
        self._spec = spec
        self._sensor_names = [sensor.name for sensor in spec.sensors]
        self._plan = plan = make_plan(model, spec, options)
        self._random = None if options.deterministic else random_generator(options.seed, spec)
        self._session = self._open_session(model, options)
        needed = {value.name for value in self._session.get_inputs()}
        self._inputs = {n: layout for n, layout in plan.batching.inputs.items() if n in needed}
        self._previous_actions = [
            name for name, layout in self._inputs.items() if layout.role == roles.PREVIOUS_ACTION
        ]
        self._remembered = [
            name for name in self._inputs if name in plan.memories or name in self._previous_actions
        ]
        self._memory = Memory({name: self._inputs[name] for name in self._remembered})
        self._bindings: dict[_Key, _Binding] = {}
        self._bound_bytes = 0
        # By side and tensor. Every binding uses the first rows of the same arrays.
        self._buffers: dict[tuple[str, str], NDArray[Any]] = {}

    def act(self, batch: Batch) -> Actions:
        key = tuple(map(id, map(batch.obs.get, self._sensor_names)))
        binding = self._bindings.get(key)
        if binding is None or binding.rows != len(batch.agent_id):
            if not len(batch.agent_id):
                return no_actions(self._spec)
            binding = self._bind(batch)
            self._keep(key, binding)
        for step in binding.steps:
            step(batch)
        try:
            binding.run()
        except Exception as error:
            raise InputError(
                f"{self._path} failed on a batch of {binding.rows} '{self._spec.name}' agents: "
                f"{str(error).strip()}"
            ) from error
        actions = binding.decode(batch.action_mask)
        if self._remembered:
            chosen = dict.fromkeys(self._previous_actions, actions.discrete)
            self._memory.store(binding.states | chosen, batch)
        return actions

    def inherit(self, old: "ModelPolicy") -> None:
        """Takes over the agents' memories that have the same name and size."""
        self._memory.inherit(old._memory)

    def _open_session(self, model: Model, options: PolicyOptions) -> Session:
        proto = self._plan.graph_of(model)
        if self._random is None:
            rewriting.remove_randomness(proto)
        else:
            rewriting.seed_random_nodes(proto, self._random)
        try:
            return open_session(proto, options)
        except BridgeError:
            raise
        except Exception as error:
            raise InputError(
                f"ONNX Runtime cannot load {model.path}: {str(error).strip()}"
            ) from error

    def _bind(self, batch: Batch) -> _Binding:
        check_observations(self._spec, batch.obs, len(batch))
        plan, rows = self._plan, len(batch)
        steps: list[_Step] = []
        inputs = {name: self._input(name, batch, steps) for name in self._inputs}
        outputs = {}
        for name in plan.outputs:
            measured = plan.batching.outputs[name]
            outputs[name] = self._buffer(("out", name), rows, (measured.width,), measured.dtype)
        decode = make_decoder(plan.parts, outputs, self._spec, self._random)
        if self._remembered:
            targets = {name: inputs[name].reshape(rows, -1) for name in self._remembered}
            steps.append(partial(self._memory.recall, targets))
        return _Binding(
            rows,
            (dict(batch.obs), inputs, outputs),
            sum(array.nbytes for array in batch.obs.values()),
            steps,
            plan.batching.bind(self._session, rows, inputs, outputs),
            decode,
            {name: outputs[out] for name, out in plan.memories.items() if name in inputs},
        )

    def _input(self, name: str, batch: Batch, steps: list[_Step]) -> NDArray[Any]:
        """Returns the array that an input is bound to, and adds the steps that fill it."""
        layout, feed = self._inputs[name], self._plan.feeds.get(name)
        dtype = layout.tensor.dtype
        if feed and (view := feed.view(batch.obs, dtype)) is not None:
            return view
        array = self._buffer(("in", name), len(batch), layout.shape, dtype)
        role, random = layout.role, self._random
        if feed:
            steps += [partial(_call, copy) for copy in feed.copiers(batch.obs, array)]
        elif role == roles.MASK:
            columns = array.reshape(len(batch), -1)
            steps.append(lambda batch: np.copyto(columns, batch.action_mask))
        elif role == roles.NOISE and random is not None:
            steps.append(lambda batch: np.copyto(array, random.standard_normal(array.shape)))
        else:
            array.fill(layout.fill)
        return array

    def _buffer(
        self, key: tuple[str, str], rows: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> NDArray[Any]:
        buffer = self._buffers.get(key)
        if buffer is None or len(buffer) < rows:
            capacity = rows if buffer is None else max(rows, 2 * len(buffer))
            buffer = self._buffers[key] = np.zeros((capacity, *shape), dtype)
        return buffer[:rows]

    def _keep(self, key: _Key, binding: _Binding) -> None:
        bindings = self._bindings
        if key in bindings:
            self._bound_bytes -= bindings.pop(key).nbytes
        self._bound_bytes += binding.nbytes
        while bindings and (len(bindings) >= MAX_BINDINGS or self._bound_bytes > _MAX_BOUND_BYTES):
            self._bound_bytes -= bindings.pop(next(iter(bindings))).nbytes
        bindings[key] = binding


def _call(function: Callable[[], object], batch: Batch) -> None:
    function()
