"""Turns the camera info of ROS into cameras, and compares their views."""

import logging
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..geometry.calibration import Calibration
from ..geometry.camera import Camera

log = logging.getLogger(__name__)


def _array(info: Any, name: str) -> NDArray:
    """ROS 1 names the matrices in upper case, and ROS 2 in lower case."""
    return np.array(getattr(info, name if hasattr(info, name) else name.upper()), np.float64)


def is_rectified_topic(topic: str) -> bool:
    return bool(re.search("(?<![a-z])rect", topic))


def _is_rectified(info: Any, topic: str) -> bool:
    return is_rectified_topic(topic) and _array(info, "p")[0] > 0


def camera_of(info: Any, topic: str, size: tuple[int, int] | None) -> Camera | None:
    """Return the camera of the images of `size` on `topic`, or `None` if it is not calibrated."""
    if info is None:
        return None
    rectified = _is_rectified(info, topic)
    matrix = _array(info, "p").reshape(3, 4)[:, :3] if rectified else _array(info, "k").reshape(3, 3)
    if not matrix[0, 0] > 0:
        return None
    distortion = _array(info, "d")[: 0 if rectified else None]
    model = "" if rectified else info.distortion_model.removeprefix("Inverse ")
    try:
        return Camera(_onto_images(matrix, info, size), size, distortion, model)
    except InputError as error:
        log.warning("the camera info of %s cannot be used: %s", topic, error)
        return None


def _onto_images(matrix: NDArray, info: Any, size: tuple[int, int] | None) -> NDArray:
    """Adapt a matrix for the whole sensor to images of `size`, which may be cropped, binned or decimated."""
    width, height, roi = info.width, info.height, info.roi
    if roi.width and roi.height:
        matrix = np.array([[1, 0, -roi.x_offset], [0, 1, -roi.y_offset], [0, 0, 1]]) @ matrix
        width, height = roi.width, roi.height
    return _scaled(matrix, size[0] / width, size[1] / height) if size and width and height else matrix


def _scaled(matrix: NDArray, across: float, down: float) -> NDArray:
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]]) @ matrix


def stated_rig(cameras: list[Camera], infos: list[Any], topics: list[str]) -> Calibration | None:
    """Return the stereo calibration in a left and a right camera info, if they have a baseline."""
    rotations, projections = [], []
    for camera, info, topic in zip(cameras, infos, topics, strict=True):
        rotation, projection = _array(info, "r"), _array(info, "p").reshape(3, 4)
        if not projection[0, 0] > 0:
            return None
        rotations.append(rotation if rotation.any() and not _is_rectified(info, topic) else np.eye(3))
        projections.append(_onto_images(projection, info, camera.size))
    rig = Calibration.from_projections(cameras[0], cameras[1], *rotations, *projections)
    return None if rig.left_to_right is None else rig


def same_view(one: Camera, other: Camera) -> bool:
    """Whether two cameras at one place see the same, to within a pixel, apart from their resolution."""
    assert one.size and other.size
    scaled = _scaled(other.matrix, one.size[0] / other.size[0], one.size[1] / other.size[1])
    return np.allclose(one.matrix, scaled, rtol=0, atol=0.75)


def resized(picture: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return a picture at a depth frame's size, by taking the nearest pixels."""
    if picture.shape[:2] == shape:
        return picture
    sides = zip(shape, picture.shape, strict=False)
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in sides)
    return picture.take(rows, axis=0).take(columns, axis=1)
