"""The nodes' tools, the set-up and the Tests tab, in one editor that does not draw."""

import json
import shutil
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from processes import eventually, is_over, posix_only
from tickbridge.common.files import write_if_different
from tickbridge.running.install.resources import godot_addon_dir, sample_dir

pytestmark = posix_only

OBSERVES_AND_ACTS = """
func _observe(_writer: ObservationWriter) -> void: pass
func _act(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void: pass
"""


@pytest.fixture(scope="module")
def editor(start):
    with start() as opened:
        opened.run('EditorInterface.open_scene_from_path("res://main.tscn")')
        yield opened
        assert "SCRIPT ERROR" not in opened.log


def add_agent(editor, project, name, source):
    (project / f"{name}.gd").write_text(source)
    editor.run(f"""
        var agent := Node.new()
        agent.set_script(load("res://{name}.gd"))
        agent.name = "{name}"
        root().add_child(agent)
        agent.owner = root()
    """)


def warnings_of(editor, name):
    checks = 'load("res://addons/tickbridge/agent_checks.gd")'
    return " ".join(editor.ask(f'{checks}.find_warnings(root().get_node("{name}"))'))


def show_panel(editor):
    plugin = 'everything("EditorPlugin")[0]'
    editor.run(f"{plugin}.make_bottom_panel_item_visible(panel())")


def test_every_node_and_the_policy_has_an_icon_and_a_base_that_the_editor_knows(editor):
    classes = {
        each["class"]: each for each in editor.ask("ProjectSettings.get_global_class_list()")
    }
    helpers = {"TickPolicyLoader", "TickSensorTest", "TickTensor"}
    icons = [each["icon"] for name, each in classes.items() if name not in helpers]
    assert len(set(icons)) == len(icons) >= 12
    assert editor.ask(f"{json.dumps(icons)}.all(func(path): return load(path) is Texture2D)")
    assert (
        classes["TickCameraSensor"]["base"] == classes["TickTextureSensor"]["base"] == "TickSensor"
    )


def test_icons_turn_dark_in_a_light_theme(editor):
    brightness = 'load(TOOLS + "icons/agent.svg").get_image().get_pixel(8, 13).v'
    assert editor.ask(brightness) > 0.7
    editor.run('EditorInterface.get_editor_settings().set("interface/theme/color_preset", "Light")')
    editor.wait_for(f"{brightness} < 0.5")


@pytest.mark.parametrize(
    ("name", "setting_up", "expected"),
    [
        ("Constant", "vector_size = 2 * N # vector_size = 0\n\tdiscrete_branches = [N, 2]", ""),
        ("Computed", "vector_size = randi()\n\tdiscrete_branches.append(3)", ""),
        ("Branched", "if N:\n\t\tvector_size = 1\n\tself.continuous_actions += 1", ""),
        ("Unable", "vector_size = 2\n\t# continuous_actions = 2", "cannot act"),
        ("Blind", "vector_size = N - 3\n\tcontinuous_actions = 1", "never called"),
        ("Choiceless", "vector_size = 1\n\tdiscrete_branches = PackedInt32Array([0])", "0 choices"),
    ],
)
def test_what_a_script_sets_up_counts_and_is_never_run(editor, project, name, setting_up, expected):
    source = f'extends TickAgent\nconst N := 3\nfunc _init():\n\tprint("RAN")\n\t{setting_up}'
    add_agent(editor, project, name, source + OBSERVES_AND_ACTS)
    warnings = warnings_of(editor, name)
    assert expected in warnings if expected else not warnings
    assert "RAN" not in editor.log


@pytest.mark.parametrize("base", ["TickAgent", "TickInputAgent"])
def test_a_script_template_makes_a_sound_agent(editor, project, base):
    template = godot_addon_dir() / "editor/script_templates" / base / "tickbridge.gd"
    add_agent(editor, project, f"From{base}", template.read_text("utf-8"))
    assert not warnings_of(editor, f"From{base}")


def test_the_scene_dock_marks_an_agent_for_as_long_as_it_is_broken(editor, project):
    add_agent(editor, project, "Marked", "extends TickAgent" + OBSERVES_AND_ACTS)
    tips = "range(it.get_button_count(0)).map(func(i): return it.get_button_tooltip_text(0, i))"
    tips = f'(func(it): return str({tips})).call(scene_row("Marked"))'
    editor.wait_for(f'"cannot act" in {tips}')
    editor.run("""
        var history := EditorInterface.get_editor_undo_redo()
        history.create_action("Mend")
        history.add_do_property(root().get_node("Marked"), "vector_size", 1)
        history.add_do_property(root().get_node("Marked"), "continuous_actions", 1)
        history.commit_action()
    """)
    editor.wait_for(f'"warning" not in {tips}')


