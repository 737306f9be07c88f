"""Other people's models give what ONNX Runtime gives on inputs arranged by hand."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from policy.support import batch_of, best_allowed, run_directly, spec_of
from tickbridge.policy import load_policy

ROWS = 37


@pytest.fixture
def play(shared_model):
    """Returns the model, a batch, and the deterministic policy's actions for it."""

    def run(name, spec):
        path = shared_model(f"{name}.onnx")
        batch = batch_of(spec, ROWS, masked=True)
        return onnx.load(path), batch, load_policy(path, spec, deterministic=True).act(batch)

    return run


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def mask(batch):
    return batch.action_mask.astype(np.float32)


def without_noise(model):
    for node in model.graph.node:
        if node.op_type == "RandomNormalLike":
            node.CopyFrom(onnx.helper.make_node("Sub", [node.input[0]] * 2, node.output))
    return model


def test_3dball(play):
    model, batch, actions = play("ml-agents/3DBall_continuous_v3", spec_of(2, vector=8))
    feed = {"obs_0": batch.obs["vector"]}
    close(actions.continuous, *run_directly(model, ["deterministic_continuous_actions"], feed))


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("Basic_discrete_v3", spec_of(0, [3], vector=20)),
        ("PushBlock_rays_stacked_v3", spec_of(0, [7], upper=105, lower=105)),
    ],
)
def test_masked_indices(play, name, spec):
    model, batch, actions = play(f"ml-agents/{name}", spec)
    feed = {f"obs_{i}": values for i, values in enumerate(batch.obs.values())}
    feed["action_masks"] = mask(batch)
    (expected,) = run_directly(model, ["deterministic_discrete_actions"], feed)
    assert_array_equal(actions.discrete, expected)


def test_channels_first_camera(play):
    spec = spec_of(0, [5], camera=((64, 84, 3), "uint8"))
    model, batch, actions = play("ml-agents/GridWorldColab_camera_nchw_v3", spec)
    image = batch.obs["camera"].transpose(0, 3, 1, 2).astype(np.float32) / 255
    feed = {"obs_0": image, "action_masks": mask(batch)}
    assert_array_equal(actions.discrete, *run_directly(model, ["discrete_actions"], feed))


def test_channels_last_camera(play):
    spec = spec_of(2, vector=4, camera=((24, 32, 3), "uint8"))
    model, batch, actions = play("ml-agents/Untrained_camera_nhwc_tensorflow_v2", spec)
    feed = {
        "visual_observation_0:0": batch.obs["camera"].astype(np.float32) / 255,
        "vector_observation:0": batch.obs["vector"],
    }
    close(actions.continuous, *run_directly(without_noise(model), ["action:0"], feed))


@pytest.mark.parametrize("name", ["FoodCollector_hybrid_v2", "Hybrid_dangling_output_v2"])
def test_hybrid_with_joined_vectors(play, name):
    model, batch, actions = play(f"ml-agents/{name}", spec_of(3, [2], rays=49, vector=4))
    for value in list(model.graph.output):
        if value.name in ("is_continuous_control", "action_output_shape"):
            model.graph.output.remove(value)
    joined = np.hstack([batch.obs["rays"], batch.obs["vector"]])
    means, scores = run_directly(
        without_noise(model),
        ["continuous_actions", "discrete_actions"],
        {"vector_observation": joined, "action_masks": mask(batch)},
    )
    close(actions.continuous, means)
    assert_array_equal(actions.discrete[:, 0], scores.argmax(axis=1))


def test_tensorflow_log_probabilities(play):
    model, batch, actions = play("ml-agents/Match3_tensorflow_v2", spec_of(0, [127], board=648))
    feed = {"vector_observation:0": batch.obs["board"], "action_masks:0": mask(batch)}
    (scores,) = run_directly(model, ["action:0"], feed)
    assert_array_equal(actions.discrete, best_allowed(scores, batch.action_mask, [127]))


def test_hallway_remembers(shared_model):
    path = shared_model("ml-agents/Hallway_recurrent_v3.onnx")
    model = onnx.load(path)
    (scores,) = (node.input[0] for node in model.graph.node if node.op_type == "Multinomial")
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(scores))
    spec = spec_of(0, [5], vector=3, rays=105)
    policy = load_policy(path, spec, deterministic=True)
    memory = np.zeros((ROWS, 1, 128), np.float32)
    for step in range(5):
        batch = batch_of(spec, ROWS, step, masked=True, first=np.arange(ROWS) % 5 == step)
        memory[batch.first] = 0
        feed = {"obs_0": batch.obs["rays"], "obs_1": batch.obs["vector"]}
        feed |= {"action_masks": mask(batch), "recurrent_in": memory}
        expected, memory = run_directly(model, [scores, "recurrent_out"], feed)
        assert_array_equal(policy.act(batch).discrete[:, 0], expected.argmax(axis=1))


def test_cervo(play):
    model, batch, actions = play("cervo/test", spec_of(1, vector=2))
    feed = {"vector_observation:0": batch.obs["vector"], "epsilon:0": np.zeros((ROWS, 1), "f")}
    close(actions.continuous, *run_directly(model, None, feed))


def test_cervo_remembers(shared_model):
    path = shared_model("cervo/test-recurrent.onnx")
    spec = spec_of(22, features=225, point_cloud=(120, 6))
    policy, model = load_policy(path, spec, deterministic=True), onnx.load(path)
    hidden = cell = np.zeros((ROWS, 1, 16), np.float32)
    for step in range(3):
        batch = batch_of(spec, ROWS, step)
        feed = {"lstm_hidden_state.1": hidden, "lstm_cell_state.1": cell, **batch.obs}
        feed["epsilon"] = np.zeros((ROWS, 22), np.float32)
        expected, hidden, cell = run_directly(model, None, feed)
        close(policy.act(batch).continuous, expected)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("SimpleReachGoal", spec_of(2, obs=84)),
        ("CrossTheRoad", spec_of(0, [5], obs=78)),
        (
            "DefendTheGoal",
            spec_of(0, [3, 2], [("move", "discrete", 3), ("jump", "discrete", 2)], obs=28),
        ),
    ],
)
def test_godot_rl(play, name, spec):
    model, batch, actions = play(f"godot-rl/{name}", spec)
    (output,) = run_directly(model, ["output"], {**batch.obs, "state_ins": np.ones(ROWS, "f")})
    if spec.continuous_actions:
        close(actions.continuous, output.clip(-1, 1))
    else:
        expected = best_allowed(output, batch.action_mask, spec.discrete_branches)
        assert_array_equal(actions.discrete, expected)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("ml-agents/3DBall_continuous_v3", spec_of(2, vector=8)),
        ("ml-agents/Hallway_recurrent_v3", spec_of(0, [5], rays=105, vector=3)),
        ("ml-agents/Match3_tensorflow_v2", spec_of(0, [127], board=648)),
        ("ml-agents/Untrained_camera_nhwc_tensorflow_v2", spec_of(2, v=4, camera=(24, 32, 3))),
        ("cervo/test", spec_of(1, vector=2)),
    ],
)
def test_sampling_follows_the_seed(shared_model, name, spec):
    def sample(seed):
        policy = load_policy(shared_model(f"{name}.onnx"), spec, seed=seed)
        actions = policy.act(batch_of(spec, 200))
        return (actions.discrete if spec.discrete_branches else actions.continuous).tolist()

    assert sample(1) == sample(1) != sample(2)
