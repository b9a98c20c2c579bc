"""What a user would run on the CPU instead of the surface network. In each, 0 is a missing sample."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator

from ...diagnostics.benchmark import opencv
from ..common.nearest import fill_from_nearest

Frame = NDArray[np.float32]
Guide = NDArray[np.uint8]


def as_frame(samples: NDArray) -> Frame:
    """Return samples that have NaN for missing in the form that the peers take."""
    return np.nan_to_num(samples).astype(np.float32)


def nearest(depth: Frame) -> Frame:
    return fill_from_nearest(depth, depth == 0)


def triangles(depth: Frame) -> Frame:
    """Linear interpolation within the samples' hull, and the nearest sample outside it."""
    places, pixels = np.nonzero(depth), np.indices(depth.shape)
    inside = LinearNDInterpolator(np.transpose(places), depth[places], fill_value=0)(*pixels)
    return np.where(inside != 0, inside, nearest(depth)).astype(np.float32)


def smoother(depth: Frame, guide: Guide, strength: float, colour: float) -> Frame:
    """OpenCV's fast global smoother, on the samples and on their mask alike, and then their quotient."""
    smooth = opencv().ximgproc.createFastGlobalSmootherFilter(guide, strength, colour).filter
    reached = smooth((depth != 0).astype(np.float32))
    return np.divide(
        smooth(depth), reached, out=np.full_like(depth, depth[depth != 0].mean()), where=reached > 0
    )


def smoother_and_median(depth: Frame, guide: Guide) -> Frame:
    """For sparse disparities with a guide."""
    filled = smoother(depth, guide, 4.8, 5.71)
    return _bilateral(_weighted_median(filled, guide, 4, 70))


def nearest_and_median(depth: Frame) -> Frame:
    """For sparse disparities with no guide. The filled frame guides its own weighted median."""
    filled = nearest(depth)
    shades = np.interp(filled, (filled.min(), filled.max()), (0, 255)).astype(np.uint8)
    return _bilateral(_weighted_median(filled, shades, 5, 288))


def total_variation(depth: Frame) -> Frame:
    """For dense, noisy disparities."""
    from skimage.restoration import denoise_tv_chambolle

    return _bilateral(denoise_tv_chambolle(nearest(depth), 0.8, 2e-5, 100))


def background_and_median(disparity: Frame, guide: Guide) -> Frame:
    """For a depth camera's disparities. Speckles are dropped, and a hole takes its farther end."""
    kept = disparity * (np.abs(disparity - ndimage.median_filter(nearest(disparity), 5)) < 8)
    ends = np.stack([_from_the_left(kept), np.fliplr(_from_the_left(np.fliplr(kept)))])
    filled = nearest(np.where(ends.all(axis=0), ends.min(axis=0), ends.max(axis=0)))
    return opencv().bilateralFilter(_weighted_median(filled, guide, 1, 30), 15, 1.2, 3)


def visible_triangles(depth: Frame) -> Frame:
    """For LiDAR. A return that lies far behind another within 2 pixels was seen through it, and is dropped.

    The rest are interpolated in inverse depth, in which a plane is linear.
    """
    inverse = np.divide(1, depth, out=np.zeros_like(depth), where=depth != 0)
    hidden = 1.35 * inverse < ndimage.maximum_filter(inverse, 5)
    return np.divide(1, triangles(inverse * ~hidden))


def _from_the_left(depth: Frame) -> Frame:
    """Give each pixel the last sample in its row so far."""
    last = np.maximum.accumulate(np.where(depth != 0, np.arange(depth.shape[1]), 0), axis=1)
    return np.take_along_axis(depth, last, axis=1)


def _weighted_median(depth: Frame, guide: Guide, radius: int, colour: float) -> Frame:
    cv2 = opencv()
    cv2.setRNGSeed(0)  # the filter clusters the guide's colours from a random start
    return cv2.ximgproc.weightedMedianFilter(guide, depth, radius, sigma=colour)


def _bilateral(depth: Frame) -> Frame:
    return opencv().bilateralFilter(depth, 27, 0.6, 6)
