"""Compiles a whole decision: sensors, mask, noise and memory in; actions and memory out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.export.builder import Builder, Value
from tickbridge.export.graph import compile_graph
from tickbridge.export.machine import LARGEST, Kind, Map
from tickbridge.export.operators.sampling import choose, normal
from tickbridge.policy import roles
from tickbridge.policy.base import branch_columns
from tickbridge.policy.batching import InputLayout
from tickbridge.policy.outputs import Part
from tickbridge.policy.plan import Plan
from tickbridge.policy.rewriting import MEANS, FixedDraws
from tickbridge.policy.sensors import SensorFeed


@dataclass(frozen=True)
class Variant:
    """A model as it plays when it samples, or when it does not."""

    plan: Plan
    graph: onnx.ModelProto

    @property
    def remembered(self) -> dict[str, slice]:
        """For each input that comes from the previous decision, its place in an agent's memory."""
        places, start = {}, 0
        for name, layout in self.plan.batching.inputs.items():
            if name in self.plan.memories or layout.role == roles.PREVIOUS_ACTION:
                places[name] = slice(start, start + layout.width)
                start += layout.width
        return places

    @property
    def memory_size(self) -> int:
        return sum(place.stop - place.start for place in self.remembered.values())


class Decision:
    """One agent's decision, in a builder of its own.

    Attributes:
        results: The continuous actions, the choices and the next memory.
    """

    def __init__(self, variant: Variant, spec: BehaviorSpec, draws: FixedDraws | None) -> None:
        self.builder = builder = Builder()
        self._spec, self._draws, self._plan = spec, draws, variant.plan
        batching = variant.plan.batching
        # Where the graph does not work for one row, all its rows are this agent. The builder
        # computes equal values once.
        self.rows = batching.fixed_rows or (2 if batching.squeezed else 1)
        self._mask = builder.read(Kind.READ_MASK, [sum(spec.discrete_branches)])
        memory = builder.read(Kind.READ_MEMORY, [variant.memory_size])
        recalled = {name: memory[place] for name, place in variant.remembered.items()}
        inputs = {
            name: (recalled.get(name) or self._input(name, layout))
            .reshape(*layout.shape)
            .moved(np.broadcast_to, (self.rows, *layout.shape))
            .moved(layout.for_model)
            .typed(layout.tensor.dtype)
            for name, layout in batching.inputs.items()
        }
        self.tensors: Mapping[str, Value] = compile_graph(variant.graph, builder, inputs, draws)
        parts = sorted(variant.plan.parts, key=lambda part: part.target)
        continuous = [self._action(p) for p in parts if p.kind in ("values", "clamped")]
        discrete = [self._action(p) for p in parts if p.kind not in ("values", "clamped")]
        self.results = [*continuous, *discrete]
        for name in recalled:
            output = variant.plan.memories.get(name)
            self.results += discrete if output is None else [self.row_of(output)]

    def row_of(self, name: str) -> Value:
        """Returns the agent's own values of a tensor that has a row for each agent."""
        value, axis = self.tensors[name], self._plan.batching.output_axes.get(name)
        return (value.moved(np.moveaxis, axis, 0) if axis else value).reshape(self.rows, -1)[0]

    def _input(self, name: str, layout: InputLayout) -> Value:
        if feed := self._plan.feeds.get(name):
            return self.builder.join(self._sensors(feed, layout), 0)
        if layout.role == roles.MASK:
            return self._mask
        if layout.role == roles.NOISE:
            return normal(self.builder, layout.shape, self._draws)
        return self.builder.constant(layout.filled(1))

    def _sensors(self, feed: SensorFeed, layout: InputLayout) -> Sequence[Value]:
        values = []
        for sensor in feed.sensors:
            index = self._spec.sensors.index(sensor)
            value = self.builder.read(Kind.READ_SENSOR, sensor.shape, index)
            if feed.divides(sensor, layout.tensor.dtype):
                value = value / 255
            values.append((value.transpose(2, 0, 1) if feed.transposed else value).reshape(-1))
        return values

    def _action(self, part: Part) -> Value:
        """Does what `policy.decoding` does."""
        source = self.row_of(part.output)[part.start : part.start + part.size]
        if part.kind == "values":
            return source
        if part.kind == "clamped":
            return source.clip(-1, 1)
        if part.kind == "indices":
            return source if source.dtype.kind in "iub" else source.map(Map.ROUND)
        allowed = self._mask[branch_columns(self._spec)[part.target]]
        if part.kind == "sign":
            source = self.builder.join([self.builder.constant([0.0]), source], 0)
        scores = allowed.select(source.map(Map.MAXIMUM, -LARGEST), -math.inf)
        return choose(scores, MEANS if part.kind == "sign" else self._draws)
