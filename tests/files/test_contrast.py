"""A picture keeps its contrast whatever its range, and a frame that is no array is refused by name."""

import numpy as np
import pytest

import earlyvision
from earlyvision.networks.common.frames import as_rgb, as_rgb_pair
from earlyvision.networks.common.steady import Steady

GREY = np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8)
WORDS = GREY.astype(np.uint16)


def scaled(picture, steady=None):
    return as_rgb(picture, "it", steady)[..., 0]


@pytest.mark.parametrize(
    ("picture", "hot"),
    [(GREY / 255, 2.5), (GREY / 255, np.inf), (GREY / 255, -9), (WORDS, 4095), (4 * WORDS, 65535)],
)
def test_a_highlight_changes_no_other_pixel(picture, hot):
    picture = picture.copy()
    picture[:10, :10] = hot
    np.testing.assert_array_equal(scaled(picture)[10:], GREY[10:])
    assert scaled(picture)[0, 0] == 255 * (hot > 0)


@pytest.mark.parametrize(
    "picture", [29315 + 2 * WORDS, 293.15 + GREY / 50, GREY / 9 - 20, GREY / 40, GREY / 1e5]
)
def test_an_offset_or_a_narrow_range_is_stretched(picture):
    picture = picture.copy()
    picture[:5] = 0
    levels = scaled(picture)[5:]
    assert np.ptp(levels) > 190 and np.corrcoef(levels.flat, GREY[5:].flat)[0, 1] > 0.999


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(1), np.uint16(257), 1 / 255, 1.0])
def test_a_dim_8_bit_picture_stays_as_it_is(scale):
    np.testing.assert_array_equal(scaled(GREY // 16 * scale), GREY // 16)


def test_two_cameras_may_have_their_own_offsets():
    left, right = as_rgb_pair(20000 + WORDS, 30000 + WORDS, ("left", "right"))
    assert np.ptp(left) > 190 and np.abs(left.astype(int) - right).max() <= 1


def test_a_sequence_holds_its_stretch_until_the_scene_leaves_it():
    steady, first = Steady(), 29315 + 2 * WORDS
    warmer = np.vstack([first[:60], first[60:] + 20])
    np.testing.assert_array_equal(scaled(first, steady)[:60], scaled(warmer, steady)[:60])
    assert np.ptp(scaled(first + 900, steady)) > 190


def test_a_ragged_frame_of_a_sequence_has_no_result(caplog):
    ragged = [[1, 2], [3]]
    assert [*earlyvision.surface_sequence([ragged, [ragged, GREY], (GREY, ragged)])] == [None] * 3
    assert [*earlyvision.flow_sequence([GREY, ragged, GREY])] == [None] * 2
    assert [*earlyvision.stereo_sequence([(GREY, ragged)])] == [None]
    assert caplog.text.count("rows of different lengths") == 6
