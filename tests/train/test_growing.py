"""`--init-from` for a game that has gained sensors, values or actions."""

import dataclasses

import numpy as np
import pytest

from tickbridge import BehaviorSpec, InputError, SensorSpec
from tickbridge.train.budget import Budget
from tickbridge.train.layout_map import NEW, map_layout
from tickbridge.train.learner import Learner
from tickbridge.train.network.backend import assign, to_numpy
from tickbridge.train.settings import resolve
from tickbridge.train.steps import Steps
from tickbridge.train.transfer import take_weights


def test_a_grown_game_keeps_what_was_learned_and_learns_what_is_new(
    world, train, serve, out, tmp_path, capsys
):
    assert train(world("quiz"), 6000) == 0
    donor, game = out.rename(tmp_path / "donor"), world("grown")
    assert train(game, 512, "--init-from", donor) == 0
    gained = "the sensor 'lamp', 1 value at the end of sensor 'vector', 1 continuous action"
    assert gained in capsys.readouterr().err
    assert serve(game, out / "quiz.onnx")["quiz"] >= 1  # From nothing, it would be near 0.6.
    assert train(game, 10_000, "--resume") == 0
    assert serve(game, out / "quiz.onnx")["quiz"] > 1.35  # The best is 1.5.


def learner_of(spec, seed, **chosen):
    settings = resolve({"hidden": 16, "seed": seed, **chosen})
    return Learner(spec, settings, Budget(settings, 0))


def outputs(learner, obs):
    actor, rows = learner.actor, len(obs["own"])
    columns = {
        "action_mask": np.ones((rows, sum(actor.spec.discrete_branches)), bool),
        "memory": np.zeros((rows, actor.state_size), np.float32),
        "starts": np.arange(rows) == 0,
    }
    steps = Steps.load(obs, columns, learner.algorithm.backend)
    with steps.backend.predicting():
        mean, branches = actor.forward(steps)
        value = learner.algorithm.critic.forward(steps)
    return to_numpy(mean), [to_numpy(each) for each in branches], to_numpy(value)


def test_every_kind_of_sensor_can_grow_and_the_network_answers_as_before():
    random = np.random.default_rng(0)
    before = (
        SensorSpec("own", (4,), stack=2, labels=("x", "y")),
        SensorSpec("map", (5, 5, 2), kind="grid", labels=("wall", "coin")),
        SensorSpec("near", (3, 2), kind="buffer"),
    )
    now = (
        SensorSpec("own", (9,), stack=3, labels=("y", "z", "x")),
        SensorSpec("map", (5, 5, 3), kind="grid", labels=("wall", "lava", "coin")),
        SensorSpec("near", (3, 3), kind="buffer"),
        SensorSpec("a_clock", (40,)),
        SensorSpec("a_camera", (8, 8, 1), kind="image"),
    )
    order = (("go", "continuous", 1), ("use", "discrete", 2))
    more = (("aim", "continuous", 2), order[0], ("duck", "discrete", 2), ("use", "discrete", 3))
    old = learner_of(BehaviorSpec("b", before, 1, (2,), order), 0, memory=True)
    new = learner_of(BehaviorSpec("b", now, 3, (2, 3), more), 1, memory=True)
    obs = {s.name: random.normal(3, 2, (6, *s.shape)).astype(np.float32) for s in now}
    seen = {
        "own": obs["own"][:, [5, 3, 8, 6]],
        "map": obs["map"][..., [0, 2]],
        "near": obs["near"][..., :2].copy(),
    }
    for weight in old.actor.parameters():
        assign(weight, random.normal(0, 0.3, tuple(weight.shape)))
    old.actor.normalisers.update(seen)
    take_weights(new, old.saved(), None)
    new.actor.normalisers.measure_new(obs)

    (old_mean, (old_use,), old_value), (mean, (duck, use), value) = (
        outputs(old, seen),
        outputs(new, obs),
    )
    np.testing.assert_allclose(mean, np.pad(old_mean, ((0, 0), (2, 0))), atol=1e-4)
    np.testing.assert_allclose(np.diff(use[:, :2]), np.diff(old_use), atol=1e-4)
    np.testing.assert_allclose(value, old_value, atol=1e-4)
    np.testing.assert_allclose(np.exp(duck[:, 0]), 0.9, atol=1e-4)
    assert (np.exp(use[:, 2]) < 0.04).all()


def test_each_ray_keeps_its_values_when_a_group_is_added():
    def spec(*labels):
        rays = SensorSpec("rays", (2 * len(labels),), kind="rays", labels=labels)
        return BehaviorSpec("b", (rays,), 1)

    found = map_layout(spec("wall", "distance"), spec("wall", "foe", "distance"))
    assert found.sensors["rays"].tolist() == [0, NEW, 1, 2, NEW, 3]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"sensors": (SensorSpec("v", (2,)),)}, r"had shape \[3\] and now has \[2\]"),
        ({"sensors": (SensorSpec("w", (3,)),)}, "none of that run's sensors"),
        ({"discrete_branches": (2, 3)}, r"were \[3\] and now are \[2, 3\]"),
        ({"continuous_actions": 1}, "were 2 continuous actions"),
    ],
)
def test_a_change_that_would_have_to_be_guessed_is_refused(change, problem):
    old = BehaviorSpec("b", (SensorSpec("v", (3,)),), 2, (3,))
    with pytest.raises(InputError, match=problem):
        map_layout(old, dataclasses.replace(old, **change))
