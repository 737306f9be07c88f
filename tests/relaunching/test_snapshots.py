"""A game that is resumed from a snapshot plays on exactly as the original does."""

import sys
from dataclasses import replace

import psutil
import pytest

from tickbridge.errors import EngineHungError, EngineLostError
from tickbridge.running.launcher import Relauncher
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import Advance, ByName, Hold

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(scope="module")
def run(godot_project):
    game = str(godot_project("tests/relaunching/game"))
    return RunSpec(game, seed=3, allow=["programs"], coverage=True)


def play(driver):
    driver.perform(Advance(ticks=7))
    return driver.hub.call("play_on") | {"tick": driver.tick, "route": list(driver.route)}


def test_snapshots_of_snapshots_play_on_as_the_original_does(run):
    with Driver(run, quiet=True) as driver:
        unbroken = [play(driver) for _ in range(6)]
        assert driver.snapshot() is None
    assert unbroken[-1]["counts"] == [6, 8, 6]
    with Relauncher() as relauncher:
        with Driver(run, relauncher=relauncher, quiet=True) as driver:
            saved = [driver.snapshot()]
            for expected in unbroken[:2]:
                assert play(driver) == expected
                saved.append(driver.snapshot())
        for start in (2, 0, 3, 1, 4, 2):
            with Driver.resume(saved[start], quiet=True) as driver:
                assert play(driver) == unbroken[start]
                saved[start + 1 : start + 2] = [driver.snapshot()]
                assert play(driver) == unbroken[start + 1]
                counters = driver.hub.coverage
                first_block = counters.map.functions["res://main.gd:_play_on"].blocks[0]
                assert counters.totals()[first_block] == 2
        with Driver(run, relauncher=relauncher, quiet=True) as driver:
            assert play(driver) == unbroken[0]


def test_a_snapshot_outlives_its_parent_and_a_crash_and_no_process_stays(run):
    with Relauncher() as relauncher:
        with Driver(run, relauncher=relauncher, quiet=True) as driver:
            parent_process = psutil.Process(driver.hub.call("pid"))
            parent = driver.snapshot()
            play(driver)
            child_process = psutil.Process(driver.hub.call("pid"))
            child = driver.snapshot()
            parent.close()
            expected = play(driver)
            with pytest.raises(EngineLostError, match="SIGKILL"):
                driver.hub.call("crash")
        assert Driver.resume(parent) is None
        with Driver.resume(child, quiet=True) as driver:
            child.close()
            assert play(driver) == expected
        for _ in range(50):  # Each launch buries the snapshots that have ended.
            Driver(run, relauncher=relauncher, quiet=True).close()
            if not (parent_process.is_running() or child_process.is_running()):
                break
        assert not parent_process.is_running()
        assert not child_process.is_running()


def test_a_game_that_does_not_answer_has_hung_and_its_snapshot_plays_on(run):
    with Relauncher() as relauncher:
        with Driver(run, relauncher=relauncher, quiet=True) as driver:
            saved = driver.snapshot()
            with pytest.raises(EngineHungError, match="hung"):
                driver.call("stall", timeout=0.2)
        with Driver.resume(saved, quiet=True) as driver:
            assert play(driver)["counts"] == [1, 3, 1]


def test_a_game_with_a_file_open_for_writing_has_no_snapshot_and_goes_on(run):
    with Relauncher() as relauncher, Driver(run, relauncher=relauncher, quiet=True) as driver:
        driver.hub.call("open_log")
        assert driver.snapshot() is None
        assert play(driver)["counts"] == [1, 3, 1]


def test_agents_play_on_as_in_the_original(run, godot_project):
    run = replace(run, game=str(godot_project("samples/godot/balance")))

    def roll(driver, ticks):
        driver.perform(Hold(device="action", name="ui_left", ticks=ticks))
        balls = driver.find((ByName("RigidBody3D"),)).nodes
        return [driver.read((ByName(ball.path),), "position") for ball in balls]

    lengths = (3, 4, 5, 6, 200)
    with Driver(run, quiet=True) as driver:
        unbroken = [roll(driver, ticks) for ticks in lengths]
    assert unbroken[0] != unbroken[-1]
    with Relauncher() as relauncher:
        with Driver(run, relauncher=relauncher, quiet=True) as driver:
            saved = driver.snapshot()
        for ticks, expected in zip(lengths, unbroken, strict=True):
            with Driver.resume(saved, quiet=True) as driver:
                assert roll(driver, ticks) == expected
                saved = driver.snapshot()
