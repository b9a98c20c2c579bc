"""Cameras, scans seen from them, and clouds made from their depth."""

import cv2
import numpy as np
import pytest

from earlyvision.extras import require
from earlyvision.geometry.calibration import Calibration, rigid
from earlyvision.geometry.camera import Camera
from earlyvision.geometry.metric import disparity_to_depth, point_cloud
from earlyvision.geometry.projection import project_scan, register_colour
from earlyvision.geometry.rectification import undistort
from earlyvision.geometry.scans import scan_depth
from earlyvision_hdl.spec.errors import InputError, MissingToolError

MATRIX = np.array([[100.0, 0, 60], [0, 102, 40], [0, 0, 1]])
PINHOLE = Camera(MATRIX, (120, 80))
LENSES = [
    Camera(MATRIX, (120, 80), [-0.28, 0.07, 0.002, -0.001]),
    Camera(MATRIX, (120, 80), [0.1, 0.02, 0.002, -0.001, 0.01, 0.2, 0.01, 0.003], "rational_polynomial"),
    Camera(MATRIX, (120, 80), [0.03, -0.01, 0.002, 0.001], "equidistant"),
]


@pytest.mark.parametrize("camera", LENSES)
def test_projection_agrees_with_opencv(camera):
    rays = np.random.default_rng(1).uniform(-0.6, 0.6, (50, 2))
    project = (cv2.fisheye if camera.fisheye else cv2).projectPoints
    points = np.column_stack([rays, np.ones(50)])[:, None]
    expected = project(points, np.zeros(3), np.zeros(3), camera.matrix, camera.distortion)[0]
    np.testing.assert_allclose(np.column_stack(camera.project(*rays.T)), expected.reshape(-1, 2), atol=1e-6)


@pytest.mark.parametrize("camera", [PINHOLE, *LENSES])
def test_a_cloud_projects_back_to_its_depth(camera):
    depth = np.random.default_rng(2).uniform(1, 5, (80, 120)).astype(np.float32)
    np.testing.assert_allclose(project_scan(point_cloud(depth, camera).points, camera, np.eye(4)), depth)


def test_the_nearest_point_wins_and_unseen_points_are_left_out():
    points = [
        [0, 0, 5],
        [0, 0, 2],
        [0, 0, 3],
        [0, 0, -3],
        [np.nan, 0, 1],
        [0, 0, 0],
        [9, 0, 1],
        [0, 0, np.inf],
    ]
    depth = project_scan(points, PINHOLE, rigid(np.eye(3), [0, 0, 0.5]))
    assert depth[40, 60] == 2.5
    assert np.count_nonzero(depth) == 1


def test_a_lens_does_not_fold_far_rays_into_the_picture():
    assert not project_scan([[1.8, 0, 1]], Camera(MATRIX, (120, 80), [-0.3, 0, 0, 0]), np.eye(4)).any()


def test_a_scan_needs_the_scanners_pose():
    with pytest.raises(InputError, match="where the scanner is"):
        scan_depth(np.random.default_rng(3).normal(size=(500, 3)), Calibration(PINHOLE))


def test_colour_is_shifted_by_parallax_and_holes_follow_the_background():
    columns = np.tile(np.arange(120, dtype=np.uint8), (80, 1))
    depth = np.where(columns < 50, 1.0, 5.0)
    depth[:, 50:55] = depth[7] = 0
    beside = rigid(np.eye(3), [0.1, 0, 0])
    seen, within = register_colour(np.dstack([columns] * 3), PINHOLE, depth, PINHOLE, beside)
    assert within[20].tolist() == [True] * 118 + [False] * 2
    assert seen[20, [10, 52, 80, 119], 0].tolist() == [20, 54, 82, 119]
    assert seen[7, 80, 0] == 82
    assert (register_colour(columns, PINHOLE, 0 * depth, PINHOLE, np.eye(4))[0] == columns).all()


def test_a_cloud_is_in_metres_without_voids_or_unsure_points():
    camera = Camera([[2, 0, 1], [0, 2, 0], [0, 0, 1]])
    depth = [[0, np.nan, 1000, 2000, 3000, -1]]
    grey = np.arange(6, dtype=np.uint8)[None]
    options = {"confidence": [[1, 1, 0.2, 0.9, 1, 1]], "keep": [[1, 1, 1, 1, 0, 1]], "metres_per_unit": 0.001}
    cloud = point_cloud(depth, camera, grey, **options)
    np.testing.assert_allclose(cloud.points, [[2, 0, 2]])
    assert cloud.colours.tolist() == [[3, 3, 3]]


def test_disparity_becomes_metres():
    assert disparity_to_depth([8, -2, -5, np.nan, np.inf], 100, 0.5, 2).tolist() == [5, 0, 0, 0, 0]


def test_undistorting_depth_blends_no_values():
    depth = np.random.default_rng(4).choice([0, 1000, 4000], (80, 120)).astype(np.uint16)
    assert set(np.unique(undistort(depth, LENSES[0], depth=True))) == {0, 1000, 4000}


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(InputError, match="60×40, but the calibration is for 120×80"):
        point_cloud(np.ones((40, 60)), PINHOLE)


def test_a_missing_library_names_its_extra():
    with pytest.raises(MissingToolError, match=r"pip install 'earlyvision\[view\]'"):
        require("earlyvision_absent", "view", "showing frames")
