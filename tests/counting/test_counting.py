import re
import sys
from dataclasses import replace

import pytest

from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.launcher import Relauncher, Watch, open_hub
from tickbridge.running.launcher.game import find_game
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage import Coverage
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Driver


def call(driver, node, method, *arguments):
    target = (route.ByName(name=node),)
    return driver.perform(route.CallMethod(target=target, method=method, arguments=list(arguments)))


def play_forms(run):
    with Driver(run, quiet=True) as driver:
        result = call(driver, "Forms", "play")
        driver.perform(route.Hold(device="key", name="Enter", ticks=1))
        call(driver, "Forms", "fails", 1)
    (fault,) = driver.faults
    return result, str(fault), Coverage.of(driver.hub.coverage)


@pytest.fixture(scope="module")
def run(project):
    return RunSpec(str(project), coverage=True)


@pytest.fixture(scope="module")
def played(run):
    return play_forms(run)


@pytest.fixture(scope="module")
def coverage(played):
    return played[2]


def test_every_line_and_branch_has_the_count_that_is_written_beside_it(project, coverage):
    lines, branches = {}, {}
    for number, text in enumerate((project / "forms.gd").read_text().splitlines(), 1):
        if mark := re.search(r" #= (\d+)(.*)", text):
            lines[number] = int(mark[1])
            for decision, outcomes in enumerate(mark[2].split()):
                for outcome, count in enumerate(outcomes.split(",")):
                    branches[number, decision, outcome] = int(count)
    counted = coverage.tracefile().files[project / "forms.gd"]
    assert dict(counted.lines) == lines
    assert dict(counted.branches) == branches


def test_probes_change_neither_the_play_nor_the_line_of_an_error(run, played):
    result, error, uncounted = play_forms(replace(run, coverage=False))
    assert (result, error) == played[:2]
    assert "resumed" in result
    assert "forms.gd:113" in error
    assert uncounted.totals == {}


def test_a_script_with_spaces_crlf_and_a_byte_order_mark_is_counted(project, coverage):
    assert dict(coverage.tracefile().files[project / "crlf.gd"].lines) == {2: 1, 3: 1, 4: 0}


def test_built_in_scripts_are_counted_on_the_lines_of_their_scene(project, coverage):
    scene = coverage.tracefile().files[project / "enemy.tscn"]
    assert dict(scene.functions) == {(6, "GDScript_body._ready"): 1, (14, "GDScript_gun.fire"): 0}
    assert dict(scene.lines) == {7: 1, 8: 0, 15: 0}


def test_what_never_ran_is_named(coverage):
    assert {function.id for function in coverage.unrun_functions} == {
        "res://enemy.tscn::GDScript_gun:fire",
        "res://forms.gd:Inner.Deeper.idle",
        "res://main.gd:repeat",
        "res://main.gd:crash",
    }
    assert coverage.unrun_scripts == ["res://enemy.tscn::GDScript_gun"]
    assert coverage.unseen_scenes == ["res://credits.tscn"]
    assert coverage.totals["functions"] == [14, 18]
    assert coverage.totals["scenes"] == [3, 4]


def test_a_script_that_cannot_be_read_is_named_and_not_counted(coverage):
    assert list(coverage.map.unprobed) == ["res://unreadable.gd"]
    assert "res://unreadable.gd" not in coverage.map.scripts


def test_the_dictionary_has_what_the_scripts_mention(coverage):
    mentions = coverage.map.mentions
    assert mentions.keys == ["KEY_Q"]
    assert mentions.mouse_buttons == ["MOUSE_BUTTON_RIGHT"]
    assert mentions.actions == ["ui_accept"]
    assert mentions.compared == ["Enemy", "never", "open sesame"]
    assert "word" in mentions.strings


def test_an_addon_is_counted_only_when_it_is_named(run, coverage):
    assert not any("addons" in path for path in coverage.map.scripts)
    wider = find_game(replace(run, covered_addons=["theirs"])).code_map
    assert wider.scripts.keys() - coverage.map.scripts.keys() == {"res://addons/theirs/tool.gd"}
    with pytest.raises(InputError, match=r"no addon 'thiers'.* It has: theirs\."):
        find_game(replace(run, covered_addons=["thiers"]))


def test_hits_are_those_since_the_last_ask_and_outlive_a_crash(run):
    with Driver(run, quiet=True) as driver:
        counters = driver.hub.coverage
        blocks = counters.map.functions["res://main.gd:repeat"].blocks
        counters.take_hits()
        call(driver, "Main", "repeat", 20)
        hits = counters.take_hits()
        assert (tuple(hits.counters), list(hits.times)) == (blocks, [1, 20])
        assert list(hits.buckets) == [0, 5]
        assert not len(counters.take_hits().counters)
        with pytest.raises(EngineLostError):
            call(driver, "Main", "crash")
    assert [counters.map.function_of[at].name for at in counters.take_hits().counters] == ["crash"]


def test_each_relaunch_counts_from_its_own_start(run):
    watch, totals = Watch(run, quiet=True), []
    with Relauncher() as relauncher:
        for _ in range(3):
            with open_hub(run, watch, relauncher=relauncher) as hub:
                assert relauncher.forks or sys.platform != "linux"
            totals.append(hub.coverage.totals()[hub.coverage.map.scenes["res://main.tscn"]])
    assert totals == [1, 1, 1]


def test_instances_add_up(run):
    with open_hub(replace(run, instances=2)) as hub:
        assert hub.coverage.totals()[hub.coverage.map.scenes["res://main.tscn"]] == 2


def test_a_game_without_gdscript_source_says_why_it_has_no_coverage():
    with open_hub(RunSpec("sim:balance", coverage=True)) as hub:
        assert "not a Godot project" in hub.coverage.map.why_no_code
        assert Coverage.of(hub.coverage).totals == {}
        assert not len(hub.coverage.take_hits().counters)
