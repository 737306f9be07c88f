"""The addon inside the editor, and in a game that the editor exports."""

import json
import platform
import re
import shutil
import subprocess

import pytest

import tickbridge
from godot.stage_tools import probe, watch
from tickbridge.install import install

PRESET = """\
[preset.0]
name="Linux"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""

[preset.0.options]
custom_template/release={template}
binary_format/architecture="{architecture}"
"""


@pytest.fixture(scope="module")
def exported(godot, stage, tmp_path_factory):
    template = godot.with_name("godot-template-release")
    if not template.exists():
        pytest.skip("there is no godot-template-release beside Godot")
    architecture = "arm64" if platform.machine() == "aarch64" else "x86_64"
    preset = PRESET.format(template=json.dumps(str(template)), architecture=architecture)
    (stage / "export_presets.cfg").write_text(preset, encoding="utf-8")
    game = tmp_path_factory.mktemp("exported") / f"stage.{architecture}"
    command = [godot, "--headless", "--path", stage, "--export-release", "Linux", game]
    subprocess.run(command, check=True, capture_output=True, timeout=170)
    return game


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


def test_a_release_export_ignores_a_waiting_hub(exported, play_alone):
    cues = {5: 'print("connected ", bridge.is_hub_connected(), " ", node("A").actions)'}
    with tickbridge.listen():
        assert "connected false 6" in play_alone([probe("A")], cues, exported)


def test_a_launched_export_keeps_its_time_step_at_one_tick_a_frame(exported, launch):
    lead = 'bridge.report_stat("lead", engine.get_process_frames() - tick)'
    rate = 'bridge.report_stat("rate", round(1 / get_physics_process_delta_time()))'
    hub = launch([probe("A")], {"A.act": [lead, rate]}, game=exported)
    watch(hub, until=200)
    assert hub.stats["lead"].least == hub.stats["lead"].greatest
    assert hub.stats["rate"].least == hub.stats["rate"].greatest == 49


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
