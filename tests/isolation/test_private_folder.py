"""A launched game has a user:// of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import tickbridge
from isolation.attempts import attempt, contents, start
from processes import eventually, posix_only, started
from tickbridge.cli.main import main
from tickbridge.errors import InputError
from tickbridge.running.install import install
from tickbridge.running.isolation.saves import copy_saves


@posix_only
def test_each_game_begins_with_a_copy_of_the_saves_that_is_removed(game, tmp_path):
    saves = tmp_path / "saves"
    (saves / "slots").mkdir(parents=True)
    (tmp_path / "real").write_text("level 9")
    (saves / "slots/linked").symlink_to(tmp_path / "real")
    before = contents(tmp_path)
    with tickbridge.launch(game, saves=saves) as one, tickbridge.launch(game) as other:
        assert attempt(one, "read", "user://slots/linked") == "level 9"
        attempt(one, "write", "user://slots/linked")
        assert attempt(one, "read", "user://slots/linked") == "new"
        folders = [Path(hub.call("user_folder")) for hub in (one, other)]
        assert not [path for path in folders[1].rglob("*") if path.is_file()]
    assert contents(tmp_path) == before
    assert not any(folder.exists() for folder in folders)
    assert not one.watch.stopped


@posix_only
def test_a_copy_of_saves_ends_at_a_link_that_leads_back(tmp_path):
    saves = tmp_path / "saves"
    (saves / "shader_cache").mkdir(parents=True)
    (saves / "slot").write_text("1")
    (saves / "slot").chmod(0o400)
    (saves / "again").symlink_to(saves)
    (saves / "broken").symlink_to("nowhere")
    os.mkfifo(saves / "pipe")
    copy_saves(saves, tmp_path / "copy")
    assert contents(tmp_path / "copy") == {tmp_path / "copy/slot": b"1"}
    assert (tmp_path / "copy/slot").stat().st_mode & 0o200


def test_the_folder_is_removed_after_the_hub_is_killed(project):
    script = (
        "import sys, tickbridge; hub = tickbridge.launch(sys.argv[1]);"
        "print(hub.call('user_folder'), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with started(sys.executable, "-X", "utf8", "-c", script, project, **pipes) as hub:
        folder = Path(hub.stdout.readline().strip())
        assert folder.is_dir()
    top = next(each for each in folder.parents if each.name.startswith("tickbridge-game-"))
    eventually(lambda: not top.exists())


@posix_only
def test_an_import_leaves_the_users_home_and_files_alone(godot, tmp_path, monkeypatch):
    home, project = tmp_path / "home", tmp_path / "project"
    for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    home.mkdir()
    project.mkdir()
    for source in (Path(__file__).parent / "outgoing").iterdir():
        (project / source.name).write_bytes(source.read_bytes())
    install(project)
    Image.new("L", (1, 1)).save(project / "dot.png")
    start(project).close()
    # As an older Godot left it: without an option that this one has, and with no cache.
    options = project / "dot.png.import"
    options.write_text(options.read_text().replace("compress/hdr_compression=1\n", ""))
    shutil.rmtree(project / ".godot")
    before = contents(tmp_path)
    start(project).close()
    assert contents(tmp_path) == before
    assert list(project.glob(".godot/imported/dot.png-*.ctex"))
    assert not list(home.iterdir())


def test_bad_saves_and_permissions_are_refused(project, tmp_path, capsys):
    with pytest.raises(InputError, match="does not exist"):
        tickbridge.launch(project, saves=tmp_path / "none")
    with pytest.raises(InputError, match="allow must be a list with any of"):
        tickbridge.launch(project, allow="network")
    with pytest.raises(InputError, match="simulator, which has no user://"):
        tickbridge.launch("sim:balance", saves=tmp_path)
    assert main(["serve", "--policy", "random", "--allow", "files"]) == InputError.exit_status
    assert "--allow is for a game that tickbridge starts" in capsys.readouterr().err
