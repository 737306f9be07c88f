"""Each random operator follows ONNX's specification, when served and when exported."""

import math

import numpy as np
import onnx
import pytest

from policy.support import batch_of, graph, spec_of
from tickbridge import load_policy
from tickbridge.export import export_policy

SPEC = spec_of(1, x=1)
X = 0.9
ROWS, STEPS = 2500, 8


def normal(mean, deviation):
    """The chance to be at most each of some points."""
    points = (-2, -1, 0, 0.5, 2)
    return {mean + z * deviation: (1 + math.erf(z / math.sqrt(2))) / 2 for z in points}


def uniform(low, high):
    return {low + share * (high - low): share for share in (0.01, 0.1, 0.5, 0.8, 1)}


PRESSED = {-0.5: 0, 0.5: 1 - X, 1: 1}
CHOSEN = {0: 0.2, 1: 0.2, 2: 0.5, 3: 1}
SCORES = "l = Mul(x, zeros) s = Add(l, logs)"
CASES = {  # the nodes, the distribution, and what stands for it in deterministic play
    "RandomNormalLike": ("y = RandomNormalLike<mean=2.0, scale=3.0>(x)", normal(2, 3), 2),
    "RandomNormal": (
        "n = RandomNormal<shape=[1], mean=-1.0, scale=0.5>() y = Add(x, n)",
        normal(X - 1, 0.5),
        X - 1,
    ),
    "epsilon": ("y = Add(x, epsilon)", normal(X, 1), X),
    "RandomUniformLike": ("y = RandomUniformLike(x)", uniform(0, 1), 0.5),
    "RandomUniform": (
        "n = RandomUniform<shape=[1], low=1.0, high=3.0>() y = Add(x, n)",
        uniform(X + 1, X + 3),
        X + 2,
    ),
    "Bernoulli": ("y = Bernoulli(x)", PRESSED, 1),
    "Bernoulli as bool": ("b = Bernoulli<dtype=9, seed=3.0>(x) y = Cast<to=1>(b)", PRESSED, 1),
    "Multinomial": (f"{SCORES} i = Multinomial(s) y = Cast<to=1>(i)", CHOSEN, 3),
    "Multinomial's second sample": (
        f"{SCORES} i = Multinomial<sample_size=2>(s) f = Cast<to=1>(i) y = MatMul(f, second)",
        CHOSEN,
        3,
    ),
}


@pytest.mark.parametrize("suffix", [".onnx", ".tbpolicy"])
@pytest.mark.parametrize("case", CASES)
def test_a_random_operator_has_its_distribution(case, suffix, tmp_path):
    nodes, chances, fixed = CASES[case]
    model = graph(
        f"(float[B,1] x, float[B,1] epsilon) => (float[B,1] y) {{ {nodes} }}",
        zeros=np.zeros(4, np.float32),
        logs=[math.log(2), -math.inf, math.log(3), math.log(5)],
        second=[[0], [1]],
    )
    path = tmp_path / f"model{suffix}"
    onnx.save(model, path) if suffix == ".onnx" else path.write_bytes(export_policy(model, SPEC))
    # ONNX Runtime makes one draw of a fixed shape for a whole batch.
    rows = 1 if "shape=" in nodes and suffix == ".onnx" else ROWS
    batch = batch_of(SPEC, rows, x=np.full((rows, 1), X))
    steady = load_policy(path, SPEC, deterministic=True).act(batch).continuous
    np.testing.assert_allclose(steady, fixed, atol=1e-6)

    policy = load_policy(path, SPEC, seed=1)
    draws = np.hstack([policy.act(batch).continuous for _ in range(STEPS * ROWS // rows)])
    assert {at: np.mean(draws <= at) for at in chances} == pytest.approx(chances, abs=0.012)
    assert abs(np.corrcoef(draws[:, :-1].ravel(), draws[:, 1:].ravel())[0, 1]) < 0.03
    if rows > 1:
        assert abs(np.corrcoef(draws[:-1].ravel(), draws[1:].ravel())[0, 1]) < 0.03
