"""The ray that each pixel of a camera sees."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .camera import Camera, opencv


@lru_cache(maxsize=4)
def pixel_rays(camera: Camera) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return x and y of each pixel's ray (x, y, 1), or NaN where a pixel sees nothing in front."""
    assert camera.size is not None
    width, height = camera.size
    (fx, skew, cx), (_, fy, cy), _ = camera.matrix.tolist()
    rows, columns = np.indices((height, width), np.float32)
    y = (rows - cy) / fy
    x = (columns - cx - skew * y) / fx
    if camera.distorted:
        cv2 = opencv("undoing a lens's distortion")
        seen = np.stack([x, y], -1).reshape(-1, 1, 2)
        undistort = cv2.fisheye.undistortPoints if camera.fisheye else cv2.undistortPoints
        if not camera.fisheye:
            # OpenCV 4 has the form that takes criteria under another name.
            undistort = getattr(cv2, "undistortPointsIter", undistort)
        criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
        rays = undistort(seen, np.eye(3), camera.distortion, R=np.eye(3), P=np.eye(3), criteria=criteria)
        x, y = rays.reshape(height, width, 2).transpose(2, 0, 1)
        across, down = camera.project(x, y)
        found = np.hypot(across - columns, down - rows) < 0.5
        x, y = np.where(found, x, np.nan), np.where(found, y, np.nan)
    x.flags.writeable = y.flags.writeable = False
    return x, y
