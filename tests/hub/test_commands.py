"""Commands, handles and tensors, through the core."""

import ctypes

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threaded import Probe, play, running
from tickbridge import (
    ArgumentError,
    CommandFailedError,
    Handle,
    HandleError,
    InputError,
    Tensor,
    UnknownCommandError,
)
from tickbridge.bridge.transport import values
from tickbridge.bridge.transport.native import load_core

plain = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(0, 9), inner),
    max_leaves=20,
)


def build(world):
    def make(name: str):
        handle = world.add_object(name)
        world.add_command("name", lambda: name, on=handle)
        return handle

    def nest(depth):
        return [nest(depth - 1)] if depth else []

    world.add_command("echo", lambda value: value)
    world.add_command("divide", lambda a, b=1: a / b)
    world.add_command("make", make)
    world.add_command("free", world.remove_object)
    world.add_command("nest", nest)
    world.add_command("ticks", lambda: world.ticks)
    probe = Probe(world)
    world.add_command("pause", lambda paused: probe.set_paused(0, paused))


@pytest.fixture(scope="module")
def hub():
    with running(build) as (hub, _):
        yield hub


@given(plain)
def test_msgpack_values_come_back_as_they_went(hub, value):
    assert hub.call("echo", value) == value


def test_a_large_argument_crosses_the_socket_in_pieces(hub):
    data = np.random.default_rng(0).bytes(5_000_000)
    assert hub.call("echo", data) == data


def test_commands_are_listed_for_the_game_and_for_an_object(hub):
    assert hub.commands()["divide"] == "a, b"
    assert hub.commands(on=hub.call("make", "box")) == {"name": ""}


def test_each_mistake_has_its_own_error_and_the_game_goes_on(hub):
    box = hub.call("make", "box")
    assert hub.call("name", on=box) == "box"
    hub.call("free", box)
    hub.call("make", "in the same slot")
    for error, told, command, arguments, on in [
        (UnknownCommandError, "'ecco'.*known ones are: echo, divide", "ecco", [], None),
        (UnknownCommandError, "no such command", "echo\0", [1], None),
        (UnknownCommandError, "no such command", "name", [], None),
        (HandleError, "stale", "name", [], box),
        (HandleError, "stale", "echo", [{"in": [box]}], None),
        (HandleError, "invalid", "name", [], Handle(12345)),
        (HandleError, "not its own", "echo", [Handle(1), Handle(1, engine=1)], None),
        (ArgumentError, r"takes 1 to 2 arguments, and got 3 \(a, b\)", "divide", [1, 2, 3], None),
        (ArgumentError, "'name' must be of type str", "make", [1], None),
        (ArgumentError, "set cannot be sent", "echo", [{1}], None),
        (ArgumentError, "over 64 MiB", "echo", [bytes(64 << 20)], None),
        (ArgumentError, "nested over 32", "echo", [hub.call("nest", 30)], None),
        (CommandFailedError, "ZeroDivisionError", "divide", [1, 0], None),
        (CommandFailedError, "nested over 32", "nest", [40], None),
    ]:
        with pytest.raises(error, match=told):
            hub.call(command, *arguments, on=on)
    assert hub.call("echo", hub.call("nest", 29)) == hub.call("nest", 29)
    assert len(play(hub, 2)) == 2


def test_in_lockstep_a_call_comes_at_a_known_tick_and_reaches_a_paused_game():
    with running(build) as (hub, _):
        for tick in range(1, 30):
            play(hub, 1)
            assert hub.call("ticks") == tick
        hub.call("pause", True)
        play(hub, 1)
        assert hub.call("divide", 1, 4) == 0.25
        hub.call("pause", False)
        assert play(hub, 1)[0][0].kind == "next"


