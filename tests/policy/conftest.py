import itertools

import onnx
import pytest

from tickbridge.policy import load_policy


@pytest.fixture
def save(tmp_path):
    """`save(model)` is the path of a new file that holds it."""
    numbers = itertools.count()

    def write(model):
        path = tmp_path / f"modèle {next(numbers)}.onnx"
        onnx.save(model, path)
        return path

    return write


@pytest.fixture
def load(save):
    """`load(model, spec, **options)` is its policy, deterministic unless told otherwise."""
    return lambda model, spec, **options: load_policy(
        save(model), spec, **{"deterministic": True, **options}
    )
