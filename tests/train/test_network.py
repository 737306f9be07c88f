import copy
import dataclasses

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from tickbridge import Batch, BehaviorSpec, BridgeError, InputError, SensorSpec
from tickbridge.train.algorithms import ALGORITHMS
from tickbridge.train.algorithms.base import Objective
from tickbridge.train.export import check_export, export
from tickbridge.train.network.actor_critic import Actor, Critic
from tickbridge.train.network.backend import NUMPY, assign, to_numpy
from tickbridge.train.network.normaliser import Normaliser
from tickbridge.train.network.optimiser import Adam
from tickbridge.train.network.torch_backend import Torch
from tickbridge.train.rollout import Rollout
from tickbridge.train.sampler import Sampler
from tickbridge.train.settings import resolve
from tickbridge.train.steps import Steps

SENSORS = (
    SensorSpec("vector", (6,), stack=2),
    SensorSpec("rays", (3, 4), kind="rays"),
    SensorSpec("bytes", (2,), "uint8"),
    SensorSpec("camera", (50, 17, 3), "uint8", kind="image"),
    SensorSpec("grid", (1, 5, 2), kind="grid"),
    SensorSpec("others", (5, 3), kind="buffer"),
)
EVERYTHING = BehaviorSpec("all", SENSORS, 2, (3, 1, 2))
ROWS = 16
OBJECTIVE = Objective(learning_rate=1e-3, gamma=0.99)
TORCH = Torch("cpu")


def observations(spec, rows=ROWS):
    random = np.random.default_rng(0)
    return {s.name: random.uniform(1, 9, (rows, *s.shape)).astype(s.dtype) for s in spec.sensors}


def rollout_of(spec):
    mask = np.ones((ROWS, sum(spec.discrete_branches)), bool)
    return Rollout(
        observations(spec),
        {
            "action_mask": mask,
            "continuous": np.linspace(-1, 1, 2 * ROWS, dtype=np.float32).reshape(ROWS, 2),
            "discrete": np.zeros((ROWS, len(spec.discrete_branches)), np.int64),
            "log_prob": np.full(ROWS, -3, np.float32),
        },
        np.arange(ROWS, dtype=np.float32),
        np.arange(ROWS) % 4 < 3,
        np.array([3]),
        observations(spec, 1),
        {},
    )


def opinionated(spec, backend=TORCH):
    """An actor whose outputs depend on what it sees, as a new one's hardly do."""
    random = np.random.default_rng(0)
    with backend.seeded(random):
        network = Actor(random, spec, resolve({"hidden": 16})).to(backend)
    network.normalisers.update(observations(spec))
    for weight in network.parameters():
        assign(weight, to_numpy(weight) + random.normal(0, 0.05, weight.shape))
    return network


@pytest.mark.parametrize("sensors", [SENSORS, *((sensor,) for sensor in SENSORS)])
def test_the_sampler_reports_the_probability_that_the_actor_gives(sensors):
    spec = BehaviorSpec("all", sensors, 2, (3, 1, 2))
    actor, obs = opinionated(spec), observations(spec)
    mask = np.tile(np.array([1, 0, 1, 1, 1, 1], bool), (ROWS, 1))
    batch = Batch(np.arange(ROWS), None, obs, None, None, mask, None)
    actions, drawn = Sampler(actor, np.random.default_rng(0)).draw(batch)
    np.testing.assert_equal(actions.continuous, drawn["continuous"].clip(-1, 1))
    assert set(actions.discrete[:, 0]) == {0, 2}
    steps = Steps.load(obs, drawn | {"action_mask": mask}, TORCH)
    found = actor.evaluate_actions(steps).log_prob
    torch.testing.assert_close(found, steps["log_prob"][:, 0], atol=1e-3, rtol=0)


