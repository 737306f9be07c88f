"""Trains networks of dense layers with bridge/train, whose header has the contracts.

For these, most of autograd's time is bookkeeping, and numpy's is spent waiting for memory and for
the interpreter's lock. The tests hold every gradient against autograd's.
"""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import CDLL, byref, c_double, c_float, c_size_t, c_uint32, c_void_p
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.c_specs import c_struct, declare
from tickbridge.bridge.transport.native import load_library
from tickbridge.train.network.actor_critic import Actor, Critic
from tickbridge.train.network.backend import Array, backend_of, to_numpy
from tickbridge.train.network.layers import Dense
from tickbridge.train.network.optimiser import BETAS, EPSILON, Adam
from tickbridge.train.steps import Rows, Steps

_LANES = 8
_Network = c_struct(
    "Network",
    layers=c_uint32,
    widths=c_void_p,
    size=c_size_t,
    **dict.fromkeys(("weights", "gradient", "first", "second", "scratch"), c_void_p),
)
_PPO_COLUMNS = {
    "continuous": np.float32,
    "log_prob": np.float32,
    "advantages": np.float32,
    "discrete": np.int64,
    "action_mask": np.bool_,
}
_Ppo = c_struct(
    "Ppo",
    **dict.fromkeys((*_PPO_COLUMNS, "branch_sizes"), c_void_p),
    **dict.fromkeys(("means", "branches", "logits"), c_uint32),
    **dict.fromkeys(("clip", "max_log_ratio", "continuous_bonus", "discrete_bonus"), c_float),
    **dict.fromkeys(("loss", "kl", "entropy"), c_double),
)
_at = c_void_p
_PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "tb_scratch_size": (c_size_t, _at),
    "tb_predict": (None, _at, _at, c_size_t, _at),
    "tb_critic_gradient": (c_double, _at, _at, _at, c_size_t, _at),
    "tb_actor_gradient": (None, _at, _at, _at, c_size_t, _at),
    "tb_gradient_norm": (c_float, _at),
    "tb_descend": (None, _at, _at),
}


@functools.cache
def _library() -> CDLL:
    return declare(load_library("tickbridge_train"), _PROTOTYPES)


def can_train(actor: Actor) -> bool:
    """Whether it and its critic are no more than dense layers on the CPU."""
    has_more = actor.recurrent is not None or actor.encoder.custom is not None
    return actor.is_flat and not has_more and backend_of(actor.log_deviation).device == "cpu"


class PpoLoss(NamedTuple):
    clip: float
    max_log_ratio: float
    continuous_bonus: float
    discrete_bonus: float


class _NativeNetwork:
    """A working copy of a network and of its optimiser's moments, in the library's layout."""

    def __init__(self, network: Actor | Critic, heads: Sequence[Dense], optimiser: Adam) -> None:
        self._library, self._encoder, self._optimiser = _library(), network.encoder, optimiser
        layers = [[dense] for dense in network.encoder.hidden_layers] + [[*heads]]
        padded = [_padded(sum(dense.outputs for dense in layer)) for layer in layers]
        widths = [layers[0][0].inputs, *padded]
        places, size = {}, 0  # where each weight's values lie
        for layer, (rows, columns) in zip(layers, pairwise(widths), strict=True):
            table = size + np.arange((rows + 1) * columns).reshape(-1, columns)
            size += table.size
            for dense in layer:
                own, table = np.hsplit(table, [dense.outputs])
                matrix = own[: dense.inputs]
                places[id(dense.weight)] = matrix.T if dense.is_transposed else matrix
                places[id(dense.bias)] = own[-1]
        if isinstance(network, Actor):
            places[id(network.log_deviation)] = size + np.arange(len(network.log_deviation))
            size += widths[-1]
        self._places = [places[id(weight)] for weight in optimiser.weights]
        self._flat_places = np.concatenate([each.ravel() for each in self._places])
        self._widths = np.array(widths, np.uint32)
        vectors = _aligned_zeros(4 * size).reshape(4, size)
        self._weights, self._gradient, self._first, self._second = vectors
        addresses = (vector.ctypes.data for vector in vectors)
        self._struct = _Network(len(layers), self._widths.ctypes.data, size, *addresses)
        self._address = byref(self._struct)
        self._scratch = _aligned_zeros(self._library.tb_scratch_size(self._address))
        self._struct.scratch = self._scratch.ctypes.data

    def descend(self, learning_rate: float) -> None:
        norm = self._library.tb_gradient_norm(self._address)
        factors = self._optimiser.count_step(norm, learning_rate)
        self._library.tb_descend(self._address, (c_float * 6)(*BETAS, EPSILON, *factors))

    @contextmanager
    def learning(self, steps: Steps) -> Iterator[None]:
        """Gradients are found and descended within. The network has the result afterwards."""
        self._begin(steps)
        moments = (self._optimiser.first, self._first), (self._optimiser.second, self._second)
        for own, copy in moments:
            copy[self._flat_places] = to_numpy(own)
        try:
            yield
        finally:
            for weight, places in zip(self._optimiser.weights, self._places, strict=True):
                self._weights.take(places, out=to_numpy(weight))
            for own, copy in moments:
                copy.take(self._flat_places, out=to_numpy(own))

    def _begin(self, steps: Steps) -> None:
        self._inputs = _contiguous(self._encoder.encode(steps.obs), np.float32)
        self._inputs_address = self._inputs.ctypes.data
        for weight, places in zip(self._optimiser.weights, self._places, strict=True):
            self._weights[places] = to_numpy(weight)


