"""`install` over an earlier install loses nothing, in Godot and in Unity."""

import json
import shutil
from types import SimpleNamespace

import pytest

from tickbridge.cli.main import main
from tickbridge.common.files import read_folder
from tickbridge.errors import InputError
from tickbridge.running.install import install, resources
from tickbridge.running.install.manifest import ANY_CONTENT, MANIFEST_FILE, Manifest
from tickbridge_build import PLATFORMS, stamp_of

ENGINES = {
    "godot": ("project.godot", "addons/tickbridge", "bin", "tickbridge_godot", ".uid"),
    "unity": (
        "ProjectSettings/ProjectVersion.txt",
        "Packages/com.tickbridge.unity",
        "Plugins",
        "tickbridge",
        ".meta",
    ),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture(params=ENGINES)
def game(request, tmp_path, monkeypatch):
    """`game.offer(sources, platforms, version)` sets what tickbridge has to install."""
    marker, plugin, library_folder, name, sidecar = ENGINES[request.param]
    project, package = tmp_path / "my game", tmp_path / "package"
    write(project, {marker: b""})
    monkeypatch.setattr(resources, "_PACKAGE", package)
    monkeypatch.setattr(resources, "godot_addon_dir", lambda: package / "sources")
    monkeypatch.setattr(resources, "unity_package_dir", lambda: package / "sources")

    def library(platform):
        return f"{library_folder}/{platform}/{PLATFORMS[platform].file_name.format(name)}"

    def offer(sources, platforms=("linux-x86_64",), version="1"):
        shutil.rmtree(package, ignore_errors=True)
        write(package / "sources", {"plugin.txt": b"", **sources})
        for platform in platforms:
            built = package / "_lib" / library(platform).partition("/")[2]
            write(
                built.parent, {built.name: version.encode(), stamp_of(built).name: version.encode()}
            )

    return SimpleNamespace(
        engine=request.param,
        project=project,
        plugin=project / plugin,
        sidecar=sidecar,
        library=library,
        offer=offer,
    )


def test_only_what_an_earlier_install_wrote_is_removed(game):
    game.offer({"a.txt": b"1", "old/gone.txt": b"1", "mixed/gone.txt": b"1"})
    install(game.project)
    mine = {"mine.txt": b"mine", "mixed/mine.txt": b"mine", f"a.txt{game.sidecar}": b"id"}
    write(game.plugin, {**mine, f"old/gone.txt{game.sidecar}": b"id"})
    (game.plugin / "empty").mkdir()
    game.offer({"a.txt": b"2"})
    done = install(game.project)
    assert read_folder(game.plugin).items() >= {**mine, "a.txt": b"2"}.items()
    gone = {"old/gone.txt", f"old/gone.txt{game.sidecar}", "mixed/gone.txt"}
    assert set(done.removed) == {game.plugin / name for name in gone}
    assert not (game.plugin / "old").exists()
    assert (game.plugin / "empty").is_dir()
    assert not done.backups
    assert install(game.project).changed == ()


def test_each_edit_is_kept_and_the_command_says_where(game, capsys):
    game.offer({"a.txt": b"1", "gone.txt": b"1"})
    install(game.project)
    edits = {"a.txt": b"edited", "gone.txt": b"edited too", "new.txt": b"mine, with our name"}
    write(game.plugin, edits)
    game.offer({"a.txt": b"1", "new.txt": b"2"})
    assert main(["install", str(game.project)]) == 0
    copies = game.project / "tickbridge-backups/1" / game.plugin.relative_to(game.project)
    assert read_folder(copies) == edits
    said = capsys.readouterr().out
    assert all(str(copies / name) in said for name in edits)
    assert (game.project / "tickbridge-backups/.gdignore").exists()

    write(game.plugin, {"a.txt": b"edited again"})
    assert install(game.project).backups[game.plugin / "a.txt"].read_bytes() == b"edited again"
    assert read_folder(copies) == edits


def test_gits_line_endings_are_no_edit(game):
    game.offer({"a.txt": b"1\n"})
    install(game.project)
    write(game.plugin, {"a.txt": b"1\r\n"})
    assert install(game.project).changed == ()
    game.offer({"a.txt": b"2\n"})
    assert not install(game.project).backups


def test_another_platforms_library_stays_with_a_warning_once_it_is_of_another_version(game):
    meta = f"{game.library('windows-x86_64')}{game.sidecar}"
    game.offer({meta: b"settings"}, ["linux-x86_64", "windows-x86_64"])
    install(game.project)
    before = read_folder(game.plugin)
    game.offer({meta: b"settings"})
    done = install(game.project)
    assert (done.platforms, done.warnings) == (("linux-x86_64", "windows-x86_64"), ())
    assert read_folder(game.plugin).keys() == before.keys()

    game.offer({meta: b"settings"}, version="2")
    for _ in range(2):
        done = install(game.project)
        (warning,) = done.warnings
        assert str(game.plugin / game.library("windows-x86_64")) in warning
        assert warning.endswith("--platform windows")
        assert done.platforms == ("linux-x86_64",)
        assert read_folder(game.plugin).keys() == before.keys()


def test_a_library_that_was_put_there_by_hand_stays(game):
    game.offer({})
    install(game.project)
    write(game.plugin, {game.library("android-arm64"): b"from elsewhere"})
    assert "another version" in install(game.project).warnings[0]
    assert (game.plugin / game.library("android-arm64")).exists()


def test_a_plugin_with_no_manifest_is_upgraded_and_every_byte_is_kept(game):
    thin = game.library("macos-universal").replace("universal", "arm64")
    replaced = {"a.txt": b"0", "b.txt": b"edited", game.library("linux-x86_64"): b"0"}
    kept = {"same.txt": b"1", "gone.txt": b"0", "mine.txt": b"mine", thin: b"0"}
    write(game.plugin, replaced | kept)
    game.offer({"a.txt": b"1", "b.txt": b"1", "same.txt": b"1"})
    done = install(game.project)
    copies = game.project / "tickbridge-backups/1" / game.plugin.relative_to(game.project)
    assert read_folder(copies) == replaced
    assert read_folder(game.plugin).items() >= (kept | {"a.txt": b"1", "b.txt": b"1"}).items()
    library, unknown = done.warnings
    assert str(game.plugin / thin) in library
    assert "them: gone.txt, mine.txt. Delete" in unknown
    assert install(game.project).warnings == (library,)


@pytest.mark.parametrize(
    "damage", [b"<<<<<<< HEAD\n", b"[]", b'{"format": 1, "files": 3}', b"\xff"]
)
def test_a_damaged_manifest_costs_nothing(game, damage):
    game.offer({"a.txt": b"1", "gone.txt": b"1"})
    install(game.project)
    write(game.plugin, {MANIFEST_FILE: damage})
    game.offer({"a.txt": b"2"})
    done = install(game.project)
    assert done.removed == ()
    assert done.backups[game.plugin / "a.txt"].read_bytes() == b"1"


def test_a_manifest_cannot_reach_outside_its_folder_or_be_of_a_later_format(game):
    game.offer({})
    write(game.project, {"save.dat": b"mine"})
    names = ["../../save.dat", str(game.project / "save.dat")]
    write(game.plugin, {MANIFEST_FILE: Manifest(dict.fromkeys(names, ANY_CONTENT)).to_bytes()})
    assert install(game.project).removed == ()
    write(game.plugin, {MANIFEST_FILE: json.dumps({"format": 2}).encode()})
    with pytest.raises(InputError, match="later tickbridge"):
        install(game.project)


def test_a_platform_that_cannot_be_had_is_refused_with_the_cure(game, monkeypatch):
    game.offer({})
    with pytest.raises(InputError, match="one of linux, windows, macos, android, ios, web"):
        install(game.project, ["switch"])
    monkeypatch.setattr("tickbridge_build.zig.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"pip install ziglang && tickbridge install .* web$"):
        install(game.project, ["web"])
    assert not game.plugin.exists()
