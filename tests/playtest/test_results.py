"""What a playtest leaves behind, however it ends."""

import signal
import subprocess
import sys
from pathlib import Path

import junitparser
import pytest

from processes import posix_only, started
from tickbridge.testing.playtest import results
from tickbridge.testing.playtest.outcome import Check, Outcome


@posix_only
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_playtest_that_is_stopped_leaves_no_pass(scenario, stop):
    paths = [scenario("episodes = 1"), scenario(name="endless.toml", world="lengths=[0]")]
    command = [sys.executable, "-m", "tickbridge", "playtest", *paths, paths[0], "--junit=out.xml"]
    with started(*command, stdout=subprocess.PIPE, text=True) as playtest:
        assert "passed" in playtest.stdout.readline()
        playtest.send_signal(signal.Signals[stop])
        assert playtest.wait() != 0
    assert [suite.errors for suite in junitparser.JUnitXml.fromfile("out.xml")] == [0, 1, 1]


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