@pytest.mark.parametrize(
    ("tensor", "expected"),
    [
        (np.arange(6, dtype=np.int16).reshape(2, 3).T, np.int16([[0, 3], [1, 4], [2, 5]])),
        (np.array([1.5], ">f4"), np.float32([1.5])),
        (np.array([True, False]), np.array([True, False])),
        (np.array([["a", "żółw"]]), np.array([["a", "żółw"]])),
        (np.zeros((0, 3), np.uint8), np.zeros((0, 3), np.uint8)),
        (Tensor([], np.int32), np.zeros(0, np.int32)),
        (Tensor(2.5), np.array(2.5)),
        (Tensor(7, np.uint8, (2, 2)), np.full((2, 2), 7, np.uint8)),
        (Tensor("x", shape=(2,)), np.array(["x", "x"])),
        (Tensor(range(6), np.float32, (-1, 2)), np.float32([[0, 1], [2, 3], [4, 5]])),
        (Tensor(1, np.int8, (-1, 2)), np.int8([[1, 1]])),
        (Tensor(np.full((3, 3), np.nan), compress=True), np.full((3, 3), np.nan)),
        (Tensor([1, 2], np.int64, compress=True), np.int64([1, 2])),
    ],
)
def test_tensors_follow_dm_env_rpc_rules(hub, tensor, expected):
    np.testing.assert_array_equal(hub.call("echo", tensor), expected, strict=True)


def test_a_uniform_array_is_compressed_to_one_element():
    assert len(values.encode(Tensor(np.ones((500, 500)), compress=True)).data) < 40


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (([1, 2, 3, 4], None, (-1, -1)), "two negative"),
        (([1, 2, 3], None, (2, 2)), "3 elements do not fit"),
        (([1, 2, 3], None, (-1, 2)), "3 elements do not fit"),
        (([1, 2], None, ()), "scalar"),
        (([[1, 2], [3]],), "jagged"),
        (([1.5], np.int32), "cannot be cast"),
        (([1], str), "cannot be cast"),
        (([300], np.uint8), "does not fit"),
        (([1e300], np.float32), "does not fit"),
        (([1j],), "not complex128"),
        ((0.0, None, (2**20, 2**20)), "limit"),
        (("x" * 9999, None, (9999,)), "limit"),
        (([], None, (0, 2**40, 2**40)), "limit"),
    ],
)
def test_a_bad_tensor_is_refused(arguments, told):
    with pytest.raises(InputError, match=told):
        Tensor(*arguments)


@pytest.mark.parametrize(
    ("tensors", "told"),
    [
        ([["float64", [2**20, 2**20], bytes(8)]], "64 MiB|limit"),
        ([["float64", [2**22], bytes(8)]] * 3, "together"),
        ([["string", [2**20], ["x" * 999]]], "64 MiB|limit"),
        ([["int8", [-1, -1], bytes(4)]], "two negative"),
        ([["int8", [3], bytes(2)]], "not fit"),
        ([["int8", [], bytes(2)]], "scalar"),
        ([["int32", [1], bytes(3)]], "is not|malformed"),
        ([["object", [1], bytes(8)]], "unknown|is not"),
    ],
)
def test_both_sides_refuse_a_bad_tensor_on_the_wire(hub, monkeypatch, tensors, told):
    packed = [msgpack.ExtType(1, msgpack.packb(tensor)) for tensor in tensors]
    with pytest.raises(InputError, match=told):
        values.decode(packed)
    monkeypatch.setattr(values, "encode", lambda *_: [packed])
    monkeypatch.setattr(values, "decode", None)  # so that only the core can have refused
    with pytest.raises(ArgumentError, match=told):
        hub.call("echo")


ELEMENTS = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()  # noqa: SIM905


@pytest.mark.parametrize("source", ELEMENTS)
def test_the_core_casts_as_numpy_does_and_never_loses_a_number(source):
    core = load_core()
    open_, copy = (
        ctypes.CFUNCTYPE(ctypes.c_char_p, *types)((name, core))
        for name, types in [
            ("tb_tensor_open", [ctypes.c_void_p] * 2),
            ("tb_tensor_copy", [ctypes.c_void_p, ctypes.c_uint32, ctypes.c_void_p]),
        ]
    )
    kind = np.dtype(source).kind
    limits = np.finfo(source) if kind == "f" else np.iinfo("u1" if kind == "b" else source)
    for number in np.array([limits.min, 0, 100, limits.max], source):
        data = np.frombuffer(msgpack.packb([source, [2], number.tobytes()]), np.uint8)
        value = np.uint64([len(data) << 32 | 9, 0, 0, data.ctypes.data])  # a tb_value
        tensor = ctypes.create_string_buffer(64)
        assert open_(value.ctypes.data, tensor) is None
        for index, target in enumerate(ELEMENTS):
            out = np.zeros(2, target)
            problem = copy(tensor, index, out.ctypes.data)
            try:
                expected = Tensor(number, target, (2,)).to_array()
            except InputError:
                assert problem, (number, target)
            else:
                assert (problem, out.tolist()) == (None, expected.tolist())
