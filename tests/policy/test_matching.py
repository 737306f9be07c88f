"""Matching by shape, explicit mappings, recorded layouts, and what is refused."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

from policy.support import batch_of, best_allowed, graph, spec_of
from tickbridge.errors import InputError
from tickbridge.policy import load_policy
from tickbridge.policy.metadata import write_metadata

DIFFERENCE = "(float[B,2] p, float[B,2] q) => (float[B,2] y) { y = Sub(p, q) }"


def flatten(declaration):
    return graph(f"({declaration} x) => (float[B,N] y) {{ f = Flatten(x) y = Cast<to=1>(f) }}")


def test_inputs_that_fit_several_sensors_need_a_mapping(load):
    spec = spec_of(2, a=2, b=2)
    with pytest.raises(InputError, match=r"fits each of the sensors a, b.*--map p=a"):
        load(graph(DIFFERENCE), spec)
    batch = batch_of(spec, 3)
    actions = load(graph(DIFFERENCE), spec, mapping={"p": "b"}).act(batch)
    assert_array_equal(actions.continuous, batch.obs["b"] - batch.obs["a"])


def test_a_sensor_that_fits_several_inputs_needs_a_mapping(load):
    spec = spec_of(2, a=2)
    with pytest.raises(InputError, match="only the sensor 'a' fits the inputs p, q"):
        load(graph(DIFFERENCE), spec)
    batch = batch_of(spec, 3)
    actions = load(graph(DIFFERENCE), spec, mapping={"p": "@ones"}).act(batch)
    assert_array_equal(actions.continuous, 1 - batch.obs["a"])


def test_outputs_that_fit_equally_need_a_mapping(load):
    model = graph("(float[B,1] x) => (float[B,1] u, float[B,1] v) { u = Abs(x) v = Neg(x) }")
    spec = spec_of(1, x=1)
    with pytest.raises(InputError, match="each of the outputs u, v"):
        load(model, spec)
    policy = load(model, spec, mapping={"v": "@continuous"})
    assert policy.act(batch_of(spec, 1, x=[[3]])).continuous.item() == -3


def test_joining_sensors_is_announced_unless_it_is_mapped(load, caplog):
    spec = spec_of(3, a=1, b=2)
    batch = batch_of(spec, 1, a=[[1]], b=[[2, 3]])
    mapped = load(flatten("float[B,3]"), spec, mapping={"x": "b+a"})
    assert mapped.act(batch).continuous.tolist() == [[2, 3, 1]]
    assert not caplog.text
    assert load(flatten("float[B,3]"), spec).act(batch).continuous.tolist() == [[1, 2, 3]]
    assert "--map x=a+b" in caplog.text


def test_a_sensor_that_is_not_read_is_announced(load, caplog):
    load(flatten("float[B,2]"), spec_of(2, a=2, rays=5))
    assert "does not read these sensors: rays" in caplog.text


@pytest.mark.parametrize(
    ("declaration", "role", "axes", "divisor"),
    [
        ("float[B,2,4,3]", None, (0, 1, 2, 3), 255),
        ("float[B,3,2,4]", None, (0, 3, 1, 2), 255),
        ("float[B,3,H,W]", None, (0, 3, 1, 2), 255),
        ("float[B,24]", None, (0, 1, 2, 3), 255),
        ("uint8[B,2,4,3]", None, (0, 1, 2, 3), 1),
        ("uint8[B,3,2,4]", None, (0, 3, 1, 2), 1),
        ("float[B,X,Y,Z]", "eye:chw:raw", (0, 3, 1, 2), 1),
        ("float[B,X,Y,Z]", "eye:hwc", (0, 1, 2, 3), 255),
    ],
)
def test_images_take_the_inputs_layout_and_type(load, declaration, role, axes, divisor):
    spec = spec_of(24, eye=((2, 4, 3), "uint8"))
    batch = batch_of(spec, 5)
    policy = load(flatten(declaration), spec, mapping=role and {"x": role})
    expected = batch.obs["eye"].transpose(axes).reshape(5, -1) / np.float32(divisor)
    assert_array_equal(policy.act(batch).continuous, expected)


def test_a_head_for_each_branch_is_joined_in_the_mappings_order(load):
    model = graph(
        "(float[B,2] a, float[B,3] b) => (float[B,2] u, float[B,3] v) {u=Neg(a) v=Neg(b)}"
    )
    spec = spec_of(0, [3, 2], a=2, b=3)
    batch = batch_of(spec, 20, masked=True)
    actions = load(model, spec, mapping={"v": "@logits", "u": "@logits"}).act(batch)
    scores = -np.hstack([batch.obs["b"], batch.obs["a"]])
    assert_array_equal(actions.discrete, best_allowed(scores, batch.action_mask, [3, 2]))


@pytest.mark.parametrize(
    ("declaration", "spec", "mapping", "message"),
    [
        ("float[B,4]", spec_of(4, a=3), {}, r"(?s)x float32\[B, 4\].*a float32\[3\]"),
        ("float[B,4]", spec_of(3, a=4), {}, "no output fits the behavior's 3 continuous"),
        ("float[B,4]", spec_of(3, a=4), {"y": "@continuous"}, "gives 4 continuous .* has 3"),
        ("float[B,4]", spec_of(0, [3], a=4), {"y": "@discrete"}, "1 indices or 3 logits"),
        ("uint8[B,4]", spec_of(4, x=4), {}, "cannot take x float32"),
        ("float[B,3,3,3]", spec_of(27, a=(3, 3, 3)), {}, "channels first or last"),
        ("float[B,2,4,3]", spec_of(24, a=(2, 4, 3)), {"x": "a:chw"}, "as chw does not fit"),
        ("float[B,4]", spec_of(4, a=4), {"z": "a"}, "names 'z', which is not"),
        ("float[B,4]", spec_of(4, a=4), {"x": "b"}, "names the sensor 'b'"),
        ("float[B,4]", spec_of(4, a=4), {"x": "@logits"}, "not a role for the input"),
        ("float[B,4]", spec_of(4, a=4), {"y": "a"}, "not a role for the output"),
        ("float[B,4]", spec_of(4, a=4), {"x": "@memory:z"}, "not the size of the memory"),
        ("float[B,4]", spec_of(4, [3], a=4), {"x": "@mask"}, "needs 4 values .* give 3"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_reason(load, declaration, spec, mapping, message):
    with pytest.raises(InputError, match=message):
        load(flatten(declaration), spec, mapping=mapping)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"", "not a whole ONNX model"),
        (b"hello", "not a whole ONNX model"),
        (graph(DIFFERENCE).SerializeToString()[:40], "not a whole ONNX model"),
        (graph(DIFFERENCE.replace("Sub", "Guess")).SerializeToString(), "cannot load"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04", "training checkpoint"),
    ],
    ids=range(7),
)
def test_a_missing_or_broken_file_is_refused(tmp_path, content, message):
    path = tmp_path / "model.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_policy(path, spec_of(2, p=2, q=2))


def test_weights_in_a_file_of_their_own_are_found(tmp_path):
    model = graph("(float[B,1] x) => (float[B,1] y) { y = Mul(x, w) }", w=[3])
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    spec = spec_of(1, x=1)
    assert load_policy(path, spec).act(batch_of(spec, 1, x=[[2]])).continuous.item() == 6
    (tmp_path / "weights").unlink()
    with pytest.raises(InputError, match="weights"):
        load_policy(path, spec)


TRAINED = spec_of(2, p=2, q=2)


def recorded():
    model = graph(DIFFERENCE)
    write_metadata(model, spec_of(9, other=1))
    write_metadata(model, TRAINED)
    return model


@pytest.mark.parametrize(
    ("spec", "change"),
    [
        (spec_of(2, p=2, r=2), "sensor 'q' was removed; sensor 'r' was added"),
        (spec_of(2, p=2, q=3), "sensor 'q' had shape [2] and now has [3]"),
        (spec_of(2, p=2, q=((2,), "uint8")), "sensor 'q' had type float32 and now has uint8"),
        (spec_of(2, p=2, q=((2,), "float32", 2)), "sensor 'q' had stack 1 and now has 2"),
        (spec_of(3, p=2, q=2), "there were 2 continuous actions and now are 3"),
        (spec_of(2, [4], p=2, q=2), "the discrete branches were [] and now are [4]"),
    ],
)
def test_a_recorded_layout_says_what_changed(load, spec, change):
    with pytest.raises(InputError) as raised:
        load(recorded(), spec)
    assert f"was trained: {change}. " in str(raised.value)


@pytest.mark.parametrize(
    ("spec", "mapping"),
    [(replace(spec_of(2, q=2, p=2), name="other"), {}), (spec_of(2, p=2, r=2), {"q": "r"})],
)
def test_a_recorded_layout_allows_new_orders_and_mapped_names(load, spec, mapping):
    batch = batch_of(spec, 1, p=[[5, 5]], q=[[1, 2]], r=[[1, 2]])
    assert load(recorded(), spec, mapping=mapping).act(batch).continuous.tolist() == [[4, 3]]


@pytest.mark.parametrize(("text", "message"), [('{"version": 2}', "Upgrade"), ("[", "damaged")])
def test_metadata_that_cannot_be_read_is_refused(load, text, message):
    model = recorded()
    model.metadata_props[0].value = text
    with pytest.raises(InputError, match=message):
        load(model, TRAINED)
