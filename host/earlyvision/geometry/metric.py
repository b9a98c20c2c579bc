"""From disparity to metres, and from a depth map to a point cloud."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .camera import Camera
from .rays import pixel_rays

MIN_CONFIDENCE = 0.5
"""Points with less confidence than this are left out of a cloud by default."""
NO_COLOUR = 200
"""The grey of a point whose colour is not known."""
_MIN_DISPARITY = 0.5
"""A smaller disparity cannot be told from that of a point at infinity."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in metres, with their colours. `len` gives their number."""

    points: NDArray[np.float32]
    """Each point's x, y and z. For a camera, x is to the right, y is down and z is forward."""
    colours: NDArray[np.uint8] | None = None
    """Each point's red, green and blue."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """What to add to `points`, if map coordinates are too large for 32-bit floats."""

    def __len__(self) -> int:
        return len(self.points)


def disparity_to_depth(
    disparity: ArrayLike, focal_length: float, baseline: float, offset: float = 0.0
) -> NDArray[np.float32]:
    """Return the depth in the baseline's unit, and 0 where the disparity is missing or under half a pixel.

    Args:
        disparity: The disparity of a rectified pair, in pixels.
        focal_length: The rectified cameras' focal length, in pixels.
        baseline: The distance between the cameras.
        offset: The right principal point's column less the left one's, which Middlebury calls doffs.
    """
    if not (0 < focal_length < np.inf and 0 < baseline < np.inf):
        raise InputError(f"the focal length and baseline must be positive, not {focal_length} and {baseline}")
    shift = np.asarray(disparity, np.float32) + np.float32(offset)
    depth = np.zeros_like(shift)
    return np.divide(np.float32(focal_length * baseline), shift, out=depth, where=shift >= _MIN_DISPARITY)


def point_cloud(
    depth: ArrayLike,
    camera: Camera,
    colour: ArrayLike | None = None,
    *,
    confidence: ArrayLike | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    keep: ArrayLike | None = None,
    metres_per_unit: float = 1.0,
) -> Cloud:
    """Turn a depth map into points in the camera's axes, leaving out voids and unsure pixels.

    Args:
        depth: The depth along the camera's axis. 0, NaN, infinity and negative values are voids.
        camera: The camera of the depth map. Its distortion is honoured.
        colour: A grey or colour picture of the same view and size.
        confidence: The result's confidence, from 0 to 1.
        min_confidence: The least confidence that a point needs.
        keep: False where a pixel is to be left out, such as a surface's `filled`.
        metres_per_unit: The depth's unit, such as 0.001 for millimetres.
    """
    depth = np.asarray(depth)
    if depth.ndim != 2:
        raise InputError(
            f"a cloud is made from a depth map with rows and columns, not of shape {depth.shape}"
        )
    if not 0 < metres_per_unit < np.inf:
        raise InputError(f"the depth's unit must be a positive number of metres, not {metres_per_unit}")
    x, y = pixel_rays(camera.sized(depth.shape))
    usable = np.isfinite(depth) & (depth > 0) & np.isfinite(x)
    places = chosen_pixels(usable, confidence, min_confidence, keep)
    points = np.empty((len(places), 3), np.float32)
    points[:, 2] = z = depth.take(places).astype(np.float32) * np.float32(metres_per_unit)
    points[:, 0], points[:, 1] = x.take(places) * z, y.take(places) * z
    if colour is None:
        return Cloud(points)
    return Cloud(points, to_rgb(_matching(colour, depth.shape, "colour")).reshape(-1, 3).take(places, axis=0))


def chosen_pixels(
    usable: NDArray[np.bool_], confidence: ArrayLike | None, min_confidence: float, keep: ArrayLike | None
) -> NDArray[np.intp]:
    """Return the flat indices of the pixels that become points."""
    if not 0 <= min_confidence <= 1:
        raise InputError(f"the least confidence is from 0 to 1, not {min_confidence}")
    if confidence is not None:
        usable = usable & (_matching(confidence, usable.shape, "confidence") >= min_confidence)
    if keep is not None:
        usable = usable & _matching(keep, usable.shape, "mask").astype(bool, copy=False)
    return np.flatnonzero(usable)


def _matching(picture: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray:
    picture = np.asarray(picture)
    if picture.shape[:2] != shape:
        sizes = ["×".join(map(str, each[1::-1])) for each in (picture.shape, shape)]
        raise InputError(f"the {name} is {sizes[0]}, but the depth is {sizes[1]}; give them the same size")
    return picture


def to_rgb(picture: NDArray) -> NDArray[np.uint8]:
    """Return a picture of any type and channels as 8-bit RGB. Deeper ones are scaled to the bits in use."""
    picture = np.atleast_3d(picture)
    picture = picture[..., : 3 if picture.shape[2] >= 3 else 1]
    if picture.dtype != np.uint8:
        values = np.nan_to_num(picture.astype(np.float32), posinf=0, neginf=0)
        top = float(values.max(initial=0))
        white = 1 if top <= 1.5 else max(255, 2 ** int(top).bit_length() - 1)
        picture = np.rint(np.clip(values * (255 / white), 0, 255)).astype(np.uint8)
    return picture if picture.shape[2] == 3 else np.repeat(picture, 3, axis=2)
