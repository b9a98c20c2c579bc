"""What the flow network finds, through the API on the model, and the memo's own network in floats."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision.networks.flow.segments import OUTLINES
from earlyvision_hdl.spec.lattice import LINE_FULL
from earlyvision_sim import motions, scenes
from earlyvision_sim.model.flow.outlines import outline
from earlyvision_sim.reference.flow import MotionNetwork
from earlyvision_sim.reference.lines import Constants

PAIR = motions.layers(60, 80).frames
PICTURE = scenes.motorcycle().guide.mean(axis=-1)
both_efforts = pytest.mark.parametrize("effort", ["quick", "full"])


def pan(u, v, height=160, width=200):
    y, x = max(v, 0), max(u, 0)
    return np.array([PICTURE[y:, x:][:height, :width], PICTURE[y - v :, x - u :][:height, :width]])


def filmed(frames, noise=0):
    noisy = frames + np.random.default_rng(0).normal(0, noise, np.shape(frames))
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def misses(result, truth):
    return np.linalg.norm(result.flow - truth, axis=-1)


def crossing(ground, side, move):
    """Two frames in which a square of the photograph, from row and column 60, moves right over `ground`."""
    frames = np.array([ground, ground])
    for frame, left in zip(frames, (60, 60 + move), strict=True):
        frame[60 : 60 + side, left : left + side] = PICTURE[300 : 300 + side, 350 : 350 + side]
    return frames


WALL = np.full((160, 200), 128.0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("move", [(1, 0), (0, -1), (4, 0), (0, 4)])
def test_a_moving_square_of_random_texture_is_one_segment(move, seed):
    scene = motions.moving_square(*move, seed=seed)
    segments = earlyvision.flow(*scene.frames, lines=True).segments
    assert scene.overlaps(segments)[1] >= 0.85
    assert segments.max() == 1


@both_efforts
@pytest.mark.parametrize(("u", "v"), [(32, 0), (0, -32), (-32, 32)])
def test_it_follows_32_pixels_with_u_right_and_v_down(u, v, effort):
    picture = scenes.motorcycle().guide
    first, second = picture[100:340, 200:520], picture[100 - v : 340 - v, 200 - u : 520 - u]
    assert np.linalg.norm(earlyvision.flow(first, second, effort=effort).flow - (u, v), axis=-1).mean() < 0.1


@both_efforts
@pytest.mark.parametrize(
    ("u", "v", "height", "width"),
    [(250, 0, 200, 480), (-250, 0, 200, 480), (0, 96, 320, 240), (0, -96, 320, 240), (150, 60, 240, 320)],
)
def test_a_large_pan_is_followed_wherever_it_stays_in_view(u, v, height, width, effort, caplog):
    result = earlyvision.flow(*filmed(pan(u, v, height, width)), effort=effort)
    in_view = np.s_[max(-v, 0) : height - max(v, 0), max(-u, 0) : width - max(u, 0)]
    assert (misses(result, (u, v))[in_view] < 1).mean() > 0.9
    assert not result.cut and not caplog.text


@pytest.mark.parametrize(("u", "v"), [(262, 0), (-300, 0), (0, 104), (0, -140)])
def test_a_pan_past_the_limits_is_never_silent(u, v, caplog):
    earlyvision.flow(*filmed(pan(u, v, *((160, 440) if u else (320, 240)))), effort="quick")
    assert "256 pixels across or 96 up or down" in caplog.text


def test_a_part_that_moves_past_the_limits_has_little_confidence():
    first, second = filmed(pan(280, 0, 200, 460))
    second[100:] = first[100:]
    confidence = earlyvision.flow(first, second, effort="quick").confidence
    assert confidence[:96].mean() < 0.2 and confidence[104:].mean() > 0.8


@both_efforts
@pytest.mark.parametrize("u", [3, 30])
@pytest.mark.parametrize(("level", "contrast"), [(150, 1 / 12), (2, 1 / 10)], ids=["faint", "dim"])
def test_weak_texture_is_followed_through_noise(level, contrast, u, effort):
    result = earlyvision.flow(*filmed(level + contrast * pan(u, 2), noise=0.7), effort=effort)
    assert np.median(misses(result, (u, 2))) < 0.5 and not result.cut


@both_efforts
@pytest.mark.parametrize("move", [20, 36])
def test_a_small_fast_object_is_found(move, effort):
    result = earlyvision.flow(*filmed(crossing(PICTURE[:200, :260], 44, move), noise=1), effort=effort)
    assert np.median(misses(result, (move, 0))[60:104, 60:104]) < 1
    assert np.median(misses(result, 0)) < 0.1


@both_efforts
@pytest.mark.parametrize(("period", "u", "v"), [(7, 2, 0), (10, 1, -2), (20, 2, 0), (36, -4, 3)])
def test_a_repeated_pattern_takes_the_least_motion(period, u, v, effort):
    y, x = np.indices(WALL.shape) * 2 * np.pi / period
    tiles = 128 + 80 * np.tanh(4 * np.sin(x) * np.sin(y))
    frames = filmed([tiles[8:-8, 8:-8], np.roll(tiles, (v, u), (0, 1))[8:-8, 8:-8]], noise=1)
    assert misses(earlyvision.flow(*frames, effort=effort), (u, v))[16:-16, 16:-16].mean() < 0.5


@both_efforts
@pytest.mark.parametrize("noise", [1, 4])
def test_a_blank_noisy_wall_stays_still(noise, effort):
    result = earlyvision.flow(*filmed([WALL, WALL], noise), effort=effort, lines=True)
    assert misses(result, 0).mean() < 0.5 and result.confidence.mean() < 0.5
    assert not result.cut and not result.segments.any()


@pytest.mark.parametrize(("gain", "offset"), [(1.06, 0), (0.88, 0), (1, 15)])
def test_a_blank_area_stays_still_when_the_exposure_changes(gain, offset):
    scene = PICTURE[:200, :260].copy()
    scene[30:170, 40:220] = 150
    assert (
        misses(earlyvision.flow(*filmed([scene, gain * scene + offset], 1), effort="quick"), 0).mean() < 0.3
    )


def test_an_object_on_a_blank_wall_is_a_segment():
    segments = earlyvision.flow(*filmed(crossing(WALL, 32, 5), noise=2), lines=True).segments
    assert segments.max() == 1 and segments[60:92, 60:92].mean() > 0.9 and segments.sum() < 1.5 * 32**2


NEAR, FAR = PICTURE[:160, :200], PICTURE[300:460, 400:600]
SHADED = WALL + np.linspace(-60, 60, 200)
CUTS = {
    "another view": (NEAR, FAR),
    "dim": (NEAR / 8, FAR / 8),
    "small": (NEAR[:48, :64], FAR[:48, :64]),
    "to a blank": (FAR, WALL),
    "from a blank": (WALL, FAR),
}
NO_CUTS = {
    "a small fast object on a blank": crossing(WALL, 24, 40),
    "a shaded wall in new light": (SHADED, 0.7 * SHADED),
    "a pan in new light": pan(40, 2) * [[[1]], [[0.5]]],
    "a pan out of focus": (pan(40, 2)[0], ndimage.gaussian_filter(pan(40, 2)[1], 3)),
    "small": pan(20, 0, 48, 64),
}


@both_efforts
@pytest.mark.parametrize("name", CUTS)
def test_a_cut_is_reported_and_has_no_confidence(name, effort, caplog):
    result = earlyvision.flow(*filmed(CUTS[name], noise=1), effort=effort, lines=True)
    assert result.cut and "scene cut" in caplog.text
    assert not result.confidence.any() and not result.segments.any()


@both_efforts
@pytest.mark.parametrize("name", NO_CUTS)
def test_a_hard_pair_is_no_cut(name, effort):
    assert not earlyvision.flow(*filmed(NO_CUTS[name], noise=1), effort=effort).cut


def test_a_sequence_says_which_pair_is_the_cut(caplog):
    results = earlyvision.flow_sequence(filmed([NEAR, NEAR, FAR, FAR]), effort="quick")
    assert [each.cut for each in results] == [False, True, False]
    assert [message.split(":")[0] for message in caplog.messages] == ["frames 1 and 2"]


@both_efforts
def test_the_least_sure_fifth_holds_most_of_the_outliers(effort):
    scene = motions.layers(240, 320, motions.similarity(1.05))
    result = earlyvision.flow(*scene.frames, effort=effort)
    wrong = (misses(result, scene.truth) > 3).ravel()[np.argsort(result.confidence, None, kind="stable")]
    assert wrong[wrong.size // 5 :].mean() < 0.5 * wrong.mean()


CAMERAS = {
    "zoom": motions.similarity(1.1),
    "turn": motions.similarity(turn=np.radians(8)),
    "drive": motions.driving(240, 1.1),
}


@both_efforts
@pytest.mark.parametrize("objects", [0, 2])
@pytest.mark.parametrize("camera", CAMERAS)
def test_a_moving_camera_makes_one_segment_and_each_object_another(camera, objects, effort):
    scene = motions.layers(240, 320, CAMERAS[camera], objects=objects)
    segments = earlyvision.flow(*scene.frames, effort=effort, lines=True).segments
    assert segments.max() == objects and min(scene.overlaps(segments)) > 0.7


def test_continuity_closes_a_gap_and_removes_a_spur():
    flow = np.zeros((2, 24, 24), np.int32)
    flow[0, 12:] = 8 * OUTLINES.threshold
    flow[0, :, 10] = 4 * OUTLINES.threshold
    flow[0, 12:, 10] += OUTLINES.threshold // 2
    flow[0, :4, 20:] = 2 * OUTLINES.threshold
    plain, continued = (
        outline(flow, replace(OUTLINES, rewards=rewards))[0] > LINE_FULL / 2
        for rewards in (0 * OUTLINES.rewards, OUTLINES.rewards)
    )
    assert not plain[12].all() and continued[12].all()
    assert plain[:12].any() and not continued[:12].any()


SHADOW = 1 - 0.3 * np.exp(-(np.hypot(*np.mgrid[-60:100, -90:110]) ** 2) / 5000)
LIGHTS = {
    "brighter": lambda first, second: (first, second + 8),
    "shorter exposure": lambda first, second: (first, 0.75 * second),
    "a shadow falls": lambda first, second: (first, SHADOW * second),
    "both dim": lambda first, second: (first / 6, second / 6),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_a_change_of_light_is_no_motion(light):
    picture = scenes.motorcycle().guide.mean(axis=-1)
    frames = np.rint(LIGHTS[light](picture[100:260, 200:400], picture[98:258, 197:397])).clip(0, 255)
    assert np.linalg.norm(earlyvision.flow(*frames.astype(np.uint8)).flow - (3, 2), axis=-1).mean() < 0.15


def test_layers_come_out_as_segments():
    scene = motions.layers(240, 320)
    result = earlyvision.flow(*scene.frames, lines=True)
    assert scene.error(result.flow) < 0.5
    assert min(scene.overlaps(result.segments)) > 0.8


@pytest.mark.parametrize(
    "frames",
    [
        (PAIR[0], PAIR[0]),
        (np.full((40, 50), 90, np.uint8), np.full((40, 50), 200, np.uint8)),
        (np.zeros((1, 1)), np.ones((1, 1))),
    ],
    ids=["identical", "textureless", "one pixel"],
)
def test_no_evidence_gives_no_flow(frames):
    result = earlyvision.flow(*frames, lines=True)
    assert not result.flow.any() and not result.lines.any() and not result.segments.any()


KINDS = {
    "colour": lambda grey: np.dstack([grey] * 3),
    "with alpha": lambda grey: np.dstack([grey] * 3 + [grey[::-1]]),
    "16 bits": lambda grey: grey * np.uint16(257),
    "16 bits, shifted": lambda grey: grey * np.uint16(256),
    "floats": lambda grey: grey / 255,
    "floats that undershoot": lambda grey: grey / 255 - 1e-4,
    "floats to 255": lambda grey: grey.astype(np.float32),
}


@pytest.mark.parametrize("dimming", [1, 20])
@pytest.mark.parametrize("kind", KINDS)
def test_any_form_of_a_picture_gives_the_same_flow(kind, dimming):
    first, second = PAIR[:, :24, :32] // np.uint8(dimming)
    expected = earlyvision.flow(first, second, effort="quick").flow
    for pair in [(KINDS[kind](first), KINDS[kind](second)), (first, KINDS[kind](second))]:
        np.testing.assert_array_equal(earlyvision.flow(*pair, effort="quick"), expected)


def test_one_bright_pixel_does_not_rescale_one_frame_alone():
    first = np.minimum(PAIR[0].astype(np.uint16) * 4 + 1, 1023)
    second = first.copy()
    second[0, 0] = 1024
    assert np.abs(earlyvision.flow(first, second).flow[20:, 20:]).max() < 0.05


def test_what_cannot_be_used_is_refused():
    with pytest.raises(earlyvision.InputError, match="first frame is 80x60 and the second frame is 79x60"):
        earlyvision.flow(PAIR[0], PAIR[1, :, 1:])
    with pytest.raises(earlyvision.InputError, match="NaN"):
        earlyvision.flow(PAIR[0], PAIR[1] * np.nan)
    with pytest.raises(earlyvision.InputError, match="lines=True"):
        _ = earlyvision.flow(*PAIR, effort="quick").segments


def halves(shift):
    """A smooth texture whose right half moves down by `shift`."""
    texture = 128 + 400 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(32, 40)), 2)
    moved = ndimage.shift(texture, (shift, 0), mode="nearest")
    return texture, np.hstack([texture[:, :20], moved[:, 20:]])


MEMO = Constants(data_cost=0.02, line_cost=0.02, gain_cost=0.02, sharpness=2)


def test_the_float_networks_energy_never_rises():
    network = MotionNetwork(*halves(0.7), MEMO)
    energies = []
    for _ in range(300):
        energies.append(network.energy())
        network.step()
    assert np.diff(energies).max() <= 1e-12 * energies[0]
    assert energies[-1] < energies[0] / 2


def test_the_float_network_follows_the_gradient_of_its_energy():
    network = MotionNetwork(*halves(0.7), MEMO)
    network.step()
    force, before = network.force(network.lines), network.energy()
    network.f[1, 9, 25] += 1e-7
    assert (network.energy() - before) / 1e-7 == pytest.approx(-2 * force[1, 9, 25], rel=1e-3)


def test_the_lattice_agrees_with_the_float_network_on_a_small_motion():
    frames = np.rint(halves(0.7)).clip(0, 255)
    network = MotionNetwork(*frames, MEMO)
    for _ in range(20_000):
        network.step()
    result = earlyvision.flow(*frames, lines=True)
    assert np.median(np.linalg.norm(result.flow - np.moveaxis(network.f, 0, -1), axis=-1)) < 0.05
    for across in (network.lines[1], result.line_processors[1, :, 1:]):
        assert (across[:, 16:23] > 0.5).any(axis=1).mean() > 0.7
        assert (across[:, :12] < 0.5).all()
