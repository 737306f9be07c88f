"""What the rewrite does to a script's text, and to a project's cache. No Godot runs here."""

import os
import random
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tickbridge.running.launcher.godot import rewrite_scripts
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.rewriting import repeatable
from tickbridge.running.rewriting.audit import audit
from tickbridge.running.rewriting.rules import Replace, WrapArgument
from tickbridge.running.rewriting.script import Script
from tickbridge.running.rewriting.survey import rewrite_script
from tickbridge.running.rewriting.tokens import UnreadableError

SAMPLE = Path(__file__).parents[1] / "godot/rewritten/main.gd"
GUARD = "res://guard.gd"
RULES = (
    Replace("OS", "execute", GUARD),
    WrapArgument("FileAccess", "open", 0, GUARD, "path"),
    WrapArgument(None, "save_png", 0, GUARD, "path"),
    *repeatable.RULES,
)


def rewrite(source, own_names=()):
    """With each stand-in shortened to its file's name."""
    rewritten = rewrite_script(Script(source), RULES, set(own_names))
    assert rewritten.count("\n") == source.count("\n")
    return re.sub(r'preload\("res://[\w/]*?(\w+)\.gd"\)', r"\1", rewritten)


@pytest.mark.parametrize(
    "source",
    [
        "# randomize()",
        'var a = "Time.get_ticks_msec()" + \'randomize()\' + r"\\" randomize()"',
        'var a = """\n" randomize() ""\n"""',
        "func randomize():\n\tpass",
        "func f(Time):\n\treturn Time.get_ticks_msec()",
        "func f():\n\tvar Time = Fake.new()\n\tif true:\n\t\tTime.get_ticks_msec()",
        "func f():\n\tfor Time in clocks:\n\t\tTime.get_ticks_msec()",
        "var a = game.Time.get_ticks_msec()",
        "var a = $Hud/Time.get_ticks_msec() + %Time.get_ticks_msec()",
        "func f():\n\tg()\n\t%Input.mouse_mode = 1",
        "@export var randomize := true\nfunc f():\n\treturn randomize",
        "enum Order {fixed, randomize}",
        "var a = {randomize = true}\nvar b = a.randomize",
        "var a := deck.randomize()\nvar b = [\n\tdeck.randomize(),\n]",
        "func f():\n\tdeck.randomize(5)",
        "func f():\n\trandomize()  # tickbridge: ignore\r\n",
        "var a = Time.get_datetime_dict_from_unix_time(0)",
    ],
)
def test_what_only_looks_like_godots_own_is_left_alone(source):
    assert rewrite(source) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\ufeffvar a = Time.get_ticks_msec\r\n", "\ufeffvar a = clock.get_ticks_msec\r\n"),
        ("var a = 5 %Time.get_ticks_msec()", "var a = 5 %clock.get_ticks_msec()"),
        ("var a = (Time\n\t.get_ticks_msec())", "var a = (clock\n\t.get_ticks_msec())"),
        (
            "func f(Time): pass\nfunc g(): Time.get_ticks_msec()",
            "func f(Time): pass\nfunc g(): clock.get_ticks_msec()",
        ),
        ("a = Time.get_ticks_msec() / 9 % 2", "a = clock.TickSinceReset.get_ticks_msec() / 9 % 2"),
        ("a = Time.get_ticks_msec() + b % 2", "a = clock.get_ticks_msec() + b % 2"),
        ("a = sin(Time.get_ticks_msec() - b)", "a = sin(clock.get_ticks_msec() - b)"),
        ("if a: b[0].randomize()", "if a: b[0].randomize(); chance.reseed(b[0])"),
        ("f(func(): a.randomize(), 1)", "f(func(): a.randomize(); chance.reseed(a), 1)"),
        ("f().randomize()", "receiver.hold(f()).randomize(); chance.reseed(receiver.take())"),
        ("OS.execute(a, [])  # tickbridge: ignore", "guard.execute(a, [])  # tickbridge: ignore"),
        ("FileAccess.open(f(a, b) + c, 1)", "FileAccess.open(guard.path(f(a, b) + c), 1)"),
        (
            "FileAccess.open(\n\ta,  # b\n\t1,\n)",
            "FileAccess.open(\n\tguard.path(a),  # b\n\t1,\n)",
        ),
        ("return (a).b.save_png(c)", "return (a).b.save_png(guard.path(c, (a).b))"),
        ("f().save_png(c)", "f().save_png(guard.path(c, null))"),
        ("static func f(): save_png(c)", "static func f(): save_png(guard.path(c, null))"),
        (
            "a.save_png(get_local_mouse_position())",
            "a.save_png(guard.path(mouse.in_item(get_local_mouse_position(), self), a))",
        ),
    ],
)
def test_godots_own_is_sent_to_its_stand_in(source, expected):
    assert rewrite(source) == expected


