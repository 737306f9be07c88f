"""`tickbridge export`, and the other commands on its files."""

import json
import shutil
from pathlib import Path

import onnx
import pytest

from cli.conftest import cli  # noqa: F401
from policy.support import graph
from tickbridge.policy.exported import PolicyFile

# ruff: noqa: F811

BALANCE = Path(__file__).parents[2] / "samples/godot/balance/balance.onnx"
WORLD = """
import numpy as np
from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

class Animals(Agents):
    def observe(self, agents):
        return {"v": np.full((len(agents), self.spec.sensors[0].size), 1000.0) + agents[:, None]}

def build(world):
    for name, size in (("cat", 2), ("dog", 2), ("owl", 3)):
        Animals(world, BehaviorSpec(name, (SensorSpec("v", (size,)),), size)).spawn(2, max_steps=5)
"""


@pytest.fixture
def export(cli, tmp_path):
    """`export(size, nodes, *flags)` exports a model from `x` to `y` as out.tbpolicy."""
    (tmp_path / "world.py").write_text(WORLD, encoding="utf-8")

    def run(size, nodes, *flags, launch=True):
        text = f"(float[B,{size}] x) => (float[B,{size}] y) {{ {nodes} }}"
        onnx.save(graph(text, far=500), tmp_path / "m.onnx")
        game = ["--launch", f"sim:{tmp_path / 'world.py'}"] if launch else []
        return cli("export", tmp_path / "m.onnx", "--out", tmp_path / "out.tbpolicy", *game, *flags)

    return run


def test_a_trained_model_needs_no_game_and_its_export_is_served_and_described(cli, tmp_path):
    model = Path(shutil.copy(BALANCE, tmp_path))
    report = json.loads(cli("export", model, "--json").out)
    path = tmp_path / "balance.tbpolicy"
    assert (report["file"], report["bytes"]) == (str(path), path.stat().st_size)
    assert report["difference"] < 1e-4
    played = cli("serve", "--launch", "sim:balance", "--policy", path, "--episodes", 2, "--json")
    assert json.loads(played.out)["behaviors"]["balance"]["mean_return"] > 90
    assert "Trained on 'balance'" in cli("describe", path).out
    described = json.loads(cli("describe", path, "--json", "--bench").out)
    assert described["trained_on"] == json.loads(cli("describe", model, "--json").out)["trained_on"]
    assert described["bench"][0]["seconds"] > 0


def test_an_8_bit_export_is_measured_beside_the_original(cli, tmp_path):
    flags = (BALANCE, "--int8", "--out", path := tmp_path / "small.tbpolicy")
    assert "on made-up batches, over 384 decisions" in cli("export", *flags).out
    game = ("--launch", "sim:balance", "--episodes", 3, "--json")
    report = json.loads(cli("export", *flags, *game, "--no-calibrate").out)
    measured = report["int8"]
    assert report["bytes"] == path.stat().st_size < measured["float32_bytes"] / 2
    assert measured["in_game"]
    assert 0 < measured["mean_difference"] < 0.01
    served = json.loads(cli("serve", "--policy", path, *game).out)
    mean_return = served["behaviors"]["balance"]["mean_return"]
    assert measured["played"]["int8"] == {"mean_return": pytest.approx(mean_return), "episodes": 3}
    assert measured["played"]["float32"]["mean_return"] == pytest.approx(mean_return, 0.05)


def test_a_model_that_8_bits_spoil_in_its_game_is_refused(export, tmp_path):
    """The game's values are near 1000, so the weight that is rounded to 0 matters there."""
    weights = "Constant<value=float[3,3] {1,1,1, -1,-1,-1, 0.003,0.003,0.003}>()"
    result = export(3, f"w = {weights} y = MatMul(x, w)", "--int8")
    assert result.status == 1
    assert "loses too much in 8 bits" in result.err
    assert not (tmp_path / "out.tbpolicy").exists()


def test_a_file_that_is_no_policy_is_not_written_over(cli, tmp_path):
    (mine := tmp_path / "mine.tbpolicy").write_text("notes")
    assert "is not a policy" in cli("export", BALANCE, "--out", mine).err
    assert mine.read_text() == "notes"


def test_the_game_says_which_behavior_a_model_is_for(export, tmp_path):
    assert export(3, "y = Neg(x)", "--map", "x=v").status == 0
    assert PolicyFile(tmp_path / "out.tbpolicy").spec.name == "owl"
    assert "each of the behaviors cat, dog" in export(2, "y = Neg(x)").err
    assert export(2, "y = Neg(x)", "--behavior", "dog").status == 0
    assert PolicyFile(tmp_path / "out.tbpolicy").spec.name == "dog"


def test_the_games_own_observations_are_checked_too(export):
    """Made-up ones never come near 500, so there the mean over the batch is 0."""
    nodes = "a = Sub(x, far) b = Relu(a) m = ReduceMean<axes=[0]>(b) y = Sub(b, m)"
    result = export(3, nodes)
    assert result.status == 1
    assert "differs from ONNX Runtime's" in result.err


@pytest.mark.parametrize(
    ("size", "nodes", "flags", "launch", "message"),
    [
        (3, "y = Neg(x)", [], False, "Add --launch GAME"),
        (3, "y = Neg(x)", ["--out", "m.onnx"], False, "ends in .tbpolicy"),
        (3, "y = Neg(x)", ["--episodes", 3], True, "Add --int8 and --launch"),
        (4, "y = Neg(x)", [], True, "does not fit the behavior 'owl'"),
        (3, "y = Neg(x)", ["--behavior", "emu"], True, "'emu' never appeared"),
        (3, "u = Unique(x) m = ReduceMax(u) y = Min(x, m)", [], True, "the operator Unique"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(export, tmp_path, size, nodes, flags, launch, message):
    (tmp_path / "out.tbpolicy").write_bytes(b"TBPOLICY earlier")
    result = export(size, nodes, *flags, launch=launch)
    assert result.status == 2
    assert message in result.err
    assert (tmp_path / "out.tbpolicy").read_bytes() == b"TBPOLICY earlier"
