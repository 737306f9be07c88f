"""The sensors' encodings, against models in numpy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickbridge import InputError
from tickbridge.sim import RAY_MISS, RAY_OTHER, ray_angles
from tickbridge.sim.testing import assert_writes, capture

seeds = st.integers(0, 2**32)


def test_the_helper_names_the_first_position_that_differs():
    with pytest.raises(AssertionError, match=r"\[0, 1, 0\] was never written, but should be 0"):
        assert_writes(lambda w: w.add([1, 2]), [[[1, 2], [0, 0]]])
    with pytest.raises(AssertionError, match=r"\[1\] is 5.0, but should be 2.0"):
        assert_writes(lambda w: w.add([1, 5, 6]), [1, 2, 3])
    with pytest.raises(AssertionError, match=r"\[0\] is nan"):
        assert_writes(lambda w: w.add(np.nan), [1])
    with pytest.raises(AssertionError, match="3 values were written"):
        assert_writes(lambda w: w.add([1, 2, 3]), [1, 2])


def test_a_one_hot_out_of_range_is_all_zeros():
    assert_writes(lambda w: [w.add_one_hot(i, 2) for i in (1, 2, -1)] and None, [0, 1, 0, 0, 0, 0])


def test_bytes_and_floats_convert_by_255():
    every_byte = np.arange(256, dtype=np.uint8)
    assert_writes(lambda w: w.add(every_byte), every_byte / np.float32(255))
    assert_writes(lambda w: w.add(every_byte / 255), every_byte, dtype="uint8")
    assert_writes(lambda w: w.add([-3.0, 7.0]), [0, 255], dtype="uint8")


@given(st.tuples(*[st.integers(1, 5)] * 3), st.tuples(*[st.integers(-1, 6)] * 3))
def test_a_cell_lands_at_h_w_c_or_nowhere(shape, cell):
    expected = np.full(shape, -1337)
    if all(0 <= index < size for index, size in zip(cell, shape, strict=True)):
        expected[cell] = 4
    np.testing.assert_array_equal(capture(lambda w: w.__setitem__(cell, 4), shape)[0], expected)


def test_ray_angles_come_in_ml_agents_two_orders():
    assert ray_angles(7, 60).tolist() == [90, 70, 110, 50, 130, 30, 150]
    assert ray_angles(7, 60, alternating=False).tolist() == [30, 50, 70, 90, 110, 130, 150]
    assert ray_angles(4, 30).tolist() == [80, 100, 60, 120]
    assert ray_angles(1, 30).tolist() == [90]


def test_a_ray_is_a_one_hot_a_miss_flag_and_a_fraction():
    hits = [1, RAY_MISS, RAY_OTHER, 0], [0.25, 0.5, 0.75, 1.5]
    expected = [0, 1, 0, 0.25, 0, 0, 1, 1, 0, 0, 0, 0.75, 1, 0, 0, 1]
    assert_writes(lambda w: w.add_rays(*hits, 2), expected)
    assert_writes(lambda w: w.add_rays(*hits, None), [0.25, 1, 0.75, 1])
    cut, count = capture(lambda w: w.add_rays(*hits, 2), (6,))
    assert (cut.tolist(), count) == (expected[:6], 16)


def test_entities_are_padded_with_zeros():
    assert_writes(lambda w: w.add_entities([[1, 2]]), [[1, 2], [0, 0], [0, 0]])
    assert_writes(lambda w: w.add_entities([]), [[0, 0]])
    with pytest.raises(InputError, match=r"\(count, 2\), not \(1, 3\)"):
        capture(lambda w: w.add_entities([[1, 2, 3]]), (3, 2))


def marked(shape, *cells):
    frame = np.zeros(shape)
    for cell in cells:
        frame[cell] += 1
    return frame


def test_a_grid_has_ahead_at_the_top_and_left_on_the_left():
    far_left = [(-2, 1)]
    assert_writes(lambda w: w.add_grid(far_left, [1]), marked((3, 5, 2), (0, 0, 1)))
    turned = marked((5, 3, 2), (4, 2, 1))
    assert_writes(lambda w: w.add_grid(far_left, [1], ml_agents_axes=True), turned)


def test_a_cell_shows_the_nearest_object_or_counts_them_all():
    places, groups = [(1.4, 0), (0.6, 0), (1.2, 0), (9, 0), (0, 0)], [0, 1, 0, 0, 5]
    assert_writes(lambda w: w.add_grid(places, groups), marked((1, 3, 2), (0, 2, 1)))
    counts = marked((1, 3, 2), (0, 2, 0), (0, 2, 0), (0, 2, 1))
    assert_writes(lambda w: w.add_grid(places, groups, counting=True), counts)


def test_a_tile_as_large_as_a_cell_fills_that_cell_alone():
    def write(writer):
        writer.add_grid([(0.3, -0.3)], [0], (0.3, 0.3), half_sizes=0.15)

    assert_writes(write, marked((3, 3, 1), (2, 2, 0)))


@settings(max_examples=150)
@given(seeds, st.integers(1, 7), st.integers(1, 7))
def test_a_footprint_covers_the_cells_that_sampling_finds(seed, rows, columns):
    rng = np.random.default_rng(seed)
    centre, cell, angle = rng.uniform(-4, 4, 2), rng.uniform(0.5, 1.5, 2), rng.uniform(0, 7)
    half, radius = rng.uniform(0, 2, 2) * rng.integers(2), rng.uniform(0, 1.5) * rng.integers(2)
    axis = np.array([np.cos(angle), np.sin(angle)])

    def write(writer):
        writer.add_grid([centre], [0], tuple(cell), half_sizes=half, axes=axis, radii=radius)

    frame = capture(write, (rows, columns, 1))[0][..., 0]
    inside = np.linspace(-0.495, 0.495, 34)
    right = (np.arange(columns)[:, None] - (columns - 1) / 2 + inside) * cell[0] - centre[0]
    ahead = ((rows - 1) / 2 - np.arange(rows)[:, None] + inside) * cell[1] - centre[1]
    x, y = right[None, None], ahead[:, :, None, None]
    beyond_width = np.maximum(np.abs(x * axis[0] + y * axis[1]) - half[0], 0)
    beyond_depth = np.maximum(np.abs(y * axis[0] - x * axis[1]) - half[1], 0)
    gap = np.hypot(beyond_width, beyond_depth).min(axis=(1, 3)) - radius
    assert frame[gap <= 0].all()
    assert not frame[gap > 0.04].any()


@settings(max_examples=150)
@given(
    seeds,
    st.tuples(st.integers(1, 5), st.integers(1, 40)),
    st.sampled_from([(3, 1), (3, 3), (4, 1), (4, 3), (4, 4)]),
    st.booleans(),
)
def test_pixels_equal_the_plain_formulas_bit_for_bit(seed, size, channels, bottom_up):
    source = np.random.default_rng(seed).integers(256, size=(*size, channels[0]), dtype=np.uint8)
    upright = source[::-1] if bottom_up else source
    if channels[1] == 1:
        total = upright[..., :3].sum(axis=2, keepdims=True, dtype=np.float32)
        floats, bytes_ = total / np.float32(3) / np.float32(255), np.rint(total / 3)
    else:
        bytes_ = upright[..., : channels[1]]
        floats = bytes_ / np.float32(255)
    assert_writes(lambda w: w.add_image(source, bottom_up), floats)
    assert_writes(lambda w: w.add_image(source, bottom_up), bytes_, dtype="uint8")


@pytest.mark.parametrize("width", [7, 256])  # too narrow for AVX2, and wide enough
def test_every_byte_converts_exactly_in_every_channel(width):
    source = (np.arange(256)[:, None, None] + np.arange(width * 4).reshape(width, 4)).astype("u1")
    assert_writes(lambda w: w.add_image(source, True), source[::-1, :, :3] / np.float32(255))


def test_a_marked_corner_of_a_wide_image_stays_in_its_corner():
    source = np.zeros((48, 96, 4), np.uint8)
    source[47, 95] = (255, 0, 0, 255)
    assert_writes(lambda w: w.add_image(source, bottom_up=True), marked((48, 96, 3), (0, 95, 0)))
    with pytest.raises(InputError, match=r"\(96, 48, 3\).*\(48, 96, 4\)"):
        capture(lambda w: w.add_image(source), (96, 48, 3))
