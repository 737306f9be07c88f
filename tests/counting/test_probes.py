import pytest

from tickbridge.running.install import install
from tickbridge.running.launcher.godot_coverage import survey_with_probes
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.rewriting.probes import place_probes
from tickbridge.running.rewriting.script import Script
from tickbridge.running.rewriting.tokens import UnreadableError

HEAL = "func heal(by):\n\tif by:\n\t\tprint(by)\n\tprint(0)\n"


def functions(source):
    return place_probes(Script(source), 0)[0].functions


def test_a_digest_follows_the_code_and_not_its_layout():
    digest = functions(HEAL)[0].digest
    moved = "var x\n\n" + HEAL.replace("\t", "  ").replace("\n", "  # why\r\n\r\n")
    assert functions(moved)[0].digest == digest
    assert functions(HEAL.replace("(0)", "(1)"))[0].digest != digest
    assert functions(HEAL.replace("\tprint(0)", "\t\tprint(0)"))[0].digest != digest


def test_functions_are_named_after_what_holds_them():
    source = (
        "@abstract func bare() -> void\n"
        "class Inner:\n"
        "\tvar size: int:\n"
        "\t\tget(): return 1\n"
        "\tfunc sort(list):\n"
        "\t\tlist.map(func named(x): return x).map(func(x): return x)\n"
    )
    assert [(each.name, each.kind) for each in functions(source)] == [
        ("Inner.size.get", "accessor"),
        ("Inner.sort", "func"),
        ("Inner.sort.<lambda 1>", "lambda"),
        ("Inner.sort.<lambda 2>", "lambda"),
    ]


def test_a_script_that_is_cut_short_anywhere_is_probed_or_refused():
    source = HEAL + "\tmatch by:\n\t\t1: f(func(): return 1 if by else 2)\n\tfor i: int in 3: pass"
    refused = 0
    for length in range(len(source)):
        try:
            functions(source[:length])
        except UnreadableError:
            refused += 1
    assert 0 < refused < len(source)


def test_a_script_with_the_counters_name_is_refused():
    with pytest.raises(UnreadableError, match="TickCounters"):
        functions("var TickCounters\n" + HEAL)


def test_a_game_with_csharp_has_only_its_scenes_counted(tmp_path):
    files = {"project.godot": "config_version=5\n", "heal.gd": HEAL, "main.tscn": ""}
    for name, text in (files | {"Game.csproj": "", "Player.cs": ""}).items():
        (tmp_path / name).write_text(text)
    install(tmp_path)
    code_map, _ = survey_with_probes(Project(tmp_path), (), ())
    assert "C#" in code_map.why_no_code
    assert (code_map.scripts, code_map.scenes) == ({}, {"res://main.tscn": 0})
