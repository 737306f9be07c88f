"""Files that are old, damaged, too large, too new or for another game."""

import shutil
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from export.networks import recurrent
from policy.support import batch_of, graph, spec_of
from tickbridge import InputError, load_policy
from tickbridge.bridge.specs import SensorSpec
from tickbridge.export import export_policy
from tickbridge.policy.exported import PolicyFile
from tickbridge.policy.notes import HEADER, seal

VERSION_1 = Path(__file__).with_name("version1.tbpolicy")
SPEC = recurrent()[1]


def refusal(data):
    with pytest.raises(InputError) as caught:
        PolicyFile(Path("bot.tbpolicy"), data)
    return str(caught.value)


def test_a_version_1_file_plays_as_its_model(policy_files):
    assert PolicyFile(VERSION_1).spec == SPEC
    batch = batch_of(SPEC, 9, masked=True)
    old, new = (
        load_policy(p, SPEC, seed=0).act(batch) for p in (VERSION_1, policy_files["recurrent"])
    )
    np.testing.assert_allclose(old.continuous, new.continuous, atol=1e-5)
    np.testing.assert_array_equal(old.discrete, new.discrete)


def test_an_export_is_the_same_each_time(policy_files):
    assert export_policy(*recurrent()) == policy_files["recurrent"].read_bytes()


def test_a_file_keeps_its_whole_spec():
    sensors = (SensorSpec("œil", (2, 2, 6), "uint8", 2, "image"), SensorSpec("x", (4,), stack=4))
    spec = replace(
        spec_of(4, order=[("é" * 127, "continuous", 4)]), name="n" * 255, sensors=sensors
    )
    model = graph("(float[B,4] x) => (float[B,4] y) { y = Neg(x) }")
    assert PolicyFile(Path(), export_policy(model, spec)).spec == spec


def test_any_cut_or_changed_byte_is_refused():
    data = VERSION_1.read_bytes()
    for at in [*range(64), *range(64, len(data), 61), len(data) - 1]:
        assert ("cut short" if at >= 8 else "not a .tbpolicy") in refusal(data[:at])
        assert refusal(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    assert "damaged" in refusal(data + bytes(4))
    assert "do not add up" in refusal(seal(data[HEADER.size : -4], 1))


def test_only_a_file_with_8_bit_weights_needs_version_2(policy_files):
    plain, quantized = (policy_files[name].read_bytes() for name in ("wide", "wide-int8"))
    assert [HEADER.unpack_from(data)[1] for data in (plain, quantized)] == [1, 2]
    assert "instruction is unknown" in refusal(seal(quantized[HEADER.size :], 1))


def test_a_later_version_is_named():
    data = VERSION_1.read_bytes()
    message = refusal(data[:8] + struct.pack("<I", 3) + data[12:])
    assert "version 3" in message
    assert "Upgrade tickbridge" in message


def test_a_file_that_is_too_large_is_refused(tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    with path.open("r+b") as file:
        file.truncate((256 << 20) + 4)
    with pytest.raises(InputError, match="too large: the limit is 256 MiB"):
        load_policy(path, SPEC)


def test_other_kinds_of_file_are_named(tmp_path):
    assert "git lfs pull" in refusal(b"version https://git-lfs.github.com/spec/v1\n")
    assert "`tickbridge export`" in refusal(recurrent()[0].SerializeToString())
    with pytest.raises(InputError, match="an exported policy"):
        export_policy(VERSION_1, SPEC)
    load_policy(shutil.copy(VERSION_1, tmp_path / "renamed.bytes"), SPEC)


@pytest.mark.parametrize(
    ("spec", "change"),
    [
        (spec_of(2, [2, 3], vector=6), r"sensor 'vector' had shape \[5\] and now has \[6\]"),
        (spec_of(2, [2, 3], vector=((5,), "uint8")), "had type float32 and now has uint8"),
        (spec_of(2, [2, 3], vector=((10,), "float32", 2)), "had stack 1 and now has 2"),
        (spec_of(2, [2, 3], state=5), "'vector' was removed; sensor 'state' was added"),
        (spec_of(3, [2, 3], vector=5), "there were 2 continuous actions and now are 3"),
        (spec_of(2, [3, 2], vector=5), r"branches were \[2, 3\] and now are \[3, 2\]"),
        (
            spec_of(2, [2, 3], **{f"{n}{'é' * 99}": 1 for n in range(64)}),
            "was added; sensor '\\d+é+$",
        ),
    ],
)
def test_a_changed_game_is_told_what_changed(spec, change):
    with pytest.raises(InputError, match=f"does not fit.*{change}"):
        load_policy(VERSION_1, spec)


def test_sensors_may_change_their_order_and_named_actions_may_not(tmp_path):
    order = [("left", "continuous", 1), ("right", "continuous", 1)]
    model = graph("(float[B,2] a, float[B,2] b) => (float[B,2] y) { y = Sub(a, b) }")
    path = tmp_path / "bot.tbpolicy"
    path.write_bytes(export_policy(model, spec_of(2, (), order, a=2, b=2)))
    spec = replace(spec_of(2, (), order, b=2, a=2), name="renamed")
    batch = batch_of(spec, 3)
    actions = load_policy(path, spec).act(batch)
    np.testing.assert_array_equal(actions.continuous, batch.obs["a"] - batch.obs["b"])
    with pytest.raises(InputError, match=r"actions were left \(continuous 1\), right"):
        load_policy(path, spec_of(2, (), order[::-1], a=2, b=2))
    with pytest.raises(InputError, match="takes no mapping"):
        load_policy(path, spec, mapping={"a": "b"})
    with pytest.raises(InputError, match=r"has shape \[3, 1\]"):
        load_policy(path, spec).act(batch_of(spec_of(2, a=2, b=1), 3))
