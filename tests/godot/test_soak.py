"""A short run of the soak benchmark, in the simulator and in Godot."""

import pytest

import tickbridge
from benchmarks import churn
from benchmarks.parts.soak import soak


@pytest.mark.parametrize("engine", ["simulator", "godot"])
def test_agents_come_and_go_with_no_step_lost_and_nothing_growing(engine, request):
    game = churn.SIMULATOR
    if engine == "godot":
        game = request.getfixturevalue("godot_project")("benchmarks/godot/churn")
    first, *_, last = soak(game, 15_000)
    assert last["agents"] - first["agents"] > 500
    for side in ("hub", "engine"):
        assert last[f"{side} descriptors"] <= first[f"{side} descriptors"]
        assert last[f"{side} KiB"] - first[f"{side} KiB"] < 1024


def test_the_soak_notices_a_step_that_it_did_not_see():
    with tickbridge.launch(churn.SIMULATOR) as hub:
        ledger = churn.Ledger(hub)
        ledger.exchange()
        hub.receive()
        hub.send({churn.BEHAVIOR: tickbridge.Actions(heuristic=True)})
        with pytest.raises(churn.StepError, match="Exchange 1, deciding rows"):
            ledger.exchange()
