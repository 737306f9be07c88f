"""The package is one that Unity would accept, and `tickbridge install` puts it into a project."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from tickbridge import InputError
from tickbridge.bridge.transport.native import platform_name
from tickbridge.common.files import read_folder
from tickbridge.running.install import install, resources
from tickbridge_build import PLATFORMS
from unity.programs import ROOT, build_csharp

PACKAGE = ROOT / "engine_plugins/unity"
# Where each library is enabled: in which editor, and in which player.
LIBRARIES = {
    "linux-x86_64/libtickbridge.so": {"Editor": ("x86_64", "Linux"), "Linux64": ("x86_64", None)},
    "linux-arm64/libtickbridge.so": {"EmbeddedLinux": ("ARM64", None)},
    "windows-x86_64/tickbridge.dll": {"Editor": ("x86_64", "Windows"), "Win64": ("x86_64", None)},
    "macos-universal/libtickbridge.dylib": {
        "Editor": ("AnyCPU", "OSX"),
        "OSXUniversal": ("AnyCPU", None),
    },
    "android-arm64/libtickbridge.so": {"Android": ("ARM64", None)},
    "ios-arm64/libtickbridge.a": {"iOS": ("ARM64", None)},
    "web-static/libtickbridge.a": {"WebGL": ("AnyCPU", None)},
}


def make_project(folder, version=b"m_EditorVersion: 6000.0.23f1\n"):
    (folder / "ProjectSettings").mkdir(parents=True)
    (folder / "ProjectSettings/ProjectVersion.txt").write_bytes(version)
    (folder / "Packages").mkdir()
    (folder / "Packages/manifest.json").write_text('{"dependencies": {}}')
    return folder


def assert_every_asset_has_its_meta(package):
    paths = [path.relative_to(package) for path in package.rglob("*")]
    paths = [path for path in paths if path.name != "Samples~" and "Console~" not in path.parts]
    paths = [path for path in paths if not path.name.startswith(".")]  # Unity passes over these.
    assets = {str(path) for path in paths if path.suffix != ".meta"}
    metas = {str(path.with_suffix("")) for path in paths if path.suffix == ".meta"}
    assert metas == assets, "run scripts/write_unity_metas.py, and remove those left over"


@pytest.fixture
def every_library(tmp_path, monkeypatch):
    paths = [tmp_path / "lib" / name for name in LIBRARIES]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text(path.parent.name)
    monkeypatch.setattr(resources, "libraries", lambda _: paths)


def test_the_manifest_names_what_is_there():
    manifest = json.loads((PACKAGE / "package.json").read_bytes())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (manifest["version"], manifest["unity"]) == (project["version"], "2021.3")
    assert {"com.unity.modules.physics", "com.unity.modules.physics2d"} == set(
        manifest["dependencies"]
    )
    assert [(PACKAGE / sample["path"]).is_dir() for sample in manifest["samples"]] == [True]


def test_every_script_is_in_one_assembly_and_the_core_needs_no_engine():
    asmdefs = {path.parent: json.loads(path.read_bytes()) for path in PACKAGE.rglob("*.asmdef")}
    names = {asmdef["name"] for asmdef in asmdefs.values()}
    assert all(set(asmdef["references"]) < names for asmdef in asmdefs.values())
    assert asmdefs[PACKAGE / "Runtime/Core"]["noEngineReferences"]
    for script in PACKAGE.rglob("*.cs"):
        owners = [folder for folder in script.parents if folder in asmdefs]
        assert len(owners) == (0 if "Console~" in script.parts else 1), script


def test_each_component_has_the_name_of_its_file():
    """Otherwise Unity cannot attach it."""
    pattern = r"class (\w+) : (?:MonoBehaviour|ScriptableObject|Tick\w+)"
    found = {path: re.findall(pattern, path.read_text()) for path in PACKAGE.rglob("*.cs")}
    assert found[PACKAGE / "Runtime/Components/TickAgent.cs"]
    assert all(classes in ([], [path.stem]) for path, classes in found.items())


def test_guids_are_unique_and_those_in_scenes_never_change():
    texts = {path.name: path.read_text() for path in PACKAGE.rglob("Tick*.meta")}
    pinned = json.loads((ROOT / "tests/unity/guids.json").read_bytes())
    assert all(f"guid: {guid}\n" in texts[f"{name}.meta"] for name, guid in pinned.items())
    guids = []
    for path in PACKAGE.rglob("*.meta"):
        meta = yaml.load(path.read_text(), yaml.BaseLoader)
        assert meta["fileFormatVersion"] == "2"
        assert re.fullmatch("[0-9a-f]{32}", meta["guid"])
        assert ("folderAsset" in meta) == path.with_suffix("").is_dir()
        guids.append(meta["guid"])
    assert len(set(guids)) == len(guids)


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_library_is_enabled_on_its_platform_alone(library):
    meta = yaml.safe_load((PACKAGE / f"Plugins/{library}.meta").read_text())
    entries = meta["PluginImporter"]["platformData"]
    assert entries[0] == {"first": {"Any": None}, "second": {"enabled": 0, "settings": {}}}
    enabled = {
        next(iter(entry["first"].values())): (settings["CPU"], settings.get("OS"))
        for entry in entries
        if entry["second"]["enabled"] and (settings := entry["second"]["settings"])
    }
    assert enabled == LIBRARIES[library]


def test_the_android_library_is_marked_as_aligned():
    meta = yaml.safe_load((PACKAGE / "Plugins/android-arm64/libtickbridge.so.meta").read_text())
    assert meta["PluginImporter"]["platformData"][-1]["second"]["settings"]["Is16KbAligned"] is True


def test_every_library_that_is_built_has_import_settings():
    built = {name for name, platform in PLATFORMS.items() if "tickbridge" in platform.libraries}
    assert {library.partition("/")[0] for library in LIBRARIES} == built


def test_with_every_library_each_asset_has_its_meta(tmp_path, every_library):
    done = install(make_project(tmp_path / "game"))
    assert_every_asset_has_its_meta(done.plugin_dir)
    assert read_folder(PACKAGE).keys() < read_folder(done.plugin_dir).keys()
    assert len(done.platforms) == len(LIBRARIES)


def test_with_one_library_the_others_leave_no_meta(tmp_path, every_library, monkeypatch):
    game = make_project(tmp_path / "game")
    one = resources.libraries("tickbridge")[:1]
    monkeypatch.setattr(resources, "libraries", lambda _: one)
    assert_every_asset_has_its_meta(install(game).plugin_dir)


def test_the_command_embeds_the_package_and_touches_nothing_else(tmp_path):
    game = make_project(tmp_path / "my game ü")
    before = read_folder(game)
    command = [sys.executable, "-m", "tickbridge", "install", game]
    assert platform_name() in subprocess.check_output(command, text=True)
    package = game / "Packages" / json.loads((PACKAGE / "package.json").read_bytes())["name"]
    after = read_folder(game)
    assert {name: after[name] for name in after if package not in (game / name).parents} == before
    assert_every_asset_has_its_meta(package)
    assert "up to date" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_an_older_unity_is_refused(tmp_path, start):
    game = make_project(tmp_path / "old", start + b"m_EditorVersion: 2021.2.19f1\r\n")
    with pytest.raises(InputError, match=r"Unity 2021\.2, and tickbridge needs 2021\.3"):
        install(game)
    assert list((game / "Packages").iterdir()) == [game / "Packages/manifest.json"]
    assert install(make_project(tmp_path / "new", start + b"m_EditorVersion: 2021.3.0f1")).changed


def test_a_link_to_the_sources_is_not_written_through(tmp_path, monkeypatch):
    game = make_project(tmp_path / "game")
    (tmp_path / "sources").mkdir()
    monkeypatch.setattr(resources, "unity_package_dir", lambda: tmp_path / "sources")
    (game / "Packages/com.tickbridge.unity").symlink_to(tmp_path / "sources")
    with pytest.raises(InputError, match="own sources"):
        install(game)


def test_nothing_needs_what_il2cpp_lacks():
    """It has no code generation, and calls back only into marked static methods."""
    sources = "".join(path.read_text() for path in (PACKAGE / "Runtime").rglob("*.cs"))
    lacking = r"Reflection\.Emit|Linq\.Expressions|\bdynamic\b|MakeGeneric|ForDelegate|delegate\*"
    assert not re.findall(lacking, sources)


def test_the_layout_of_all_csharp():
    build_csharp("--style")
    for folder in (PACKAGE, ROOT / "tests", ROOT / "benchmarks"):
        for path in folder.rglob("*.cs"):
            assert max(map(len, path.read_text("utf-8").splitlines())) <= 100, path
