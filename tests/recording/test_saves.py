"""A recording takes its saves along, and grants itself nothing."""

import shlex
import shutil
from pathlib import Path

import pytest

from playtest.test_reports import Page
from recording.runs import VERSION_2, WORLD, play, rewritten
from tickbridge import InputError, launch
from tickbridge.recording import Recording, record, replay, saves
from tickbridge.recording.replayer import as_recorded
from tickbridge.running.run_spec import RunSpec


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "saves/slot 1").mkdir(parents=True)
    (tmp_path / "saves/empty").mkdir()
    (tmp_path / "saves/slot 1/gold.txt").write_text("70")
    return tmp_path / "saves"


def recorded(path, game=WORLD, **options):
    with launch(game, **options) as hub, record(hub, path):
        play(hub, 2)
    return path


def test_a_scenarios_saves_travel_in_its_recording(cli, godot_project, folder, monkeypatch):
    game = godot_project("tests/playtest/game")
    monkeypatch.chdir(folder)  # Paths count from the scenario's folder.
    start = f"game = '{game}'\nexpect_stats.gold.last = {{ min = 70, max = 70 }}\n"
    (first := folder.parent / "a.toml").write_text(
        f"{start}policy = 'random'\nepisodes = 1\nargs = ['saves']\nrepeatable = true\n"
        "saves = 'saves'\nallow = 'network'"
    )
    result = cli("playtest", first, "--report", folder.parent / "r.html")
    assert result.status == 0, result.out
    monkeypatch.chdir(folder.parent)
    shutil.rmtree(folder)
    _, *command = shlex.split(Page("r.html").commands[-1])
    assert "--allow=network" in command
    assert cli(*command).status == 0
    Path("none").mkdir()
    assert "differs at exchange 0" in cli(*command, "--saves=none").out
    Path("b.toml").write_text(f"{start}policy = 'r-recordings/1-a.tbrec'\nrepeatable = true")
    result = cli("playtest", "b.toml")
    assert result.status == 0, result.out


def test_files_and_folders_come_out_as_they_went_in(folder, tmp_path):
    saves.unpack_saves(saves.pack_saves(str(folder)), out := tmp_path / "out", Path("run"))
    assert ((out / "slot 1/gold.txt").read_text(), (out / "empty").is_dir()) == ("70", True)


def test_saves_that_are_too_large_must_be_given_again(godot_project, folder, tmp_path, caplog):
    game = godot_project("tests/playtest/game")
    with (folder / "world").open("wb") as file:
        file.truncate(saves.MOST_BYTES)
    path = recorded(tmp_path / "run", game, saves=folder)
    assert "does not keep them" in caplog.text
    with pytest.raises(InputError, match=r"more than 16 MiB.*--saves"):
        replay(path, game)
    assert replay(path, game, saves=folder) is None


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "{tmp}/outside", "a\0b", ""])
def test_no_save_is_unpacked_outside_its_folder(tmp_path, name):
    (inside := tmp_path / "inside").mkdir()
    with pytest.raises(InputError, match="Cannot unpack"):
        saves.unpack_saves({name.format(tmp=tmp_path).encode(): b"x"}, inside, Path("run"))
    assert [path.name for path in tmp_path.rglob("*")] == ["inside"]


def test_a_recording_can_restrict_its_replay_but_allow_nothing(tmp_path):
    def edit(event):
        if event["type"] == "start":
            wishes = {"allow": ["programs"], "saves": {}, "unattended": True}
            event |= wishes
            event["launched_with"] |= wishes | {"saves": "/"}

    path = recorded(tmp_path / "run", allow=["files"])
    run = as_recorded(RunSpec(), Recording(rewritten(path, tmp_path / "edited", edit)))
    assert (run.allow, run.saves, run.unattended, run.parameters) == ((), None, True, {})
    assert as_recorded(RunSpec(), Recording(VERSION_2)).parameters == {
        "tickbridge.action_events": 1
    }
