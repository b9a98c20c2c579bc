"""Files of points: scans, and scattered heights."""

import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud

from earlyvision.geometry.metric import Cloud
from earlyvision.geometry.scans import read_scan
from earlyvision.geometry.scattered import grid_points, read_scattered
from earlyvision.sinks.ply import write_ply
from earlyvision_hdl.spec.errors import InputError

POINTS = np.random.default_rng(1).normal(0, 10, (200, 3)).astype(np.float32)
KINDS = ["kitti.bin", "binary.ply", "ascii.ply", "ascii.pcd", "binary.pcd", "binary_compressed.pcd"]


def saved(path, points):
    if path.suffix == ".bin":
        np.pad(points, [(0, 0), (0, 1)]).tofile(path)
    elif path.suffix == ".pcd":
        PointCloud.from_xyzi_points(np.pad(points, [(0, 0), (0, 1)])).save(path, Encoding(path.stem))
    elif path.stem == "binary":
        write_ply(path, Cloud(points))
    else:
        fields = "".join(f"property float {axis}\n" for axis in "xyz")
        header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{fields}end_header"
        np.savetxt(path, points, header=header, comments="")
    return path


@pytest.mark.parametrize("name", KINDS)
def test_a_scan_is_read_without_its_missing_points(name, tmp_path):
    path = saved(tmp_path / name, np.vstack([POINTS, np.full((1, 3), np.nan, np.float32)]))
    np.testing.assert_allclose(read_scan(path), POINTS, atol=1e-5)
    np.testing.assert_allclose(read_scan(saved(path, POINTS[:1])), POINTS[:1], atol=1e-5)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("kept", [0, 1001])
def test_a_truncated_scan_is_refused(name, kept, tmp_path):
    path = saved(tmp_path / name, POINTS)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=name):
        read_scan(path)


def test_a_bin_of_another_layout_is_refused(tmp_path):
    POINTS.tofile(tmp_path / "a.bin")
    with pytest.raises(InputError, match="four 32-bit floats"):
        read_scan(tmp_path / "a.bin")


def test_a_lattice_keeps_its_spacing_and_its_map_coordinates(tmp_path):
    points = [(500000.1 + 0.3 * x, 4000000.2 + 0.3 * y, x + 10 * y) for x in range(4) for y in range(3)][1:]
    np.savetxt(tmp_path / "a.csv", points, "%.2f", ",", header="x,y,z", comments="")
    grid = read_scattered(tmp_path / "a.csv")
    np.testing.assert_array_equal(grid.heights, [[20, 21, 22, 23], [10, 11, 12, 13], [np.nan, 1, 2, 3]])
    assert (grid.cell, *grid.origin) == pytest.approx((0.3, 500000.1, 4000000.8), abs=1e-6)
    cloud = grid.cloud(grid.heights)
    np.testing.assert_allclose(sorted(map(tuple, cloud.points + cloud.origin)), points, atol=1e-4, rtol=0)


def test_scattered_points_seldom_share_a_cell():
    grid = grid_points(np.random.default_rng(2).uniform(0, 100, (2000, 3)))
    assert grid.cell == 1
    assert np.isfinite(grid.heights).sum() > 1750


def test_points_in_one_cell_are_averaged():
    assert grid_points([[0, 0, 1], [0.1, 0, 3], [1, 0, 5]], 1).heights.tolist() == [[2, 5]]


@pytest.mark.parametrize(("cell", "cause"), [(0, "positive"), (1e-9, "larger cells")])
def test_a_useless_cell_is_refused(cell, cause):
    with pytest.raises(InputError, match=cause):
        grid_points(POINTS, cell)
