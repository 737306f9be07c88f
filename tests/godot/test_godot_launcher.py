"""Finding Godot and games, and what a project needs before it runs. Godot is a stand-in here."""

import logging
import struct

import pytest

from processes import posix_only
from tickbridge import InputError
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.godot import find_godot, prepare_project
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.run_spec import RunSpec

pytestmark = posix_only

SETTINGS = '[application]\nrun/main_scene="res://main.tscn"\n[autoload]\nTickBridge="*res://a.gd"\n'
GODOT = """#!/bin/sh
case "$1" in --version) echo "$VERSION"; exit;; esac
echo import >> "$CALLS"
sleep "${SECONDS_TO_IMPORT:-0}"
touch "$3/.godot/global_script_class_cache.cfg"
"""
DOTNET = '#!/bin/sh\necho "$1 ${2##*/}" >> "$CALLS"\n! grep error "${2%/*}/Player.cs"\n'


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755)
    return folder


@pytest.fixture
def project(tmp_path):
    files = {
        "project.godot": SETTINGS,
        "addons/tickbridge/tickbridge.gdextension": "",
        "main.tscn": '[gd_scene load_steps=2 format=3 uid="uid://a"]\n',
        "player.gd": "class_name Player\nextends Node\nvar speed = 1\n",
        "boss.gd": 'class_name Boss\nextends "base.gd"\n',
        "base.gd": "extends Node\n",
        "icon.png": "picture",
    }
    return write(tmp_path / "game", files)


