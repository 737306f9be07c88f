"""`tickbridge serve` on launched games."""

import json
import re
from pathlib import Path

import onnx
import pytest

from policy.support import graph
from tickbridge import launch
from tickbridge.running.serving import PolicyTable, server

WORLD = f"sim:{Path(__file__).with_name('world.py')}"
POLICIES = """
import numpy as np
def policy(batch):
    print("chatter")
    return batch.obs["vector"]
def double(batch):
    return 2 * batch.obs["vector"]
def nan_for_one(batch):
    return np.where(batch.slot[:, None] == batch.slot.min(), np.nan, 1)
def misshapen(batch):
    return np.ones(7)
def raises(batch):
    raise KeyError("oops")
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "lr=0.1 é.py"
    path.write_text(POLICIES)
    return path


@pytest.fixture
def serve(cli):
    return lambda *flags, world="": cli("serve", "--launch", f"{WORLD}?{world}", *flags)


def behaviors(result):
    return json.loads(result.out)["behaviors"]


def test_the_first_episodes_to_start_count_and_stdout_is_only_json(serve, script):
    result = serve("--policy", script, "--episodes", 3, "--json")
    assert result.status == 0
    assert list(json.loads(result.out)) == ["agent_steps", "seconds", "behaviors", "stats"]
    assert json.loads(result.out)["stats"]["[b]action"]["mean"] == 1
    assert behaviors(result) == {"earner": {"episodes": 3, "mean_return": (2 + 10 + 2) / 3}}


def test_steps_end_a_run_before_any_episode_has(serve):
    result = serve("--policy", "random", "--steps", 4, "--json", "--wait", "zmq")
    assert json.loads(result.out)["agent_steps"] == 4
    assert behaviors(result) == {"earner": {"episodes": 0, "mean_return": None}}


def test_the_summary_shows_parameters_at_work_and_the_games_stats(serve):
    result = serve("--policy", "heuristic", "--episodes", 2, "--parameter", "bonus=3")
    assert re.search(r"earner +\d+ +2 +12.000 +4.000 +20.000 +6.0", result.out)
    assert re.search(r"\[b\]action +\d+ +-1 ", result.out)


def test_a_seed_repeats_a_run(serve):
    first, again, other = (
        behaviors(serve("--policy", "random", "--episodes", 2, "--seed", seed, "--json"))
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_late_behavior_gets_its_own_policy_and_is_waited_for(serve, script):
    policies = ("--policy", f"late={script}:double", "--policy", "heuristic")
    result = serve(*policies, "--episodes", 2, "--json", world="late_at=100")
    assert {name: b["mean_return"] for name, b in behaviors(result).items()} == {
        "earner": -6,
        "late": 6,
    }


def test_a_behavior_whose_agents_have_left_does_not_hold_the_run_up(caplog):

    with launch(f"{WORLD}?late_at=1&fate=leave") as hub:
        run = server.Server(hub, PolicyTable({None: "heuristic"}), episodes=20, timeout=0.5)
        run.run()
    assert run.tallies["late"].episodes == 20
    assert re.search(r"'earner' played \d of 20 episodes", caplog.text)


def test_a_behavior_that_never_appears_is_an_error(serve, monkeypatch):
    monkeypatch.setattr(server, "LATE_BEHAVIOR_SECONDS", 0.1)
    result = serve("--policy", "random", "--policy", "ghost=random", "--episodes", 1)
    assert result.status == 2
    assert "'ghost' never appeared. The game has 'earner'" in result.err


def test_a_behavior_without_a_policy_is_an_error(serve):
    result = serve("--policy", "eraner=random", "--episodes", 1)
    assert result.status == 2
    assert "'earner' has no policy; there is one only for 'eraner'" in result.err


def test_a_mapping_settles_a_model_that_does_not_fit(serve, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(graph("(float[B,1] x) => (float[B,1] u, float[B,1] v) {u = Neg(x) v = Abs(x)}"), path)
    refused = serve("--policy", path, "--episodes", 2)
    assert refused.status == 2
    assert "x float32[B, 1]" in refused.err
    assert "vector float32[1]" in refused.err
    for mapping, mean in (("u=@continuous", -6), ("earner=v=@continuous", 6)):
        result = serve("--policy", path, "--map", mapping, "--episodes", 2, "--json")
        assert behaviors(result)["earner"]["mean_return"] == mean


def test_the_other_instances_go_on_when_one_dies(serve, tmp_path):
    result = serve(
        *("--policy", "heuristic", "--instances", 2, "--episodes", 4, "--json"),
        world=f"lengths=[500]&fate=die&once={tmp_path.name}",
    )
    assert result.status == 1
    assert re.search(r"(?s)died \(exit status 3\).*last words", result.err)
    assert behaviors(result) == {"earner": {"episodes": 4, "mean_return": -500}}


@pytest.mark.parametrize(
    ("fate", "flags", "status", "message"),
    [
        ("die", ["--instances", 2], 1, r"(?s)died.*died"),
        ("hang", ["--timeout", 5], 1, r"(?s)hung.*last words"),
        ("leave", ["--timeout", 5], 2, "no agent asked for a decision in 5 s"),
        ("quit", ["--episodes", 99], 1, r"(?s)quit before the run was complete.*last words"),
        ("quit", [], 0, "quit"),
    ],
)
def test_each_way_for_a_game_to_end_has_its_message(serve, fate, flags, status, message):
    result = serve("--policy", "random", *flags, world=f"fate={fate}")
    assert result.status == status
    assert re.search(message, result.err)


@pytest.mark.parametrize(
    ("name", "message"), [("nan_for_one", "NaN"), ("misshapen", "shape"), ("raises", "KeyError")]
)
def test_a_failing_policy_ends_a_lockstep_run_but_not_a_live_one(serve, script, name, message):
    flags = ("--policy", f"{script}:{name}", "--steps", 40)
    lockstep, live = serve(*flags), serve(*flags, "--mode", "realtime")
    assert lockstep.status == live.status == 2
    assert message in lockstep.err
    assert not lockstep.out
    assert message in live.err
    assert "40 agent steps" in live.out
    assert "late answers" in live.out
    greatest_action = re.search(r"\[b\]action +\S+ +\S+ +-1 +(\S+)", live.out)[1]
    assert greatest_action == ("1" if name == "nan_for_one" else "-1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--policy", "missing.onnx"], "missing.onnx does not exist"),
        (["--policy", "x" * 5000], "xxx"),
        (["--policy", __file__ + ":nothing"], "defines no 'nothing'"),
        (["--policy", "no_such_module:policy"], "ModuleNotFoundError"),
        (["--policy", "random", "--policy", "heuristic"], "two policies for every behavior"),
        (["--policy", "a="], "not FILE or BEHAVIOR=FILE"),
        (["--policy", "random", "--map", "x"], "not TENSOR=ROLE"),
        (["--policy", "random", "--map", "x=vector"], "there is no model"),
        (["--policy", "random", "--episodes", "0"], "above 0"),
        (["--policy", "random", "--steps", "1.5"], "above 0"),
        (["--policy", "random", "--timeout", "nan"], "seconds above 0"),
        (["--policy", "random", "--parameter", "gravity"], "NAME=NUMBER"),
        (["--policy", "random", "--episodes", "1", "--steps", "1"], "not allowed with"),
    ],
    ids=range(13),
)
def test_bad_input_is_refused_before_the_game_is_looked_for(cli, flags, message):
    result = cli("serve", "--launch", "no such game", *flags)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_3dball_balances_in_godot_and_random_does_not(cli, godot_project, shared_model):
    model = shared_model("ml-agents/3DBall_continuous_v3.onnx")
    flags = ("--launch", godot_project("samples/godot/balance"), "--episodes", 48, "--json")
    trained = cli("serve", *flags, "--policy", model, "--deterministic")
    assert behaviors(trained)["balance"]["mean_return"] >= 70
    assert behaviors(cli("serve", *flags, "--policy", "random"))["balance"]["mean_return"] < 5


def test_an_unread_parameter_is_named_even_if_the_game_has_quit(cli):
    game = f"sim:{Path(__file__).with_name('world.py')}?fate=quit&at=6"
    result = cli("serve", "--launch", game, "--policy=random", "--parameter=wgae=2")
    assert result.status == 0
    assert "never read the parameter 'wgae'" in result.err
