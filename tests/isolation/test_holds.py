"""A launched game starts nothing, reaches nothing and changes nothing, unless it is allowed to."""

import os
import socket
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from isolation.attempts import attempt, contents, start, stopped
from processes import eventually, posix_only
from tickbridge.errors import InputError
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.run_spec import RunSpec


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """A file that gets a line whenever `tool` or the opener of links is run."""
    calls = tmp_path / "calls"
    calls.touch()
    for name in ("tool", "xdg-open"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "{calls}"\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return calls


@pytest.fixture
def server():
    """A TCP and a UDP socket on one port, of which neither waits."""
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(tcp.getsockname())
        tcp.setblocking(False)
        udp.setblocking(False)
        yield tcp, udp


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@posix_only
def test_programs_and_links_are_stopped_and_listed(game, calls):
    with start(game) as hub:
        assert attempt(hub, "find_desktop")
        assert attempt(hub, "run", "tool") == [False, False]
        attempt(hub, "browse", "made-up:page")
        attempt(hub, "click_link", "made-up:button")
        wanted = {"tool detached", "tool 'by name'", "tool 'a b'", "tool piped"}
        wanted |= {"made-up:page", "made-up:button"}
        eventually(lambda: set(stopped(hub, "programs")) >= wanted)
    assert sorted(stop.what for stop in hub.watch.stopped) == sorted(wanted)
    assert not calls.read_text()
    assert not hub.watch.script_errors


@posix_only
def test_an_allowed_program_runs_as_the_users_own(game, calls):
    with start(game, allow=["programs"], unattended=True) as hub:
        assert attempt(hub, "run", "tool") == [True, True]
    assert "tool a b\n" in calls.read_text()
    assert not hub.watch.stopped


def test_no_server_is_reached(game, server):
    tcp, udp = server
    port = tcp.getsockname()[1]
    with start(game) as hub:
        assert attempt(hub, "post", f"http://127.0.0.1:{port}/score") == "failed"
        assert attempt(hub, "dial", port) is False
    for receive in (tcp.accept, lambda: udp.recv(1)):
        with pytest.raises(BlockingIOError):
            receive()
    assert hub.watch.stopped
    assert all(f"127.0.0.1:{port}" in stop.what for stop in hub.watch.stopped)
    assert not hub.watch.script_errors


def test_an_allowed_server_is_reached(game):
    class Teapot(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(1)
            self.send_error(418)

    with HTTPServer(("127.0.0.1", 0), Teapot) as server, start(game, allow=["network"]) as hub:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert attempt(hub, "post", f"http://127.0.0.1:{server.server_port}/score") == 418
    assert not hub.watch.stopped


def test_a_game_joins_the_session_that_it_hosts(game):
    with start(game) as hub:
        assert attempt(hub, "host", "enet", free_port())
        assert attempt(hub, "host", "websocket", free_port())
    assert not hub.watch.stopped
    assert not hub.watch.script_errors


def test_two_copies_of_a_project_host_the_same_port(project):
    port = free_port()
    with start(project) as one, start(project) as other:
        assert all(attempt(hub, "host", "enet", port) for hub in (one, other))


def test_the_games_folder_stays_as_it_was(game, tmp_path):
    folder = game if game.is_dir() else game.parent
    (folder / "notes.txt").write_text("old")
    with start(game) as hub:
        before = contents(folder)  # An import has made Godot's .uid files by now.
        attempt(hub, "write", f"{folder.as_posix()}/logs/today.txt")
        assert attempt(hub, "append", f"{folder.as_posix()}/notes.txt") == "old and more"
        attempt(hub, "wreck", f"{folder.as_posix()}/notes.txt")
        attempt(hub, "write", (tmp_path / "elsewhere.txt").as_posix())
    assert contents(folder) == before
    assert (tmp_path / "elsewhere.txt").read_text() == "new"
    assert any(what.endswith("logs/today.txt") for what in stopped(hub, "files"))
    assert not hub.watch.script_errors


def test_res_stays_as_it_was_wherever_the_game_was_started(game, tmp_path, monkeypatch):
    folder = game if game.is_dir() else game.parent
    monkeypatch.chdir(tmp_path)
    with start(game) as hub:
        before = contents(folder)
        attempt(hub, "write", "res://slot.txt")
        attempt(hub, "save_settings")
        if game.is_dir():
            assert attempt(hub, "read", "res://slot.txt") == "new"
    assert (contents(folder), contents(tmp_path)) == (before, {})
    assert not hub.watch.script_errors


def test_an_unattended_game_changes_nothing_outside_its_private_folder(game, tmp_path):
    (tmp_path / "thesis.txt").write_text("old")
    before = contents(tmp_path)
    with start(game, unattended=True) as hub:
        attempt(hub, "wreck", (tmp_path / "thesis.txt").as_posix())
        attempt(hub, "write", (tmp_path / "thesis.txt").as_posix())
        attempt(hub, "write", f"user://{'../' * 12}{tmp_path.as_posix()}/climbed.txt")
    assert contents(tmp_path) == before
    assert (tmp_path / "thesis.txt").as_posix() in stopped(hub, "files")
    assert not hub.watch.script_errors


def test_allowed_files_are_written(game, tmp_path):
    with start(game, unattended=True, allow=["files"]) as hub:
        attempt(hub, "write", (tmp_path / "wanted.txt").as_posix())
    assert (tmp_path / "wanted.txt").read_text() == "new"


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the trash a part of the home")
def test_an_allowed_move_to_the_trash_outlasts_the_private_folder(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    (tmp_path / "draft.txt").write_text("old")
    with start(project, allow=["files", "programs"]) as hub:
        assert attempt(hub, "trash", (tmp_path / "draft.txt").as_posix())
    assert (tmp_path / "data/Trash/files/draft.txt").read_text() == "old"


@posix_only
def test_a_real_error_counts_after_a_stop(project, calls):
    with start(project) as hub:
        attempt(hub, "complain", "tool")
        attempt(hub, "fail")
    assert [each.error.message for each in hub.watch.script_errors] == ["A real error."]


@pytest.mark.usefixtures("guarded")
def test_each_fork_of_a_game_is_held_and_begins_with_no_diverted_file(project, calls):
    run = RunSpec(str(project), unattended=True)
    watch = Watch(run)
    with Relauncher() as relauncher:
        for count in (1, 2):
            with open_hub(run, watch, relauncher=relauncher) as hub:
                assert attempt(hub, "read", "res://slot.txt") == ""
                attempt(hub, "write", "res://slot.txt")
                attempt(hub, "click_link", "made-up:button")
                link = Stop("programs", "made-up:button", count)
                eventually(lambda link=link: link in watch.stopped)
            assert relauncher.forks
    assert not calls.read_text()


@pytest.mark.usefixtures("guarded")
def test_a_wrapper_script_around_godot_is_not_held(project, godot, calls, tmp_path, monkeypatch):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\ntool wrapper\n"{godot}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("GODOT", str(wrapper))
    with start(project, unattended=True) as hub:
        attempt(hub, "click_link", "made-up:button")
        eventually(lambda: hub.watch.stopped)
    assert set(calls.read_text().splitlines()) == {"tool wrapper"}
    assert [stop.what for stop in hub.watch.stopped] == ["made-up:button"]


@pytest.mark.usefixtures("unguarded")
def test_an_unattended_game_that_nothing_can_hold_is_refused(exported, project):
    with pytest.raises(InputError, match=r"exported game.*pass --allow programs --allow files\."):
        start(exported, unattended=True, allow=["network"])
    start(exported).close()
    start(exported, unattended=True, allow=["network", "programs", "files"]).close()
    with ExitStack() as stack:
        (project / "Shop.cs").touch()
        stack.callback((project / "Shop.cs").unlink)
        with pytest.raises(InputError, match=r"res://Shop\.cs"):
            start(project, unattended=True)