@pytest.fixture
def calls(tmp_path, monkeypatch, project):
    """`calls()` prepares the project, and returns what that ran."""
    write(tmp_path / "bin", {"godot": GODOT, "dotnet": DOTNET})
    monkeypatch.setenv("GODOT", str(tmp_path / "bin/godot"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    monkeypatch.setenv("VERSION", "4.6.stable.official")

    def prepare():
        (tmp_path / "calls").write_text("")
        prepare_project(project)
        return (tmp_path / "calls").read_text().splitlines()

    assert prepare() == ["import"]
    return prepare


@pytest.mark.parametrize(
    ("name", "content", "imports"),
    [
        ("player.gd", "class_name Player\nextends Node\nvar speed = 2\n", False),
        ("main.tscn", '[gd_scene load_steps=3 format=3 uid="uid://a"]\n[node name="A"]\n', False),
        ("runs/model.onnx", "weights", False),
        ("player.gd", "class_name Hero\nextends Node\nvar speed = 1\n", True),
        ("player.gd", "class_name Player\nextends Node2D\nvar speed = 1\n", True),
        ("enemy.gd", "extends Node\n", False),
        ("enemy.gd", "class_name Enemy extends Node\n", True),
        ("enemy.gd.uid", "uid://c\n", True),
        ("base.gd", "extends Node2D\n", True),
        ("level.tscn", "[gd_scene format=3]\n", False),
        ("project.godot", f"{SETTINGS}[physics]\n2d/default_gravity=1\n", False),
        ("project.godot", f"{SETTINGS}[rendering]\ntextures/vram_compression/a=true\n", True),
        ("project.godot", f"{SETTINGS}[importer_defaults]\n\ntexture={{}}\n", True),
        ("main.tscn", '[gd_scene load_steps=2 format=3 uid="uid://b"]\n', True),
        ("icon.png", "another picture", True),
    ],
)
def test_a_change_costs_an_import_only_if_godot_keeps_something_of_it(
    project, calls, name, content, imports
):
    write(project, {name: content})
    assert calls() == ["import"] * imports
    assert calls() == []


def test_a_long_import_says_so(project, calls, monkeypatch, caplog):
    monkeypatch.setenv("SECONDS_TO_IMPORT", "1.5")
    write(project, {"new.png": ""})
    with caplog.at_level(logging.INFO, "tickbridge"):
        calls()
    assert f"importing {project}" in caplog.text


def test_csharp_is_built_before_each_run_and_a_failed_build_starts_nothing(
    project, calls, monkeypatch
):
    monkeypatch.setenv("VERSION", "4.6.stable.mono.official")
    settings = f'{SETTINGS}[dotnet]\nproject/assembly_name="Game"\n'
    write(project, {"project.godot": settings, "A.csproj": "", "Game.csproj": "", "Player.cs": ""})
    assert calls() == ["build Game.csproj", "import"]
    assert calls() == ["build Game.csproj"]
    write(project, {"Player.cs": "error CS1002"})
    with pytest.raises(InputError, match=r"(?s)Game.csproj does not build.*CS1002"):
        calls()


def test_a_godot_without_csharp_warns_of_the_games_own_csharp_alone(project, calls, caplog):
    write(project, {"Game.csproj": "", "addons/other/Model.cs": ""})
    calls()
    assert "C#" not in caplog.text
    write(project, {"Player.cs": ""})
    calls()
    assert "res://Player.cs will not run" in caplog.text


def test_godot_is_found_in_applications_and_godot_may_name_the_application(tmp_path, monkeypatch):
    program = "Applications/Godot_mono.app/Contents/MacOS/Godot"
    write(tmp_path, {program: ""})
    for name, value in {"HOME": str(tmp_path), "PATH": "", "GODOT": ""}.items():
        monkeypatch.setenv(name, value)
    assert find_godot().name == "Godot"
    monkeypatch.setenv("GODOT", "~/Applications/Godot_mono.app/")
    assert find_godot() == tmp_path / program


def windows_program(section, content):
    """A signed one: the certificate follows its last section."""
    head = struct.pack("<2s58xI4s2xH12xH2x16x", b"MZ", 64, b"PE\0\0", 2, 16)
    table = struct.pack("<8s32x8s12xI16x", b".text", section, len(head) + 80)
    return head + table + content + b"certificate"


@pytest.mark.parametrize(
    ("started", "files", "is_godot"),
    [
        ("Game.exe", {"Game.pck": ""}, True),
        ("Game.console.exe", {"Game.exe": "", "Game.pck": ""}, True),
        ("Game.console.exe", {"Game.exe": "program and pack GDPC"}, True),
        ("game_0.1.console.exe", {"game_0.1.exe": "", "game_0.1.pck": ""}, True),
        ("game_0.1", {"game_0.1.pck": ""}, True),
        ("Game.exe", {"Game.exe": windows_program(b"pck", b"\0\0\0GDPC")}, True),
        ("Game_console.EXE", {"Game.exe": windows_program(b"pck", b"GDPC")}, True),
        ("Game.app/Contents/MacOS/Game", {"Game.app/Contents/Resources/Game.pck": ""}, True),
        ("Game.exe", {"Game.exe": windows_program(b"pck", bytes(16))}, False),
        ("Game.exe", {"Game.exe": windows_program(b".data", b"GDPC")}, False),
        ("Game.exe", {"Game.exe": windows_program(b"pck", b"GDPC")[:100]}, False),
        ("Game.console.exe", {"Other.pck": ""}, False),
    ],
)
def test_an_export_is_told_as_godot_finds_its_pack(tmp_path, started, files, is_godot):
    write(tmp_path, {started: ""} | files)
    game = find_game(RunSpec(str(tmp_path / started)))
    assert ("--headless" in game.commands["headless"]) == is_godot


def test_only_a_godot_game_takes_a_scene():
    with pytest.raises(InputError, match="Only a Godot game"):
        find_game(RunSpec("sim:balance", scene="res://level.tscn"))


def test_scenes_with_agents_are_found_through_scripts_classes_and_other_scenes(project):
    files = {
        "bot.gd": "class_name Bot extends TickAgent\n",
        "fast_bot.gd": "extends Bot\n",
        "fast_bot.gd.uid": "uid://fast\n",
        "bot.tscn": '[gd_scene]\n[ext_resource uid="uid://fast" path="res://moved.gd"]\n',
        "levels/spawner.gd": 'const BOT = preload("../bot.tscn")\n',
        "levels/one.tscn": '[gd_scene]\n[ext_resource path="res://levels/spawner.gd"]\n',
        "menu.gd": '# Bot.new()\nfunc go(): get_tree().change_scene_to_file("res://bot.tscn")\n',
        "menu.tscn": '[gd_scene]\n[ext_resource path="res://menu.gd"]\n',
    }
    scenes = Project(write(project, files)).scenes_with_agents()
    assert scenes == ["res://levels/one.tscn", "res://bot.tscn"]


@pytest.mark.parametrize(
    ("name", "content", "may"),
    [
        ("enemy.gd", "extends Node\n", False),
        ("enemy.gd", "var worker := Thread.new()\n", True),
        ("enemy.gd", "func _ready():\n\tResourceLoader.load_threaded_request(path)\n", True),
        ("level.tscn", '[node name="A"]\nprocess_thread_group = 2\n', True),
        ("project.godot", '3d/physics_engine="Jolt Physics"\n', True),
        ("Enemy.cs", "", True),
        ("addons/voxels/voxels.gdextension", "", True),
    ],
)
def test_a_project_that_may_use_threads_is_told_apart(project, name, content, may):
    assert Project(write(project, {name: content})).may_use_threads() == may
