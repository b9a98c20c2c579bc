"""Reads a scanner's points, and makes a depth map of them."""

import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from ..extras import require
from ..files.errors import reading
from .calibration import Calibration
from .projection import project_scan

SCAN_SUFFIXES = ".bin", ".pcd", ".ply"
_MAX_RANGE_METRES = 1e5


def read_scan(path: str | os.PathLike[str]) -> NDArray[np.float32]:
    """Read the points of a KITTI `.bin`, a PLY or a PCD file as N×3, without those that are not finite.

    Raises:
        InputError: The file is damaged, cut short or empty.
        MissingToolError: PLY and PCD need the `clouds` extra.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".bin":
        with reading(path, "a KITTI scan"):
            points = _kitti(path)
    elif suffix in _READERS:
        module, read = _READERS[suffix]
        library = require(module, "clouds", f"reading a {suffix} file")
        with reading(path, f"a {suffix} file with x, y and z"):
            points = read(library, path)
    else:
        raise InputError(f"cannot read {path} as a scan; use one of {', '.join(SCAN_SUFFIXES)}")
    points = np.ascontiguousarray(points, np.float32)
    if not (finite := np.isfinite(points)).all():
        points = points[finite.all(axis=1)]
    if not len(points):
        raise InputError(f"{path} has no points")
    return points


def _kitti(path: Path) -> NDArray:
    layout = "KITTI's scans have four 32-bit floats a point: x, y, z and reflectance"
    if path.stat().st_size % 16:
        raise InputError(f"{path} is cut short or has another layout; {layout}")
    records = np.fromfile(path, "<f4").reshape(-1, 4)
    sample = records[:: 1 + len(records) // 5000]
    # A reflectance is never negative, so this also catches points of three or five floats.
    with np.errstate(invalid="ignore"):
        if (np.abs(sample) > _MAX_RANGE_METRES).sum() + (sample[:, 3] < 0).sum() > 0.02 * len(sample):
            raise InputError(f"{path} does not hold plausible points; {layout}")
    return records[:, :3]


def _ply(library: ModuleType, path: Path) -> NDArray:
    with path.open("rb") as stream:
        loaded = library.load_ply(stream, fix_texture=False, skip_materials=True)
    points = loaded.get("vertices", np.zeros((0, 3)))
    declared = loaded.get("metadata", {}).get("_ply_raw", {}).get("vertex", {}).get("length", len(points))
    return _whole(path, points, declared)


def _pcd(library: ModuleType, path: Path) -> NDArray:
    cloud = library.PointCloud.from_path(path)
    return _whole(path, np.column_stack([cloud.pc_data[axis] for axis in "xyz"]), cloud.metadata.points)


def _whole(path: Path, points: NDArray, declared: int) -> NDArray:
    if len(points) < declared:
        raise InputError(f"{path} is cut short: it has {len(points)} of its {declared} points; copy it again")
    return np.asarray(points, np.float32).reshape(len(points), 3)


_READERS: dict[str, tuple[str, Callable[[ModuleType, Path], NDArray]]] = {
    ".ply": ("trimesh.exchange.ply", _ply),
    ".pcd": ("pypcd4", _pcd),
}


def scan_depth(
    points: ArrayLike, calibration: Calibration, shape: tuple[int, ...] | None = None
) -> NDArray[np.float32]:
    """Project a scan into the calibration's camera, as a depth map in metres with 0 where it is missing.

    Args:
        points: N×3, in the scanner's axes. If the calibration does not place a scanner, they must be in the
            camera's axes: x to the right, y down and z forward.
        calibration: The calibration of the camera and the scanner.
        shape: The shape of the camera's picture. It is needed if the calibration gives no size.

    Raises:
        InputError: No point lands in the picture, or the scan seems to be in a scanner's axes and the
            calibration does not place the scanner.
    """
    camera = calibration.camera if shape is None else calibration.camera.sized(shape)
    placed = calibration.scan_to_camera
    depth = project_scan(points, camera, np.eye(4) if placed is None else placed)
    if placed is None and (not depth.any() or np.mean(np.asarray(points)[:, 2] < 0) > 0.25):
        raise InputError(
            "the scan is not in the camera's axes, and the calibration does not say where the scanner is; "
            "add a file that does, such as KITTI's calib_velo_to_cam.txt"
        )
    if not depth.any():
        raise InputError(
            "no point of the scan lands in the picture; check that the calibration is this rig's"
        )
    return depth
