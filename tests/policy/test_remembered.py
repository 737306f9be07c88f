"""The settings that a policy remembers, from the game to its file and back."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

from policy.support import batch_of, graph, spec_of
from threaded import PATIENCE, running
from tickbridge import Actions, InputError, load_policy
from tickbridge.export import export_policy
from tickbridge.policy.changes import setting_changes
from tickbridge.policy.exported import PolicyFile
from tickbridge.policy.metadata import write_metadata
from tickbridge.policy.notes import HEADER, seal, with_notes
from tickbridge.sim import Agents, World

TRAINED = replace(spec_of(1, x=1), settings=(("x.length", "200"), ("decision_period", "4")))
CHANGED = replace(TRAINED, settings=(("x.length", "50"), ("decision_period", "4")))
SENTENCE = "trained: x.length was 200 and is now 50. "


class Still(Agents):
    actions = 0

    def observe(self, agents):
        return {"x": np.ones((len(agents), 1))}

    def act(self, agents, continuous, discrete):
        self.actions += int((continuous == -1).sum())


@pytest.fixture
def model():
    model = graph("(float[B,1] x) => (float[B,1] y) { y = Neg(x) }")
    write_metadata(model, TRAINED)
    return model


def test_the_hub_learns_every_value_that_agents_join_with():
    def build(world):
        agents = Still(world, replace(TRAINED, settings=(("x.length", "200"),)))
        agents.spawn(2, decision_period=4)
        world.on_tick.append(lambda: world.ticks == 1 and agents.spawn(decision_period=2))

    with running(build) as (hub, _):
        for _ in range(2):
            hub.receive(PATIENCE)
            hub.send({"agent": Actions(heuristic=True)})
        assert set(hub.behaviors["agent"].settings) == {*TRAINED.settings, ("decision_period", "2")}


@pytest.mark.parametrize(
    ("values", "said"),
    [([], ""), (["1", "2"], "a was 1 or 2 and is now 3"), (["1", "3"], ""), (list("12456"), "")],
)
def test_a_value_differs_unless_it_was_met_in_training_or_many_were(values, said):
    trained = replace(TRAINED, settings=tuple(("a", value) for value in values))
    changes = setting_changes(trained, replace(TRAINED, settings=(("a", "3"), ("b", "1"))))
    assert changes.partition(": ")[2].partition(". ")[0] == said


@pytest.mark.parametrize("suffix", [".onnx", ".tbpolicy"])
def test_a_served_policy_names_what_changed(model, suffix, tmp_path, caplog):
    path = tmp_path / f"bot{suffix}"
    # An export for the changed game still remembers what the model learned with.
    data = model.SerializeToString() if suffix == ".onnx" else export_policy(model, CHANGED)
    assert caplog.text.count(SENTENCE) == (suffix == ".tbpolicy")
    path.write_bytes(data)
    caplog.clear()
    load_policy(path, TRAINED)
    assert not caplog.text
    load_policy(path, CHANGED)
    assert caplog.text.count(SENTENCE) == 1


@pytest.mark.parametrize("remembers", [True, False])
def test_a_crowd_in_a_changed_game_warns_once_and_plays_on(model, remembers, tmp_path, capsys):
    if not remembers:
        del model.metadata_props[:]
    path = tmp_path / "bot.tbpolicy"
    path.write_bytes(export_policy(model, replace(TRAINED, settings=())))
    with World("nobody-listens") as world:
        agents = Still(world, CHANGED)
        agents.spawn(5, decision_period=4, policy=path)
        for _ in range(8):
            world.step()
    assert agents.actions == 10
    assert capsys.readouterr().err.count(SENTENCE) == remembers


def test_joined_sensors_keep_the_order_that_they_were_trained_in(tmp_path):
    trained = spec_of(2, a=1, b=1)
    model = graph("(float[B,2] both) => (float[B,2] y) { y = Identity(both) }")
    write_metadata(model, trained)
    onnx.save(model, tmp_path / "bot.onnx")
    swapped = spec_of(2, b=1, a=1)
    (tmp_path / "bot.tbpolicy").write_bytes(export_policy(model, swapped))
    for path in tmp_path.iterdir():
        actions = load_policy(path, swapped).act(batch_of(swapped, 1, a=[[1]], b=[[2]]))
        assert actions.continuous.tolist() == [[1, 2]]


def test_notes_are_added_and_replaced_and_damaged_ones_are_refused(model):
    data = with_notes(export_policy(model, TRAINED), {"a": b"1234", "b": b""})
    file = PolicyFile(Path(), with_notes(data, {"a": b"\0\1\2"}))
    assert (file.notes["a"], file.notes["b"]) == (b"\0\1\2", b"")
    assert file.spec.settings == TRAINED.settings
    body = data[HEADER.size :]
    for damaged in (body[:-4], body[:-12] + body[-8:], body.replace(b"1234\0", b"12345")):
        with pytest.raises(InputError, match="do not add up"):
            PolicyFile(Path(), seal(damaged, 2))
