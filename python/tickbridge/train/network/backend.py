"""Where a network's arrays lie, and the few operations that numpy and PyTorch spell differently.

A network of dense layers needs no more than numpy, since `native` finds its gradients.
"""

import functools
import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from tickbridge.errors import InputError
from tickbridge.train.settings import TrainingSettings

Array = Any  # numpy's array or PyTorch's tensor, which have no type in common

_thread_pools = functools.cache(ThreadpoolController)


class Backend:
    """numpy. `torch_backend` has the other one."""

    device = "cpu"

    @property
    def on_cpu(self) -> "Backend":
        return self

    def load(self, array: Array) -> Array:
        """It may share the array's memory."""
        return array

    def load_weight(self, array: Array) -> Array:
        return array

    def use_threads(self, count: int) -> None:
        """For what the calling thread computes from now on."""

    @contextmanager
    def seeded(self, random: np.random.Generator) -> Iterator[None]:
        """Networks that are made within get first weights that depend on `random` alone."""
        with one_blas_thread():
            yield

    def predicting(self) -> AbstractContextManager[Any]:
        return one_blas_thread()

    def take(self, x: Array, rows: NDArray[np.intp]) -> Array:
        return x.take(rows, 0)

    def pick(self, x: Array, columns: Array) -> Array:
        """One value of each row."""
        return x[np.arange(len(x)), columns]

    def join(self, parts: Sequence[Array]) -> Array:
        return np.concatenate(parts, 1)

    def exp(self, x: Array) -> Array:
        return np.exp(x)

    def relu(self, x: Array) -> Array:
        """In place, as is `clip`."""
        return np.maximum(x, 0, out=x)

    def clip(self, x: Array, limit: float) -> Array:
        return x.clip(-limit, limit, out=x)

    def where(self, condition: Array, x: Array, other: float) -> Array:
        return np.where(condition, x, other)

    def log_softmax(self, x: Array) -> Array:
        x = x - x.max(1, keepdims=True)
        return x - np.log(np.exp(x).sum(1, keepdims=True))


NUMPY = Backend()


def one_blas_thread() -> AbstractContextManager[Any]:
    """More threads only slow small layers down, and they spin on the engines' cores afterwards."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def backend_of(x: Array) -> Backend:
    if isinstance(x, np.ndarray):
        return NUMPY
    from tickbridge.train.network.torch_backend import Torch

    return Torch(str(x.device))


def to_numpy(x: Array) -> NDArray[Any]:
    """It shares the memory of whatever lies on the CPU."""
    return x if isinstance(x, np.ndarray) else x.numpy(force=True)


def assign(target: Array, values: NDArray[Any]) -> None:
    """Changes a weight in place, behind autograd's back."""
    if isinstance(target, np.ndarray):
        target[...] = values
    else:
        target.data.copy_(backend_of(target).load(values))


def choose_backend(settings: TrainingSettings, more_needs: Sequence[str] = ()) -> Backend:
    """PyTorch if the settings need it, or if `more_needs` names anything else that does."""
    flags = {
        f"--device {settings.device}": settings.device != "cpu",
        f"--algo {settings.algo}": settings.algo != "ppo",
        "--memory": settings.memory,
        "--curiosity": settings.curiosity,
        "--demos": settings.demos,
    }
    needs = [flag for flag, is_given in flags.items() if is_given] + [*more_needs]
    if not needs:
        return NUMPY
    if importlib.util.find_spec("torch") is None:
        raise InputError(
            f"Training with {needs[0]} needs PyTorch. Install it with: "
            'pip install "tickbridge[train]"'
        )
    from tickbridge.train.network.torch_backend import Torch, find_device

    return Torch(find_device(settings.device))
