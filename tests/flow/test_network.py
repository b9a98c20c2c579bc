"""What the flow network finds, through the API on the model, and the memo's own network in floats."""

import numpy as np
import pytest
from scipy import ndimage

import earlyvision
from earlyvision_sim import motions, scenes
from earlyvision_sim.reference.flow import MotionNetwork
from earlyvision_sim.reference.lines import Constants

PAIR = motions.layers(60, 80).frames


def overlap(segments, square):
    """The IoU of the segment that covers most of the square."""
    found = segments == np.bincount(segments[square]).argmax()
    return (found & square).sum() / (found | square).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("move", [(1, 0), (0, -1), (4, 0), (0, 4)])
def test_a_moving_square_of_random_texture_is_one_segment(move, seed):
    scene = motions.moving_square(*move, seed=seed)
    segments = earlyvision.flow(*scene.frames, lines=True).segments
    assert overlap(segments, scene.objects == 1) >= 0.85
    assert segments.max() == 1


@pytest.mark.parametrize("effort", ["quick", "full"])
@pytest.mark.parametrize(("u", "v"), [(32, 0), (0, -32), (-32, 32)])
def test_it_follows_32_pixels_with_u_right_and_v_down(u, v, effort):
    picture = scenes.motorcycle().guide
    first, second = picture[100:340, 200:520], picture[100 - v : 340 - v, 200 - u : 520 - u]
    assert np.linalg.norm(earlyvision.flow(first, second, effort=effort).flow - (u, v), axis=-1).mean() < 0.1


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
    assert min(overlap(result.segments, scene.objects == number) for number in range(3)) > 0.8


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
