import json

import onnx
import platformdirs
import pytest

from policy.support import graph
from tickbridge.running.install.resources import sample_dir

BALANCE = sample_dir("godot/balance") / "balance.onnx"


@pytest.fixture
def no_godot(monkeypatch, tmp_path):
    monkeypatch.delenv("GODOT", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))


def assert_balances(result):
    assert result.status == 0
    balance = json.loads(result.out)["behaviors"]["balance"]
    assert balance["episodes"] == 16
    assert balance["mean_return"] > 90


def test_demo_plays_in_the_simulator_without_godot(cli, no_godot):
    result = cli("demo", "--json", "--episodes", 16)
    assert "simulator" in result.err
    assert_balances(result)


def test_demo_cannot_be_shown_without_godot(cli, no_godot):
    result = cli("demo", "--show")
    assert result.status == 2
    assert "needs Godot" in result.err


def test_demo_plays_a_cached_copy_in_godot(cli, godot, monkeypatch, tmp_path):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "my cäche")
    for _ in range(2):
        assert_balances(cli("demo", "--json", "--episodes", 16))
    assert list(tmp_path.glob("my cäche/*/balance/addons/tickbridge"))


def test_describe_shows_roles_and_what_was_dropped(cli, tmp_path):
    model = graph(
        """(float[B,2] obs_0, float[B,4] recurrent_in)
        => (float[B,2] continuous_actions, float[B,4] recurrent_out, float[1] ghost)
        { continuous_actions = RandomNormalLike(obs_0) recurrent_out = Neg(recurrent_in) }""",
        version_number=[3],
    )
    onnx.save(model, tmp_path / "m.onnx")
    text = cli("describe", tmp_path / "m.onnx").out
    for phrase in ("ML-Agents version 3", "[B, 2]", "@memory:recurrent_out", "ghost", "samples"):
        assert phrase in text
    described = json.loads(cli("describe", tmp_path / "m.onnx", "--json").out)
    assert described["convention"] == "ml-agents"
    assert described["inputs"][0] == {
        "name": "obs_0",
        "dtype": "float32",
        "shape": ["B", 2],
        "role": "sensor",
    }


def test_describe_shows_the_recorded_layout_and_times_by_batch_size(cli):
    text = cli("describe", BALANCE, "--bench").out
    assert "Trained on 'balance': vector float32[8]" in text
    assert text.splitlines()[-1].split()[0] == "1,024"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([__file__], "not a whole ONNX model"), ([BALANCE, "--provider", "abacus"], "CPUExecution")],
)
def test_describe_refuses_bad_input(cli, arguments, message):
    result = cli("describe", *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
