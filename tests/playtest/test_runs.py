"""`tickbridge playtest` on real engines: what passes, what fails and what is an error."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from processes import is_over
from tickbridge.running.serving import server
from tickbridge.testing.playtest.runner import run_scenario

ROOT = Path(__file__).parents[2]
SAMPLES = sorted(path.parent for path in ROOT.glob("samples/godot/*/playtest.toml"))


def checks(path):
    return {check.title: (check.verdict, check.text) for check in run_scenario(path).checks}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_each_samples_scenario_passes(cli, godot_project, sample):
    result = cli("playtest", godot_project(sample) / "playtest.toml")
    assert result.status == 0, result.out


def test_a_random_policy_fails_the_balance_scenario(cli, godot_project):
    game = godot_project("samples/godot/balance")
    text = (game / "playtest.toml").read_text().replace("balance.onnx", "random")
    (game / "random.toml").write_text(text)
    result = cli("playtest", game / "random.toml")
    assert result.status == 1
    assert re.search(r"FAILED +balance: mean_return", result.out)


def test_each_measure_has_the_right_value(scenario):
    # The first three episodes to start last 2, 10 and 2 decisions, and the run takes 10 ticks.
    right = {"mean_return": 7, "least_return": 3, "greatest_return": 15, "mean_length": 14 / 3}
    right |= {"least_length": 2, "greatest_length": 10, "truncated_share": 1 / 3}
    right_stats = {"mean": 2, "least": 2, "greatest": 2, "last": 2, "count": 14, "total": 28}

    def lines(values, shift):
        return "\n".join(f"{k} = {{ min = {v + shift}, max = {v + shift} }}" for k, v in values)

    for shift, verdict in ((0, "passed"), (0.001, "failed"), (-0.001, "failed")):
        text = "episodes = 3\nparameters.wage = 1.5"
        text += f"\n[expect.earner]\n{lines(right.items(), shift)}"
        text += f"\n[expect_stats.coins]\n{lines(right_stats.items(), shift)}"
        found = list(checks(scenario(text, world="lengths=[2,10]")).values())[2:]
        assert [each for each, _ in found] == [verdict] * 13, found


def test_a_parameter_that_the_game_never_reads_is_an_error(cli, scenario, game):
    result = cli("playtest", scenario("episodes = 3\nparameters.wgae = 2", game=game))
    assert result.status == 2
    assert "never read the parameter 'wgae'. It read 'wage'" in " ".join(result.out.split())


def test_parameters_stats_and_a_replay_work_alike_in_each_engine(cli, scenario, game):
    text = """
        episodes = 4
        instances = 2
        repeatable = true
        args = ["warning"]
        parameters.wage = 0.1
        expect.earner.mean_return = { min = 1, max = 1 }
        expect_stats.coins.mean = { min = 2, max = 2 }
        expect_ticks.mean_ms = { min = 0.0001, max = 5000 }
    """
    result = cli("playtest", scenario(text, game=game))
    assert result.status == 0, result.out
    assert re.search(r"ok +repeatable +all 21 exchanges", result.out)


def test_a_game_that_has_become_non_deterministic_fails(scenario, game):
    text = "episodes = 2\nrepeatable = true\nargs = ['unseeded']\n"
    verdict, said = checks(scenario(text, game=game))["repeatable"]
    assert verdict == "failed"
    assert re.search(r"exchange 5, .* agent \d+, sensor 'vector', index 0", said)
    assert checks(scenario(text + "tolerance = 1", game=game))["repeatable"][0] == "passed"


def test_a_script_error_fails_the_run_with_its_place(cli, scenario, game):
    result = cli("playtest", scenario("episodes = 1\nargs = ['script_error']", game=game))
    assert result.status == 1
    assert re.search(r"(?s)FAILED +script errors.*(earner.gd:\d+|world.py\", line \d+)", result.out)


def test_godot_errors_that_a_script_causes_count_unless_ignored(scenario, godot_project):
    game = godot_project("tests/playtest/game")
    text = "episodes = 1\nargs = ['push_error', 'missing_node']\n"
    verdict, said = checks(scenario(text, game=game))["script errors"]
    assert verdict == "failed"
    assert re.search("(?s)pushed <on> purpose.*Node not found", said)
    text += "ignore_errors = ['on> purpose', 'Nowhere']"
    assert checks(scenario(text, game=game))["script errors"][0] == "passed"


def test_a_script_error_is_not_waited_out(scenario):
    found = checks(scenario("args = ['caught_error']\ntime_limit = 9999", world="lengths=[0]"))
    assert "stopped after a script error" in found["run"][1]
    assert re.fullmatch("(?s)Traceback.*KeyError: 'caught'", found["script errors"][1])


def test_a_script_that_does_not_parse_fails_the_run(cli, scenario, godot_project, tmp_path):
    game = shutil.copytree(godot_project("tests/playtest/game"), tmp_path / "broken")
    (game / "earner.gd").write_text("extends TickAgent\nfunc broken(\n")
    result = cli("playtest", scenario(game=game))
    assert result.status == 1
    assert "Parse Error" in result.out


def test_a_slow_tick_is_seen(scenario):
    text = "episodes = 1\nargs = ['slow']\n[expect_ticks]\nlongest_ms = { max = 150 }"
    assert checks(scenario(text))["ticks: longest_ms"][0] == "failed"


def test_the_time_limit_ends_a_game_that_hangs(scenario, game):
    before = set(psutil.Process().children(recursive=True))
    text = "args = ['hang']\ntime_limit = 3\nexpect.earner.mean_return = { min = 0 }"
    found = checks(scenario(text, game=game))
    assert found["run"][0] == "failed"
    assert "time limit of 3 s" in found["run"][1]
    assert found["earner: mean_return"][0] == "skipped"
    assert all(map(is_over, set(psutil.Process().children(recursive=True)) - before))


def test_the_time_limit_ends_a_policy_that_hangs(scenario):
    path = scenario("time_limit = 2", policy="'stuck.py'")
    path.with_name("stuck.py").write_text("import time\ndef policy(batch):\n    time.sleep(600)")
    assert "time limit of 2 s" in checks(path)["run"][1]


def test_the_time_limit_ends_an_endless_episode_on_any_thread(scenario):
    with ThreadPoolExecutor() as pool:
        found = pool.submit(checks, scenario("time_limit = 1", world="lengths=[0]")).result()
    assert "time limit of 1 s" in found["run"][1]


@pytest.mark.parametrize(
    ("text", "options", "status", "message"),
    [
        ("args = ['die']\ninstances = 2", {}, 1, "died .exit status 3"),
        ("args = ['quit']", {}, 1, "quit before the run was complete .'earner' ended 1 of 20"),
        ("expect_stats.cions.mean = { max = 9 }", {}, 1, "never reported .* 'coins'"),
        ("steps = 3\nexpect.earner.mean_return = { max = 9 }", {}, 1, "10; expected at most 9"),
        ("expect.eraner.mean_return = { min = 0 }", {}, 2, "'eraner' never appeared"),
        ("steps = 3\nexpect.eraner.mean_return = { min = 0 }", {}, 2, "'eraner' never appeared"),
        ("", {"policy": "{ eraner = 'random' }"}, 2, "'earner' has no policy"),
        ("", {"policy": "'missing.onnx'"}, 2, "missing.onnx does not exist"),
        ("", {"game": "missing"}, 2, "missing does not exist"),
        ("", {"world": "lenghts=3"}, 2, "Its options are"),
        (
            "expect.b.mean_length = { min = 3 }",
            {"world": "second=b", "policy": "{ b = 'heuristic', '*' = 'random' }"},
            0,
            "40 episodes",
        ),
    ],
)
def test_exit_statuses(cli, scenario, monkeypatch, text, options, status, message):
    monkeypatch.setattr(server, "LATE_BEHAVIOR_SECONDS", 0.1)
    result = cli("playtest", scenario(text, **options))
    assert result.status == status
    assert re.search(message, result.out)
