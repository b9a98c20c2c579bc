"""`Calibration`: what is known of a camera, a stereo rig, or a camera with a scanner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .camera import Camera

Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The calibration of one camera or of a stereo rig, as `read_calibration` returns it."""

    camera: Camera
    """The only camera, or the left one."""
    right: Camera | None = None
    """The right camera of a stereo rig."""
    left_to_right: Matrix | None = None
    """The 4×4 transform from the left camera's axes to the right one's, in metres."""
    scan_to_camera: Matrix | None = None
    """The 4×4 transform from a scanner's axes to those of `camera`, in metres."""
    rectification: tuple[Matrix, Matrix, Matrix, Matrix] | None = None
    """R1, R2, P1 and P2 in OpenCV's terms, if the files prescribe how the pair is rectified."""

    @classmethod
    def from_projections(
        cls, left: Camera, right: Camera, r1: ArrayLike, r2: ArrayLike, p1: ArrayLike, p2: ArrayLike
    ) -> "Calibration":
        """Describe a rig by each camera's rectifying rotation R and projection P, as ROS does."""
        r1, r2 = (rigid(each)[:3, :3] for each in (r1, r2))
        p1, p2 = (np.asarray(each, np.float64).reshape(3, 4) for each in (p1, p2))
        first, second = (p[0, 3] / Camera(p[:, :3]).matrix[0, 0] for p in (p1, p2))
        if first == second:
            return cls(left, right)
        left_to_right = rigid(r2.T @ r1, r2.T @ [second - first, 0, 0])
        return cls(left, right, left_to_right, rectification=(r1, r2, p1, p2))


def rigid(rotation: ArrayLike, translation: ArrayLike = (0, 0, 0)) -> Matrix:
    """Return the 4×4 transform that turns and then moves."""
    transform = np.eye(4)
    transform[:3, :3] = turn = np.asarray(rotation, np.float64).reshape(3, 3)
    transform[:3, 3] = np.asarray(translation, np.float64).reshape(3)
    if not np.isfinite(transform).all():
        raise InputError("a transform holds a number that is not finite")
    if not np.allclose(turn @ turn.T, np.eye(3), atol=0.02) or np.linalg.det(turn) < 0:
        raise InputError("a matrix that should be a rotation is not one")
    return transform


def rigid_rows(rows: ArrayLike) -> Matrix:
    """Return the 4×4 transform of which 12 or 16 numbers are given, row by row."""
    matrix = np.asarray(rows, np.float64).reshape(-1, 4)
    return rigid(matrix[:3, :3], matrix[:3, 3])