def test_the_sampler_follows_changes_of_weights_and_of_the_batchs_size():
    spec = BehaviorSpec("b", SENSORS[:3], 2)
    actor = opinionated(spec, NUMPY)
    sampler, past = Sampler(actor, np.random.default_rng(0)), actor.copy()
    past_weights = sampler.weights_of(actor.snapshot())
    actor.means.bias += 1
    sampler.refresh()
    draws = []
    for rows, player in [(5, actor), (5, past), (9, past), (9, actor), (9, actor), (1, actor)]:
        obs = {name: values[::2] for name, values in observations(spec, 2 * rows).items()}
        batch = Batch(np.arange(rows), None, obs, None, None, None, None)
        drawn = sampler.draw(batch, past_weights if player is past else None)
        draws.append((player, Steps.load(obs, drawn.columns)))
    for player, steps in draws:
        found = player.evaluate_actions(steps).log_prob
        np.testing.assert_allclose(found, steps["log_prob"][:, 0], atol=1e-3)
    assert not np.array_equal(draws[3][1]["continuous"], draws[4][1]["continuous"])


def test_probabilities_and_entropy_match_pytorchs_distributions():
    actor, rollout = opinionated(EVERYTHING), rollout_of(EVERYTHING)
    steps = Steps.load(rollout.obs, rollout.columns, TORCH)
    steps["action_mask"][:, 1] = False
    continuous, discrete = steps["continuous"], steps["discrete"]
    mean, branches = actor.forward(steps)
    normal = torch.distributions.Normal(mean, actor.log_deviation.exp())
    choices = [torch.distributions.Categorical(logits=branch) for branch in branches]
    log_prob, *entropies = actor.evaluate_actions(steps)
    expected = normal.log_prob(continuous).sum(1) + sum(c.log_prob(discrete[:, 0]) for c in choices)
    torch.testing.assert_close(log_prob, expected)
    expected = normal.entropy().sum(1) + sum(choice.entropy() for choice in choices)
    torch.testing.assert_close(sum(entropies), expected.mean())


def test_numpy_and_pytorch_compute_the_same_actor():
    spec = BehaviorSpec("flat", SENSORS[:3], 2, (3, 1, 2))
    rollout = rollout_of(spec)
    rollout.columns["action_mask"][::2, 1] = False
    rollout.columns["discrete"][::3] = 2, 0, 1
    ours, theirs = (
        opinionated(spec, each).evaluate_actions(Steps.load(rollout.obs, rollout.columns, each))
        for each in (NUMPY, TORCH)
    )
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, to_numpy(expected), rtol=1e-5)


def test_padding_and_the_order_of_entities_make_no_difference():
    short, long = (BehaviorSpec("b", (SensorSpec("e", (n, 3), kind="buffer"),), 2) for n in (2, 9))
    small, large = opinionated(short), opinionated(long)
    large.restore(small.snapshot())
    entities, padded = torch.tensor(observations(short)["e"]), torch.zeros(ROWS, 9, 3)
    padded[:, [7, 4]] = entities
    mean, _ = small.forward(Steps({"e": entities}, {}))
    torch.testing.assert_close(large.forward(Steps({"e": padded}, {}))[0], mean)
    assert mean.std(0).min() > 1e-3
    assert large.forward(Steps({"e": 0 * padded}, {}))[0].isfinite().all()


def test_the_export_is_valid_and_has_a_symbolic_batch():
    model = export(opinionated(EVERYTHING))
    onnx.checker.check_model(model, full_check=True)
    assert {i.name for i in model.graph.input} == {*(s.name for s in SENSORS), "action_mask"}
    for value in (*model.graph.input, *model.graph.output):
        assert value.type.tensor_type.shape.dim[0].dim_param == "batch"


def test_the_export_samples_as_the_actor_does():
    spec = BehaviorSpec("b", SENSORS[:1], 1, (3,))
    network, rows = opinionated(spec), 4000
    obs = {"vector": observations(spec, 1)["vector"].repeat(rows, 0)}
    mask = np.tile([True, False, True], (rows, 1))
    onnxruntime.set_seed(0)
    session = onnxruntime.InferenceSession(export(network).SerializeToString())
    drawn, chosen = session.run(
        ["sampled_continuous", "sampled_discrete"], obs | {"action_mask": mask}
    )
    with torch.no_grad():
        mean, (log_p,) = network.forward(Steps.load(obs, {"action_mask": mask}, TORCH))
        expected = torch.normal(mean, network.log_deviation.exp()).clamp(-1, 1).numpy()
    assert (drawn.mean(), drawn.std()) == pytest.approx((expected.mean(), expected.std()), abs=0.05)
    np.testing.assert_allclose(np.bincount(chosen[:, 0]) / rows, log_p[0].exp(), atol=0.04)
    assert 1 not in chosen


