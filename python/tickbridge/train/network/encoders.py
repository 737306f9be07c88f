"""From a behavior's sensors to one vector of features."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from tickbridge.errors import InputError
from tickbridge.specs import BehaviorSpec, SensorSpec
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.layers import RELU_GAIN, Dense, Normaliser

Observations = Mapping[str, Tensor]

NEVER = -1e9  # a logit or score that softmax turns into exactly 0, with no NaN
_LARGEST_MAP = 8  # cells on a side, after the last convolution
_ENTITY_FEATURES = 32
_HEADS = 4
_MOST_VALUES_MEASURED = 1 << 19  # of one sensor in one rollout, for its normaliser


def treatment(sensor: SensorSpec) -> Literal["flat", "picture", "entities"]:
    if sensor.kind in ("image", "grid") and len(sensor.shape) == 3:
        return "picture"
    return "entities" if sensor.kind == "buffer" and len(sensor.shape) == 2 else "flat"


class Senses(nn.Module):
    """The normalisers, which the actor and the critic share. They make dividing by 255 needless."""

    def __init__(self, spec: BehaviorSpec) -> None:
        super().__init__()
        # By name, since the order of a game's sensors may change between two runs.
        self.sensors = sorted(spec.sensors, key=lambda sensor: sensor.name)
        self._normalisers = [
            Normaliser(s.size if treatment(s) == "flat" else s.shape[-1]) for s in self.sensors
        ]
        self.normalisers = nn.ModuleList(self._normalisers)

    def each(self) -> list[tuple[SensorSpec, Normaliser]]:
        return list(zip(self.sensors, self._normalisers, strict=True))

    def update(self, obs: Observations) -> None:
        for sensor, normaliser in self.each():
            values = obs[sensor.name]
            if treatment(sensor) == "picture":
                values = values[:: math.ceil(values.numel() / _MOST_VALUES_MEASURED)]
            rows = values.reshape(-1, len(normaliser.mean))
            normaliser.update(rows[rows.any(1).bool()] if treatment(sensor) == "entities" else rows)


class PictureEncoder(nn.Module):
    """Convolutions that shrink an image or a grid of any size to a small map."""

    def __init__(self, shape: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        sides, channels = shape[:2], shape[2]
        self._convolutions: list[nn.Conv2d] = []
        strides = [4 if side >= 32 else 2 if side >= 16 else 1 for side in sides]
        while len(self._convolutions) < 2 or max(sides) > _LARGEST_MAP:
            first = not self._convolutions
            kernel = [max(3, stride + 1) for stride in strides]
            layer = nn.Conv2d(
                channels,
                16 if first else 32,
                (kernel[0], kernel[1]),
                (strides[0], strides[1]),
                (kernel[0] // 2, kernel[1] // 2),
            )
            nn.init.orthogonal_(layer.weight, RELU_GAIN)
            self._convolutions.append(layer)
            sides = tuple(math.ceil(side / step) for side, step in zip(sides, strides, strict=True))
            channels, strides = layer.out_channels, [2, 2]
        self.convolutions = nn.ModuleList(self._convolutions)
        self.dense = Dense(math.prod(sides) * channels, outputs)
        self.outputs = outputs

    def forward(self, pixels: Tensor) -> Tensor:
        x = pixels.permute(0, 3, 1, 2)
        for layer in self._convolutions:
            x = layer(x).relu_()
        return self.dense.forward(x.permute(0, 2, 3, 1).flatten(1)).relu_()

    def write(self, graph: Graph, pixels: str) -> str:
        x = graph.op("Transpose", pixels, perm=(0, 3, 1, 2))
        for layer in self._convolutions:
            x = graph.op("Relu", self._write_convolution(graph, layer, x))
        x = graph.op("Flatten", graph.op("Transpose", x, perm=(0, 2, 3, 1)))
        return graph.op("Relu", self.dense.write(graph, x))

    @staticmethod
    def _write_convolution(graph: Graph, layer: nn.Conv2d, x: str) -> str:
        bias = layer.bias
        assert bias is not None
        weights = graph.weight(lambda: layer.weight), graph.weight(lambda: bias)
        return graph.op("Conv", x, *weights, strides=layer.stride, pads=layer.padding * 2)


class EntityEncoder(nn.Module):
    """Attention over a buffer's entities. Their order and the rows of zeros make no difference.

    Each entity is embedded together with the agent's own vectors, and each head takes a weighted
    mean of the embeddings. A mean cannot count, so the number of entities is a feature too.
    """

    outputs = _HEADS * _ENTITY_FEATURES + 1

    def __init__(self, shape: tuple[int, ...], own_inputs: int) -> None:
        super().__init__()
        self._rows, self._size = shape
        self.embed = Dense(self._size, _ENTITY_FEATURES)
        self.context = Dense(own_inputs, _ENTITY_FEATURES, 1.0) if own_inputs else None
        self.refine = Dense(_ENTITY_FEATURES, _ENTITY_FEATURES)
        self.score = Dense(_ENTITY_FEATURES, _HEADS, 1.0)

    def forward(self, raw: Tensor, entities: Tensor, own: Tensor | None) -> Tensor:
        present = (raw != 0).any(2, keepdim=True).float()
        x = self.embed.forward(entities.flatten(0, 1)).view(-1, self._rows, _ENTITY_FEATURES)
        if self.context is not None and own is not None:
            x = x + self.context.forward(own)[:, None]
        x = self.refine.forward(x.relu().flatten(0, 1)).relu_()
        scores = self.score.forward(x).view(-1, self._rows, _HEADS)
        attention = (scores + (1 - present) * NEVER).softmax(1) * present
        pooled = attention.transpose(1, 2) @ x.view(-1, self._rows, _ENTITY_FEATURES)
        return torch.cat([pooled.flatten(1), present.sum(1).log1p()], 1)

    def write(self, graph: Graph, raw: str, entities: str, own: str | None) -> str:
        def shaped(x: str, *shape: int) -> str:
            return graph.op("Reshape", x, graph.constant((-1, *shape), np.int64))

        one = graph.constant(1)
        present = graph.op("Sign", graph.op("ReduceMax", graph.op("Abs", raw), axes=[2]))
        x = self.embed.write(graph, shaped(entities, self._size))
        if self.context is not None and own is not None:
            context = shaped(self.context.write(graph, own), 1, _ENTITY_FEATURES)
            x = graph.op("Add", shaped(x, self._rows, _ENTITY_FEATURES), context)
        x = shaped(graph.op("Relu", x), _ENTITY_FEATURES)
        x = graph.op("Relu", self.refine.write(graph, x))
        scores = shaped(self.score.write(graph, x), self._rows, _HEADS)
        penalty = graph.op("Mul", graph.op("Sub", one, present), graph.constant(NEVER))
        attention = graph.op("Softmax", graph.op("Add", scores, penalty), axis=1)
        attention = graph.op("Transpose", graph.op("Mul", attention, present), perm=(0, 2, 1))
        pooled = graph.op("MatMul", attention, shaped(x, self._rows, _ENTITY_FEATURES))
        count = graph.op("Log", graph.op("Add", graph.sum(present, 1), one))
        return graph.join([graph.op("Flatten", pooled), graph.op("Flatten", count)])


class Trunk(nn.Module):
    """Every sensor's encoder, side by side, and then the hidden layers."""

    def __init__(self, senses: Senses, hidden: int, layers: int) -> None:
        super().__init__()
        self._senses = senses.each()  # in a list, so that they are not saved with each trunk
        own = sum(sensor.size for sensor in senses.sensors if treatment(sensor) == "flat")
        self._encoders = {
            sensor.name: PictureEncoder(sensor.shape, hidden)
            if treatment(sensor) == "picture"
            else EntityEncoder(sensor.shape, own)
            for sensor in senses.sensors
            if treatment(sensor) != "flat"
        }
        inputs = own + sum(encoder.outputs for encoder in self._encoders.values())
        self._layers = [Dense(hidden if depth else inputs, hidden) for depth in range(layers)]
        self.parts = nn.ModuleList([*self._encoders.values(), *self._layers])

    def forward(self, obs: Observations) -> Tensor:
        self._check(obs)
        flat = [n.forward(obs[s.name].flatten(1)) for s, n in self._senses if self._is_flat(s)]
        own = _join(flat) if flat else None
        features = [] if own is None else [own]
        for sensor, normaliser in self._senses:
            encoder, raw = self._encoders.get(sensor.name), obs[sensor.name]
            if isinstance(encoder, PictureEncoder):
                features.append(encoder.forward(normaliser.forward(raw)))
            elif isinstance(encoder, EntityEncoder):
                features.append(encoder.forward(raw, normaliser.forward(raw), own))
        x = _join(features)
        for layer in self._layers:
            x = layer.forward(x).relu_()
        return x

    def write(self, graph: Graph) -> str:
        inputs = {sensor.name: _write_input(graph, sensor) for sensor, _ in self._senses}
        flat = [n.write(graph, inputs[s.name]) for s, n in self._senses if self._is_flat(s)]
        own = graph.join(flat) if flat else None
        features = [] if own is None else [own]
        for sensor, normaliser in self._senses:
            encoder, raw = self._encoders.get(sensor.name), inputs[sensor.name]
            if isinstance(encoder, PictureEncoder):
                features.append(encoder.write(graph, normaliser.write(graph, raw)))
            elif isinstance(encoder, EntityEncoder):
                features.append(encoder.write(graph, raw, normaliser.write(graph, raw), own))
        x = graph.join(features)
        for layer in self._layers:
            x = graph.op("Relu", layer.write(graph, x))
        return x

    def _is_flat(self, sensor: SensorSpec) -> bool:
        return sensor.name not in self._encoders

    def _check(self, obs: Observations) -> None:
        for sensor, _ in self._senses:
            shape = tuple(obs[sensor.name].shape)
            if shape[1:] != sensor.shape:
                raise InputError(
                    f"Encoding sensor '{sensor.name}': got shape {shape}, "
                    f"but expected {(*shape[:1], *sensor.shape)}."
                )
            if not shape[0]:
                raise InputError(f"Encoding sensor '{sensor.name}': the batch is empty.")


def _join(parts: list[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts, 1)


def _write_input(graph: Graph, sensor: SensorSpec) -> str:
    x = graph.input(sensor.name, sensor.dtype, sensor.shape)
    if sensor.dtype == "uint8":
        x = graph.op("Cast", x, to=TensorProto.FLOAT)
    return graph.op("Flatten", x) if treatment(sensor) == "flat" and len(sensor.shape) > 1 else x
