"""An exported policy plays as its model does, or is not made."""

import logging
import time

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

from export.networks import NETWORKS, weights
from export.support import assert_same_play
from policy.support import batch_of, graph, spec_of
from tickbridge import BridgeError, InputError, load_policy
from tickbridge.bridge.batch import SLOT_BITS
from tickbridge.export import export_policy
from tickbridge.export.machine import Map
from tickbridge.export.operators import OPERATORS
from tickbridge.policy import watching

ONE = spec_of(1, x=1)
LOGITS = "(float[B,3] x) => (float[B,3] discrete) { discrete = Identity(x) }"
COUNTER = """(float[B,1] x, float[B,1] sum_in) => (float[B,1] continuous, float[B,1] sum_out)
    { more = Mul(x, step) sum_out = Add(sum_in, more) continuous = Identity(sum_out) }"""
GODOT_RL = """(float[B,{0}] obs, float[B] state_ins) => (float[B,{0}] output, float[B] state_outs)
    {{ output = Add(obs, obs) state_outs = Identity(state_ins) }}"""
KEYS = [("turn", "discrete", 2), ("move", "continuous", 2), ("fire", "discrete", 2)]


@pytest.fixture
def exported(tmp_path):
    """`exported(model, spec, **options)` is the policy of the model's export."""

    def load(model, spec, **options):
        path = tmp_path / "modèle.tbpolicy"
        path.write_bytes(export_policy(model, spec))
        return load_policy(path, spec, **options)

    return load


def count(policy, ids, first=False):
    batch = batch_of(ONE, len(ids), ids=ids, first=first, x=np.ones((len(ids), 1)))
    return policy.act(batch).continuous[:, 0].tolist()


@pytest.mark.parametrize("name", NETWORKS)
def test_a_small_network_plays_as_its_model(name, tmp_path):
    assert_same_play(*NETWORKS[name](), tmp_path)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("ml-agents/3DBall_continuous_v3", spec_of(2, vector=8)),
        ("ml-agents/Basic_discrete_v3", spec_of(0, [3], vector=20)),
        ("ml-agents/PushBlock_rays_stacked_v3", spec_of(0, [7], upper=105, lower=105)),
        ("ml-agents/GridWorldColab_camera_nchw_v3", spec_of(0, [5], c=((64, 84, 3), "uint8"))),
        ("ml-agents/Untrained_camera_nhwc_tensorflow_v2", spec_of(2, v=4, c=(24, 32, 3))),
        ("ml-agents/FoodCollector_hybrid_v2", spec_of(3, [2], rays=49, vector=4)),
        ("ml-agents/Hybrid_dangling_output_v2", spec_of(3, [2], rays=49, vector=4)),
        ("ml-agents/Match3_tensorflow_v2", spec_of(0, [127], board=648)),
        ("ml-agents/Hallway_recurrent_v3", spec_of(0, [5], vector=3, rays=105)),
        ("cervo/test", spec_of(1, vector=2)),
        ("cervo/test-recurrent", spec_of(22, features=225, point_cloud=(120, 6))),
        ("godot-rl/SimpleReachGoal", spec_of(2, obs=84)),
        ("godot-rl/CrossTheRoad", spec_of(0, [5], obs=78)),
        ("godot-rl/DefendTheGoal", spec_of(0, [3, 2], obs=28)),
    ],
)
def test_someone_elses_model_plays_as_it_is_served(shared_model, name, spec, tmp_path):
    assert_same_play(shared_model(f"{name}.onnx"), spec, tmp_path)


@pytest.mark.parametrize(
    ("text", "spec", "mapping"),
    [
        *(
            (f"(float[{d}] x) => (float[{d}] y) {{ y = Tanh(x) }}", spec_of(2, x=2), None)
            for d in ("1,2", "4,2", "2", "B,1,2")
        ),
        ("(double[B,2] x) => (double[B,2] y) { y = Neg(x) }", spec_of(2, x=2), None),
        ("(float[B,2] x) => (float[] y) { y = Squeeze(x) }", spec_of(2, x=2), None),
        (
            "(uint8[B,2,2,3] c) => (float[B,12] y) { f = Cast<to=1>(c) y = Flatten(f) }",
            spec_of(12, c=((2, 2, 3), "uint8")),
            None,
        ),
        *(
            (
                "(float[B,2,2,2] p) => (float[B,8] y) { y = Flatten(p) }",
                spec_of(8, c=((2, 2, 2), "uint8")),
                {"p": role},
            )
            for role in ("c:chw", "c:hwc", "c:chw:raw")
        ),
        (
            "(float[B,5] j, float[B,5] k) => (float[B,5] y) { y = Sub(j, k) }",
            spec_of(5, a=2, unread=1, b=((3,), "uint8")),
            {"j": "b+a", "k": "@ones"},
        ),
        (
            "(float[B,2] a, float[B,3] b) => (float[B,2] p, float[B,3] q)"
            "{ p = Softmax(a) q = Neg(b) }",
            spec_of(0, [3, 2], a=2, b=3),
            {"q": "@logits", "p": "@logits"},
        ),
        (
            "(float[B,2] x) => (float[B,2] y) { y = Sigmoid(x) }",
            spec_of(0, [2, 2], x=2),
            {"y": "@discrete"},
        ),
        (
            """(float[B,3] x, int32[B,1] before) => (float[B,3] discrete, float[B,1] continuous)
            { discrete = Neg(x) continuous = Cast<to=1>(before) }""",
            spec_of(1, [3], x=3),
            {"before": "@previous_action"},
        ),
        (GODOT_RL.format(4), spec_of(2, [2, 2], KEYS, obs=4), {"output": "@actions"}),
        (GODOT_RL.format(8), spec_of(2, [2, 2], KEYS, obs=8), {"output": "@sorted_actions"}),
    ],
)
def test_each_kind_of_input_and_output_plays_as_it_is_served(text, spec, mapping, tmp_path):
    assert_same_play(graph(text), spec, tmp_path, mapping)


