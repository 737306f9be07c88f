"""Checkpoints' containers: numpy's, and PyTorch's for versions 1 and 2."""

import json

import numpy as np
import torch

from tickbridge.train import checkpoint, torch_file

TYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
ARRAYS = {name: np.arange(24).reshape(2, 3, 4).astype(name) for name in TYPES} | {
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 3), np.float32),
    "transposed": np.arange(6.0).reshape(2, 3).T,
    "part": np.arange(20)[5:15:2],
}
PLAIN = {"text": "rün", "curve": [[1, 0.5], [2**40, -np.inf]], "nothing": None, "flag": True}


def assert_whole(contents):
    assert contents["plain"] == PLAIN
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(np.asarray(contents["tensors"][name]), array, strict=True)


def test_a_checkpoint_opens_whole_and_with_numpy_alone(tmp_path):
    contents = {"tensors": ARRAYS, "plain": PLAIN | {"flag": np.True_}, "in": [(1, ARRAYS["part"])]}
    (path := tmp_path / "checkpoint.npz").write_bytes(checkpoint.encode(contents))
    found = checkpoint.read(path)
    assert_whole(found)
    assert found["in"][0][1].tolist() == [5, 7, 9, 11, 13]
    with np.load(path) as archive:
        assert json.loads(archive["document"].tobytes())["arrays"][0] == ["tensors", "bool"]
        np.testing.assert_array_equal(archive["arr_0"], ARRAYS["bool"])


def test_it_opens_what_pytorch_writes(tmp_path):
    tensors = {name: torch.from_numpy(array) for name, array in ARRAYS.items()}
    tensors["part"] = torch.arange(20)[5:15:2]  # which keeps its whole storage
    torch.save({"tensors": tensors, "plain": PLAIN}, tmp_path / "file")
    assert_whole(torch_file.load(tmp_path / "file"))
