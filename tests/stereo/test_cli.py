"""`earlyvision stereo`, with OpenCV as the reader of its files."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import earlyvision
from earlyvision.cli import main
from earlyvision_sim import pairs

SCENE = pairs.random_dots(40, ground=0, square=5)
LEFT, RIGHT = SCENE.left[6:], SCENE.right[6:]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("l.png", LEFT)
    cv2.imwrite("r.png", RIGHT)


def command(line):
    return main(line.split())


def test_every_format_holds_what_the_function_returns():
    expected = earlyvision.stereo(LEFT, RIGHT)
    assert command("stereo l.png r.png -o o.PFM --occlusions m.png --confidence c.png") == 0
    assert command("stereo l.png r.png -o o.npy") == command("stereo l.png r.png -o o.png") == 0
    np.testing.assert_array_equal(cv2.imread("o.PFM", cv2.IMREAD_UNCHANGED), expected.disparity, strict=True)
    np.testing.assert_array_equal(np.load("o.npy"), expected.disparity, strict=True)
    kitti = cv2.imread("o.png", cv2.IMREAD_UNCHANGED)
    assert kitti.all() and np.abs(kitti / 256 - expected.disparity).max() == 1 / 256
    np.testing.assert_array_equal(cv2.imread("m.png", cv2.IMREAD_UNCHANGED) > 0, expected.occluded)
    np.testing.assert_array_equal(
        cv2.imread("c.png", cv2.IMREAD_UNCHANGED), np.rint(255 * expected.confidence)
    )


def test_the_plot_shows_the_pair_and_the_result_on_the_colour_bars_scale(plotted):
    assert command("stereo l.png r.png -o o.pfm --plot p.png --disparities 8") == 0
    expected, plot = earlyvision.stereo(LEFT, RIGHT, disparities=8), plotted("p.png")
    [bar] = plot.colour_bars
    np.testing.assert_allclose(bar.get_clim(), (0, 5), atol=0.5)
    np.testing.assert_array_equal(plot.pixels("Disparity"), bar.to_rgba(expected.disparity))
    np.testing.assert_array_equal(plot.pixels("Confidence")[..., 0], expected.confidence)
    assert expected.occluded.any()
    np.testing.assert_array_equal(plot.marks(f"Occluded: {expected.occluded.mean():.1%}"), expected.occluded)
    for title, picture in (("Left", LEFT), ("Right", RIGHT)):
        np.testing.assert_array_equal(plot.pixels(title), np.dstack([picture] * 3))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("l.png wide.png -o o.pfm", "40x34 and the right picture is 4100x2"),
        ("l.png r.png -o o.pfm --disparities 257", "limit of 1 to 256"),
        ("l.png r.png -o o.pfm --disparities 0", "limit of 1 to 256"),
        ("l.png r.png -o o.pfm --min-disparity -1025", "the least disparity"),
        ("l.png r.png -o o.png --min-disparity -4", "write .pfm or .npy"),
        ("l.png r.png -o o.png --min-disparity 200 --disparities 64", "write .pfm or .npy"),
        ("l.png r.png -o o.flo", ".pfm, .png, .npy"),
        ("wide.png wide.png -o o.pfm --device virtual", "up to 2047 columns"),
    ],
)
def test_bad_input_is_refused(capfd, words, cause):
    cv2.imwrite("wide.png", np.zeros((2, 4100), np.uint8))
    assert command(f"stereo {words}") == 2
    assert cause in capfd.readouterr().err
    assert not list(Path().glob("o.*"))


def write_slope(far, near):
    scene = pairs.layered([pairs.Layer(pairs.texture((80, 180)), np.linspace(far, near, 80)[:, None])], 160)
    cv2.imwrite("l.png", scene.left)
    cv2.imwrite("r.png", scene.right)


def test_negative_disparities_are_refused_by_a_png_and_kept_by_floats(capfd):
    write_slope(-8, 8)
    assert command("stereo l.png r.png -o o.png --confidence c.png") == 2
    assert "write .pfm or .npy" in capfd.readouterr().err and not list(Path().glob("[oc].png"))
    assert command("stereo l.png r.png -o o.npy -v") == 0
    assert np.median(np.load("o.npy")[:5]) == pytest.approx(-7.5, abs=1)
    assert "noise is" in capfd.readouterr().err


def test_a_png_is_searched_from_zero_if_the_scene_only_dips_below_it(capfd):
    write_slope(-3, 8)
    assert command("stereo l.png r.png -o o.png") == 0
    assert "but 0 to 127 were searched" in capfd.readouterr().err


def test_a_frame_that_a_png_cannot_hold_does_not_cost_the_frames_after_it():
    for number, far in enumerate((2, -8, 2)):
        write_slope(far, 8)
        for side in "lr":
            Path(side).mkdir(exist_ok=True)
            Path(f"{side}.png").rename(f"{side}/{number}.png")
    assert command("stereo l r -o out --format png") == 2
    assert sorted(path.name for path in Path("out").iterdir()) == ["0.png", "2.png"]


def test_the_virtual_board_gives_the_files_of_the_model():
    for device in ("model", "virtual"):
        assert command(f"stereo l.png r.png -o {device}.pfm --occlusions {device}.png --device {device}") == 0
    for suffix in ("pfm", "png"):
        assert Path(f"virtual.{suffix}").read_bytes() == Path(f"model.{suffix}").read_bytes()


def test_the_image_passes_its_self_test():
    assert command("selftest --engine stereo -q") == 0