class NativeCritic(_NativeNetwork):
    def __init__(self, critic: Critic, optimiser: Adam) -> None:
        super().__init__(critic, [critic.head], optimiser)

    def predict(self, steps: Steps) -> NDArray[np.float32]:
        """As `Critic.forward`."""
        outputs = np.zeros(len(steps), np.float32)
        if len(steps):
            self._begin(steps)
            inputs = self._inputs_address
            self._library.tb_predict(self._address, inputs, len(steps), outputs.ctypes.data)
        return outputs

    def step(self, steps: Steps, rows: Rows, learning_rate: float) -> float:
        """Takes one step down `Critic.loss`, and returns that."""
        returns = _contiguous(steps["returns"], np.float32)
        loss: float = self._library.tb_critic_gradient(
            self._address, self._inputs_address, _bytes_of(rows), len(rows), returns.ctypes.data
        )
        self.descend(learning_rate)
        return loss


class NativeActor(_NativeNetwork):
    def __init__(self, actor: Actor, optimiser: Adam) -> None:
        heads = [head for head in (actor.means, actor.logits) if head is not None]
        super().__init__(actor, heads, optimiser)
        self._means = actor.spec.continuous_actions
        self._branches = np.array(actor.spec.discrete_branches, np.uint32)

    def find_gradients(
        self, steps: Steps, parts: Sequence[Rows], loss: PpoLoss
    ) -> Iterator[tuple[float, float, float]]:
        """Of each minibatch in turn. Yields its KL divergence, its entropy and its loss."""
        columns = [
            _contiguous(steps.columns.get(name, np.zeros(0)), dtype)
            for name, dtype in _PPO_COLUMNS.items()
        ]
        counts = self._means, len(self._branches), int(self._branches.sum())
        ppo = _Ppo(*(each.ctypes.data for each in (*columns, self._branches)), *counts, *loss)
        for rows in parts:
            self._library.tb_actor_gradient(
                self._address, self._inputs_address, _bytes_of(rows), len(rows), byref(ppo)
            )
            yield ppo.kl, ppo.entropy, ppo.loss


def _padded(width: int) -> int:
    """Rows that lie a large power of two apart fall into the same few sets of the cache."""
    width = -(-width // _LANES) * _LANES
    return width if width % 256 else width + 2 * _LANES


def _contiguous(array: Array, dtype: Any) -> NDArray[Any]:
    return np.ascontiguousarray(to_numpy(array), dtype)


def _bytes_of(rows: Rows) -> bytes:
    return rows.astype(np.int64, copy=False).tobytes()


def _aligned_zeros(count: int) -> NDArray[np.float32]:
    """A vector that straddles two cache lines costs two loads."""
    room = np.zeros(count + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:count]
