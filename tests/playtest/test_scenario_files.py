"""Reading scenario files."""

import re
from pathlib import Path

import pytest

from tickbridge import InputError
from tickbridge.testing.playtest.expectations import Expectation
from tickbridge.testing.playtest.scenario import read_scenario

EXPECT = "[expect.earner]\n"


def test_paths_count_from_the_file(scenario):
    policies = r"""{ a = 'models\a.onnx', b = "b.py:act", c = "pkg.bots:act", "*" = "random" }"""
    path = scenario(game="../game", policy=policies)
    read = read_scenario(path)
    assert read.game == "game"
    assert read.policy == {
        "a": str(path.parent / "models/a.onnx"),
        "b": str(path.parent / "b.py:act"),
        "c": "pkg.bots:act",
        None: "random",
    }
    assert read_scenario(scenario(game="sim:balance?agents=2")).game == "sim:balance?agents=2"


def test_a_file_saved_on_windows_reads_the_same(scenario):
    path = scenario(f"episodes = 3 # é\n{EXPECT}mean_return = {{ min = 70 }}\n")
    clean = read_scenario(path)
    assert clean.expectations == [Expectation("behavior", "earner", "mean_return", least=70)]
    text = path.read_text("utf-8")
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert read_scenario(path) == clean
    path.write_text(text, "utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_scenario(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epsiodes = 3", "'epsiodes' is not a key.*Did you mean 'episodes'"),
        ("[expects.earner]", "Did you mean 'expect'"),
        (EXPECT + "mean_retrun = { min = 1 }", "Did you mean 'mean_return'"),
        (EXPECT + "mean_return = { mni = 1 }", "'mni' is not a key of expect.earner.mean_return"),
        (EXPECT + "mean_return = 70", "must be { min = X }"),
        (EXPECT + "mean_return = {}", "must be { min = X }"),
        (EXPECT + "mean_return = { min = nan }", "finite number"),
        (EXPECT + "mean_return = { min = '70' }", "without quotes"),
        (EXPECT + f"mean_return = {{ min = {10**400} }}", "finite number"),
        (EXPECT + "mean_return = { min = 2, max = 1 }", "can never be met"),
        (EXPECT + "truncated_share = { max = 10 }", "from 0 to 1"),
        (EXPECT + "episodes = 3", "Move it above"),
        (EXPECT, "a line such as mean_return"),
        ("[expect]\nmean_return = { min = 1 }", "needs its behavior"),
        ("[expect_stats.coins]\naverage = { min = 1 }", "keys there are mean, least"),
        ("[expect_ticks]\nmean = { max = 1 }", "Did you mean 'mean_ms'"),
        ("[parameters]\nepisodes = 3", "stands under .parameters."),
        ("[parameters]\nhard = true", "parameters.hard must be a finite number"),
        ("episodes = 0", "whole number from 1"),
        ("episodes = true", "whole number from 1"),
        ("episodes = 1_000_001", "to 1,000,000"),
        ("episodes = 1\nsteps = 1", "Keep one"),
        ("seed = -1", "whole number from 0"),
        ("time_limit = inf", "number of seconds"),
        ("tolerance = 0.1", "Add repeatable"),
        ("args = 'fast'", "list of texts"),
        ("ignore_errors = ['']", "list of texts"),
        ("version = 2", "upgrade tickbridge"),
        (r'args = ["C:\Users"]', "not valid TOML.*line 3.*Write paths with /"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 2**20, "larger than 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_understood_is_refused(scenario, text, message):
    path = scenario(text)
    with pytest.raises(InputError, match=f"{re.escape(str(path))}.*{message}"):
        read_scenario(path)


def test_an_empty_file_is_no_pass(tmp_path):
    (tmp_path / "empty.toml").touch()
    with pytest.raises(InputError, match="has no 'game'"):
        read_scenario(tmp_path / "empty.toml")


def test_the_docs_scenarios_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/playtests.md").read_text("utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert examples
    for text in examples:
        (tmp_path / "example.toml").write_text(text)
        assert read_scenario(tmp_path / "example.toml").expectations
