"""Commands, parameters and stats, in real Godot."""

import re
from pathlib import Path

import numpy as np
import pytest

import tickbridge
from godot.stage_tools import node, probe, watch
from processes import eventually
from tickbridge import ArgumentError, CommandFailedError, Handle, HandleError, UnknownCommandError

HERE = Path(__file__).resolve().parent


@pytest.fixture
def hub(launch):
    return launch([node("console", "Console"), probe("A")], script_errors=True)


def test_the_manuals_tensor_store_runs_as_it_is_printed(launch):
    manual = (HERE.parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    python_half = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[-1]
    assert "stage/tensor_store.gd" in manual
    hub = launch([node("tensor_store", "Store")])
    names = {"hub": hub, "np": np, "tickbridge": tickbridge}
    exec(python_half, names)
    a = np.array([[1.0, -2.0], [-3.0, 4.0]])
    np.testing.assert_array_equal(names["result"], (0.5 * (abs(a) - a - 2) * a) @ a)
    with pytest.raises(HandleError, match="stale"):
        hub.call("read", names["d"])
    with pytest.raises(ArgumentError, match="2 columns, but b has 3 rows"):
        hub.call("matmul", names["a"], hub.call("create", np.ones((3, 1))))
    with pytest.raises(ArgumentError, match="must be of type TickTensor"):
        hub.call("create", names["a"])
    eventually(lambda: "2 x 2: [5.0, -6.0, 6.0, -4.0]" in hub.output())  # Another thread reads it.


def test_commands_are_listed_with_their_help_until_they_are_removed(hub):
    commands = hub.commands()
    assert commands["place"] == "at, cell, label, size"
    assert commands["double"] == "Doubles a number."
    hub.call("forget", "double")
    assert set(commands) - set(hub.commands()) == {"double"}
    for unregistered in ["double", "queue_free", "_echo"]:
        with pytest.raises(UnknownCommandError, match="place"):
            hub.call(unregistered)


def test_values_come_back_as_they_went(hub):
    deepest = []
    for _ in range(29):
        deepest = [deepest]
    values = [None, True, False, -(2**63), 2**63 - 1, 0.1, 1.0, float("inf"), "", "Öga 🙂"]
    values += [b"", b"\0\xff", [], {}, {"a": [1, {2: None}]}, deepest]
    for value in values:
        assert repr(hub.call("echo", value)) == repr(value)


def test_tensors_keep_their_type_shape_and_values(hub):
    whole = [np.iinfo(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
    arrays = [np.array([[t.min, 1, min(t.max, 2**63 - 1)]], t.dtype) for t in whole]
    arrays += [np.array([True, False]), np.array([["ö", ""], ["a", "bc"]]), np.array(2.5)]
    arrays += [np.arange(24, dtype=np.float32).reshape(2, 3, 4).T, np.zeros((0, 3))]
    for array in arrays:
        np.testing.assert_array_equal(hub.call("echo", array), array, strict=True)
    assert hub.call("echo", tickbridge.Tensor("x", shape=[2])).tolist() == ["x", "x"]


def test_a_tensor_reaches_a_script_spelt_out_in_row_major_order(hub):
    for tensor, values, shape in [
        (np.arange(6).reshape(2, 3).T, [0, 3, 1, 4, 2, 5], [3, 2]),
        (tickbridge.Tensor(range(6), shape=[-1, 2]), [0, 1, 2, 3, 4, 5], [3, 2]),
        (tickbridge.Tensor(np.full((2, 2), 7), compress=True), [7, 7, 7, 7], [2, 2]),
        (np.array(5), [5], []),
    ]:
        assert [part.tolist() for part in hub.call("spell_out", tensor)] == [values, shape]


def test_a_scripts_tensor_may_broadcast_or_infer_but_must_fit_its_shape(hub):
    assert hub.call("tensor", [7], [2, -1, 2]).tolist() == [[[7, 7]], [[7, 7]]]
    assert hub.call("tensor", [1, 2, 3, 4], [-1, 2]).tolist() == [[1, 2], [3, 4]]
    assert hub.call("tensor", [7], []).shape == ()
    assert hub.call("tensor", [], [0, 3]).shape == (0, 3)
    for values, shape in [
        ([1, 2, 3], [2, 2]),
        ([1, 2, 3], [-1, 2]),
        ([1, 2, 3, 4], [-1, -1]),
        ([1, 2], []),
        ([], [2]),
        ([7], [1] * 9),
        ([7], [2**30, 2**30]),
        ([7], [2**14, 2**14]),
    ]:
        with pytest.raises(CommandFailedError, match="tensor"):
            hub.call("tensor", values, shape)
    assert watch(hub, until=2)["A"].ticks == [0, 1, 2]


def test_arguments_become_the_declared_types(hub):
    assert hub.call("place", [1, 2.5, 3], [4, 5]) == [[1, 2.5, 3], [4, 5], "none", 1]
    assert hub.call("place", np.ones(3), (4, 5), "x", 2) == [[1, 1, 1], [4, 5], "x", 2]
    result = hub.call("lists", [1, 2], [0.5, 3])
    assert result["counts"] == [1, 2]
    np.testing.assert_array_equal(result["weights"], np.float32([0.5, 3]), strict=True)
    assert hub.call("double", 4) == 8


def test_wrong_arguments_are_refused_and_the_game_goes_on(hub):
    for call, words in [
        (["place", [1, 2, 3]], "2 to 4 arguments, and got 1"),
        (["double", 1, 2], "1 argument, and got 2"),
        (["double", "four"], "argument 1"),
        (["place", [1, 2], [4, 5]], "'at' must be of type Vector3"),
        (["place", [1, 2, 3], [4.5, 5]], "'cell'"),
        (["place", [1, 2, 3], [2**40, 5]], "'cell'"),
        (["lists", [1, "2"], []], r"'counts' must be of type Array\[int\]"),
        (["pause", 1], "must be of type bool"),
        (["free_node", None], "'node' must be of type Node"),
        (["echo", 2**63], "too large"),
        (["echo", np.array([2**63], np.uint64)], "tensor"),
        (["echo", "a\0b"], "zero byte"),
        (["echo", "\ufeffa"], "byte order mark"),
    ]:
        with pytest.raises(ArgumentError, match=words):
            hub.call(*call)
    assert watch(hub, until=2)["A"].ticks == [0, 1, 2]


def test_a_failure_inside_a_command_comes_back_and_the_game_goes_on(hub):
    for call, words in [
        (["fail", "the door is 100% stuck"], "the door is 100% stuck"),
        (["crash"], "index.*res://console.gd"),
        (["wait"], "awaits"),
        (["odd", "loop"], "holds itself"),
        (["odd", "transform"], "Transform2D"),
        (["odd", "key"], "Vector2 as a key"),
        (["odd", "narrow"], "does not fit its element type"),
        (["odd", "unpacked"], "packed array"),
    ]:
        with pytest.raises(CommandFailedError, match=words):
            hub.call(*call)
    assert hub.call("echo", 1) == 1
    assert watch(hub, until=2)["A"].ticks == [0, 1, 2]


def test_an_object_has_one_handle_and_its_own_commands_until_it_is_freed(hub):
    door = hub.call("make_door")
    assert sorted(hub.commands(on=door)) == ["itself", "name"]
    assert hub.call("name", on=door) == hub.call("door_name") == "Door"
    assert hub.call("itself", on=door) == door
    assert hub.call("echo", {"in": [door]}) == {"in": [door]}
    hub.call("free_node", door)
    assert "door_name" not in hub.commands()
    assert hub.call("make_door") != door
    with pytest.raises(HandleError, match="stale"):
        hub.call("name", on=door)
    with pytest.raises(HandleError, match="stale"):
        hub.call("echo", [door])
    with pytest.raises(HandleError, match="invalid"):
        hub.call("echo", Handle(12345))


def test_an_object_freed_outside_the_tree_has_a_stale_handle(launch):
    hub = launch([node("console", "Console")])
    for use in [lambda h: hub.call("echo", h), lambda h: hub.call("class", on=h)]:
        loose = hub.call("make_loose")
        hub.call("free_node", loose)
        with pytest.raises(HandleError, match="freed"):
            use(loose)


def test_commands_reach_a_paused_game(hub):
    watch(hub, until=1)
    hub.call("pause", True)
    with pytest.raises(tickbridge.NoBatchError):
        for _ in range(2):
            watch(hub, until=0, timeout=0.2)
    assert hub.call("echo", "paused") == "paused"
    hub.call("pause", False)
    life = watch(hub, until=0)["A"]
    assert life.ticks[0] > life.decisions[0].actions


def test_a_command_may_spawn_an_agent(hub):
    hub.call("spawn", probe("B"))
    assert watch(hub, until=3)["B"].ticks == [1, 2, 3]


def test_parameters_have_defaults_and_stats_add_up(hub):
    assert hub.call("parameter", "wind", 1.5) == 1.5
    hub.set_parameters({"wind": 4})
    assert hub.call("parameter", "wind", 1.5) == 4
    for sample in [3, -1, 2]:
        hub.call("stat", "höjd", sample)
    watch(hub, until=2)
    stat = hub.stats["höjd"]
    assert (stat.count, stat.total, stat.least, stat.greatest, stat.last) == (3, 4, -1, 3, 2)
