"""From a game to a found bug and a trained bot, with the real pointer in the drawn editor."""

import shutil
import sys

import pytest

from processes import eventually, is_over
from tickbridge.running.launcher.display import VirtualDisplay

pytestmark = [
    pytest.mark.skipif(
        sys.platform != "linux" or not (shutil.which("Xvfb") and shutil.which("xdotool")),
        reason="needs Xvfb and xdotool",
    ),
    pytest.mark.timeout(900),
]

BOT = 'root().get_node("Player/Bot")'


@pytest.fixture
def editor(start):
    display = VirtualDisplay()
    try:
        with start(**display.environment) as opened:
            yield opened
            assert "SCRIPT ERROR" not in opened.log
    finally:
        display.stop()


def test_a_person_finds_a_bug_and_trains_a_bot(editor, project):
    editor.run('EditorInterface.open_scene_from_path("res://main.tscn")')
    editor.wait_for("await has_started()")
    editor.click("tickbridge")
    assert editor.ask("panel().is_visible_in_tree()")
    editor.click("Explore")
    editor.wait_for('row("queue_free", panel()) != null')
    editor.click("Stop")
    editor.wait_for('button("Save as Test") != null')
    editor.click("queue_free")
    code = "EditorInterface.get_script_editor().get_current_editor().get_base_editor()"
    assert editor.ask(f"{code}.get_line({code}.get_caret_line())") == "\tpurse.queue_free()"

    editor.click("Save as Test")
    editor.wait_for_text("Saved as tests/")
    (saved,) = (project / "tests").glob("test_*.py")
    assert 'open_game(".."' in saved.read_text("utf-8")

    editor.click("Player", button=3)
    editor.click("Add a Bot to This Node…")
    for choice in ["Add a Signal That Pays", "Player:arrived"]:
        editor.click(choice)
    for choice in ["Add a Signal That Ends It", "Player:arrived", "Add Bot"]:
        editor.click(choice)
    assert editor.ask(f"{BOT}.reward_signals") == {"Player:arrived": 1}
    assert editor.ask(f'{BOT}.get_node("Rays").detectable_groups') == ["posts"]

    editor.click("Train")
    assert "tickbridge train . --scene res://main.tscn" in editor.wait_for_text("steps and")
    editor.click("Stop")
    editor.click("Use This Policy")
    editor.wait_for_text("now plays")
    assert editor.ask(f"{BOT}.policy.resource_path") == "res://bots/player_bot.tbpolicy"
    editor.run("""
        var history := EditorInterface.get_editor_undo_redo()
        history.get_history_undo_redo(history.get_object_history_id(root())).undo()
    """)
    assert editor.ask(f"{BOT}.policy") is None

    editor.click("Resume")
    editor.wait_for_text("steps and")
    children = editor.process.children(recursive=True)
    editor.process.kill()
    eventually(lambda: all(map(is_over, children)), 120)
