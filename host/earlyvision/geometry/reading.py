"""Tells the formats of calibration files apart, and makes one `Calibration` of them."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earlyvision_hdl.spec.errors import InputError

from .calibration import Calibration, Matrix, rigid, rigid_rows
from .camera import Camera, opencv
from .entries import Entries, needed, numbers, read_entries
from .kitti import is_kitti, kitti_calibration

log = logging.getLogger(__name__)

_MATRIX = "camera_matrix", "K", "M", "mtx", "intrinsic_matrix"
_DISTORTION = "distortion_coefficients", "D", "dist_coeffs", "dist_coeff", "dist", "distortion"
_MAX_BASELINE_METRES = 10


def as_calibration(
    given: Calibration | str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None,
) -> Calibration | None:
    if given is None or isinstance(given, Calibration):
        return given
    return read_calibration(given) if isinstance(given, str | os.PathLike) else read_calibration(*given)


def read_calibration(*paths: str | os.PathLike[str], kitti_camera: int = 2) -> Calibration:
    """Read the calibration of a camera, a stereo rig, or a camera with a scanner.

    The format is found from the contents: OpenCV's FileStorage in YAML, XML or JSON, ROS's camera_info,
    EuRoC's sensor.yaml, or KITTI's text files. OpenCV's files do not name their unit of length, so a
    baseline over 10 is taken as millimetres, with a warning.

    Args:
        paths: One file, the left and then the right camera's, or the parts of one calibration, such as
            intrinsics.yml and extrinsics.yml, or calib_cam_to_cam.txt and calib_velo_to_cam.txt.
        kitti_camera: Which of KITTI's cameras took the pictures: 0 and 1 are grey, and 2 and 3 in colour.

    Raises:
        InputError: A file is damaged, lacks an entry, or does not belong with the others.
        MissingToolError: The format needs the `geometry` extra.
    """
    if not paths:
        raise InputError("there is no calibration file to read; name one")
    files = [read_entries(Path(path)) for path in paths]
    try:
        if not any(map(is_kitti, files)):
            return _calibration(files)
        if not all(map(is_kitti, files)):
            raise InputError("KITTI's files cannot be mixed with another format")
        return kitti_calibration(files, kitti_camera)
    except InputError as error:
        raise InputError(f"cannot use the calibration in {' and '.join(map(str, paths))}: {error}") from None


def _calibration(files: list[Entries]) -> Calibration:
    merged = {name: value for each in files for name, value in each.items()}
    single = [(camera, each) for each in files if (camera := _camera(each))]
    left, right = (_camera(merged, *ends) for ends in (("1", "_left", "_l"), ("2", "_right", "_r")))
    if left and right:
        return Calibration(left, right, _extrinsics(merged))
    if not single:
        raise InputError("there is no camera matrix; give a file of OpenCV, ROS, EuRoC or KITTI")
    if len(single) > 2:
        raise InputError(f"there are {len(single)} cameras; give one, or the left and then the right")
    if len(single) == 1:
        return Calibration(single[0][0])
    (left, first), (right, second) = single
    if "tbs" in first and "tbs" in second:
        to_body = [rigid_rows(needed(each, "T_BS", counts=(16,))) for each in (first, second)]
        return Calibration(left, right, np.linalg.inv(to_body[1]) @ to_body[0])
    if all(each.keys() & {"projectionmatrix", "p"} for each in (first, second)):
        r1, r2 = (needed(each, "rectification_matrix", "R", counts=(9,)) for each in (first, second))
        p1, p2 = (needed(each, "projection_matrix", "P", counts=(12,)) for each in (first, second))
        return Calibration.from_projections(left, right, r1, r2, p1, p2)
    return Calibration(left, right, _extrinsics(merged))


def _camera(entries: Entries, *endings: str) -> Camera | None:
    """Return the camera whose entries' names have one of the `endings`, or no ending."""

    def names(stems: tuple[str, ...]) -> list[str]:
        return [stem + ending for stem in stems for ending in endings or [""]]

    # Some files give k1 and k2 as single coefficients, which are not the matrices K1 and K2.
    if isinstance(entries.get("k1"), int | float):
        lens = [entries.get(name, 0) for name in ("k1", "k2", "p1", "p2", "k3")]
        entries = {"distortion": lens} | entries | {"k1": None, "k2": None}
    if not endings and "intrinsics" in entries:
        if (kind := entries.get("cameramodel", "pinhole")) != "pinhole":
            raise InputError(f"the camera model {kind!r} is not known; calibrate it as a pinhole")
        fx, fy, cx, cy = needed(entries, "intrinsics", counts=(4,))
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    elif (found := numbers(entries, *names(_MATRIX), counts=(9,))) is not None:
        matrix = found
    else:
        return None
    distortion = numbers(entries, *names(_DISTORTION))
    fisheye = entries.get("fisheyemodel") or entries.get("fisheye")
    model = "equidistant" if fisheye else str(entries.get("distortionmodel", "plumb_bob"))
    return Camera(matrix, _size(entries), np.zeros(0) if distortion is None else distortion, model)


def _size(entries: Entries) -> tuple[int, int] | None:
    size = numbers(entries, "resolution", "image_size", "camera_resolution", counts=(2,))
    if size is not None:
        return int(size[0]), int(size[1])
    width, height = (numbers(entries, f"image_{side}", side, counts=(1,)) for side in ("width", "height"))
    return None if width is None or height is None else (int(width[0]), int(height[0]))


def _extrinsics(entries: Entries) -> Matrix | None:
    rotation = numbers(entries, "R", "rotation", "rotation_matrix", counts=(9, 3))
    translation = numbers(entries, "T", "translation", "translation_vector", counts=(3,))
    if rotation is None or translation is None:
        return None
    if rotation.size == 3:
        rotation = opencv("reading a rotation vector").Rodrigues(rotation)[0]
    if (baseline := np.linalg.norm(translation)) > _MAX_BASELINE_METRES:
        log.warning("the calibration's baseline of %.4g is taken as millimetres", baseline)
        translation = translation / 1000
    return rigid(rotation, translation)
