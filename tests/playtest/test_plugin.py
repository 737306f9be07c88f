"""The pytest plugin, as another project's pytest finds it."""

import re
import subprocess
import sys
from pathlib import Path

from junitparser import JUnitXml

TESTS = """
import psutil

def test_that_fails_with_its_game_running(launch_game):
    global hub, engine
    hub = launch_game("sim:world.py", parameters={"wage": 2})
    engine = psutil.Process(hub.engines[0].pid)
    assert "earner" not in hub.receive(60)

def test_the_game_has_ended():
    assert not engine.is_running()
"""


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_scenarios_are_collected_and_the_fixture_cleans_up(scenario):
    expect = "episodes = 1\nexpect.earner.mean_return = "
    scenario(expect + "{ min = 10 }", "playtest.toml")
    scenario(expect + "{ min = 11 }", "hard.playtest.toml")
    scenario("epsiodes = 1", "misspelt.playtest.toml")
    other = scenario(expect + "{ min = 10 }", "other.toml")
    other.with_name("test_game.py").write_text(TESTS)

    output = run_python("-m", "pytest", "-rA", "--junitxml=report.xml").stdout
    assert sorted(re.findall(r"^(PASSED|FAILED) .*?([\w.]+::\w+)", output, re.MULTILINE)) == [
        ("FAILED", "hard.playtest.toml::playtest"),
        ("FAILED", "misspelt.playtest.toml::playtest"),
        ("FAILED", "test_game.py::test_that_fails_with_its_game_running"),
        ("PASSED", "playtest.toml::playtest"),
        ("PASSED", "test_game.py::test_the_game_has_ended"),
    ]
    classes = {case.classname for suite in JUnitXml.fromfile("report.xml") for case in suite}
    assert {name.rpartition(".")[2] for name in classes} == {
        "playtest",
        "hard_playtest",
        "misspelt_playtest",
        "test_game",
    }
    assert "10; expected at least 11" in output
    assert "Did you mean 'episodes'" in output
    assert "1 passed" in run_python("-m", "pytest", "-m", "playtest", Path(other)).stdout


def test_loading_the_plugin_imports_nothing_heavy():
    loaded = run_python(
        "-c", "import sys, tickbridge.testing.playtest.plugin; print(*sys.modules)"
    ).stdout
    assert "tickbridge.testing.playtest.plugin" in loaded.split()
    assert {"zmq", "onnx", "onnxruntime", "jinja2", "tickbridge.bridge.hub"}.isdisjoint(
        loaded.split()
    )