def test_a_picked_signal_is_stored_and_a_misspelt_one_is_named(editor, project):
    add_agent(editor, project, "Picky", "extends TickInputAgent")
    offered = editor.run("""
        EditorInterface.edit_node(root().get_node("Picky"))
        await root().get_tree().process_frame
        for property in everything("EditorProperty", EditorInterface.get_inspector()):
            if property.get_edited_property() == "end_signals":
                var picker: MenuButton = everything("MenuButton", property)[0]
                picker.about_to_popup.emit()
                picker.get_popup().index_pressed.emit(0)
                return range(2).map(picker.get_popup().get_item_text)
    """)
    assert offered == ["Player:arrived", "Player:strayed"]
    assert editor.ask('root().get_node("Picky").end_signals') == ["Player:arrived"]
    assert "signal" not in warnings_of(editor, "Picky")
    editor.run('root().get_node("Picky").end_signals[0] = "Player:arived"')
    assert "Did you mean 'arrived'?" in warnings_of(editor, "Picky")
    assert editor.ask('load(TOOLS + "nodes/choices.gd").list_groups(true)[""]') == ["posts"]


def test_a_policy_says_what_it_expects_and_whom_it_fits(editor, project):
    shutil.copy(sample_dir("godot/balance") / "balance.tbpolicy", project)
    for name, size in [("Fitting", 8), ("Wider", 9)]:
        source = (
            f"extends TickAgent\nfunc _init():\n\tvector_size = {size}\n\tcontinuous_actions = 2"
        )
        add_agent(editor, project, name, source + OBSERVES_AND_ACTS)
        editor.run(f'root().get_node("{name}").policy = load("res://balance.tbpolicy")')
    editor.run('EditorInterface.edit_resource(load("res://balance.tbpolicy"))')
    shown = editor.wait_for("text_of(EditorInterface.get_inspector())")
    assert "It fits Fitting." in shown
    assert "Wider: " in shown
    assert "Behavior: balance" in shown
    assert not warnings_of(editor, "Fitting")
    assert "9" in warnings_of(editor, "Wider")


@pytest.mark.parametrize("trained", ["level.tscn", "main.tscn"], ids=["instanced", "spawned"])
def test_a_policy_goes_to_an_agent_in_another_scene_and_can_be_undone(editor, project, trained):
    write_if_different(
        project / "part.tscn",
        b'[gd_scene format=3]\n[ext_resource type="Script" path="res://addons/tickbridge/'
        b'tick_input_agent.gd" id="1"]\n[node name="Part" type="Node2D"]\n'
        b'[node name="Bot" type="Node" parent="."]\nscript = ExtResource("1")\nbehavior = "part"\n',
    )
    write_if_different(
        project / "level.tscn",
        b'[gd_scene format=3]\n[ext_resource type="PackedScene" path="res://part.tscn" id="1"]\n'
        b'[node name="Level" type="Node2D"]\n'
        b'[node name="Part" parent="." instance=ExtResource("1")]\n',
    )
    holders = 'load(TOOLS + "nodes/choices.gd").list_scenes_with("res://part.tscn")'
    assert editor.wait_for(holders) == ["res://level.tscn"]
    policy = sample_dir("godot/balance") / "balance.tbpolicy"
    use = f'load(TOOLS + "nodes/policy_assignment.gd").use("{policy}", "part", "res://{trained}")'
    assert "in res://part.tscn" in editor.ask(f"await {use}")
    assert editor.ask('root().get_node("Bot").policy.resource_path').startswith("res://bots/")
    editor.run("""
        var history := EditorInterface.get_editor_undo_redo()
        history.get_history_undo_redo(history.get_object_history_id(root())).undo()
    """)
    assert editor.ask('root().get_node("Bot").policy') is None


@pytest.mark.parametrize(("way", "turns"), [("transform.x", True), ("Vector2.RIGHT", False)])
def test_a_bots_rays_turn_with_a_player_that_moves_along_its_own_axes(editor, way, turns):
    found = editor.run(f"""
        var script := GDScript.new()
        script.source_code = "extends Node2D\\nfunc thrust(): position += {way}"
        script.reload()
        var player := Node2D.new()
        player.set_script(script)
        var bot: Node = load(TOOLS + "nodes/bot_builder.gd").build(player)
        player.add_child(bot)
        var found := [bot.get_node("Rays").turns_with_agent, bot.get_node("Motion").senses_facing]
        player.free()
        return found
    """)
    assert found == [turns, turns]