def test_a_model_with_a_fixed_batch_computes_one_agent_once():
    def size(rows):
        model = graph(
            f"""(float[{rows},2,4,4] x) => (float[{rows},32] y) {{ a = Conv<pads=[1,1,1,1]>(x, w)
            b = MatMul(a, a) c = Softmax(b) y = Flatten(c) }}""",
            **weights(w=(2, 2, 3, 3)),
        )
        return len(export_policy(model, spec_of(32, x=(4, 4, 2))))

    assert size(16) == size(1)


def test_memory_follows_each_agent_and_ends_with_its_episode(exported):
    policy = exported(graph(COUNTER, step=[1]), ONE)
    assert count(policy, [0, 1], first=True) == [1, 1]
    assert count(policy, [1]) == [2]
    assert count(policy, [500, 1, 0]) == [1, 3, 2]
    assert count(policy, [500, 1, 0], first=[False, True, False]) == [2, 1, 3]
    assert count(policy, [1 << SLOT_BITS, 1]) == [1, 2]
    assert count(policy, []) == []


def test_logits_are_sampled_by_their_softmax_among_the_allowed(exported):
    spec = spec_of(0, [3], x=3)
    batch = batch_of(spec, 20_000, x=np.tile(np.log([1, 100, 3]), (20_000, 1)))
    batch.action_mask[:, 1] = False
    counts = np.bincount(exported(graph(LOGITS), spec, seed=0).act(batch).discrete[:, 0])
    assert counts[1] == 0
    assert counts / 20_000 == pytest.approx([0.25, 0, 0.75], abs=0.015)


def test_an_agents_samples_follow_the_seed_and_not_its_company(policy_files):
    spec = NETWORKS["recurrent"]()[1]

    def sample(seed, ids):
        policy = load_policy(policy_files["recurrent"], spec, seed=seed)
        batch = batch_of(spec, len(ids), ids=ids, vector=np.ones((len(ids), 5)))
        return [policy.act(batch).continuous[ids.index(3)].tolist() for _ in range(3)]

    assert sample(1, [3]) == sample(1, [9, 8, 7, 3, 2]) != sample(2, [3])
    assert sample(None, [3]) != sample(None, [3])


def test_what_is_not_finite_or_no_choice_reaches_the_hub_as_nan(exported):
    spec = spec_of(1, [2], x=2)
    model = graph(
        """(float[B,2] x) => (float[B,1] continuous, int64[B,1] discrete) {
        a, b = Split<axis=1>(x) t = Tanh(a) continuous = Log(t) discrete = Cast<to=7>(b) }"""
    )
    rows = [[9, 1], [np.inf, 1], [-1, 1], [9, 2], [9, -1], [9, 0]]
    actions = exported(model, spec).act(batch_of(spec, 6, x=rows))
    assert_array_equal(actions.discrete[:, 0], [1, np.nan, np.nan, np.nan, np.nan, 0])
    assert_array_equal(np.isnan(actions.continuous), np.isnan(actions.discrete))


def test_a_failed_decision_leaves_the_memory_alone(exported):
    policy = exported(graph(COUNTER, step=[1]), ONE)
    count(policy, [0])
    assert np.isnan(policy.act(batch_of(ONE, 1, x=[[np.nan]])).continuous).all()
    assert count(policy, [0]) == [2]


