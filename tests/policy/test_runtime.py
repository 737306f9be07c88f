"""Batch sizes, bindings, memory, sampling, reloading and providers."""

import gc
import logging
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from policy.support import batch_of, graph, spec_of
from tickbridge.bridge.batch import SLOT_BITS
from tickbridge.errors import InputError
from tickbridge.policy import load_policy, watching
from tickbridge.policy.model_policy import MAX_BINDINGS

PAIR = spec_of(2, x=2)
ONE = spec_of(1, x=1)
LOGITS = "(float[B,3] x) => (float[B,3] discrete) { discrete = Identity(x) }"


def negate(dims="B,2"):
    return graph(f"(float[{dims}] x) => (float[{dims}] continuous) {{ continuous = Neg(x) }}")


def counter(step=1, batch="B"):
    """Answers with the sum of `step * x` over the episode."""
    return graph(
        f"""(float[{batch},1] x, float[{batch},1] sum_in)
        => (float[{batch},1] continuous, float[{batch},1] sum_out)
        {{ more = Mul(x, step) sum_out = Add(sum_in, more) continuous = Identity(sum_out) }}""",
        step=[step],
    )


def count(policy, ids, first=False):
    batch = batch_of(ONE, len(ids), ids=ids, first=first, x=np.ones((len(ids), 1)))
    return policy.act(batch).continuous[:, 0].tolist()


def wait_for(condition):
    while not condition():
        time.sleep(0.01)


@pytest.mark.parametrize("dims", ["B,2", "1,2", "4,2", "2", "B,1,2"])
def test_any_number_of_agents_is_served_whatever_the_models_batch_size(load, dims):
    policy = load(negate(dims), PAIR)
    for rows in (3, 0, 1, 4, 9, 300, 2):
        batch = batch_of(PAIR, rows, rows)
        assert_array_equal(policy.act(batch).continuous, -batch.obs["x"], strict=True)


def test_a_graph_that_works_for_one_row_only_is_served_row_by_row(load):
    model = graph("(float[B,2] x) => (float[B,2] y) { y = Reshape(x, s) }", s=np.array([1, 2]))
    batch = batch_of(PAIR, 5)
    assert_array_equal(load(model, PAIR).act(batch).continuous, batch.obs["x"])


@pytest.mark.parametrize("dtype", ["float", "double"])
def test_a_binding_reads_new_values_and_leaves_earlier_actions_alone(load, dtype):
    policy = load(graph(f"({dtype}[B,2] x) => ({dtype}[B,2] y) {{ y = Neg(x) }}"), PAIR)
    batch = batch_of(PAIR, 1, x=[[1, 2]])
    earlier = policy.act(batch)
    batch.obs["x"].flags.writeable = True
    batch.obs["x"][:] = 7
    assert policy.act(batch).continuous.tolist() == [[-7, -7]]
    assert earlier.continuous.tolist() == [[-1, -2]]


def test_bindings_hold_observations_only_within_a_bound(load):
    policy = load(negate(), PAIR)
    held = []
    for seed in range(2 * MAX_BINDINGS):
        batch = batch_of(PAIR, 1 + seed % 7, seed)
        assert_array_equal(policy.act(batch).continuous, -batch.obs["x"])
        held.append(weakref.ref(batch.obs["x"]))
    assert sum(reference() is not None for reference in held) == MAX_BINDINGS


def test_another_behaviors_batch_is_refused(load):
    with pytest.raises(InputError, match=r"has shape \[3, 1\]"):
        load(negate(), PAIR).act(batch_of(ONE, 3))


@pytest.mark.parametrize("batch", ["B", "1", "2"])
def test_memory_follows_each_agent_and_ends_with_its_episode(load, batch):
    policy = load(counter(batch=batch), ONE)
    assert count(policy, [0, 1], first=True) == [1, 1]
    assert count(policy, [1]) == [2]
    assert count(policy, [500, 1, 0]) == [1, 3, 2]
    assert count(policy, [0, 1, 500], first=[False, True, False]) == [3, 1, 2]
    same_slot_later = 1 << SLOT_BITS
    assert count(policy, [same_slot_later, 1]) == [1, 2]


def test_memory_may_have_its_batch_on_the_second_axis(load):
    model = graph(
        """(float[B,1] x, float[2,B,1] h) => (float[B,1] y, float[2,B,1] next)
        { more = Mul(x, layers) next = Add(h, more) y = ReduceMax<axes=[0], keepdims=0>(next) }""",
        layers=[[[1]], [[10]]],
    )
    policy = load(model, ONE, mapping={"h": "@memory:next"})
    count(policy, [0, 1, 2])
    assert count(policy, [3, 2, 1], first=[True, False, True]) == [10, 20, 10]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("n = RandomNormalLike(x) y = Add(x, n)", 0.75),
        ("n = RandomNormalLike<mean=2.0, seed=5.0>(x) y = Add(x, n)", 2.75),
        ("n = RandomNormal<shape=[1]>() y = Add(x, n)", 0.75),
        ("n = RandomUniformLike<low=1.0, high=2.0>(x) y = Add(x, n)", 2.25),
        ("y = Bernoulli(x)", 1),
        ("m = Neg(x) l = Concat<axis=1>(m, x) i = Multinomial(l) y = Cast<to=1>(i)", 1),
        (
            """y = If(yes) <then_branch = a () => (float[B,1] r) { n = RandomNormalLike(x)
            r = Add(x, n) }, else_branch = b () => (float[B,1] s) { s = Neg(x) }>""",
            0.75,
        ),
    ],
)
def test_sampling_inside_a_graph_is_seeded_or_removed(load, nodes, expected):
    model = graph(f"(float[B,1] x) => (float[B,1] y) {{ {nodes} }}", yes=np.array(True))
    batch = batch_of(ONE, 100, x=np.full((100, 1), 0.75))
    assert_allclose(load(model, ONE).act(batch).continuous, expected)

    def two_steps(seed):
        policy = load(model, ONE, deterministic=False, seed=seed)
        return [policy.act(batch).continuous.tolist() for _ in range(2)]

    first, second = two_steps(1)
    assert first != second
    assert [first, second] == two_steps(1) != two_steps(2)
    assert two_steps(None) != two_steps(None)


