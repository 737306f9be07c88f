"""The addon inside the editor."""

import re
import shutil
import subprocess
from pathlib import Path

from tickbridge.running.install import install
from tickbridge.running.install.resources import copy_sample


def test_the_inspector_warns_of_a_badly_set_up_agent_only(godot, stage):
    command = [godot, "--headless", "--editor", "--path", stage, "--", "inspect"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=170)
    lines = done.stdout.splitlines()
    blind = " ".join(line for line in lines if line.startswith("inspector Blind"))
    assert "`_observe` is never called" in blind
    assert "cannot act" in blind
    assert not [line for line in lines if line.startswith("inspector Sound") and "`" in line]
    assert "channel default" in lines
    assert "SCRIPT ERROR" not in done.stderr


def test_the_addon_compiles_beside_global_classes_that_have_its_own_names(godot, stage, tmp_path):
    shutil.copytree(stage / "addons", tmp_path / "addons")
    scripts = sorted((tmp_path / "addons").rglob("*.gd"))
    sources = "".join(script.read_text(encoding="utf-8") for script in scripts)
    names = set(
        re.findall(r"^(?:class|enum|const) ((?!Tick|GodotRl)[A-Z][a-z]\w*)", sources, re.MULTILINE)
    )
    assert "Mode" in names
    for name in names:
        (tmp_path / f"{name}.gd").write_text(f"class_name {name}\nextends Node\n", encoding="utf-8")
    loads = [f'\tload("res://{script.relative_to(tmp_path).as_posix()}")' for script in scripts]
    lines = ["extends SceneTree", "func _initialize():", *loads, '\tprint("loaded")', "\tquit()"]
    (tmp_path / "load_all.gd").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "project.godot").write_text("config_version=5\n", encoding="utf-8")
    install(tmp_path)
    for flags in [["--import"], ["--script", "load_all.gd"]]:
        command = [godot, "--headless", "--path", tmp_path, *flags]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "loaded" in done.stdout
    assert "SCRIPT ERROR" not in done.stderr, done.stderr


def test_the_editor_lists_a_policy_and_warns_when_it_no_longer_fits(godot, tmp_path):
    project = copy_sample("godot/balance", tmp_path)
    shutil.copy(Path(__file__).parent.parent / "shipping/editor_probe.gd", project)
    with (project / "project.godot").open("a") as settings:
        settings.write('\n[autoload]\nProbe="*res://editor_probe.gd"\n')
    install(project)
    command = [godot, "--headless", "--editor", "--path", project]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=170)
    said = dict(re.findall(r"^(\w+): (.*)", done.stdout, re.MULTILINE))
    assert "ERROR" not in done.stderr
    assert said["listed"] == "true"
    assert said["summary"].startswith("Behavior: balance, Continuous actions: 2")
    assert said["fitting"] == ""
    assert re.search(r"vector.*8.*9|vector.*9.*8", said["changed"])
    assert "damaged" in said["damaged"]
