"""Checkpoints' container, held against PyTorch's own reader and writer."""

import numpy as np
import pytest
import torch

from tickbridge.train import torch_file

TYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
ARRAYS = {name: np.arange(24).reshape(2, 3, 4).astype(name) for name in TYPES} | {
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 3), np.float32),
    "transposed": np.arange(6.0).reshape(2, 3).T,
    "part": np.arange(20)[5:15:2],
}
PLAIN = {"text": "rün", "curve": [(1, 0.5), (2**40, -np.inf)], "nothing": None, "flag": True}


def assert_whole(contents):
    assert contents["plain"] == PLAIN
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(np.asarray(contents["arrays"][name]), array, strict=True)


@pytest.mark.parametrize("load", [torch.load, torch_file.load])
def test_what_it_writes_opens(tmp_path, load):
    contents = {"arrays": ARRAYS, "plain": PLAIN | {"flag": np.True_}}
    (tmp_path / "file").write_bytes(torch_file.dumps(contents))
    assert_whole(load(tmp_path / "file"))


def test_it_opens_what_pytorch_writes(tmp_path):
    tensors = {name: torch.from_numpy(array) for name, array in ARRAYS.items()}
    tensors["part"] = torch.arange(20)[5:15:2]  # which keeps its whole storage
    torch.save({"arrays": tensors, "plain": PLAIN}, tmp_path / "file")
    assert_whole(torch_file.load(tmp_path / "file"))
