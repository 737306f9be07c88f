"""What `pip install .` gives works with no checkout beside it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    assert not wheel.stem.endswith("-any"), "a wheel with C in it must name its platform"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def python(unpacked, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(unpacked)}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=unpacked.parent, env=environment, text=True).strip()


def test_the_wheel_finds_its_own_files_and_carries_no_generated_ones(unpacked):
    code = "from tickbridge.install import resources; print(resources.sample_dir('godot/balance'))"
    sample = Path(python(unpacked, "-c", code))
    assert sample.is_relative_to(unpacked)
    assert (sample / "balance.onnx").is_file()
    assert not (sample / "addons").exists()
    assert not (sample / ".godot").exists()


def test_the_wheel_installs_its_addon_and_drives_its_sample(unpacked, godot, tmp_path):
    game = shutil.copytree(unpacked / "tickbridge/_data/samples/godot/balance", tmp_path / "game")
    python(unpacked, "-m", "tickbridge", "install", game)
    options = ["--launch", game, "--policy", game / "balance.onnx", "--steps", "160", "--json"]
    assert json.loads(python(unpacked, "-m", "tickbridge", "serve", *options))["agent_steps"] >= 160


def test_the_wheel_installs_the_whole_unity_package(unpacked, tmp_path):
    (tmp_path / "ProjectSettings").mkdir()
    (tmp_path / "ProjectSettings/ProjectVersion.txt").write_text("m_EditorVersion: 2022.3.5f1\n")
    python(unpacked, "-m", "tickbridge", "install", tmp_path)
    package, source = tmp_path / "Packages/com.tickbridge.unity", ROOT / "engine_plugins/unity"
    names = [path.relative_to(source) for path in source.rglob("*")]
    assert all((package / name).exists() for name in names if name.parts[0] != "Plugins")
    assert len(list(package.glob("Plugins/*/*tickbridge.*"))) == 2, "a library and its .meta"
