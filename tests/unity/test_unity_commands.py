"""Commands, parameters and stats in C#."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tickbridge
from tickbridge import ArgumentError, CommandFailedError, HandleError, UnknownCommandError
from unity.stepping import step

PLAIN = [
    None,
    True,
    -(2**63),
    2**64 - 1,
    0.1,
    "",
    "grüß 二人",
    b"\0\xff",
    [1, ["a"]],
    {1: {"b": []}},
]
CONVERTED = [
    ("byte", 255, 255),
    ("optional", None, None),
    ("optional", 3, 3),
    ("ulong", 7, 7),
    ("float", 2, 2.0),
    ("enum", "Green", "Green"),
    ("vector", [1, 2.5, 3], [1, 2.5, 3]),
    ("quaternion", np.array([0, 0, 0, 1.0]), [0, 0, 0, 1]),
    ("vectors", [[1, 2], [3, 4]], [[1, 2], [3, 4]]),
    ("map", {"a": 1}, {"a": 1}),
]
REFUSED = [
    ("byte", 256),
    ("ulong", -1),
    ("int", 1.5),
    ("int", True),
    ("int", None),
    ("int", "1"),
    ("float", 1e300),
    ("bool", 1),
    ("string", 1),
    ("enum", "Blue"),
    ("vector", [1, 2]),
    ("floats", ["a"]),
    ("floats", np.zeros((2, 2))),
    ("floats", np.array(["a"])),
    ("matrix", np.array([[0.5]])),
    ("map", {1: 2}),
    ("store", 1),
]
ELEMENTS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


@pytest.fixture
def hub(launch):
    return launch("store Store", "A Probe")


def test_values_come_back_as_they_went(hub):
    for value in PLAIN:
        assert repr(hub.call("object", value)) == repr(value)
    for command, value, expected in CONVERTED:
        assert hub.call(command, value) == expected


def test_tensors_are_arrays_of_any_rank(hub):
    for shape in [(2, 3), (2, 1, 3), (0, 2)]:
        for element in ELEMENTS:
            tensor = np.arange(np.prod(shape)).reshape(shape).astype(element)
            assert_array_equal(hub.call("object", tensor), tensor, strict=True)
    words = np.array([["a", "ü"], ["", "d"]])
    assert_array_equal(hub.call("object", words), words)
    assert hub.call("matrix", tickbridge.Tensor(7, shape=[2, 2])).tolist() == [[7, 7], [7, 7]]
    assert_array_equal(hub.call("floats", [1, 2.5]), np.float32([1, 2.5]), strict=True)


def test_an_argument_that_would_lose_something_is_refused(hub):
    for command, value in REFUSED:
        with pytest.raises(ArgumentError, match="'value'"):
            hub.call(command, value)


def test_parameters_of_methods_give_defaults_and_help(hub):
    assert (hub.call("add", 1), hub.call("add", 1, 2)) == (11, 3)
    assert hub.call("greet", "you") == "Hello, you"
    assert (hub.commands()["add"], hub.commands()["greet"]) == ("first, second", "end")
    with pytest.raises(ArgumentError):
        hub.call("add")


def test_the_game_goes_on_after_each_failure(hub):
    hub.call("forget", "add")
    for command, error, message in [
        ("fail", CommandFailedError, "out of stock"),
        ("refuse", ArgumentError, "not that"),
        ("unsendable", CommandFailedError, "DateTime cannot be sent"),
        ("cycle", CommandFailedError, "nested"),
        ("add", UnknownCommandError, "add"),
    ]:
        with pytest.raises(error, match=message):
            hub.call(command)
    assert len(step(hub)) == 1


def test_objects_have_their_own_commands_until_released(hub):
    one, two = hub.call("counter"), hub.call("counter")
    assert [hub.call("next", on=each) for each in (one, one, two)] == [1, 2, 1]
    hub.call("release", one)
    with pytest.raises(HandleError):
        hub.call("next", on=one)
    assert hub.call("next", on=two) == 2


def test_a_destroyed_component_takes_its_handle_and_its_methods_along(hub):
    store = hub.call("self")
    assert (hub.call("store", store), hub.call("name", on=store)) == (store, "store")
    hub.call("destroy", "store")
    for _ in range(3):
        step(hub)
    with pytest.raises(HandleError, match="destroyed"):
        hub.call("name", on=store)
    with pytest.raises(HandleError, match="destroyed"):
        hub.call("store", store)
    with pytest.raises(UnknownCommandError, match="destroyed"):
        hub.call("add", 1)
    assert "add" not in hub.commands()


def test_destroyed_objects_do_not_pile_up(hub):
    first = hub.call("throwaway")
    for _ in range(70):
        step(hub)
        hub.call("throwaway")
    with pytest.raises(HandleError, match="has been removed"):
        hub.call("object", first)


def test_parameters_reach_the_game_and_stats_come_back(launch):
    hub = launch("A Probe reports=true", parameters={"höhe": 2.5})
    assert (hub.call("parameter", "höhe"), hub.call("parameter", "other")) == (2.5, -1)
    step(hub)
    hub.set_parameters({"höhe": 4})
    for _ in range(3):
        step(hub)
    assert (hub.stats["höhe"].least, hub.stats["höhe"].last) == (2.5, 4)
