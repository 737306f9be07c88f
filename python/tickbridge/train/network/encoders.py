"""From a behavior's sensors to one vector of features."""

from typing import TYPE_CHECKING, Any

import numpy as np
from onnx import TensorProto

from tickbridge.bridge.specs import SensorSpec
from tickbridge.errors import InputError
from tickbridge.train.network.backend import Array, backend_of
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.layers import Dense
from tickbridge.train.network.module import Module
from tickbridge.train.network.normaliser import Normalisers, Observations, treatment

if TYPE_CHECKING:
    from torch import nn


class ObservationEncoder(Module):
    """Every sensor's encoder, side by side, or else a user's own; and then the hidden layers."""

    children = ("custom", "parts")

    def __init__(
        self,
        random: np.random.Generator,
        normalisers: Normalisers,
        hidden: int,
        layers: int,
        custom: "nn.Module | None" = None,
    ) -> None:
        self._sensors = normalisers.each()  # Only the actor saves them.
        self.sensors = normalisers.sensors
        inputs = own = sum(s.size for s in normalisers.sensors if treatment(s) == "flat")
        self.custom = None
        self.encoders: dict[str, Any] = {}
        if custom is not None:
            from tickbridge.train.network.torch_encoders import CustomEncoder

            self.custom = CustomEncoder(custom, normalisers.sensors)
            inputs = self.custom.outputs
        elif others := [s for s in normalisers.sensors if treatment(s) != "flat"]:
            from tickbridge.train.network.torch_encoders import EntityEncoder, PictureEncoder

            self.encoders = {
                sensor.name: PictureEncoder(random, sensor.shape, hidden)
                if treatment(sensor) == "picture"
                else EntityEncoder(random, sensor.shape, own)
                for sensor in others
            }
            inputs += sum(encoder.outputs for encoder in self.encoders.values())
        self.hidden_layers = [Dense(random, hidden if n else inputs, hidden) for n in range(layers)]
        self.parts = [*self.encoders.values(), *self.hidden_layers]

    def widths(self) -> dict[str, int]:
        """How many of the first hidden layer's inputs each sensor has, in their order."""
        flat = {s.name: s.size for s in self.sensors if s.name not in self.encoders}
        return flat | {name: each.outputs for name, each in self.encoders.items()}

    def forward(self, obs: Observations) -> Array:
        x = self.encode(obs)
        for layer in self.hidden_layers:
            x = backend_of(x).relu(layer.forward(x))
        return x

    def write(self, graph: Graph) -> str:
        x = self._write_encoders(graph)
        for layer in self.hidden_layers:
            x = graph.op("Relu", layer.write(graph, x))
        return x

    def encode(self, obs: Observations) -> Array:
        """What the first hidden layer gets."""
        self._check(obs)
        scaled = {
            s.name: n.forward(
                obs[s.name].reshape(-1, s.size) if treatment(s) == "flat" else obs[s.name]
            )
            for s, n in self._sensors
        }
        if self.custom is not None:
            return self.custom.forward(*scaled.values())
        flat = [x for name, x in scaled.items() if name not in self.encoders]
        own = _join(flat) if flat else None
        features = [] if own is None else [own]
        features += [each.forward(obs[n], scaled[n], own) for n, each in self.encoders.items()]
        return _join(features)

    def _write_encoders(self, graph: Graph) -> str:
        raw = {sensor.name: _write_input(graph, sensor) for sensor, _ in self._sensors}
        scaled = {s.name: normaliser.write(graph, raw[s.name]) for s, normaliser in self._sensors}
        if self.custom is not None:
            return self.custom.write(graph, list(scaled.values()))
        flat = [x for name, x in scaled.items() if name not in self.encoders]
        own = graph.join(flat) if flat else None
        features = [] if own is None else [own]
        features += [each.write(graph, raw[n], scaled[n], own) for n, each in self.encoders.items()]
        return graph.join(features)

    def _check(self, obs: Observations) -> None:
        for sensor, _ in self._sensors:
            shape = tuple(obs[sensor.name].shape)
            if shape[1:] != sensor.shape:
                raise InputError(
                    f"Encoding sensor '{sensor.name}': got shape {shape}, "
                    f"but expected {(*shape[:1], *sensor.shape)}."
                )
            if not shape[0]:
                raise InputError(f"Encoding sensor '{sensor.name}': the batch is empty.")


def _join(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else backend_of(parts[0]).join(parts)


def _write_input(graph: Graph, sensor: SensorSpec) -> str:
    x = graph.input(sensor.name, sensor.dtype, sensor.shape)
    if sensor.dtype == "uint8":
        x = graph.op("Cast", x, to=TensorProto.FLOAT)
    return graph.op("Flatten", x) if treatment(sensor) == "flat" and len(sensor.shape) > 1 else x
