"""`tickbridge inspect` on simulated games whose flaws are known."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tickbridge.cli.main import main
from tickbridge.testing.inspection.timing import Stopwatch, TickTime

WORLD = Path(__file__).with_name("flawed_world.py")


@pytest.fixture
def inspect(capsys):
    def run(flaw, *flags, status=0):
        assert main(["inspect", f"sim:{WORLD}?flaw={flaw}", "--json", *map(str, flags)]) == status
        return json.loads(capsys.readouterr().out)

    return run


def found(report):
    return {(f["kind"], f["sensor"]): f["indices"] for f in report["findings"]}


def test_a_sound_game_gets_its_specs_and_ranges_and_no_findings(inspect):
    report = inspect("none")
    behavior = report["behaviors"]["flawed"]
    assert report["findings"] == []
    assert (report["exchanges"], behavior["agents"], behavior["agent_steps"]) == (300, 2, 600)
    assert (behavior["continuous_actions"], behavior["discrete_branches"]) == (1, [3])
    assert (behavior["terminated"], behavior["truncated"]) == (0, 10)
    assert behavior["mean_return"] == 12.5
    assert behavior["rewards"] == {"count": 598, "nonzero": 598, "least": 0.25, "greatest": 0.25}
    vector, eye = behavior["sensors"]["vector"], behavior["sensors"]["eye"]
    assert (vector["shape"], vector["stack"], vector["constant_values"]) == ([12], 2, 0)
    assert -1 <= vector["least"] < -0.99
    assert 0.99 < vector["greatest"] <= 1
    assert (eye["least"], eye["greatest"], eye["constant_values"]) == (0, 1, 8 * 16 * 3 - 1)


def test_constant_and_unnormalised_values_and_missing_rewards_are_warnings(inspect):
    # The zeros that pad the stack must not hide the constant values.
    assert found(inspect("values", "--steps", 100)) == {
        ("constant", "vector"): [0, 1, 4],
        ("unnormalised", "vector"): [5],
        ("constant", "map"): [1],
        ("constant", "eye"): [0, 1, 2],
        ("no_reward", None): [],
    }


def test_the_text_names_the_specs_the_places_and_the_parts_of_a_tick(capsys):
    assert main(["inspect", f"sim:{WORLD}?flaw=values", "--steps", "40"]) == 0
    text = capsys.readouterr().out
    assert "sensor 'vector' is constant at index 0-1, 4." in text
    assert "sensor 'eye' is constant, always 0." in text
    for word in ("[8, 16, 3]", "branches [3]", "sensor flawed/map", "transport", "policy"):
        assert word in text


def test_a_nan_is_reported_once_and_the_rest_is_still_inspected(inspect):
    report = inspect("nan", status=1)
    (finding,) = report["findings"]
    assert (finding["kind"], finding["sensor"]) == ("non_finite", "vector")
    assert "NaN at index 2" in finding["message"]
    assert report["exchanges"] == 300


def test_a_game_that_only_writes_nans_still_gets_a_report(inspect):
    report = inspect("always_nan", "--steps", 100, status=1)
    assert set(found(report)) == {("non_finite", "vector"), ("no_decision", None)}
    assert report["behaviors"]["flawed"]["sensors"]["vector"]["least"] is None


def test_infinite_and_huge_rewards_are_flagged(inspect):
    report = inspect("rewards", "--steps", 40, status=1)
    assert set(found(report)) == {("non_finite", None), ("unnormalised", None)}


def test_a_crash_is_reported_along_with_what_came_before(inspect):
    report = inspect("crash", status=1)
    assert set(found(report)) == {("error", None)}
    assert report["exchanges"] == 21


def test_a_game_that_quits_early_has_done_no_wrong(inspect):
    report = inspect("quit")
    assert report["findings"] == []
    assert 20 <= report["exchanges"] < 30


def test_a_games_own_warning_is_a_finding(inspect):
    (finding,) = inspect("surplus", "--steps", 40)["findings"]
    assert (finding["kind"], finding["severity"]) == ("warning", "warning")
    assert "sensor 'vector'" in finding["message"]


def test_a_game_with_no_agents_is_bad_input(capsys):
    assert main(["inspect", f"sim:{WORLD}?flaw=empty", "--timeout", "5"]) == 2
    assert "error: " in capsys.readouterr().err


def test_time_is_charged_to_the_part_that_spends_it(inspect, tmp_path):
    policy = tmp_path / "slow.py"
    policy.write_text(
        "import time, tickbridge\n"
        "def act(batch):\n"
        "    time.sleep(0.006)\n"
        "    print('noise')\n"
        "    return tickbridge.Actions(heuristic=True)\n"
    )
    seconds = inspect("slow", "--steps", 60, "--policy", f"{policy}:act")["tick_seconds"]
    sensors = seconds["sensors"]["flawed"]
    # Only lower bounds hold on a loaded machine.
    assert sensors["map"] >= 0.008
    assert sensors["map"] > sensors["vector"] + sensors["eye"]
    assert seconds["game"] >= 0.003
    assert seconds["policy"] >= 0.006


def test_transport_is_the_part_of_an_engines_wait_that_the_hub_did_not_cause():
    stopwatch = Stopwatch()
    for exchange in range(20):
        # Each exchange covers two ticks, which are busy for 6 s, sense for 2 of those and wait 10.
        totals = SimpleNamespace(
            ticks=2 * exchange,
            busy_seconds=6 * exchange,
            wait_seconds=10 * exchange + 500 * (exchange > 0),
            sensor_seconds={"a": {"eye": 2 * exchange}},
        )
        stopwatch.add(totals, held_seconds=7, policy_seconds=5)
    assert stopwatch.tick_time() == TickTime(30, 2, {"a": {"eye": 1}}, transport=1.5, policy=2.5)


def test_the_sheet_shows_frames_the_right_way_up(inspect, tmp_path):
    path = tmp_path / "blåt ark.png"
    inspect("none", "--steps", 100, "--sheet", path)
    pixels = np.asarray(Image.open(path))
    black, red = ((pixels == color).all(axis=2) for color in ((0, 0, 0), (255, 0, 0)))
    # Six frames, ten times enlarged, each red in its top left corner only.
    assert red.sum() == 6 * 40 * 40
    top, left = np.argwhere(red)[0]
    assert black[top + 40, left] & black[top, left + 40]
    assert not black[top - 1, left] | black[top, left - 1]
    # The grid comes first, and its marked cell is the last of five in the top row.
    top, left = np.argwhere(black)[0]
    assert tuple(pixels[top + 16, left + 4 * 32 + 16]) == (255, 255, 255)


def test_a_sheet_replaces_only_a_sheet_and_godot_does_not_import_it(inspect, tmp_path, capsys):
    (tmp_path / "project.godot").touch()
    Image.new("RGB", (40, 40)).save(path := tmp_path / "a.png")
    mine = path.read_bytes()
    assert main(["inspect", "sim:balance", "--sheet", str(path)]) == 2
    assert (path.read_bytes(), "left as it is" in capsys.readouterr().err) == (mine, True)
    path.unlink()
    inspect("none", "--steps", 10, "--sheet", path)
    first = path.read_bytes()
    inspect("none", "--steps", 100, "--sheet", path)
    assert path.read_bytes() != first
    assert 'importer="skip"' in (tmp_path / "a.png.import").read_text()


def test_no_sheet_is_written_for_a_game_without_pictures(tmp_path, capsys):
    assert main(["inspect", "sim:balance", "--steps", "64", "--sheet", f"{tmp_path}/a.png"]) == 0
    assert "no camera or grid" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["--sheet", "project.godot"], "sheet.png"),
        (["--sheet", "nowhere/a.png"], "Make the folder"),
        (["--policy", "typo=random", "--steps", "1"], "['balance']"),
    ],
)
def test_bad_flags_are_refused(flags, cure, capsys):
    assert main(["inspect", "sim:balance", *flags]) == 2
    assert cure in capsys.readouterr().err
