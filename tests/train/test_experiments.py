"""What makes runs comparable: callbacks, goals, and settings that can be run again."""

import dataclasses
import json

import pytest

import tickbridge

SMALL = {"rollout": 256, "horizon": 4, "minibatch": 128}


def test_a_callback_sees_every_update_and_can_end_the_run(world, out, saved):
    seen = []

    def watch(progress):
        seen.append(progress)
        return progress.behaviors["quiz"].updates < 3

    result = tickbridge.train(world("mixed"), out, steps=100_000, callback=watch, **SMALL)["quiz"]
    assert {1, 2, 3} <= {each.behaviors["quiz"].updates for each in seen}
    assert seen[-1].steps == result.steps == saved()["steps"] < 1024
    last = json.loads(json.dumps(dataclasses.asdict(seen[-1])))["behaviors"]["quiz"]
    assert last["mean_return"] == result.mean_return
    assert last["metrics"]["entropy"] > 0
    assert result.model.exists()


def test_a_run_is_saved_when_its_callback_raises(world, out, saved):
    with pytest.raises(ZeroDivisionError):
        tickbridge.train(world("mixed"), out, steps=100_000, callback=lambda _: 1 / 0, **SMALL)
    assert 0 < saved()["steps"] < 1024