def test_a_seed_repeats_in_another_process(save, tmp_path):
    path = save(graph("(float[B,1] x) => (float[B,1] y) { y = RandomNormalLike(x) }"))
    code = (
        "import sys; sys.path[:0] = sys.argv[2:]; from policy.support import *\n"
        "from tickbridge.policy import load_policy; spec = spec_of(1, x=1)\n"
        "print(load_policy(sys.argv[1], spec, seed=3).act(batch_of(spec, 4)).continuous.tolist())"
    )
    there = subprocess.check_output([sys.executable, "-c", code, path, *sys.path], text=True)
    assert there.strip() == str(
        load_policy(path, ONE, seed=3).act(batch_of(ONE, 4)).continuous.tolist()
    )


def test_logits_are_sampled_by_their_softmax_among_the_allowed(load):
    spec = spec_of(0, [3], x=3)
    batch = batch_of(spec, 20_000, x=np.tile(np.log([1, 100, 3]), (20_000, 1)))
    batch.action_mask[:, 1] = False
    chosen = load(graph(LOGITS), spec, deterministic=False, seed=0).act(batch).discrete[:, 0]
    assert np.bincount(chosen) / 20_000 == pytest.approx([0.25, 0, 0.75], abs=0.015)


def test_a_nan_logit_does_not_pass_for_a_choice(load):
    spec = spec_of(0, [3], x=3)
    actions = load(graph(LOGITS), spec).act(batch_of(spec, 2, x=[[0, 1, 0], [0, np.nan, 0]]))
    assert_array_equal(actions.discrete, [[1], [np.nan]])


def test_a_changed_file_is_swapped_in_and_a_bad_one_is_not(save, caplog, monkeypatch):
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    caplog.set_level(logging.INFO, "tickbridge")
    path = save(counter(step=1))
    policy = load_policy(path, ONE, watch=True)
    assert count(policy, [0]) == [1]
    path.write_bytes(counter(step=10).SerializeToString()[:50])
    wait_for(lambda: "not a whole ONNX model" in caplog.text)
    assert count(policy, [0]) == [2]
    onnx.save(negate(), path)
    wait_for(lambda: "does not fit" in caplog.text)
    path.unlink()
    # Windows deletes a file only when its last handle closes, and the watcher may be looking.
    wait_for(lambda: path not in path.parent.iterdir())
    assert count(policy, [0]) == [3]
    onnx.save(counter(step=10), path)
    wait_for(lambda: "Reloaded" in caplog.text)
    assert count(policy, [0, 1]) == [13, 10]


def test_watching_ends_with_the_policy(save):
    before = set(threading.enumerate())
    policy = load_policy(save(negate()), PAIR, watch=True)
    (watcher,) = set(threading.enumerate()) - before
    del policy
    gc.collect()
    wait_for(lambda: not watcher.is_alive())


def test_providers_and_threads_can_be_chosen(load):
    batch = batch_of(PAIR, 3)
    policy = load(negate(), PAIR, providers=["cpu"], threads=2)
    assert_array_equal(policy.act(batch).continuous, -batch.obs["x"])
    with pytest.raises(InputError, match=r"no provider 'abacus'.*CPUExecutionProvider"):
        load(negate(), PAIR, providers=["abacus"])
    with pytest.raises(InputError, match="threads"):
        load(negate(), PAIR, threads=0)


@pytest.mark.parametrize("dtype", ["float", "double"])
def test_a_reused_dict_with_new_arrays_gets_new_actions(load, dtype):
    policy = load(graph(f"({dtype}[B,2] x) => ({dtype}[B,2] y) {{ y = Neg(x) }}"), PAIR)
    batch = batch_of(PAIR, 1)
    for step in range(2 * MAX_BINDINGS):
        batch.obs["x"] = np.full((1, 2), step, np.float32)
        assert policy.act(batch).continuous.tolist() == [[-step, -step]]


@pytest.mark.parametrize("version", [16, 20])
def test_a_barracuda_file_is_named(tmp_path, version):
    path = tmp_path / "Walker.nn"
    path.write_bytes(version.to_bytes(8, "little") + b"\x01\0\0\0\x12\0\0\0vector_observation")
    with pytest.raises(InputError, match=r"a Barracuda \.nn file"):
        load_policy(path, PAIR)


def test_the_game_policy_leaves_every_row_to_the_game():
    assert load_policy("game", PAIR).act(batch_of(PAIR, 2)).game is True
