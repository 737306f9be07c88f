"""The update in C, held against PyTorch's autograd."""

import dataclasses

import numpy as np
import pytest

from tickbridge import BehaviorSpec, BridgeError, SensorSpec
from tickbridge.train.algorithms import PPO
from tickbridge.train.algorithms.base import Objective
from tickbridge.train.network import native
from tickbridge.train.rollout import Rollout
from tickbridge.train.settings import resolve

SENSORS = (
    SensorSpec("vector", (6,), stack=2),
    SensorSpec("rays", (3, 3), kind="rays"),
    SensorSpec("bytes", (2,), "uint8"),
)
ROWS = 407  # Minibatches then fill two tiles and part of a third.
OBJECTIVE = Objective(0.003, 0.99, continuous_entropy=0.1, discrete_entropy=0.3)


def rollout_of(spec):
    random, branches = np.random.default_rng(0), spec.discrete_branches
    obs = {s.name: random.uniform(1, 9, (ROWS, *s.shape)).astype(s.dtype) for s in spec.sensors}
    discrete = random.integers(0, np.array(branches, int), (ROWS, len(branches)))
    mask = random.random((ROWS, sum(branches))) < 0.7
    np.put_along_axis(mask, discrete + np.cumsum((0, *branches))[:-1], True, 1)
    continuous = random.normal(0, 0.6, (ROWS, spec.continuous_actions)).astype(np.float32)
    # Some ratios are clipped, on either side, and one is capped.
    log_prob = random.normal(-spec.continuous_actions - len(branches) / 2, 1, ROWS)
    log_prob[0] = -60
    columns = {"action_mask": mask, "continuous": continuous, "discrete": discrete}
    return Rollout(
        obs,
        columns | {"log_prob": log_prob.astype(np.float32)},
        random.normal(size=ROWS).astype(np.float32),
        np.arange(ROWS) % 11 < 10,
        np.array([10]),
        {name: values[:1] for name, values in obs.items()},
        {},
    )


def after_updates(spec, count, **settings):
    algorithm, rollout = PPO(spec, resolve({"target_kl": 1e9, **settings})), rollout_of(spec)
    algorithm.actor.normalisers.update(rollout.obs)
    before = algorithm.snapshot()
    metrics = [algorithm.update(rollout, OBJECTIVE) for _ in range(count)]
    algorithm.close()
    return metrics[-1], {name: now - before[name] for name, now in algorithm.snapshot().items()}


@pytest.mark.parametrize(("hidden", "layers"), [(64, 2), (21, 3), (3, 1), (256, 2)])
@pytest.mark.parametrize(("continuous", "branches"), [(2, (3, 1, 5)), (9, ()), (0, (4,))])
@pytest.mark.parametrize(
    ("updates", "settings", "tolerance"),
    [
        # After one step that is not clipped, Adam's first moment is a tenth of the gradient.
        (1, {"epochs": 1, "max_grad_norm": 1e9}, 1e-4),
        # Over eight steps, rounding may put a unit on the other side of its ReLU.
        (2, {"epochs": 2, "minibatch": 204}, 2e-2),
    ],
)
def test_gradients_and_steps_are_those_of_autograd(
    monkeypatch, continuous, branches, hidden, layers, updates, settings, tolerance
):
    spec = BehaviorSpec("flat", SENSORS, continuous, branches)
    settings = settings | {"hidden": hidden, "layers": layers}
    metrics, changes = after_updates(spec, updates, **settings)
    monkeypatch.setattr(native, "can_train", lambda actor: False)
    # Curiosity is no part of an algorithm, but puts its networks in PyTorch.
    expected_metrics, expected = after_updates(spec, updates, curiosity=True, **settings)
    assert metrics == pytest.approx(expected_metrics, rel=1e-3)
    assert changes.keys() == expected.keys()
    assert np.any(expected["actor_optimiser.first"]) and np.any(expected["critic.head.weight"])
    for name, change in expected.items():
        assert np.linalg.norm(changes[name] - change) <= tolerance * np.linalg.norm(change), name


def test_a_gradient_that_is_not_finite_changes_no_weight():
    spec = BehaviorSpec("flat", SENSORS, 2)
    algorithm, rollout = PPO(spec, resolve({})), rollout_of(spec)
    before = [weight.copy() for weight in algorithm.parameters()]
    with pytest.raises(BridgeError, match="diverged"):
        algorithm.update(dataclasses.replace(rollout, reward=rollout.reward * np.nan), OBJECTIVE)
    algorithm.close()
    np.testing.assert_equal([*algorithm.parameters()], before)
