"""The examples in docs/adapters.md and docs/dm-env-rpc.md run as they stand."""

import pytest

from envs.rpc_support import serve
from test_docs import examples
from tickbridge.policy.exported import PolicyFile

SINGLE, VECTOR, SB3, PETTINGZOO, RLLIB = examples("docs/adapters.md")

pytestmark = pytest.mark.usefixtures("one_torch_thread")


def run(example):
    names = {}
    exec(example, names)
    return names


def test_the_gymnasium_examples_drop_balls(capsys):
    assert run(SINGLE)["reward"] == -1
    assert run(VECTOR)["obs"].shape == (32, 8)
    assert capsys.readouterr().out.count("[") > 10


def test_the_sb3_example_trains_and_exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(SB3)["model"].num_timesteps >= 10_000
    assert PolicyFile(tmp_path / "balance.tbpolicy").spec.name == "balance"


def test_the_pettingzoo_example_plays_a_round():
    assert set(run(PETTINGZOO)["rewards"].values()) == {-1}


def test_the_rllib_example_trains(ray_cluster, capsys):
    run(RLLIB)
    assert "{'balance': " in capsys.readouterr().out


def test_the_dm_env_rpc_example_plays_an_episode():
    (example,) = examples("docs/dm-env-rpc.md")
    with serve("sim:balance") as server:
        step = run(example.replace("127.0.0.1:10000", server.address))["step"]
    assert (step.reward, step.discount) == (-1, 0)
