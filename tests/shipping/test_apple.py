"""What can be checked of the libraries for macOS and iOS on another system."""

import plistlib
import re
import subprocess
import zipfile

import pytest

from benchmarks.exporting import export
from tickbridge.running.install import install
from tickbridge_build import build

pytestmark = pytest.mark.timeout(600)  # The first run compiles.


@pytest.fixture(scope="module")
def mach_o(program):
    def describe(path, *flags):
        command = [program("llvm-objdump"), "--macho", *flags, path]
        return subprocess.check_output(command, text=True)

    return describe


@pytest.mark.parametrize(
    ("library", "symbol"),
    [("tickbridge", "_tb_tick_open"), ("tickbridge_godot", "_tickbridge_godot_init")],
)
def test_one_dylib_serves_both_processors(mach_o, library, symbol):
    dylib = build(library, "macos-universal")
    for processor in ("x86_64", "arm64"):
        assert symbol in mach_o(dylib, f"--arch={processor}", "--exports-trie")
        needed = re.findall(
            r"^\t(\S+)", mach_o(dylib, f"--arch={processor}", "--dylibs-used"), re.M
        )
        assert needed == [f"@rpath/{dylib.name}", "/usr/lib/libSystem.B.dylib"]
    # Apple's processors run no unsigned code.
    assert "LC_CODE_SIGNATURE" in mach_o(dylib, "--arch=arm64", "--private-headers")


@pytest.mark.parametrize("library", ["tickbridge", "tickbridge_godot"])
def test_every_object_in_the_archive_is_for_ios(mach_o, library):
    headers = mach_o(build(library, "ios-arm64"), "--private-headers")
    assert set(re.findall(r"^ +platform (\w+)", headers, re.M)) == {"ios"}
    assert set(re.findall(r"^MH_MAGIC_64 +(\w+)", headers, re.M)) == {"ARM64"}


def test_godots_universal_export_carries_and_signs_the_dylib(godot, mach_o, tmp_path):
    dylib = build("tickbridge_godot", "macos-universal")
    project = tmp_path / "game"
    project.mkdir()
    (project / "project.godot").write_text(
        'config_version=5\n[application]\nconfig/name="game"\n'
        "[rendering]\ntextures/vram_compression/import_etc2_astc=true\n"
    )
    install(project)
    # The exporter only copies and signs the template's program, so any Mach-O file will do.
    template = tmp_path / "macos.zip"
    info = {"CFBundleExecutable": "$binary", "CFBundleIdentifier": "$bundle_identifier"}
    with zipfile.ZipFile(template, "w") as archive:
        archive.write(dylib, "macos_template.app/Contents/MacOS/godot_macos_release.universal")
        archive.writestr("macos_template.app/Contents/Info.plist", plistlib.dumps(info))
    options = {
        "custom_template/release": str(template),
        "application/bundle_identifier": "org.example.game",
        "binary_format/architecture": "universal",
        "codesign/codesign": 1,  # Godot's own signer
    }
    messages = export(godot, project, "macOS", tmp_path / "game.app", options)
    assert "tickbridge" not in messages
    (shipped,) = (tmp_path / "game.app").rglob("*.dylib")
    for processor in ("x86_64", "arm64"):
        assert "LC_CODE_SIGNATURE" in mach_o(shipped, f"--arch={processor}", "--private-headers")
