"""Undistorts pictures, and rectifies stereo pairs."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .calibration import Calibration, Matrix
from .camera import Camera, opencv
from .metric import disparity_to_depth

_REMAPPED = tuple(map(np.dtype, (np.uint8, np.uint16, np.int16, np.float32, np.float64)))


class _Warp:
    """The maps from a camera's pictures to those of a pinhole that is turned by `rotation`."""

    def __init__(self, camera: Camera, rotation: Matrix, matrix: Matrix) -> None:
        assert camera.size is not None
        width, height = camera.size
        self._camera = camera
        self._maps = None
        self.seen = np.ones((height, width), bool)
        same = np.allclose(rotation, np.eye(3), atol=1e-7) and np.allclose(matrix, camera.matrix)
        if camera.distorted or not same:
            cv2 = opencv("undistorting a picture")
            make = (cv2.fisheye if camera.fisheye else cv2).initUndistortRectifyMap
            x, y = self._maps = make(
                camera.matrix, _lens(camera), rotation, matrix, camera.size, cv2.CV_32FC1
            )
            self.seen = (x >= -0.5) & (x <= width - 0.5) & (y >= -0.5) & (y <= height - 0.5)

    def __call__(self, picture: NDArray, *, depth: bool = False) -> NDArray:
        self._camera.sized(picture.shape)
        if self._maps is None:
            return picture
        cv2 = opencv("undistorting a picture")
        pixels = np.ascontiguousarray(picture, picture.dtype if picture.dtype in _REMAPPED else np.float64)
        method = cv2.INTER_NEAREST if depth else cv2.INTER_LINEAR
        border = cv2.BORDER_CONSTANT if depth else cv2.BORDER_REPLICATE
        warped = cv2.remap(pixels, *self._maps, method, borderMode=border)
        return warped.astype(picture.dtype, copy=False).reshape(picture.shape)


def _lens(camera: Camera) -> Matrix:
    return camera.distortion if camera.distortion.size else np.zeros(5)


def _shape(picture: NDArray) -> tuple[int, ...]:
    if picture.ndim not in (2, 3):
        raise InputError(f"a picture has rows and columns, but this one's shape is {picture.shape}")
    return picture.shape


@lru_cache(maxsize=4)
def _undistortion(camera: Camera) -> _Warp:
    return _Warp(camera, np.eye(3), camera.matrix)


def undistort(picture: ArrayLike, camera: Camera, *, depth: bool = False) -> NDArray:
    """Return the picture that a pinhole with the same matrix and size would take. The maps are made once.

    Args:
        picture: A picture that `camera` took.
        camera: The camera, with its distortion.
        depth: Whether it is a depth map. Then no values are blended, and unseen pixels are 0.
    """
    picture = np.asarray(picture)
    return _undistortion(camera.sized(_shape(picture)))(picture, depth=depth)


class Rectifier:
    """Rectifies the pairs of a stereo rig, and turns their disparities into metres.

    Calling it with a left and a right picture returns the two, rectified, at the same size. A pair that is
    rectified already, such as KITTI's, is returned as it is.

    Args:
        calibration: The rig's calibration.
        shape: The shape of its pictures, as numpy gives it.

    Attributes:
        camera: The rectified left camera, which has no distortion.
        baseline: The distance between the cameras, in metres.
        offset: The right principal point's column less the left one's.
        seen: True where a pixel of the rectified left picture lies within the raw one.

    Raises:
        InputError: The calibration is not that of a left and a right camera of this size.
    """

    def __init__(self, calibration: Calibration, shape: tuple[int, ...]) -> None:
        if calibration.right is None:
            raise InputError("the calibration has one camera; give the left camera's and then the right's")
        left, right = calibration.camera.sized(shape), calibration.right.sized(shape)
        transform = _side_by_side(calibration.left_to_right)
        r1, r2, p1, p2 = calibration.rectification or _rectification(left, right, transform)
        self.camera: Camera = Camera(p1[:, :3], left.size)
        self.baseline: float = float(np.linalg.norm(transform[:3, 3]))
        self.offset: float = float(p2[0, 2] - p1[0, 2])
        self._left, self._right = _Warp(left, r1, p1[:, :3]), _Warp(right, r2, p2[:, :3])
        self.seen: NDArray[np.bool_] = self._left.seen

    def __call__(self, left: ArrayLike, right: ArrayLike) -> tuple[NDArray, NDArray]:
        left, right = np.asarray(left), np.asarray(right)
        _shape(left), _shape(right)
        return self._left(left), self._right(right)

    def depth(self, disparity: ArrayLike) -> NDArray[np.float32]:
        """Return the depth in metres of a rectified pair's disparity, and 0 where there is none."""
        disparity = np.asarray(disparity)
        self.camera.sized(_shape(disparity))
        return self.seen * disparity_to_depth(disparity, self.camera.matrix[0, 0], self.baseline, self.offset)


def _side_by_side(left_to_right: Matrix | None) -> Matrix:
    if left_to_right is None or np.linalg.norm(left_to_right[:3, 3]) < 1e-6:
        raise InputError(
            "the calibration has no baseline between its cameras; give two different cameras that were "
            "calibrated as a pair, or add the file with their R and T"
        )
    x, y, z = left_to_right[:3, 3]
    if abs(x) < max(abs(y), abs(z)):
        raise InputError("the calibration's cameras are not side by side, so their rows cannot be matched")
    if x > 0:
        raise InputError("the calibration's second camera is left of its first; give the left camera's first")
    return left_to_right


def _rectification(left: Camera, right: Camera, transform: Matrix) -> tuple[Matrix, Matrix, Matrix, Matrix]:
    rotation, translation = transform[:3, :3].copy(), transform[:3, 3:].copy()
    aligned = np.allclose(rotation, np.eye(3), atol=1e-7) and np.allclose(translation[1:], 0, atol=1e-7)
    alike = np.allclose(np.delete(left.matrix, 2), np.delete(right.matrix, 2))
    if aligned and alike and not (left.distorted or right.distorted):
        return np.eye(3), np.eye(3), left.matrix, right.matrix
    cv2 = opencv("rectifying a pair")
    fisheye = left.fisheye or right.fisheye
    lenses = (np.zeros(5), np.zeros(5)) if fisheye else (_lens(left), _lens(right))
    rig = left.matrix, lenses[0], right.matrix, lenses[1], left.size, rotation, translation
    # An alpha of 0 crops to what both cameras see. OpenCV's choice for a fisheye is erratic on wide lenses,
    # so there it picks the pinhole as if there were no lens, which keeps the resolution at the centre.
    return cv2.stereoRectify(*rig, flags=cv2.CALIB_ZERO_DISPARITY, alpha=0)[:4]
