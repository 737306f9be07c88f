"""The encoders that need PyTorch: for pictures, for entities, and a user's own.

The first two take a sensor's values, those normalised, and the agent's own vectors if it has any.
"""

import copy
import io
import math
import warnings
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from tickbridge.bridge.specs import SensorSpec
from tickbridge.errors import InputError
from tickbridge.train.network.graph import BATCH, OPSET, Graph
from tickbridge.train.network.layers import NEVER, RELU_GAIN, Dense
from tickbridge.train.network.module import Module

_LARGEST_MAP = 8  # cells on a side, after the last convolution
_ENTITY_FEATURES = 32
_HEADS = 4


class PictureEncoder(Module):
    """Convolutions that shrink an image or a grid of any size to a small map."""

    children = ("convolutions", "dense")

    def __init__(self, random: np.random.Generator, shape: tuple[int, ...], outputs: int) -> None:
        sides, channels = shape[:2], shape[2]
        self.convolutions: list[nn.Conv2d] = []
        strides = [4 if side >= 32 else 2 if side >= 16 else 1 for side in sides]
        while len(self.convolutions) < 2 or max(sides) > _LARGEST_MAP:
            first = not self.convolutions
            kernel = [max(3, stride + 1) for stride in strides]
            layer = nn.Conv2d(
                channels,
                16 if first else 32,
                (kernel[0], kernel[1]),
                (strides[0], strides[1]),
                (kernel[0] // 2, kernel[1] // 2),
            )
            nn.init.orthogonal_(layer.weight, RELU_GAIN)
            self.convolutions.append(layer)
            sides = tuple(math.ceil(side / step) for side, step in zip(sides, strides, strict=True))
            channels, strides = layer.out_channels, [2, 2]
        self.dense = Dense(random, math.prod(sides) * channels, outputs)
        self.outputs = outputs

    def forward(self, raw: Tensor, pixels: Tensor, own: Tensor | None) -> Tensor:
        x = pixels.permute(0, 3, 1, 2)
        for layer in self.convolutions:
            x = layer(x).relu_()
        return torch.relu_(self.dense.forward(x.permute(0, 2, 3, 1).flatten(1)))

    def write(self, graph: Graph, raw: str, pixels: str, own: str | None) -> str:
        x = graph.op("Transpose", pixels, perm=(0, 3, 1, 2))
        for layer in self.convolutions:
            x = graph.op("Relu", self._write_convolution(graph, layer, x))
        x = graph.op("Flatten", graph.op("Transpose", x, perm=(0, 2, 3, 1)))
        return graph.op("Relu", self.dense.write(graph, x))

    @staticmethod
    def _write_convolution(graph: Graph, layer: nn.Conv2d, x: str) -> str:
        bias = layer.bias
        assert bias is not None
        weights = graph.weight(lambda: layer.weight), graph.weight(lambda: bias)
        return graph.op("Conv", x, *weights, strides=layer.stride, pads=layer.padding * 2)


class EntityEncoder(Module):
    """Attention over a buffer's entities. Their order and the rows of zeros make no difference.

    Each entity is embedded together with the agent's own vectors, and each head takes a weighted
    mean of the embeddings. A mean cannot count, so the number of entities is a feature too.
    """

    outputs = _HEADS * _ENTITY_FEATURES + 1
    children = ("embed", "context", "refine", "score")

    def __init__(
        self, random: np.random.Generator, shape: tuple[int, ...], own_inputs: int
    ) -> None:
        self._rows, self._size = shape
        self.embed = Dense(random, self._size, _ENTITY_FEATURES)
        self.context = Dense(random, own_inputs, _ENTITY_FEATURES, 1.0) if own_inputs else None
        self.refine = Dense(random, _ENTITY_FEATURES, _ENTITY_FEATURES)
        self.score = Dense(random, _ENTITY_FEATURES, _HEADS, 1.0)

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


class CustomEncoder(nn.Module):
    """A copy of a user's module, which takes a dict of all the sensors.

    It stays in evaluation mode, since an update must see the probabilities that the sampler saw.
    """

    def __init__(self, module: nn.Module, sensors: list[SensorSpec]) -> None:
        super().__init__()
        self.module = copy.deepcopy(module).cpu()
        self._sensors = sensors
        self.eval()
        takes = ", ".join(f"{sensor.name!r}: {['rows', *sensor.shape]}" for sensor in sensors)
        contract = f"The encoder must take a dict {{{takes}}} and return [rows, features], but"
        try:
            features = self.forward(*self._examples())
        except Exception as error:  # The user's code may raise anything.
            raise InputError(f"{contract} it raised {error!r}.") from error
        if not isinstance(features, Tensor) or features.shape[:-1] != (2,):
            got = list(features.shape) if isinstance(features, Tensor) else type(features).__name__
            raise InputError(f"{contract} for 2 rows it returned {got}.")
        self.outputs = features.shape[1]

    def forward(self, *values: Tensor) -> Tensor:
        pairs = zip(self._sensors, values, strict=True)
        features: Tensor = self.module({s.name: x.reshape(-1, *s.shape) for s, x in pairs})
        return features

    def write(self, graph: Graph, values: list[str]) -> str:
        names, file = [f"sensor{index}" for index in range(len(values))], io.BytesIO()
        try:
            with warnings.catch_warnings(action="ignore"):  # that tracing is deprecated
                torch.onnx.export(
                    copy.deepcopy(self).cpu(),
                    self._examples(),
                    file,  # type: ignore[arg-type]
                    input_names=names,
                    dynamic_axes={name: {0: BATCH} for name in names},
                    opset_version=OPSET,
                    dynamo=False,
                    # Either would merge or change weights, which must stay replaceable.
                    do_constant_folding=False,
                    keep_initializers_as_inputs=True,
                )
        except RuntimeError as error:
            raise InputError(f"The encoder cannot be written as ONNX: {error}") from error
        state = self.state_dict(keep_vars=True)
        weights = {name: partial(state.__getitem__, name) for name in state}
        inputs = dict(zip(names, values, strict=True))
        return graph.include(onnx.load_from_string(file.getvalue()), inputs, weights)

    def _examples(self) -> tuple[Tensor, ...]:
        return tuple(torch.ones(2, *sensor.shape) for sensor in self._sensors)
