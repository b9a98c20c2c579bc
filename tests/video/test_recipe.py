"""The preset that a surface core gets, and what the model makes of it beside a run on the host."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import earlyvision
from earlyvision import Energy, total_variation
from earlyvision.files.encode import encode
from earlyvision.networks.surface.api import Problem
from earlyvision.networks.surface.recipe import SurfaceRecipe
from earlyvision_hdl.spec.video.scaling import Curve
from earlyvision_sim import scenes

RNG = np.random.default_rng(0)
ROWS, COLUMNS = np.indices((120, 160))
ROOM = 1e6 / np.where((abs(ROWS - 60) < 20) & (abs(COLUMNS - 70) < 30), 900, 200 + 4 * ROWS)
"""A floor that runs from 1.5 m to 5 m, and a box before it, in millimetres."""
CAMERA = np.rint(ROOM + 2e-6 * ROOM**2 * RNG.normal(size=ROOM.shape)).astype(np.uint16)
FRAMES = {
    "camera": CAMERA,
    "rows": CAMERA * (ROWS % 5 == 0),
    "columns": CAMERA * (COLUMNS % 5 == 0),
    "sparse": CAMERA * (RNG.random(ROOM.shape) < 0.03),
    "disparity": np.rint(4e6 / CAMERA).astype(np.uint16),
}


def filled(recipe, depth):
    return recipe.expected(depth)["surface"]


@pytest.mark.parametrize("name", FRAMES)
def test_an_example_gives_what_a_run_finds(name):
    depth = FRAMES[name]
    recipe, run = SurfaceRecipe.like(depth, effort="quick", guided=False), Problem.pose(depth)
    for field in "kind", "sampling", "scan_axis", "density", "masking_level":
        assert getattr(recipe.summary, field) == getattr(run.summary, field), field
    assert recipe.scaling.curve.name == run.units.curve.name

    truth = 4e6 / ROOM if name == "disparity" else ROOM
    core, host = filled(recipe, depth), earlyvision.surface(depth, effort="quick").depth
    assert np.abs(core - truth).mean() < 1.1 * np.abs(host - truth).mean()


def test_noise_is_in_the_depths_unit_on_every_curve():
    assert SurfaceRecipe(noise=5, farthest=8191).summary.noise == 40
    for recipe, depth in [
        (SurfaceRecipe(noise=5, nearest=400), 1600),
        (SurfaceRecipe(noise=5, nearest=400, farthest=8191, noise_at=1000), 1000),
        (SurfaceRecipe.like(CAMERA, noise=5), int(np.median(CAMERA))),
    ]:
        nearer, farther = recipe.job(np.array([[depth - 50, depth + 50]]), np.zeros((1, 2, 3))).samples[0]
        assert recipe.summary.noise == pytest.approx((nearer - farther) / 20, rel=0.02)


def test_options_override_the_example():
    recipe = SurfaceRecipe.like(FRAMES["disparity"], nearest=200, density=0.5)
    assert (recipe.kind, recipe.scaling.curve, recipe.nearest) == ("depth", Curve.INVERSE, 200)
    assert recipe.density == 0.5
    assert SurfaceRecipe.like(CAMERA, kind="height").scaling.curve is Curve.LINEAR


def test_an_examples_outliers_and_markers_do_not_set_the_range(caplog):
    depth = CAMERA.copy()
    depth[3, 3], depth[50:55, :5] = 2, 65535
    recipe = SurfaceRecipe.like(depth, kind="depth")
    assert recipe.nearest > ROOM.min() / 5 and recipe.farthest == 2 * CAMERA.max()
    assert "TOO_NEAR" in caplog.text and "65535 marks missing" in caplog.text


def test_a_nearest_depth_that_drowns_the_noise_is_warned_of(tmp_path, caplog):
    Image.fromarray(CAMERA).save(tmp_path / "depth.png")
    SurfaceRecipe.from_options(24, like=tmp_path / "depth.png")
    SurfaceRecipe.from_options(24, nearest=300)
    assert not caplog.records
    SurfaceRecipe.from_options(24, nearest=1, noise_at=3000)
    assert "raise --nearest" in caplog.text


@pytest.mark.parametrize("fields", [{}, {"nearest": 400}, {"kind": "height"}])
def test_a_wide_void_is_0_or_is_filled_from_its_samples(fields):
    samples = np.nan_to_num(scenes.steps(21, 35).measure(share=0.8, noise=5)).round().astype(np.uint16)
    depth = np.pad(np.tile(samples, (6, 3)), ((0, 0), (0, 220)))
    recipe = SurfaceRecipe("quick", guided=False, **fields)
    masked, whole = filled(recipe, depth), filled(replace(recipe, fill_voids=True), depth)
    assert masked[:, :-220].all() and not masked[:, -190:].any()
    assert samples[samples > 0].min() <= whole.min() and whole.max() <= samples.max()
    assert not filled(recipe, 0 * depth).any()


@pytest.mark.parametrize("frame", [(1, 1), (2, 3), (9, 64), (257, 5), (3, 513)])
@pytest.mark.parametrize(
    "fields", [{}, {"fill_voids": True}, {"masking_level": 6}, {"energy": Energy(total_variation(30))}]
)
def test_a_frame_with_no_sample_is_one_void(fields, frame):
    recipe = SurfaceRecipe("quick", guided=False, confidence=True, **fields)
    depth = np.zeros(frame, np.uint16)
    streams = recipe.expected(depth)
    assert not streams["surface"].any() and not streams["confidence"].any()
    depth[-1, -1] = 1000
    reached = filled(recipe, depth) if fields else filled(recipe, depth)[-1, -1]
    assert (reached == 1000).all()


@pytest.mark.parametrize("density", [0.004, 0.01, 0.03])
def test_sparse_samples_leave_no_holes_between_them(density):
    depth = 1000 * (np.random.default_rng(1).random((256, 256)) < density)
    assert filled(SurfaceRecipe("quick", guided=False, density=density), depth).all()


def test_an_examples_declared_no_data_value_is_missing_and_is_warned_of(tmp_path, caplog):
    depth, path = CAMERA.copy(), tmp_path / "depth.tif"
    depth[50:55] = 30_000
    path.write_bytes(encode(path, depth, 30_000))
    assert SurfaceRecipe.from_options(24, like=path)[0].farthest <= 2 * CAMERA.max()
    assert "30000 marks missing" in caplog.text
