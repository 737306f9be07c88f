"""The stream of JSON lines, and `tickbridge test`."""

import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from processes import started
from tickbridge.cli import stream

COMMAND = [sys.executable, "-m", "tickbridge", "--json-lines"]
DOCUMENTED = (Path(__file__).parents[2] / "docs/json-lines.md").read_text("utf-8")


def parse(text):
    events = [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]
    assert {event["event"] for event in events} <= set(re.findall(r"^\| `(\w+)`", DOCUMENTED, re.M))
    return events


def only(events, kind):
    return [event for event in events if event["event"] == kind]


def run_in(folder, *arguments):
    command = [*COMMAND, "--directory", folder, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="ascii", check=False)
    events = parse(done.stdout)
    assert events[-1] == {"event": "end", "status": done.returncode}
    return events


def test_the_version_is_told_as_a_stream(cli):
    start, end = parse(cli("--json-lines", "--version").out)
    assert (start["version"], start["tickbridge"]) == (1, version("tickbridge"))
    assert end == {"event": "end", "status": 0}


def test_bad_input_is_an_error_message_and_an_end(cli):
    done = cli("--json-lines", "inspect", "no such game")
    _, message, end = parse(done.out)
    assert message["level"] == "error"
    assert "no such game" in message["text"]
    assert end["status"] == done.status == 2


def test_whatever_a_policy_prints_leaves_the_stream_whole(tmp_path):
    (tmp_path / "loud.py").write_text(
        "import os, tickbridge\n"
        "print('{caf\\xe9 \\ud800')\n"
        "os.write(1, b'raw\\n')\n"
        "def policy(batch): return tickbridge.Actions(continuous=[[0, 0]] * len(batch))\n"
    )
    events = run_in(tmp_path, "serve", "--launch=sim:balance", "--policy=loud.py", "--steps=50")
    assert events[-1]["status"] == 0
    assert only(events, "output")[0]["text"] == "{café \\ud800"


def test_numbers_that_json_lacks_are_null(capfd):
    with stream.opened([]):
        stream.emit("curve", points=[(1, float("nan")), (2, float("inf"))])
    assert parse(capfd.readouterr().out)[1]["points"] == [[1, None], [2, None]]


@pytest.mark.parametrize("how", ["a line", "closed stdin", "closed stdout"])
def test_training_that_its_reader_stops_saves_and_resumes(tmp_path, cli, how):
    train = ["train", "sim:balance", "--out", tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "ascii"}
    with started(*COMMAND, "--watch-stdin", *train, "--minutes=10", **pipes) as process:
        steps = next(e for e in map(json.loads, process.stdout) if "share_done" in e)["steps"]
        if how == "a line":
            print(file=process.stdin, flush=True)
        elif how == "closed stdin":
            process.stdin.close()
            process.stdin = None
        if how == "closed stdout":
            process.stdout.close()
            process.stdout = None
        else:
            events = parse(process.stdout.read())
            assert Path(only(events, "trained")[0]["policy"]).is_file()
            assert events[-1] == {"event": "end", "status": 130}
        process.wait(120)
    events = parse(cli("--json-lines", *train, "--resume", "--minutes=0.001").out)
    assert only(events, "training")[0]["steps"] > steps


def test_tests_are_listed_and_their_failures_explained(tmp_path):
    files = {
        "project.godot": "",
        "tests/test_a.py": "def test_good(): pass\ndef test_bad():\n  x = 1\n  assert x == 2\n",
        "tests/test_broken.py": "def (",
        "a.playtest.toml": 'game = "sim:balance"\npolicy = "random"\nepisodes = 2\n'
        "[expect.balance]\nmean_return = { min = 1e6 }\n",
        "addons/other/test_theirs.py": "def test_theirs(): pass",
        "results/.tickbridge/explore.json": "{}",
        "results/test_finding.py": "def test_finding(): pass",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    before = set(tmp_path.rglob("*"))

    events = run_in(tmp_path, "test")
    assert {event["id"]: event["kind"] for event in only(events, "test")} == {
        "a.playtest.toml::playtest": "scenario",
        "tests/test_a.py::test_good": "script",
        "tests/test_a.py::test_bad": "script",
        "tests/test_broken.py": "unreadable",
    }
    ended = {event["id"].rpartition("::")[2]: event for event in only(events, "test_ended")}
    assert (ended["test_good"]["outcome"], ended["playtest"]["outcome"]) == ("passed", "failed")
    assert re.fullmatch(r".*mean_return.*", ended["playtest"]["message"])
    assert (ended["test_bad"]["message"], ended["test_bad"]["line"]) == ("assert 1 == 2", 4)
    assert "SyntaxError" in ended["tests/test_broken.py"]["message"]
    assert events[-1]["status"] == 2
    assert set(tmp_path.rglob("*")) == before

    events = run_in(tmp_path, "test", "tests/test_a.py::test_bad")
    assert (len(only(events, "test_ended")), events[-1]["status"]) == (1, 1)


def test_a_copied_test_still_finds_its_game_and_replaces_nothing(cli, tmp_path):
    source, target = tmp_path / "out/found/test_a.py", tmp_path / "tests/test_a.py"
    for folder in (source.parent, tmp_path / "saves"):
        folder.mkdir(parents=True)
    code = 'é = open_game("{0}", saves=Path(__file__).parent / "{0}/saves")\nopen_game("sim:a")\n'
    source.write_text(code.format("../.."), "utf-8")
    assert cli("test", source, "--copy-to", target).status == 0
    assert target.read_text("utf-8") == code.format("..")
    target.write_text("mine")
    assert cli("test", source, "--copy-to", target).status == 2
    assert target.read_text() == "mine"