def test_a_changed_file_is_swapped_in(exported, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    caplog.set_level(logging.INFO, "tickbridge")
    policy = exported(graph(COUNTER, step=[1]), ONE, watch=True)
    assert count(policy, [0]) == [1]
    (tmp_path / "modèle.tbpolicy").write_bytes(export_policy(graph(COUNTER, step=[10]), ONE))
    while "Reloaded" not in caplog.text:
        time.sleep(0.01)
    assert count(policy, [0, 1]) == [11, 10]


@pytest.mark.parametrize(
    ("nodes", "named"),
    [
        ("m = Unsqueeze(x, one) y = Det(m)", "the operator Det,"),
        ("i = NonZero(x) s = Size(i) f = Cast<to=1>(s) y = Add(x, f)", "the operator NonZero,"),
        (
            "m = Unsqueeze(x, one) a, i = MaxPool<kernel_shape=[1]>(m) y = Cast<to=1>(i)",
            "output 'i'",
        ),
        ("i = ArgMax<keepdims=0>(x) y = ReduceSum(x, i)", "ReduceSum whose 'axes' depends"),
    ],
)
def test_an_unsupported_operator_is_named(nodes, named):
    model = graph(f"(float[1,1] x) => (float[] y) {{ {nodes} }}", one=np.array([1]))
    with pytest.raises(InputError, match=f"{named}.*`tickbridge serve`"):
        export_policy(model, ONE)


def test_a_model_whose_rows_depend_on_one_another_is_refused():
    model = graph("(float[B,1] x) => (float[B,1] y) { m = ReduceMean<axes=[0]>(x) y = Sub(x, m) }")
    with pytest.raises(BridgeError, match=r"'y' differs from ONNX Runtime's.*mean over the batch"):
        export_policy(model, ONE)


@pytest.mark.parametrize(
    ("nodes", "spec"),
    [
        ("y = Tanh(x)", spec_of(3, x=3)),
        (
            "t = Tanh(x) y = RandomNormalLike(x) continuous = Neg(x) sampled_continuous = Mul(y,t)",
            spec_of(3, x=3),
        ),
        ("t = Tanh(x) y = Multinomial(t)", spec_of(0, [3], x=3)),
    ],
)
def test_a_small_error_is_caught_in_actions_in_noise_and_behind_a_choice(nodes, spec, monkeypatch):
    model = graph(f"(float[B,3] x) => () {{ {nodes} }}")
    outputs = ["continuous", "sampled_continuous"] if "sampled" in nodes else ["y"]
    kind = onnx.TensorProto.INT32 if spec.discrete_branches else onnx.TensorProto.FLOAT
    model.graph.output.extend(onnx.helper.make_tensor_value_info(n, kind, None) for n in outputs)
    export_policy(model, spec)
    monkeypatch.setitem(OPERATORS, "Tanh", lambda node: node[0].map(Map.TANH) + 2e-4)
    with pytest.raises(BridgeError, match="differs from ONNX Runtime's"):
        export_policy(model, spec)


@pytest.mark.parametrize(
    "choice",
    [
        "s = Log(p) y = Multinomial(s)",
        "s = Log(p) y = ArgMax<axis=1>(s)",
        "s = Log(p) u = RandomUniformLike(s) g = Add(s, u) y = ArgMax<axis=1>(g)",
        "y = Log(p)",
    ],
)
def test_the_score_of_a_choice_that_is_never_taken_may_differ(exported, choice):
    spec, kind = (
        spec_of(0, [3], x=3),
        {"M": "int32", "A": "int64"}.get(choice.split()[-1][0], "float"),
    )
    text = f"(float[B,3] x) => ({kind}[B,N] y) {{ l = Add(x, gap) p = Softmax(l) {choice} }}"
    policy = exported(graph(text, gap=[-90, 0, -95]), spec)
    assert set(policy.act(batch_of(spec, 500)).discrete.flat) == {1}


def test_a_model_that_never_gives_numbers_is_not_passed_unchecked():
    model = graph("(float[B,1] x) => (float[B,1] y) { a = Sub(x, far) y = Log(a) }", far=100)
    with pytest.raises(BridgeError, match="could not run it on any trial batch"):
        export_policy(model, ONE)


def test_a_model_past_the_interpreters_limits_is_refused():
    model = graph(
        """(float[B,1100,1] x) => (float[B,1] y) { t = Transpose<perm=[0,2,1]>(x) a = MatMul(x, t)
        b = MatMul(a, a) y = ReduceMax<axes=[1,2], keepdims=0>(b) }"""
    )
    with pytest.raises(InputError, match=r"too large.*billion steps.*`tickbridge serve`"):
        export_policy(model, spec_of(1, x=(1100, 1)))


def test_a_reused_dict_or_array_gets_new_actions(exported):
    policy = exported(graph("(float[B,1] x) => (float[B,1] y) { y = Neg(x) }"), ONE)
    batch = batch_of(ONE, 2)
    for values in (np.zeros((2, 1), "f"), np.zeros((2, 1), "d"), np.zeros((2, 2), "f")[:, :1]):
        batch.obs["x"] = values
        for step in range(3):
            values[:] = step
            assert policy.act(batch).continuous.tolist() == [[-step]] * 2
