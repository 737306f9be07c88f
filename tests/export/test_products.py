"""Matrix products give the bits of their definition, whichever way the interpreter takes."""

from pathlib import Path

import numpy as np
import pytest

from export.networks import WITH_WEIGHTS
from policy.support import graph, spec_of
from tickbridge.export import export_policy
from tickbridge.export.assembly import assemble
from tickbridge.export.builder import Builder
from tickbridge.export.fidelity import made_up_agreement
from tickbridge.export.machine import Kind
from tickbridge.export.quantization import quantize
from tickbridge.policy.exported import PolicyFile, state_addresses

SHAPES = [(1, 1), (7, 17), (32, 4), (33, 64), (64, 2), (65, 129), (200, 150), (700, 70)]
AGENTS = (1, 3, 4, 8, 15, 37)


def layer(weights, bias, before=lambda x: x, after=lambda y: y):
    builder = Builder()
    x = before(builder.read(Kind.READ_SENSOR, [1, 1, len(weights)]))
    return builder.finish([after(builder.matmul(x, builder.constant(weights[None]), bias[None]))])


def decide(program, x, columns):
    file = PolicyFile(Path(), assemble(spec_of(columns, x=x.shape[1]), 0, program, program))
    states = np.zeros((len(x), file.state_size), np.uint8)
    return file.run({"x": x}, None, state_addresses(states), True)


def random_layer(depth, columns):
    random = np.random.default_rng(depth)
    shapes = (depth, columns), columns, (max(AGENTS), depth)
    return [random.normal(size=shape).astype("f") for shape in shapes]


@pytest.mark.parametrize("least", [-np.inf, 0], ids=["dense", "after a ReLU"])
@pytest.mark.parametrize(("depth", "columns"), SHAPES)
def test_float32_sums_start_at_the_bias_and_go_in_order(depth, columns, least):
    weights, bias, x = random_layer(depth, columns)
    x, expected = np.maximum(x, np.float32(least)), bias
    for k in range(depth):
        expected = expected + x[:, k, None] * weights[k]
    for agents in AGENTS:
        found = decide(layer(weights, bias), x[:agents], columns).continuous
        assert found.tobytes() == expected[:agents].tobytes()


def test_a_zero_is_not_skipped_before_an_infinite_weight():
    weights = np.ones((64, 64), "f")
    weights[3, 3] = np.inf
    assert decide(layer(weights, np.zeros(64)), np.zeros((1, 64), "f"), 64).failed is not None


def test_a_zero_is_not_skipped_after_a_bias_of_minus_zero():
    """Adding 0 makes it 0, and dividing by it shows the sign."""
    program = layer(np.ones((64, 64), "f"), np.full(64, 5), after=lambda y: (1 / y).clip(-1, 1))
    for block in program.constants.values():
        block[block == 5] = -0.0  # The compiler itself never writes one.
    assert (decide(program, np.zeros((1, 64), "f"), 64).continuous == 1).all()


@pytest.mark.parametrize(("depth", "columns"), SHAPES)
def test_8_bit_sums_are_exact(depth, columns):
    weights, bias, x = random_layer(depth, columns)
    weights[:, 0], x[0] = 0.5, 3  # the largest sum that there can be
    x[1] = 0
    limit = np.float32(min(32767, (2**31 - 1) // 256 // -(-depth // 2)))
    largest = np.maximum(np.abs(x).max(axis=1, keepdims=True), np.float32(2**-64))
    scales = np.abs(weights).max(axis=0) / np.float32(127)
    sums = np.rint(x * (limit / largest)).astype("i8") @ np.rint(weights / scales).astype("i8")
    expected = sums.astype("f") * (largest / limit * scales) + bias
    np.testing.assert_allclose(expected, x @ weights + bias, atol=0.1 * depth**0.5)
    for agents in AGENTS:
        found = decide(quantize(layer(weights, bias)), x[:agents], columns).continuous
        assert found.tobytes() == expected[:agents].tobytes()


def test_an_infinity_before_an_8_bit_layer_fails_only_its_agent():
    weights, bias, x = random_layer(7, 3)
    x[5, 6] = 0
    decided = decide(quantize(layer(weights, bias, lambda x: 1 / x)), x, 3)
    assert np.flatnonzero(decided.failed).tolist() == [5]


@pytest.mark.parametrize("name", WITH_WEIGHTS)
def test_8_bit_policies_stay_close_to_their_originals(policy_files, name):
    files = (PolicyFile(policy_files[each]) for each in (name, f"{name}-int8"))
    agreement = made_up_agreement(*files)
    assert 0 < agreement.mean_difference < 0.02
    assert agreement.same_choices is None or agreement.same_choices > 0.97


def test_a_product_that_only_sums_up_stays_in_float32():
    model = graph("(float[B,40] x) => (float[B,40] y) { y = CumSum(x, one) }", one=np.array(1))
    spec = spec_of(40, x=40)
    assert export_policy(model, spec, int8=True) == export_policy(model, spec)
