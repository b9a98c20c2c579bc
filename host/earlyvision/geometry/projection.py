"""Seeing a scan, or another camera's picture, from a camera."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .camera import Camera
from .rays import pixel_rays


def _transform(matrix: ArrayLike) -> NDArray[np.float64]:
    matrix = np.asarray(matrix, np.float64)
    if matrix.shape not in ((3, 4), (4, 4)) or not np.isfinite(matrix).all():
        raise InputError(f"a transform is a 4×4 matrix of finite numbers; this one's shape is {matrix.shape}")
    return matrix[:3]


def project_scan(points: ArrayLike, camera: Camera, to_camera: ArrayLike) -> NDArray[np.float32]:
    """Make the depth map that a camera would see of a scan. The nearest point in a pixel wins.

    Args:
        points: N×3, in metres. Further columns, and points that are not finite, are left out.
        camera: The camera, which must have a size. Its distortion is honoured.
        to_camera: The 4×4 transform from the scanner's axes to the camera's.

    Returns:
        The depth along the camera's axis in metres, and 0 where no point lands.
    """
    points, transform = np.asarray(points), _transform(to_camera)
    if points.ndim != 2 or points.shape[1] < 3:
        raise InputError(f"a scan is N×3, but this one's shape is {points.shape}")
    if camera.size is None:
        raise InputError("the calibration does not give the picture's size; give the picture as the guide")
    width, height = camera.size
    with np.errstate(all="ignore"):
        x, y, z = transform[:, :3] @ points[:, :3].T + transform[:, 3:]
        # Scanners report a beam that did not return as a point at their origin.
        returned = (points[:, 0] != 0) | (points[:, 1] != 0) | (points[:, 2] != 0)
        ahead = np.flatnonzero((z > 0) & returned)
        z = z[ahead]
        columns, rows = map(np.rint, camera.project(x[ahead] / z, y[ahead] / z))
    seen = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    depth = np.full(height * width, np.inf, np.float32)
    np.minimum.at(depth, (rows[seen] * width + columns[seen]).astype(np.intp), z[seen].astype(np.float32))
    depth[np.isinf(depth)] = 0
    return depth.reshape(height, width)


def register_colour(
    colour: NDArray,
    colour_camera: Camera,
    depth_metres: NDArray,
    depth_camera: Camera,
    depth_to_colour: ArrayLike,
) -> tuple[NDArray, NDArray[np.bool_]]:
    """Resample a colour picture as the depth camera would see it.

    A pixel with no depth is placed at the farther of the depths to its left and right, since most holes are
    shadows on the background. Beyond the colour camera's view, its picture's edge is repeated.

    Args:
        colour: The picture, grey or in colour.
        colour_camera: The camera that took it.
        depth_metres: The depth map, with 0 or NaN where the depth is missing.
        depth_camera: The camera that took that.
        depth_to_colour: The 4×4 transform from the depth camera's axes to the colour camera's, in metres.

    Returns:
        A picture with the depth map's size, and the colour's type and channels; and a mask that is true
        within the colour camera's view.
    """
    colour_camera = colour_camera.sized(colour.shape)
    ray_x, ray_y = pixel_rays(depth_camera.sized(depth_metres.shape))
    nearness = _filled_inverse(depth_metres)
    x, y, z = (
        a * ray_x + b * ray_y + c + d * nearness for a, b, c, d in _transform(depth_to_colour).tolist()
    )
    z = np.maximum(z, 1e-6)
    columns, rows = colour_camera.project(x / z, y / z)
    if (lost := np.isnan(columns + rows)).any():
        columns[lost], rows[lost] = Camera(colour_camera.matrix).project(x[lost] / z[lost], y[lost] / z[lost])
    height, width = colour.shape[:2]
    seen = ~lost & (columns >= -0.5) & (columns <= width - 0.5) & (rows >= -0.5) & (rows <= height - 0.5)
    columns, rows = (
        np.rint(np.fmin(np.fmax(places, 0), length - 1)).astype(np.intp)
        for places, length in ((columns, width), (rows, height))
    )
    return colour.reshape(height * width, *colour.shape[2:]).take(rows * width + columns, axis=0), seen


def _filled_inverse(depth: NDArray) -> NDArray[np.float32]:
    """Return 1 / depth, with each hole filled from the farther end of its run, or else with the median."""
    known = np.isfinite(depth) & (depth > 0)
    inverse = np.full(depth.shape, np.nan, np.float32)
    np.divide(1, depth, out=inverse, where=known)
    places = np.arange(depth.size).reshape(depth.shape)
    left = np.maximum.accumulate(np.where(known, places, places[:, :1]), axis=1)
    right = np.minimum.accumulate(np.where(known, places, places[:, -1:])[:, ::-1], axis=1)[:, ::-1]
    filled = np.fmin(inverse.take(left), inverse.take(right))
    filled[~known.any(axis=1)] = np.median(inverse[known][::16]) if known.any() else 0
    return filled
