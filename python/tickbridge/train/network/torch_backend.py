"""PyTorch as a network's backend, on the CPU or on a GPU."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tickbridge.errors import InputError
from tickbridge.train.network.backend import Array, Backend


def find_device(name: str) -> str:
    """Returns the device, if this machine has it."""
    kind, colon, index = name.partition(":")
    if name == "cpu":
        return name
    if kind != "cuda" or (colon and not index.isdecimal()):
        raise InputError(f"The device '{name}' is not cpu, cuda or cuda:N.")
    if not torch.cuda.is_available():
        cause = "finds no GPU or no driver" if torch.version.cuda else "was built without CUDA"
        raise InputError(
            f"The device '{name}' cannot be used: PyTorch {torch.__version__} {cause}. "
            "Use --device cpu, or see https://pytorch.org/get-started/locally/."
        )
    number, count = int(index or 0), torch.cuda.device_count()
    if number >= count:
        raise InputError(f"There is no device '{name}'. The last one is cuda:{count - 1}.")
    torch.backends.cudnn.deterministic = True  # so that a seed repeats a run
    torch.backends.cudnn.allow_tf32 = False  # It would differ from the sampler's float32.
    return f"cuda:{number}"


class Torch(Backend):
    def __init__(self, device: str) -> None:
        self.device = device

    @property
    def on_cpu(self) -> Backend:
        return Torch("cpu")

    def load(self, array: Array) -> Tensor:
        return torch.as_tensor(array).to(self.device)

    def load_weight(self, array: Array) -> Tensor:
        return nn.Parameter(self.load(array).detach())

    def use_threads(self, count: int) -> None:
        torch.set_num_threads(count)

    @contextmanager
    def seeded(self, random: np.random.Generator) -> Iterator[None]:
        self.use_threads(1)
        with super().seeded(random), torch.random.fork_rng(devices=[]):
            # From a child, so that dense layers begin as they would in numpy.
            torch.default_generator.manual_seed(int(random.spawn(1)[0].integers(2**63)))
            yield

    def predicting(self) -> AbstractContextManager[Any]:
        return torch.no_grad()

    def take(self, x: Tensor, rows: NDArray[np.intp]) -> Tensor:
        return x.index_select(0, self.load(rows))

    def pick(self, x: Tensor, columns: Tensor) -> Tensor:
        return x.gather(1, columns[:, None])[:, 0]

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat([*parts], 1)

    def exp(self, x: Tensor) -> Tensor:
        return x.exp()

    def relu(self, x: Tensor) -> Tensor:
        return x.relu_()

    def clip(self, x: Tensor, limit: float) -> Tensor:
        return x.clamp_(-limit, limit)

    def where(self, condition: Tensor, x: Tensor, other: float) -> Tensor:
        return torch.where(condition, x, other)

    def log_softmax(self, x: Tensor) -> Tensor:
        return x.log_softmax(1)
