"""What a playtest leaves behind, however it ends."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import junitparser
import pytest

from processes import posix_only, started
from tickbridge.recording import Recording
from tickbridge.testing.playtest import results
from tickbridge.testing.playtest.junit import class_name
from tickbridge.testing.playtest.outcome import Check, Outcome


@posix_only
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_playtest_that_is_stopped_leaves_no_pass(scenario, stop):
    paths = [scenario("episodes = 1"), scenario(name="endless.toml", world="lengths=[0]")]
    Path("out.xml").write_text(earlier := '<testsuites tests="1" name="tickbridge playtest"/>')
    command = [sys.executable, "-m", "tickbridge", "playtest", *paths, paths[0], "--junit=out.xml"]
    with started(*command, stdout=subprocess.PIPE, text=True) as playtest:
        assert "passed" in playtest.stdout.readline()
        playtest.send_signal(signal.Signals[stop])
        assert playtest.wait() != 0
    assert [suite.errors for suite in junitparser.JUnitXml.fromfile("out.xml")] == [0, 1, 1]
    assert Path(".out.xml.earlier").read_text() == earlier


@pytest.mark.parametrize("flag", ["--junit", "--report"])
def test_a_file_of_the_users_is_not_replaced(cli, scenario, flag):
    Path("mine").write_text("<html>my notes")
    result = cli("playtest", scenario(), flag, "mine")
    assert (result.status, result.out, Path("mine").read_text()) == (2, "", "<html>my notes")


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_earlier_results_go_only_when_there_are_new_ones(cli, scenario):
    good, other = scenario("episodes = 1"), scenario("episodes = 2", "b.toml")
    flags, out = ("--junit=out/j.xml", "--report=out/r.html"), Path("out")
    Path("project.godot").touch()
    assert cli("playtest", good, other, *flags).status == 0
    assert (out / ".gdignore").exists()
    (mine := out / "r-recordings/3-mine.tbrec").write_bytes(
        (out / "r-recordings/2-b.tbrec").read_bytes()
    )
    before = files_in(out)
    for _ in range(2):
        assert cli("playtest", "misspelt.toml", *flags).status == 2
        kept = set(files_in(out).values())
        assert all(data in kept for name, data in before.items() if not name.endswith(".json"))
    assert cli("playtest", good, *flags).status == 0
    assert sorted(path.name for path in out.rglob("*.tbrec")) == ["1-a.tbrec", mine.name]
    assert not list(out.glob(".*.earlier"))
    assert Recording(out / "r-recordings/1-a.tbrec").complete


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_failures_are_printed_when_the_disk_is_full(cli, scenario, monkeypatch):
    paths = [
        scenario("expect.earner.mean_return = { min = 99 }", name) for name in ("a.toml", "b.toml")
    ]
    flags = ("--junit=out/j.xml", "--report=out/r.html")
    assert cli("playtest", scenario("episodes = 1", "c.toml"), *flags).status == 0
    real_open = Path.open

    def open_on_a_full_disk(path, mode="r", *more, **named):
        if mode.startswith("w") and path.resolve().is_relative_to(Path("out").resolve()):
            path = Path("/dev/full")
        return real_open(path, mode, *more, **named)

    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    result = cli("playtest", *paths, *flags)
    assert (result.status, result.out.count("10; expected at least 99")) == (2, 2)
    assert os.strerror(errno.ENOSPC) in result.err
    assert not Path("out/j.xml").exists()


def test_jenkins_gets_the_scenarios_name_as_the_class(cli, scenario):
    assert (
        cli("playtest", scenario("episodes = 1", "boss.playtest.toml"), "--junit=j.xml").status == 0
    )
    [suite] = junitparser.JUnitXml.fromfile("j.xml")
    assert {case.classname for case in suite} == {"my tests é.boss_playtest"}
    assert class_name(Path("../ci/all.toml"), "res://levels/1.2.tscn") == "ci.all[levels/1_2]"


def test_many_scenarios_are_not_all_written_out_after_each(tmp_path, monkeypatch):
    clock, written = [0.0], []

    def write(outcomes):
        clock[0] += 0.01 * len(outcomes)
        written.append([outcome.verdict for outcome in outcomes])
        return ""

    monkeypatch.setattr(results, "monotonic", lambda: clock[0])
    monkeypatch.setattr(results, "junit_xml", write)
    with results.Results([(Path("a"), None)] * 500, tmp_path / "out.xml", None) as files:
        for _ in range(500):
            clock[0] += 1
            files.add(Outcome(Path("a"), checks=[Check("run", "passed")]))
    assert len(written) < 10
    assert set(written[-1]) == {"passed"}


@posix_only
def test_a_question_mark_in_a_folders_name_is_no_option(cli, scenario):
    path = scenario("expect.earner.mean_length = { max = 2 }", world="lengths=[2]")
    folder = path.parent.rename("what? now")
    assert cli("playtest", folder / path.name).status == 0


def test_flags_add_to_each_scenario(cli, scenario):
    path = scenario("episodes = 1\nexpect.earner.mean_return = { min = 20 }")
    assert cli("playtest", path, "--parameter=wage=2").status == 0
