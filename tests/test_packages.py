"""The release's packages, and an install from source, work with no checkout beside them."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

import tickbridge
from tickbridge.running.install.resources import copy_sample

pytestmark = pytest.mark.timeout(900)  # The first run compiles for every platform.

ROOT = Path(__file__).resolve().parent.parent
VERSION = version("tickbridge")
# Each platform's file name, what the file starts with, and where its header names the processor.
ELF, WASM, ARCHIVE = b"\x7fELF", b"\0asm", b"!<arch>\n"
MACHINES = {
    "linux-x86_64": ("lib{}.so", ELF, 18, b"\x3e\x00"),
    "linux-arm64": ("lib{}.so", ELF, 18, b"\xb7\x00"),
    "windows-x86_64": ("{}.dll", b"MZ", 120, b"PE\x00\x00\x64\x86"),
    "macos-universal": ("lib{}.dylib", b"\xca\xfe\xba\xbe", 4, b"\0\0\0\2"),
    "android-arm64": ("lib{}.so", ELF, 18, b"\xb7\x00"),
    "ios-arm64": ("lib{}.a", ARCHIVE, 68, b"__.SYMDEF"),
}
WEB = {
    "tickbridge": {"web-static": ("lib{}.a", ARCHIVE, 8, b"/ ")},
    "tickbridge_godot": dict.fromkeys(
        ["web-wasm32", "web-wasm32-threads"], ("lib{}.wasm", WASM, 11, b"dylink.0")
    ),
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = [sys.executable, ROOT / "scripts/build_release.py", "--out", folder]
    wheel, addon, unity = map(Path, subprocess.check_output(command, text=True).splitlines())
    assert sorted(folder.iterdir()) == sorted([wheel, addon, unity])
    return {"wheel": wheel, "godot": addon, "unity": unity}


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, release, tmp_path_factory):
    """A folder that pip has installed into."""
    site = tmp_path_factory.mktemp("install") / "site pâckages"
    source = release["wheel"] if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return site


def python(site, *arguments):
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(site.parent)}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=site.parent, env=environment, text=True).strip()


def assert_every_platform(folder, name):
    for platform, (file_name, magic, offset, machine) in (MACHINES | WEB[name]).items():
        library = folder / platform / file_name.format(name)
        content = library.read_bytes()
        assert content.startswith(magic), library
        assert content[offset:].startswith(machine), library


def test_the_wheel_has_both_libraries_for_every_platform(release, tmp_path):
    with zipfile.ZipFile(release["wheel"]) as archive:
        archive.extractall(tmp_path)
    assert_every_platform(tmp_path / "tickbridge/_lib", "tickbridge")
    assert_every_platform(tmp_path / "tickbridge/_lib", "tickbridge_godot")
    assert (tmp_path / f"tickbridge-{VERSION}.dist-info/licenses/LICENSE").is_file()


def test_an_install_finds_its_own_files_and_carries_no_generated_ones(installed):
    code = "from tickbridge.running.install.resources import *; print(sample_dir('godot/balance'))"
    sample = Path(python(installed, "-c", code))
    assert sample.is_relative_to(installed)
    assert (sample / "balance.onnx").is_file()
    assert not (sample / "addons").exists()
    assert not (sample / ".godot").exists()
    tags = (installed / f"tickbridge-{VERSION}.dist-info/WHEEL").read_text()
    assert ("none-any" in tags) == (len(list(installed.glob("tickbridge/_lib/*"))) > 1)


def test_an_install_plays_the_demo(installed, godot):
    summary = json.loads(python(installed, "-m", "tickbridge", "demo", "--json", "--episodes=16"))
    assert summary["behaviors"]["balance"]["mean_return"] > 90


def test_an_install_trains_without_importing_pytorch(installed, tmp_path):
    code = (
        "import sys, tickbridge\n"
        "result = tickbridge.train('sim:balance', sys.argv[1], steps=100_000)['balance']\n"
        "print(result.mean_return, 'torch' in sys.modules)"
    )
    mean_return, imported = python(installed, "-c", code, tmp_path).split()
    assert float(mean_return) > 10  # Random play gets about 2.
    assert imported == "False"


def test_an_install_puts_its_addon_into_a_game_and_playtests_it(installed, godot, tmp_path):
    game = shutil.copytree(installed / "tickbridge/_data/samples/godot/balance", tmp_path / "game")
    python(installed, "-m", "tickbridge", "install", game)
    report = tmp_path / "report.html"
    python(installed, "-m", "tickbridge", "playtest", game / "playtest.toml", "--report", report)
    assert "mean_return" in report.read_text("utf-8")


def test_an_install_puts_the_whole_unity_package_into_a_project(installed, tmp_path):
    (tmp_path / "ProjectSettings").mkdir()
    (tmp_path / "ProjectSettings/ProjectVersion.txt").write_text("m_EditorVersion: 2022.3.5f1\n")
    python(installed, "-m", "tickbridge", "install", tmp_path)
    package, source = tmp_path / "Packages/com.tickbridge.unity", ROOT / "engine_plugins/unity"
    names = [path.relative_to(source) for path in source.rglob("*")]
    assert all((package / name).exists() for name in names if name.parts[0] != "Plugins")
    libraries = list(installed.glob("tickbridge/_lib/*/[!.]*tickbridge.*"))
    libraries += installed.glob("tickbridge/_lib/*/tickbridge.dll")
    assert len(list(package.glob("Plugins/*/*tickbridge.*"))) == 2 * len(libraries)  # with .meta


def test_an_install_builds_a_missing_library_and_a_later_install_keeps_it(installed, tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    python(installed, "-m", "tickbridge", "install", tmp_path, "--platform", "web-wasm32")
    library = tmp_path / "addons/tickbridge/bin/web-wasm32/libtickbridge_godot.wasm"
    assert library.read_bytes().startswith(WASM)
    assert "up to date" in python(installed, "-m", "tickbridge", "install", tmp_path)
    assert library.exists()


def test_the_godot_zip_works_when_unpacked_over_a_project(release, godot, tmp_path):
    game = copy_sample("godot/balance", tmp_path / "game")
    with zipfile.ZipFile(release["godot"]) as archive:
        archive.extractall(game)
    addon = game / "addons/tickbridge"
    assert_every_platform(addon / "bin", "tickbridge_godot")
    assert f'version="{VERSION}"' in (addon / "plugin.cfg").read_text()
    assert (addon / "LICENSE").is_file()
    assert (addon / "editor/setup" / release["wheel"].name).is_file()
    with tickbridge.launch(game) as hub:
        assert len(hub.receive(60)["balance"]) == 16


def test_the_unity_tarball_is_a_package_with_a_meta_for_every_asset(release, tmp_path):
    with tarfile.open(release["unity"]) as archive:
        archive.extractall(tmp_path, filter="data")
    (package,) = tmp_path.iterdir()
    assert package.name == "package"
    assert json.loads((package / "package.json").read_text())["version"] == VERSION
    assert_every_platform(package / "Plugins", "tickbridge")
    seen = {path for path in package.rglob("[!.]*") if "~" not in str(path.relative_to(package))}
    assets = {path for path in seen if path.suffix != ".meta"}
    assert {Path(f"{path}.meta") for path in assets} == seen - assets
