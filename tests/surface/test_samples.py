"""No-data values, and depth that is smaller than its guide."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import earlyvision
from earlyvision.cli import main
from earlyvision_sim.scenes import steps

SCENE = steps(48, 64)
DEPTH = SCENE.measure(noise=5).round()
HOLES = np.kron(np.random.default_rng(0).random((12, 16)) < 0.2, np.ones((4, 4), bool))
FLOAT32 = np.finfo(np.float32)


def filled(depth, *guide, **options):
    return earlyvision.surface(depth, *guide, effort="quick", **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("marker", "dtype"),
    [
        (-9999, "f4"),
        (-9999, "i2"),
        (-32768, "i2"),
        (65535, "u2"),
        (65535, "f8"),
        (FLOAT32.min, "f4"),
        (FLOAT32.min, "f8"),
        (FLOAT32.max, "f4"),
        (np.finfo(float).min, "f8"),
    ],
)
def test_a_customary_marker_is_a_hole_like_any_other(marker, dtype):
    marked, zeroed = (np.where(HOLES, blank, DEPTH).astype(dtype) for blank in (marker, 0))
    np.testing.assert_array_equal(filled(marked).depth, filled(zeroed).depth)
    smoothed = filled(marked, fill_distance=0)
    np.testing.assert_array_equal(smoothed.filled, ~HOLES)
    np.testing.assert_array_equal(smoothed.depth[HOLES], marked[HOLES])


def test_two_markers_and_zero_in_one_frame():
    blanks = np.resize([-9999, 0, 65535, -99999, np.nan], DEPTH.shape)
    np.testing.assert_array_equal(filled(np.where(HOLES, blanks, DEPTH)).depth, filled(DEPTH * ~HOLES).depth)


def test_a_marker_that_the_samples_reach_is_a_measurement():
    ramp = np.tile(np.linspace(1000, 65535, 200).astype(np.uint16), (4, 1))
    assert filled(ramp, fill_distance=0).filled.all()
    assert filled(np.where(HOLES, 65535, DEPTH), no_data=0, fill_distance=0).filled.all()


@pytest.mark.parametrize(("no_data", "dtype"), [(-1, "i2"), (255, "u1"), (-1.5, "f4"), (np.nan, "f8")])
def test_zero_is_real_once_another_value_is_named(no_data, dtype):
    truth = np.where(np.arange(64) < 32, 0, 100) * np.ones((48, 1))
    depth = np.ma.masked_array(np.where(HOLES, no_data, truth).astype(dtype), np.eye(48, 64))
    result = filled(depth, no_data=no_data)
    assert result.filled.all() and result.depth.dtype == dtype
    assert np.abs(result.depth - truth)[:, np.r_[:20, 44:64]].max() < 1
    np.testing.assert_array_equal(
        filled(depth, no_data=no_data, fill_distance=0).filled, ~HOLES & ~depth.mask
    )


def test_a_filled_pixel_never_looks_missing():
    noisy = np.random.default_rng(0).normal(100, 3, (24, 32)).round().astype(np.int16)
    result = filled(noisy, no_data=100)
    assert (np.rint(result.unrounded) == 100).mean() > 0.3
    assert result.filled.all() and (result.depth != 100).all()
    assert np.abs(result.depth - result.unrounded).max() <= 1


def test_a_declared_marker_that_no_pixel_could_have_is_ignored():
    depth = (DEPTH * ~HOLES).astype(np.uint16)
    tifffile.imwrite("in.tif", depth, extratags=[("GDAL_NODATA", "s", 0, "-9999")])
    assert main(["surface", "in.tif", "-o", "out.tif", "--effort", "quick", "-q"]) == 0
    np.testing.assert_array_equal(tifffile.imread("out.tif"), filled(depth).depth)


@pytest.mark.parametrize("text", ["-9999", "-3.4028234663852886e+38", "-3.40282e+38", "7"])
def test_a_tiff_declares_its_marker_and_so_does_the_output(text):
    heights = np.tile(np.arange(64) // 32 * 50, (48, 1))
    marker = FLOAT32.min if "e" in text else int(text)
    depth = np.where(HOLES, marker, heights).astype("f4")
    tifffile.imwrite("in.tif", depth, extratags=[("GDAL_NODATA", "s", 0, text)])
    assert (
        main(["surface", "in.tif", "-o", "out.tif", "--fill-distance", "0", "--plot", "plot.png", "-q"]) == 0
    )
    np.testing.assert_allclose(tifffile.imread("out.tif"), depth, atol=0.1)
    with tifffile.TiffFile("out.tif") as written:
        assert np.float32(written.pages.first.tags["GDAL_NODATA"].value) == depth[HOLES][0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("depth.png -o out.png --no-data -9999", "uint16, which cannot hold the no-data value -9999"),
        ("signed.npy -o out.png", "from -9999 to"),
        ("depth.png -o out.png --guide wide.png", "the guide is 192x96 and the depth is 64x48"),
        ("depth.png -o out.png --guide near.png", "the guide is 68x51 and the depth is 64x48"),
    ],
)
def test_what_cannot_be_meant_is_refused(refusal, line, cause):
    Image.fromarray(DEPTH.astype(np.uint16)).save("depth.png")
    np.save("signed.npy", np.where(HOLES, -9999, DEPTH).astype(np.int16))
    Image.new("RGB", (192, 96)).save("wide.png")
    Image.new("RGB", (68, 51)).save("near.png")
    assert cause in refusal(f"surface {line}", 2)


@pytest.mark.parametrize("zoom", [2, 3.75, 7.5])
def test_small_depth_is_upsampled_along_the_guides_edges(zoom):
    scene = steps(120, 180, seed=1)
    rows, columns = (((np.arange(side // zoom) + 0.5) * zoom).astype(int) for side in scene.truth.shape)
    small = scene.measure(noise=3)[np.ix_(rows, columns)]
    result = filled(small, scene.guide, lines=True)
    assert result.depth.shape == result.lines.shape == scene.truth.shape and result.filled.all()
    bilinear = Image.fromarray(small.astype("f4")).resize((180, 120), Image.Resampling.BILINEAR)
    assert scene.error(result.depth) < 0.6 * scene.error(np.array(bilinear))


def test_voids_in_small_depth_are_measured_in_its_own_pixels():
    small = np.where(np.arange(16) < 8, 1000, 0).astype(np.uint16) * np.ones((12, 1), np.uint16)
    Image.fromarray(small).save("small.png")
    Image.fromarray(SCENE.guide).save("guide.png")
    assert (
        main(
            [
                "surface",
                "small.png",
                "--guide",
                "guide.png",
                "-o",
                "out.png",
                "--fill-distance",
                "2",
                "--plot",
                "plot.png",
                "-q",
            ]
        )
        == 0
    )
    np.testing.assert_array_equal(
        Image.open("out.png"), np.tile(np.where(np.arange(64) < 40, 1000, 0), (48, 1))
    )


@pytest.mark.parametrize("holes", [False, HOLES], ids=["whole", "with zeros"])
def test_a_frame_of_nothing_but_markers_is_refused(holes):
    with pytest.raises(earlyvision.InputError, match="only -9999"):
        filled(np.where(holes, 0, np.full(DEPTH.shape, -9999.0)))
