"""Models as PyTorch's exporter really writes them, held against PyTorch itself."""

import numpy as np
import pytest

from policy.support import batch_of, best_allowed, spec_of
from tickbridge import InputError, load_policy
from tickbridge.export import export_policy

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore")  # The exporter warns of its own future.


class Network(torch.nn.Module):
    def __init__(self, function, layers):
        super().__init__()
        self.forward, self.layers = function, layers


@pytest.fixture
def export(tmp_path):
    """`export(function, layers, {input: shape}, outputs)`; a shape's None is its batch axis."""
    torch.manual_seed(0)

    def write(function, layers, inputs, outputs):
        path = tmp_path / "exported.onnx"
        torch.onnx.export(
            Network(function, layers).eval(),
            tuple(torch.zeros([size or 1 for size in shape]) for shape in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={n: {s.index(None): "batch"} for n, s in inputs.items() if None in s},
            opset_version=17,
            dynamo=False,
        )
        return path

    with torch.no_grad():
        yield write


def observed(batch):
    return torch.tensor(batch.obs["vector"])


@pytest.mark.parametrize("batch_size", [None, 1])
@pytest.mark.parametrize(
    ("going_in", "coming_out"),
    [
        ("h_in c_in", "h_out c_out"),
        ("state_in_0 state_in_1", "state_out_0 state_out_1"),
        ("in_h in_c", "out_h out_c"),
        ("hidden cell", "next_hidden new_cell"),
        ("h0 c_0", "hn c_n"),
    ],
)
def test_an_lstms_states_are_paired_by_their_names(export, going_in, coming_out, batch_size):
    lstm, spec = torch.nn.LSTM(6, 2, num_layers=3), spec_of(2, vector=6)

    def forward(obs, *state):
        actions, state = lstm(obs[None], state)
        return actions[0], *state

    inputs = {"obs": (batch_size, 6)} | dict.fromkeys(going_in.split(), (3, batch_size, 2))
    policy = load_policy(export(forward, lstm, inputs, ["action", *coming_out.split()]), spec)
    batches = [batch_of(spec, 4, seed=step, first=step == 0) for step in range(3)]
    expected, _ = lstm(torch.stack([observed(batch) for batch in batches]))
    actions = [policy.act(batch).continuous for batch in batches]
    np.testing.assert_allclose(actions, expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["continuous", "discrete"])
def test_an_sb3_policy_that_samples_is_seeded_or_made_deterministic(export, kind):
    policies = pytest.importorskip("stable_baselines3.common.policies")
    spaces = pytest.importorskip("gymnasium.spaces")
    spec, space = {
        "continuous": (spec_of(2, vector=6), spaces.Box(-1, 1, (2,))),
        "discrete": (spec_of(0, (3, 2), vector=6), spaces.MultiDiscrete([3, 2])),
    }[kind]
    network = policies.ActorCriticPolicy(spaces.Box(-1, 1, (6,)), space, lambda _: 0.001)
    # Its outputs are the actions, the values and the log-probabilities, and have no names.
    path = export(network.forward, network, {"input": (1, 6)}, [])
    batch = batch_of(spec, 32)

    def act(**options):
        return getattr(load_policy(path, spec, **options).act(batch), kind)

    expected = network(observed(batch), deterministic=True)[0]
    np.testing.assert_allclose(act(deterministic=True), expected, atol=1e-5)
    assert act(seed=1).tolist() == act(seed=1).tolist() != act(seed=2).tolist()


def test_an_sb3_policy_is_clipped_as_its_predict_clips(export):
    policies = pytest.importorskip("stable_baselines3.common.policies")
    box = pytest.importorskip("gymnasium.spaces").Box
    network = policies.ActorCriticPolicy(box(-9, 9, (6,)), box(-1, 1, (2,)), lambda _: 0.001)
    network.action_net.weight *= 300
    spec = spec_of(2, vector=6)
    batch = batch_of(spec, 64)
    expected, _ = network.predict(batch.obs["vector"].copy(), deterministic=True)
    assert 0.1 < np.mean(abs(expected) == 1) < 0.9
    path = export(network.forward, network, {"input": (1, 6)}, [])
    path.with_suffix(".tbpolicy").write_bytes(export_policy(path, spec))
    for file in (path, path.with_suffix(".tbpolicy")):
        actions = load_policy(file, spec, deterministic=True).act(batch).continuous
        np.testing.assert_allclose(actions, expected, atol=1e-4)
        assert abs(load_policy(file, spec).act(batch).continuous).max() == 1


def test_indices_as_floats_need_the_mapping_that_the_error_suggests(export):
    layer, spec = torch.nn.Linear(6, 4), spec_of(0, (4,), vector=6)
    path = export(lambda obs: layer(obs).argmax(1).float(), layer, {"obs": (None, 6)}, ["y"])
    with pytest.raises(InputError, match="--map y=@discrete"):
        load_policy(path, spec)
    batch = batch_of(spec, 8)
    actions = load_policy(path, spec, mapping={"y": "@discrete"}).act(batch)
    expected = best_allowed(layer(observed(batch)).numpy(), batch.action_mask, (4,))
    np.testing.assert_array_equal(actions.discrete, expected)


@pytest.mark.parametrize("size", [1, 2])
def test_a_squeezed_output_serves_a_lone_agent_too(export, size):
    layer, spec = torch.nn.Linear(6, size), spec_of(size, vector=6)
    path = export(lambda obs: layer(obs).squeeze(), layer, {"obs": (None, 6)}, ["y"])
    policy = load_policy(path, spec)
    for rows in (3, 1):
        batch = batch_of(spec, rows)
        np.testing.assert_allclose(policy.act(batch).continuous, layer(observed(batch)), atol=1e-5)


def test_probabilities_are_sampled_as_probabilities(export):
    chances = torch.tensor([0.9, 0.1, 0.0, 0.2, 0.8])

    def forward(obs):
        heads = (obs * 0 + (chances + 1e-12).log()).split([3, 2], dim=1)
        return torch.cat([head.softmax(1) for head in heads], dim=1)

    spec = spec_of(0, (3, 2), vector=5)
    policy = load_policy(export(forward, None, {"obs": (None, 5)}, ["y"]), spec, seed=0)
    choices = policy.act(batch_of(spec, 4000)).discrete
    counts = [*np.bincount(choices[:, 0], minlength=3), *np.bincount(choices[:, 1])]
    np.testing.assert_allclose(np.divide(counts, 4000), chances, atol=0.03)
