"""One behavior's networks and optimisers, and what every algorithm does with them."""

import os
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tickbridge.errors import InputError
from tickbridge.specs import BehaviorSpec
from tickbridge.train.network import Actor, ActorCritic
from tickbridge.train.optimiser import Adam
from tickbridge.train.rollout import Floats, Rollout
from tickbridge.train.settings import Settings

Figures = dict[str, float]


def find_device(name: str) -> torch.device:
    """Returns the device, if this machine has it."""
    kind, colon, index = name.partition(":")
    if name == "cpu":
        return torch.device(name)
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
    return torch.device(kind, number)


@dataclass(frozen=True, slots=True)
class Steps:
    """Rows of a rollout, on the device.

    Attributes:
        weight: How much better than expected each step turned out.
        target: What the critic should say, in its own units.
    """

    obs: Mapping[str, Tensor]
    mask: Tensor
    continuous: Tensor
    discrete: Tensor
    log_prob: Tensor
    weight: Tensor
    target: Tensor

    def __len__(self) -> int:
        return self.weight.shape[0]

    def select(self, pick: Callable[[Tensor], Tensor]) -> "Steps":
        columns = self.mask, self.continuous, self.discrete, self.log_prob, self.weight, self.target
        return Steps({name: pick(rows) for name, rows in self.obs.items()}, *map(pick, columns))

    def judged_by(self, actor: Actor) -> tuple[Tensor, Tensor]:
        """Each row's log-probability under the actor as it is now, and the mean entropy."""
        return actor.judge(self.obs, self.mask, self.continuous, self.discrete)


class Learner:
    """The base of the algorithms.

    Attributes:
        whole_episodes: The algorithm cannot learn from an episode until it has ended.
        state: All that a checkpoint must hold.
    """

    whole_episodes: ClassVar[bool] = False

    def __init__(self, spec: BehaviorSpec, settings: Settings, steps_before: int = 0) -> None:
        self.spec = spec
        self.settings = settings
        self.device = find_device(settings.device)
        self.random = np.random.default_rng(
            [settings.seed, steps_before, zlib.crc32(spec.name.encode())]
        )
        torch.set_num_threads(1)  # The first weights must not depend on the number of cores.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.random.integers(2**63)))
            self.network = ActorCritic(spec, settings.hidden, settings.layers).to(self.device)
        # More threads only slow small layers down, and they spin on the engines' cores afterwards.
        half_of_the_cores = min(max(1, (os.cpu_count() or 1) // 2), 8)
        self.threads = settings.threads or (1 if self.network.is_flat else half_of_the_cores)
        self.actor, self.critic = self.network.actor, self.network.critic
        self.actor_optimiser = Adam(self.actor, settings.max_grad_norm)
        self.critic_optimiser = Adam(self.critic, settings.max_grad_norm)
        self.state = nn.ModuleList([self.network, self.actor_optimiser, self.critic_optimiser])
        self._second_thread = ThreadPoolExecutor(1, "critic")
        self._abandoned = threading.Event()

    def update(self, rollout: Rollout) -> Figures:
        """Improves the networks, and returns figures for the log."""
        raise NotImplementedError

    def learn(self, rollout: Rollout, learning_rate: float) -> Figures:
        torch.set_num_threads(self.threads)
        self.actor_optimiser.learning_rate = self.critic_optimiser.learning_rate = learning_rate
        # An update should see the observations as the sampler did, so the normalisers move after
        # it. The first policy ignores what it sees, and there they can move at once.
        is_first = not self.actor_optimiser.steps
        if is_first:
            self.network.senses.update(self._tensors(rollout.obs))
        figures = self.update(rollout)
        if not is_first:
            self.network.senses.update(self._tensors(rollout.obs))
        return figures | {"learning_rate": learning_rate}

    def advantages(self, rollout: Rollout) -> tuple[Floats, Floats]:
        """Returns each step's advantage, and its return as estimated with it."""
        values, cut_values = self._values(rollout.obs), self._values(rollout.cut_obs)
        gamma, lambda_ = self.settings.gamma, self.settings.gae_lambda
        advantages = rollout.advantages(values, cut_values, gamma, lambda_)
        return advantages, advantages + values

    def load(self, rollout: Rollout, weight: Floats, returns: Floats | None = None) -> Steps:
        """Moves a rollout to the device. The critic takes on the scale of the `returns`."""
        columns = rollout.mask, rollout.continuous, rollout.discrete, rollout.log_prob
        weights = self._tensor(weight.astype(np.float32))
        target = torch.zeros_like(weights)
        if returns is not None:
            target = self.critic.rescale(self._tensor(returns)).float()
        mask, continuous, discrete, log_prob = map(self._tensor, columns)
        obs = self._tensors(rollout.obs)
        return Steps(obs, mask, continuous, discrete, log_prob, weights, target)

    def minibatches(self, steps: Steps, order: Tensor | None = None) -> Iterator[Steps]:
        """Splits the steps into parts of about one size, none larger than `minibatch`."""
        parts = -(-len(steps) // self.settings.minibatch)
        if order is None:
            order = torch.arange(len(steps), device=self.device)
        for rows in order.tensor_split(parts):
            if self._abandoned.is_set():
                raise InterruptedError
            yield steps if parts == 1 else steps.select(lambda c: c.index_select(0, rows))  # noqa: B023

    def shuffled(self, steps: Steps) -> Tensor:
        """An order for `minibatches`."""
        return self._tensor(self.random.permutation(len(steps)))

    def side_by_side(self, first: Callable[[], Figures], second: Callable[[], Figures]) -> Figures:
        """Runs two updates that share no weights, each on its own thread."""

        def on_second_thread() -> Figures:
            torch.set_num_threads(self.threads)
            return second()

        running = self._second_thread.submit(on_second_thread)
        try:
            return first() | running.result()
        except BaseException:
            # After Ctrl-C the weights are saved, so the other thread must have let go of them.
            self._abandoned.set()
            running.exception()
            self._abandoned.clear()
            raise

    def close(self) -> None:
        self._second_thread.shutdown()

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _tensors(self, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
        return {name: self._tensor(array) for name, array in arrays.items()}

    def _values(self, obs: Mapping[str, NDArray[Any]]) -> Floats:
        values = np.empty(len(next(iter(obs.values()))))
        for start in range(0, len(values), self.settings.minibatch):
            rows = slice(start, start + self.settings.minibatch)
            part = self._tensors({name: array[rows] for name, array in obs.items()})
            values[rows] = self.critic.values(part).numpy(force=True)
        return values