@pytest.mark.parametrize("entities", [0, 1, 5])
def test_a_difference_at_only_one_count_of_entities_is_found(entities):
    network = opinionated(BehaviorSpec("b", SENSORS[-1:], 1))
    model, forward = export(network), network.forward

    def differing(steps):
        count = steps.obs["others"].any(2).sum(1, keepdim=True)
        return forward(steps)[0] + 0.1 * (count == entities), []

    network.forward = differing
    with pytest.raises(BridgeError, match="differs from its network"):
        check_export(model, network)


@pytest.mark.parametrize("head", ["means", "logits"])
def test_a_model_that_differs_from_its_network_is_refused(head):
    network = opinionated(EVERYTHING)
    model = export(network)
    getattr(network, head).weight.data.neg_()
    with pytest.raises(BridgeError, match="differs from its network"):
        check_export(model, network)


def test_a_wrong_or_empty_batch_is_an_error():
    critic = Critic(np.random.default_rng(0), opinionated(BehaviorSpec("b", SENSORS[:1], 1)), 2)
    with pytest.raises(InputError, match=r"Encoding sensor 'vector'.*\(4, 5\).*\(4, 6\)"):
        critic.forward(Steps({"vector": torch.zeros(4, 5)}, {}))
    with pytest.raises(InputError, match="empty"):
        critic.forward(Steps({"vector": torch.zeros(0, 6)}, {}))


def test_the_normaliser_has_the_moments_of_all_that_it_saw():
    rows, normaliser = 1e4 + np.arange(200.0).reshape(100, 2) ** 1.5, Normaliser(2)
    for part in np.split(rows, [1, 1, 31]):
        normaliser.update(part)
    np.testing.assert_allclose(normaliser.mean, rows.mean(0))
    np.testing.assert_allclose(normaliser.variance, rows.var(0))


def test_the_scale_of_a_games_rewards_makes_no_difference():
    rollout, actors = rollout_of(EVERYTHING), []
    for scale in (1, 1024):
        learner = ALGORITHMS["ppo"](EVERYTHING, resolve({"hidden": 16}))
        for _ in range(2):
            learner.update(dataclasses.replace(rollout, reward=scale * rollout.reward), OBJECTIVE)
        actors.append(learner.actor.snapshot())
    torch.testing.assert_close(*actors, atol=1e-4, rtol=0)


def test_the_optimiser_takes_the_steps_of_pytorchs_adam_and_refuses_nan():
    torch.manual_seed(0)
    ours, x = torch.nn.Linear(3, 2), torch.randn(8, 3)
    theirs = copy.deepcopy(ours)
    adam, reference = Adam(ours, 0.5), torch.optim.Adam(theirs.parameters(), 0.01, eps=1e-6)
    for _ in range(20):
        adam.step((ours(part).square().sum() for part in x.split(5)), 0.01)
        reference.zero_grad()
        theirs(x).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        reference.step()
    with pytest.raises(BridgeError, match="diverged"):
        adam.step([ours(x).sum() * torch.nan], 0.01)
    torch.testing.assert_close(ours.weight, theirs.weight)


def test_reinforce_sums_standardised_returns_times_minus_log_probability():
    learner = ALGORITHMS["reinforce"](EVERYTHING, resolve({"algo": "reinforce", "minibatch": 5}))
    rollout = rollout_of(EVERYTHING)
    returns = rollout.returns(0.99)
    log_prob = learner.actor.evaluate_actions(learner.load(rollout)).log_prob
    weights = (returns - returns.mean()) / (returns.std() + 1e-6)
    expected = (weights * -log_prob.detach().numpy()).sum()
    assert learner.update(rollout, OBJECTIVE)["actor_loss"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("target_kl", "steps"), [(1e9, 8), (1e-9, 1)])
def test_ppo_stops_the_actor_at_the_target_divergence(target_kl, steps):
    learner = ALGORITHMS["ppo"](EVERYTHING, resolve({"target_kl": target_kl, "minibatch": 8}))
    assert learner.update(rollout_of(EVERYTHING), OBJECTIVE)["actor_steps"] == steps
    assert learner.critic_optimiser.steps == 8
