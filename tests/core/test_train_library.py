"""The trainer's C on every platform, against numpy alone. tests/train holds it against PyTorch."""

import numpy as np
import pytest

from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.train.network.actor_critic import Actor, Critic
from tickbridge.train.network.backend import NUMPY
from tickbridge.train.network.native import NativeActor, NativeCritic, PpoLoss
from tickbridge.train.network.optimiser import Adam
from tickbridge.train.settings import resolve
from tickbridge.train.steps import Steps

ROWS = 203
SPEC = BehaviorSpec("b", (SensorSpec("vector", (5,)),), 2, (3, 4))


@pytest.fixture
def random():
    with NUMPY.seeded(generator := np.random.default_rng(0)):
        yield generator


@pytest.fixture
def steps(random):
    columns = {
        "continuous": random.normal(size=(ROWS, 2)).astype(np.float32),
        "discrete": random.integers(1, 3, (ROWS, 2)),
        "action_mask": np.tile(np.arange(7) != 0, (ROWS, 1)),
        "advantages": random.normal(size=ROWS),
        "returns": random.normal(size=ROWS),
    }
    return Steps.load({"vector": random.normal(size=(ROWS, 5)).astype(np.float32)}, columns)


def assert_is_the_gradient(optimiser, loss, random):
    """After a step of size 0, the first moment is a tenth of the gradient."""
    ends = np.cumsum([weight.size for weight in optimiser.weights])
    for weight, gradient in zip(
        optimiser.weights, np.split(10 * optimiser.first, ends[:-1]), strict=True
    ):
        direction = gradient / np.linalg.norm(gradient) + random.normal(0, 0.01, gradient.shape)
        change = 1e-3 * direction.reshape(weight.shape)
        weight[...] += change
        above = loss()
        weight[...] -= 2 * change
        assert (above - loss()) / 2e-3 == pytest.approx(gradient @ direction, rel=0.02, abs=2e-4)
        weight[...] += change


def test_the_critics_gradient_is_the_slope_of_its_loss(random, steps):
    critic = Critic(random, Actor(random, SPEC, resolve({"hidden": 21})), 2)
    native = NativeCritic(critic, optimiser := Adam(critic, 1e9))
    np.testing.assert_allclose(native.predict(steps), critic.forward(steps), atol=1e-5)
    with native.learning(steps):
        assert native.step(steps, np.arange(ROWS), 0.0) == pytest.approx(critic.loss(steps), 1e-5)
    assert_is_the_gradient(optimiser, lambda: critic.loss(steps), random)


def test_the_actors_gradient_is_the_slope_of_its_loss(random, steps):
    actor = Actor(random, SPEC, resolve({"hidden": 21}))
    for head in (actor.means, actor.logits):
        head.scale_outputs(np.full(head.outputs, 50.0))
    steps = steps.with_columns(log_prob=actor.evaluate_actions(steps).log_prob)

    def loss():
        log_prob, continuous_entropy, discrete_entropy = actor.evaluate_actions(steps)
        gain = (np.exp(log_prob - steps["log_prob"]) * steps["advantages"]).mean()
        return -gain - 0.1 * continuous_entropy - 0.3 * discrete_entropy

    native = NativeActor(actor, optimiser := Adam(actor, 1e9))
    with native.learning(steps):
        ((kl, _, found),) = native.find_gradients(
            steps, [np.arange(ROWS)], PpoLoss(0.2, 20, 0.1, 0.3)
        )
        native.descend(0.0)
    assert (kl, found) == pytest.approx((0, loss()), abs=1e-5)
    assert_is_the_gradient(optimiser, loss, random)