def test_a_row_begins_with_what_went_wrong_and_not_with_its_path(editor):
    shorten = 'load(TOOLS + "panel/places.gd").shorten'
    assert editor.ask(f'{shorten}("res://a/b.gd:5: No node.\\nMore")') == "No node. (b.gd:5)"
    assert editor.ask(f'{shorten}("Stuck in res://a/b.tscn.")') == "Stuck in res://a/b.tscn."


def write_wheel(folder):
    """It has the real command's name and version, and none of its many dependencies."""
    start = json.dumps({"event": "start", "version": 1, "tickbridge": version("tickbridge")})
    name = f"tickbridge-{version('tickbridge')}"
    files = {
        "stand_in.py": f"def main(): print({start!r})",
        "METADATA": f"Metadata-Version: 2.1\nName: tickbridge\nVersion: {version('tickbridge')}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\ntickbridge = stand_in:main\n",
        "RECORD": "",
    }
    path = folder / f"{name}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file if file.endswith(".py") else f"{name}.dist-info/{file}", text)
    return path


def test_the_set_up_explains_what_is_missing_and_installs_only_when_told(editor, tmp_path):
    old = tmp_path / "tickbridge"
    old.write_text("#!/bin/sh\necho tickbridge 0.1.0\n")
    old.chmod(0o755)
    listed = tmp_path / "index/tickbridge"  # as if a stranger had published under the name
    listed.mkdir(parents=True)
    wheel = write_wheel(listed)
    (listed / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    path = editor.ask('OS.get_environment("PATH")')
    variables = {"PATH": tmp_path, "HOME": tmp_path, "PIP_FIND_LINKS": tmp_path}
    variables |= dict.fromkeys(["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"], listed.parent.as_uri())
    for variable, value in variables.items():
        editor.run(f'OS.set_environment("{variable}", "{value}")')
    show_panel(editor)
    said = editor.wait_for_text("which was not found")
    assert f"{old} is an earlier build" in said
    assert editor.ask('button("Install…")') is None

    (tmp_path / "python3").symlink_to(Path(sys.executable).resolve())
    editor.press("Look Again")
    environment = Path(editor.ask('load(TOOLS + "setup/programs.gd").get_own_environment()'))
    editor.press("Install…")
    editor.press("Cancel")
    assert not environment.exists()
    editor.press("Install…")
    editor.press("Install")
    assert "Locate the Command" in editor.wait_for_text("pip found no wheel")
    assert not (environment / "bin/tickbridge").exists()

    for chosen in [tmp_path / "tickbridge-0.1.0-py3-none-any.whl", wheel]:
        editor.press("Install from a Wheel…")
        editor.run(f'everything("EditorFileDialog", panel())[-1].file_selected.emit("{chosen}")')
        editor.wait_for_text("is not this addon's wheel")
    editor.press("Install")
    editor.wait_for('button("Explore") != null')
    assert (environment / "bin/tickbridge").is_file()
    shutil.rmtree(environment)
    editor.run(f'OS.set_environment("PATH", "{path}")')


def test_a_failed_test_says_why_and_closing_the_editor_ends_a_run(editor, project):
    (project / "tests").mkdir()
    (project / "tests/test_it.py").write_text(
        "import time\n"
        "def test_good(): pass\n"
        "def test_bad(): assert 'gold' == '[b]lead'\n"
        "def test_endless(): time.sleep(1000)\n"
    )
    show_panel(editor)
    editor.run('everything("PopupMenu", panel())[-1].id_pressed.emit(1)')  # Look Again
    editor.wait_for('button("Explore") != null')
    editor.run('panel().show_page("Tests")')
    editor.wait_for_text("3 tests.")
    editor.run('row("test_bad", panel()).select(0)')
    editor.press("Run Selected")
    said = editor.wait_for_text("1 failed.")
    assert "assert 'gold' == '[b]lead'" in said
    assert "tickbridge test ./tests/test_it.py::test_bad" in said
    editor.press("Open File")
    code = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"
    editor.wait_for(f"{code}.get_line({code}.get_caret_line()).begins_with('def test_bad')")

    # A command in a window that ends with a failed check, as a bug's replay does, hides nothing.
    page = 'panel().find_child("Tests", true, false)'
    editor.run(f'{page}._start_window(["test", "tests/test_it.py::test_bad"])')
    editor.wait_for_text("In the window: ")
    assert editor.ask('row("test_good", panel()) != null')

    editor.press("Run All")
    editor.wait_for_text("Running tests/test_it.py::test_endless")
    children = editor.process.children(recursive=True)
    assert children
    editor.run("root().get_tree().create_timer(0.2).timeout.connect(root().get_tree().quit)")
    eventually(lambda: is_over(editor.process), 60)
    assert all(map(is_over, children))