def test_a_method_that_the_game_has_too_is_rewritten_only_where_it_is_godots():
    own = "var a := board.get_mouse_position() + get_mouse_position()"
    assert rewrite(own, ["get_mouse_position"]) == own
    for godots in ("get_viewport()", "view"):
        source = f"var view: SubViewport\nvar a = {godots}.get_mouse_position()"
        assert "mouse.in_viewport" in rewrite(source, ["get_mouse_position"])


def test_any_text_is_rewritten_on_its_own_lines_or_refused():
    """Scripts are launched half written, and Godot must be the one to complain."""
    words = re.findall(r"\w+|.", SAMPLE.read_text(), re.S)
    chance = random.Random(1)
    read = 0
    for _ in range(300):
        start = chance.randrange(len(words))
        mangled = [word for word in words[start : start + 30] if chance.random() < 0.9]
        try:
            audit("res://a.gd", Script("".join(mangled)))
        except UnreadableError:
            continue
        rewrite("".join(mangled))
        read += 1
    assert read > 50


@pytest.fixture
def project(tmp_path):
    (tmp_path / "addons/tickbridge/launched").mkdir(parents=True)
    (tmp_path / "addons/tickbridge/tickbridge.gdextension").touch()
    (tmp_path / "addons/tickbridge/launched/overlay.gd").write_text("var a = Time.get_ticks_usec()")
    (tmp_path / "project.godot").write_text('[autoload]\nTickBridge="*res://bridge.gd"\n')
    return tmp_path


def packed(project):
    manifest = rewrite_scripts(Project(project)).manifest
    with zipfile.ZipFile(manifest.with_suffix(".zip")) as pack:
        return {name: pack.read(name).decode() for name in pack.namelist()}


def test_a_game_with_nothing_to_rewrite_gets_no_overlay(project):
    (project / "plain.gd").write_text("extends Node\nvar a = randf\n")
    assert rewrite_scripts(Project(project)).environment == {"TICKBRIDGE_REWRITE": ""}


def test_an_edit_is_seen_though_it_keeps_the_files_size_and_time(project):
    script = project / "é.gd"
    script.write_text("var a = Time.get_ticks_msec()")
    status = script.stat()
    first = rewrite_scripts(Project(project)).manifest
    script.write_text("var b = Time.get_ticks_msec()")
    os.utime(script, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert packed(project)["é.gd"].startswith("var b")
    assert first.with_suffix(".zip").exists()  # A game may be running on it.


def test_a_method_that_one_script_gains_changes_what_another_becomes(project):
    (project / "a.gd").write_text("var a = Time.get_ticks_msec()\nvar b = c.get_mouse_position()")
    assert "in_viewport" in packed(project)["a.gd"]
    (project / "b.gd").write_text("func get_mouse_position(): pass")
    assert "in_viewport" not in packed(project)["a.gd"]
    (project / "b.gd").unlink()
    assert "in_viewport" in packed(project)["a.gd"]


def test_launches_at_once_and_a_damaged_cache_give_the_same_overlay(project):
    (project / "a.gd").write_text("var a = Time.get_ticks_msec()")
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(packed, [project] * 4)
    for path in (project / ".godot/tickbridge").glob("*.survey"):
        path.write_bytes(b"\xc1")
    assert [*others, packed(project)] == [first] * 4


def test_a_script_that_cannot_be_read_is_named_and_the_others_are_rewritten(project, caplog):
    (project / "a.gd").write_text("var a = Time.get_ticks_msec()")
    (project / "b.gd").write_text("\nvar a = (Time.get_ticks_msec()")
    assert list(packed(project)) == ["a.gd"]
    assert re.search(r"res://b.gd runs without the rewrite.*line 2 never closes", caplog.text)


def test_only_the_scripts_in_a_scene_are_changed(project):
    label = '[node name="A"]\ntext = "\nscript/source = \\"randomize()\\""\n'
    script = '[sub_resource type="GDScript" id="1"]\nscript/source = "var a = {}.get_ticks_msec"\n'
    (project / "a.tscn").write_text(script.format("Time") + label)
    clock = 'preload(\\"res://addons/tickbridge/launched/clock.gd\\")'
    assert packed(project) == {"a.tscn": script.format(clock) + label}


def test_an_addon_from_before_the_rewrite_is_told_to_be_installed_again(project, caplog):
    (project / "addons/tickbridge/launched/overlay.gd").unlink()
    assert list(rewrite_scripts(Project(project)).untouched) == ["res://"]
    assert "tickbridge install" in caplog.text
