"""What lies in the tables, against a model of the layout in numpy."""

import logging
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from threaded import PATIENCE, Probe, play, running, zeros
from tickbridge import Actions, BehaviorSpec, InputError, SensorSpec
from tickbridge.sim import Agents, World

sensors = st.tuples(
    st.lists(st.integers(1, 6), min_size=1, max_size=3).map(tuple),
    st.integers(1, 5),
    st.sampled_from(["float32", "uint8"]),
)


def stacked(frames, depth):
    padded = [np.zeros_like(frames[0])] * depth + frames
    return np.concatenate(padded[-depth:], axis=-1)


@settings(max_examples=40)
@given(st.lists(sensors, min_size=1, max_size=3), st.integers(1, 4), st.integers(1, 6))
@example([((3, 5, 5), 4, "float32")], 2, 3)
def test_stacks_are_oldest_first_on_the_last_axis_and_start_as_zeros(shapes, count, length):
    specs = [
        SensorSpec(f"s{i}", (*frame[:-1], frame[-1] * depth), dtype, depth)
        for i, (frame, depth, dtype) in enumerate(shapes)
    ]

    def frames(spec, number):
        rng = np.random.default_rng([number, specs.index(spec)])
        return rng.integers(1, 256, (count, *spec.frame_shape)).astype(spec.dtype)

    class Numbered(Agents):
        observed = 0

        def observe(self, agents):
            self.observed += 1
            return {spec.name: frames(spec, self.observed) for spec in specs}

    def build(world):
        Numbered(world, BehaviorSpec("b", tuple(specs))).spawn(count, max_steps=length)

    def check(obs, numbers):
        for spec in specs:
            expected = stacked([frames(spec, number) for number in numbers], spec.stack)
            np.testing.assert_array_equal(obs[spec.name], expected, strict=True)
            assert obs[spec.name].flags.c_contiguous
            assert obs[spec.name].ctypes.data % 64 == 0

    with running(build) as (hub, _):
        assert hub.behaviors["b"].sensors == tuple(specs)
        episode, number = [], 0
        for step in range(2 * length + 2):
            batch = hub.receive(PATIENCE)["b"]
            assert len(batch.ended) == (count if step and step % length == 0 else 0)
            if len(batch.ended):
                number += 1
                check(batch.ended.obs, [*episode, number])
                episode = []
            number += 1
            episode.append(number)
            check(batch.obs, episode)
            hub.send({"b": Actions()})


def writing(shape, write, dtype="float32"):
    class Writing(Agents):
        def observe(self, agents):
            return {"eye": write}

    return lambda w: Writing(w, BehaviorSpec("owl", (SensorSpec("eye", shape, dtype),))).spawn(2)


@pytest.mark.parametrize(
    ("shape", "write", "expected", "told"),
    [
        ((3,), lambda _, w: w.add([1, 2, 3, 4, 5]), [1, 2, 3], "5 values .* size is 3.* cut"),
        ((3,), lambda _, w: w.add(9), [9, 0, 0], "1 values .* size is 3.* padded"),
        ((3,), lambda _, w: w.__setitem__(7, 1), [0, 0, 0], "8 values .* size is 3"),
        ((1, 2, 1), lambda _, w: w.__setitem__((0, 0, 1), 1), [[[0], [0]]], r"outside .*\(1, 2, 1"),
        ((2, 1), lambda _, w: w.add_entities([[1], [2], [3]]), [[1], [2]], "3 entities .* holds 2"),
    ],
)
def test_what_does_not_fit_is_cut_or_padded_with_one_warning(shape, write, expected, told, caplog):
    with caplog.at_level(logging.WARNING), running(writing(shape, write)) as (hub, _):
        seen = play(hub, 3, "eye")
    assert [row.obs for rows in seen for row in rows] == [expected] * 6
    (warning,) = caplog.messages
    assert "behavior 'owl', sensor 'eye'" in warning
    assert re.search(told, warning)


def test_cells_that_were_written_before_do_not_linger(caplog):
    cells = iter([0, 0, 1, 1, 2, 2, 0, 0, 0, 0])
    build = writing((1, 3, 1), lambda _, w: w.__setitem__((0, next(cells, 0), 0), 1))
    with running(build) as (hub, _):
        seen = play(hub, 3, "eye")
    assert [np.ravel(rows[0].obs).tolist() for rows in seen] == np.eye(3).tolist()
    assert not caplog.messages


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_non_finite_observation_is_named_and_its_row_left_out(value, dtype):
    build = writing((3,), lambda agent, w: w.add([1, 1, value if agent == 0 else 1]), dtype)
    with running(build) as (hub, _):
        with pytest.raises(InputError, match=r"'owl', agent Writing\[0\] .*'eye' .* at index 2"):
            hub.receive(PATIENCE)
        batch = hub.receive(PATIENCE)["owl"]
        assert batch.obs["eye"].tolist() == [[255 if dtype == "uint8" else 1] * 3]


def test_a_non_finite_reward_is_named_and_left_out():
    with running(lambda w: Probe(w, script=lambda p, t: t or p.add_reward(0, np.nan))) as (hub, _):
        play(hub, 1)
        with pytest.raises(InputError, match=r"'probe', agent Probe\[0\] .* reward is NaN"):
            hub.receive(PATIENCE)
        assert play(hub, 1)[0][0].reward == 2


def test_masks_arrive_and_one_that_forbids_a_whole_branch_is_an_error():
    class Masked(Probe):
        def mask(self, agents):
            return [[1, 0, 0, 1, 0] if self.world.ticks == 0 else [1, 1, 0, 0, 0]]

    with running(lambda world: Masked(world, branches=(2, 3))) as (hub, _):
        batches = hub.receive(PATIENCE)
        assert batches["probe"].action_mask.tolist() == [[True, False, False, True, False]]
        hub.send(zeros(hub, batches))
        with pytest.raises(InputError, match="forbids every choice of branch 1"):
            hub.receive(PATIENCE)


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        (BehaviorSpec("", ()), "needs a name"),
        (BehaviorSpec("b", (SensorSpec("s", (1,)),) * 2), "name of another sensor"),
        (BehaviorSpec("b", (SensorSpec("s", (0,)),)), "1 or more"),
        (BehaviorSpec("b", (SensorSpec("s", (2**31, 2**31, 4)),)), "over 67,108,864 values"),
        (BehaviorSpec("b", tuple(SensorSpec(str(i), (1,)) for i in range(65))), "over 64 sensors"),
        (BehaviorSpec("b", (), 0, (3, 0)), "no choices"),
        (BehaviorSpec("b", (), 70000), "over 65,536"),
        (BehaviorSpec("b", (), 2, (), (("move", "continuous", 3),)), "do not match"),
    ],
)
def test_a_spec_that_is_invalid_or_past_a_limit_is_refused(spec, told):
    with World("nobody") as world, pytest.raises(InputError, match=told):
        Agents(world, spec)


def test_specs_that_disagree_name_both_owners():
    with World("nobody") as world:
        Probe(world)
        with pytest.raises(InputError, match=r"(?s)Probe has .*float32\[4\].*Agents has .*\[5\]"):
            Agents(world, BehaviorSpec("probe", (SensorSpec("vector", (5,)),), 1))
