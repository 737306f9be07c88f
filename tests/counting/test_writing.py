import os
import re
import shutil
import subprocess
import sys

import pytest

from tickbridge.cli.main import main
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing import open_game
from tickbridge.testing.coverage import Tracefile
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Driver


def calls_of(path, source, name):
    functions = Tracefile.read(path).files[source].functions
    return next(count for (_, each), count in functions.items() if each == name)


@pytest.fixture(scope="module")
def written(project, tmp_path_factory):
    """Two games have added to it."""
    path = tmp_path_factory.mktemp("written") / "new folder" / "coverage.lcov"
    with open_game(project, coverage=path) as game:
        game.get("Forms").call("play")
        game.get("Main").call("repeat", 1)
    with open_game(project, coverage=path) as game:
        game.get("Main").call("repeat", 1)
        game.key("Enter")
        with game.expect_quit():
            game.key("Q")
    return path


def test_games_add_to_one_file_up_to_their_last_line(project, written):
    assert calls_of(written, project / "main.gd", "repeat") == 2
    assert calls_of(written, project / "forms.gd", "play") == 1
    assert Tracefile.read(written).files[project / "main.gd"].lines[7] == 1  # quit()


def test_genhtml_finds_the_same_totals(written, tmp_path):
    if not shutil.which("genhtml"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("genhtml is missing: install lcov")
    command = ["genhtml", "--branch-coverage", written, "--output-directory", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    found = re.findall(r"\((\d+) of (\d+) (\w+)\)", done.stdout)
    totals = {kind: [int(hit), int(count)] for hit, count, kind in found}
    assert totals == Tracefile.read(written).totals


def test_files_merge_and_read_back_as_written(project, written, tmp_path):
    assert Tracefile.read(written).text() == written.read_text()
    Tracefile.read(written, written).write(tmp_path / "twice.lcov")
    assert calls_of(tmp_path / "twice.lcov", project / "main.gd", "repeat") == 4


@pytest.mark.parametrize("order", [1, -1])
def test_counts_of_a_script_that_has_changed_are_dropped(project, written, tmp_path, order):
    stale = Tracefile.read(written)
    stale.files[project / "main.gd"].digest = "earlier"
    stale.write(tmp_path / "stale.lcov")
    Tracefile.read(*[written, tmp_path / "stale.lcov"][::order]).write(tmp_path / "all.lcov")
    merged = Tracefile.read(tmp_path / "all.lcov")
    assert merged.files[project / "main.gd"] == Tracefile.read(written).files[project / "main.gd"]
    assert calls_of(tmp_path / "all.lcov", project / "forms.gd", "play") == 2


def test_another_kind_of_file_is_not_replaced_and_a_torn_one_is_not_read(written, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(InputError, match="not an LCOV file"):
        Tracefile().write(notes)
    assert notes.read_text() == "mine"
    notes.write_text(written.read_text()[:-30])
    with pytest.raises(InputError, match="cannot be read as LCOV"):
        Tracefile.read(notes)


def test_a_recording_made_with_coverage_replays_without_it(project, tmp_path):
    path = tmp_path / "run.tbrec"
    with Driver(RunSpec(str(project), coverage=True), recording=path, quiet=True) as driver:
        driver.perform(route.CallMethod(target=(route.ByName("Forms"),), method="play"))
        driver.perform(route.Hold(device="key", name="Enter", ticks=2))
    assert main(["replay", str(path), "--launch", str(project)]) == 0


def test_pytest_merges_its_workers(project, tmp_path):
    (tmp_path / "test_game.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('times', [1, 2])\n"
        "def test_it(open_game, times):\n"
        f"    open_game({str(project)!r}).get('Main').call('repeat', times)\n"
    )
    flags = ["-n", "2", "--game-coverage", "out.lcov", "--cover-addon", "theirs"]
    command = [sys.executable, "-m", "pytest", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "Coverage: 1 of 19 functions (5%)" in done.stdout
    assert "res://unreadable.gd is not counted" in done.stdout
    assert calls_of(tmp_path / "out.lcov", project / "main.gd", "repeat") == 2


def test_playtests_merge_their_scenarios_and_instances(godot_project, tmp_path, capsys):
    game = godot_project("samples/godot/four_in_a_row")
    scenario = 'policy = "random"\nepisodes = 1\ngame = '
    (tmp_path / "a.toml").write_text(f"{scenario}'{game}'\ninstances = 2")
    (tmp_path / "b.toml").write_text(f"{scenario}'{game}'")
    (tmp_path / "c.toml").write_text(f"{scenario}'sim:balance'")
    path = tmp_path / "out.lcov"
    assert main(["playtest", str(tmp_path / "*.toml"), "--coverage", str(path)]) == 0
    assert "sim:balance is not a Godot project" in capsys.readouterr().out
    assert calls_of(path, game / "main.gd", "_ready") == 3
