"""A camera's intrinsics, and the passage between its pixels and points in front of it."""

from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from ..extras import require

_MODELS = {
    **dict.fromkeys(["", "none", "plumb_bob", "rational_polynomial", "radtan"], "plumb_bob"),
    **dict.fromkeys(["radial_tangential", "brown_conrady", "modified_brown_conrady"], "plumb_bob"),
    **dict.fromkeys(["equidistant", "equi", "fisheye", "kannala_brandt4"], "equidistant"),
}
"""The names that ROS, Kalibr and RealSense give to the two lens models."""
_LENGTHS = {"plumb_bob": (0, 4, 5, 8, 12, 14), "equidistant": (4,)}


def opencv(purpose: str) -> ModuleType:
    return require("cv2", "geometry", purpose)


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera's intrinsics. Its axes are x to the right, y down and z forward.

    Attributes:
        matrix: The 3×3 camera matrix, in pixels. The centre of the top left pixel is (0, 0).
        size: The picture's width and height, or None if the calibration does not say.
        distortion: The lens's coefficients, in OpenCV's order.
        model: "plumb_bob", which includes the rational model, or "equidistant" for a fisheye. The other
            names that ROS, Kalibr and RealSense have for these are accepted.
    """

    matrix: NDArray[np.float64]
    size: tuple[int, int] | None = None
    distortion: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        matrix = np.array(self.matrix, np.float64)
        distortion = np.array(self.distortion, np.float64).ravel()
        if matrix.size != 9:
            raise InputError(f"a camera matrix has 9 numbers, not {matrix.size}")
        matrix = matrix.reshape(3, 3)
        if not (np.isfinite(matrix).all() and np.isfinite(distortion).all()):
            raise InputError("the camera's calibration holds a number that is not finite")
        if min(matrix[0, 0], matrix[1, 1]) <= 0:
            raise InputError("the camera's focal length is not positive; calibrate the camera")
        if not np.allclose(matrix[2], [0, 0, 1]):
            raise InputError("the camera matrix does not end in 0, 0, 1; write it row by row")
        model = _MODELS.get(self.model.casefold().replace("-", "_").replace(" ", "_"))
        if model is None and distortion.any():
            raise InputError(f"the lens model {self.model!r} is not known; use plumb_bob or equidistant")
        model = model or "plumb_bob"
        if model == "equidistant" and not distortion[4:].any():
            distortion = np.append(distortion, np.zeros(4))[:4]
        if distortion.size not in _LENGTHS[model]:
            raise InputError(f"the lens model {model} cannot have {distortion.size} coefficients")
        size = None if self.size is None else (int(self.size[0]), int(self.size[1]))
        if size is not None and min(size) < 1:
            raise InputError(f"the camera's picture cannot be {size[0]}×{size[1]}")
        for name, value in {"matrix": matrix, "size": size, "distortion": distortion, "model": model}.items():
            object.__setattr__(self, name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self.matrix.tobytes(), self.size, self.distortion.tobytes(), self.model

    @property
    def fisheye(self) -> bool:
        """Whether the lens model is the equidistant one."""
        return self.model == "equidistant"

    @property
    def distorted(self) -> bool:
        """Whether the camera differs from a pinhole."""
        return self.fisheye or bool(self.distortion.any())

    def sized(self, shape: tuple[int, ...]) -> "Camera":
        """Return the camera with the size of a picture of this `shape`, which must match any it has."""
        height, width = shape[:2]
        if self.size == (width, height):
            return self
        if self.size is not None:
            raise InputError(
                f"the picture is {width}×{height}, but the calibration is for {self.size[0]}×{self.size[1]}; "
                "give the calibration of this camera at this size"
            )
        if not (0 <= self.matrix[0, 2] < width and 0 <= self.matrix[1, 2] < height):
            raise InputError(
                f"the calibration's principal point ({self.matrix[0, 2]:.0f}, {self.matrix[1, 2]:.0f}) is "
                f"outside the {width}×{height} picture; give the calibration of this camera at this size"
            )
        return Camera(self.matrix, (width, height), self.distortion, self.model)

    def resized(self, shape: tuple[int, ...]) -> "Camera":
        """Return the camera of the same view at another resolution. This one must have a size."""
        if self.size is None:
            raise InputError("the calibration does not give the picture's size, so it cannot be resized")
        across, down = shape[1] / self.size[0], shape[0] / self.size[1]
        zoom = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return Camera(zoom @ self.matrix, (shape[1], shape[0]), self.distortion, self.model)

    def project(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray]:
        """Return the column and row at which the rays (x, y, 1) are seen, or NaN beyond the lens's field."""
        x, y = np.asarray(x), np.asarray(y)
        if self.distorted:
            with np.errstate(all="ignore"):
                x, y = self._distort(np.where(x * x + y * y < self._field**2, x, np.nan), y)
        (fx, skew, cx), (_, fy, cy), _ = self.matrix.tolist()
        return fx * x + skew * y + cx, fy * y + cy

    def _distort(self, x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """OpenCV's `projectPoints` also works out the Jacobian, which is far slower."""
        square = x * x + y * y
        if self.fisheye:
            radius = np.maximum(np.sqrt(square), 1e-9)
            angle = np.arctan(radius)
            scale = angle * np.polyval([*self.distortion[::-1], 1], angle * angle) / radius
            return x * scale, y * scale
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = np.append(self.distortion, [0] * 12)[:12].tolist()
        if self.distortion[12:].any():
            raise InputError("points cannot be projected on a tilted sensor; undistort its pictures first")
        scale = (1 + square * (k1 + square * (k2 + square * k3))) / (
            1 + square * (k4 + square * (k5 + square * k6))
        )
        return (
            x * (scale + 2 * (p1 * y + p2 * x)) + square * (p2 + s1 + s2 * square),
            y * (scale + 2 * (p1 * y + p2 * x)) + square * (p1 + s3 + s4 * square),
        )

    @cached_property
    def _field(self) -> float:
        """Beyond this radius the lens's polynomial turns back, and would fold far rays into the picture."""
        radii = np.tan(np.linspace(0, 1.55, 2000))
        growing = np.diff(self._distort(radii, np.zeros_like(radii))[0]) > 0
        return float(radii[-1 if growing.all() else growing.argmin()])
