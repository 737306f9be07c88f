"""Random, heuristic, and the user's own code."""

import numpy as np
import pytest

from policy.support import batch_of, spec_of
from tickbridge.bridge.batch import Actions
from tickbridge.errors import InputError
from tickbridge.policy import load_policy

MIXED = spec_of(2, [3, 4], x=2)
PAIR = spec_of(2, x=2)


def test_random_is_uniform_over_what_is_allowed():
    batch = batch_of(MIXED, 6000)
    batch.action_mask[:, [1, 3]] = False
    actions = load_policy("random", MIXED, seed=0).act(batch)
    first, second = (np.bincount(column) / 6000 for column in actions.discrete.T)
    assert first == pytest.approx([1 / 2, 0, 1 / 2], abs=0.03)
    assert second == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.03)
    assert first[1] == second[0] == 0
    assert (actions.continuous.min(), actions.continuous.max()) == pytest.approx((-1, 1), abs=0.01)


def test_random_follows_its_seed_and_takes_empty_batches():
    def sample(seed, rows=5):
        return load_policy("random", MIXED, seed=seed).act(batch_of(MIXED, rows))

    assert (
        sample(1).continuous.tolist()
        == sample(1).continuous.tolist()
        != sample(2).continuous.tolist()
    )
    assert sample(1, rows=0).discrete.shape == (0, 2)


def test_heuristic_hands_every_row_back():
    assert load_policy("heuristic", MIXED).act(batch_of(MIXED, 3)).heuristic is True


def test_a_function_may_return_a_bare_array_and_is_spared_empty_batches():
    policy = load_policy(lambda batch: batch.obs["x"] / batch.obs["x"].max(), PAIR)
    assert policy.act(batch_of(PAIR, 1, x=[[1, 4]])).continuous.tolist() == [[0.25, 1]]
    assert policy.act(batch_of(PAIR, 0)).continuous.shape == (0, 2)


def test_a_class_gets_the_spec_and_every_batch():
    seen = []

    class Still:
        def __init__(self, spec):
            self.size = spec.continuous_actions

        def act(self, batch):
            seen.append(len(batch))
            return Actions(np.zeros((len(batch), self.size)))

    policy = load_policy(Still, PAIR)
    assert [policy.act(batch_of(PAIR, rows)).continuous.shape for rows in (3, 0)] == [
        (3, 2),
        (0, 2),
    ]
    assert seen == [3, 0]


@pytest.mark.parametrize(("suffix", "value"), [("", 1), (":other", 2)])
def test_a_file_names_its_policy(tmp_path, suffix, value):
    path = tmp_path / "my pölicy.py"
    code = "policy = lambda batch: [[1, 1]]\r\nother = lambda batch: [[2, 2]]\r\n"
    path.write_bytes(code.encode("utf-8-sig"))
    assert load_policy(f"{path}{suffix}", PAIR).act(batch_of(PAIR, 1)).continuous == [[value] * 2]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "no Python file"),
        ("x = 1", "defines no 'policy'"),
        ("policy = 1", "not a policy"),
        ("def policy(:", "SyntaxError"),
        ("def policy(batch):\n    return 1 / 0", r"ZeroDivisionError.*broken\.py, line 2"),
        ("def policy(batch):\n    return None", "returned NoneType"),
        ("def policy(batch):\n    return [[0, 0]]", "only one kind of action"),
    ],
)
def test_broken_code_is_explained(tmp_path, code, message):
    path = tmp_path / "broken.py"
    if code:
        path.write_text(code)
    with pytest.raises(InputError, match=message):
        load_policy(path, MIXED).act(batch_of(MIXED, 1))
