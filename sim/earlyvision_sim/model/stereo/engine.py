"""The stereo engine: the cost volume, the winning disparities of both views, the filler and the median."""

import numpy as np
from scipy import ndimage

from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import StereoJob, StereoResult

from ..common.fixed import Integers
from .volume import Features, Volume, settle

_ONE = 1 << formats.FRACTION


def choose(columns: Volume, volume: Volume) -> tuple[Integers, Integers]:
    """Each left pixel's disparity with its fraction, and each right one's without, from A and the totals."""
    _, width, count = volume.shape
    whole = volume.argmin(axis=2)
    lower, own, higher = (
        np.take_along_axis(columns, (whole + step).clip(0, count - 1)[..., np.newaxis], 2)[..., 0].astype(int)
        for step in (-1, 0, 1)
    )
    slope = np.maximum(lower, higher) - np.minimum(own, np.minimum(lower, higher))
    quotient = np.minimum(_ONE * np.abs(lower - higher) // np.maximum(slope, 1), _ONE - 1)
    fraction = np.sign(lower - higher) * (quotient + 1 >> 1) * ((whole > 0) & (whole < count - 1))

    # With each row's disparities sheared, the right pixel in column x has those of left pixel x + d at d.
    padded = np.pad(volume, ((0, 0), (0, count), (0, 0)), constant_values=formats.TOTAL.highest)
    sheared = np.lib.stride_tricks.sliding_window_view(padded, count, axis=1)[:, :width].diagonal(
        axis1=2, axis2=3
    )
    return _ONE * whole + fraction, sheared.argmin(axis=2)


def fill(left: Integers, right: Integers) -> tuple[Integers, Integers]:
    """The disparities with the occluded ones taken from the background, and which those are."""
    width, none = left.shape[1], formats.DISPARITY.highest
    whole, columns = (left + _ONE // 2 - 1) // _ONE, np.arange(width)
    seen = np.take_along_axis(right, (columns - whole).clip(0), 1)
    sound = (columns >= whole) & (np.abs(seen - whole) <= 1)

    walled = np.pad(left, ((0, 0), (1, 1)), constant_values=none)
    before = np.maximum.accumulate(np.where(sound, columns + 1, 0), axis=1)
    after = np.minimum.accumulate(np.where(sound, columns + 1, width + 1)[:, ::-1], axis=1)[:, ::-1]
    lesser = np.minimum(np.take_along_axis(walled, before, 1), np.take_along_axis(walled, after, 1))
    return lesser % none, ~sound


def median(disparities: Integers) -> Integers:
    return ndimage.median_filter(disparities, 5, mode="nearest")


def run(job: StereoJob) -> StereoResult:
    left, right = map(Features.of, job.pair)
    filled, occluded = fill(*choose(*settle(left, right, job.disparities, job.constants)))
    return job.decode([(median(filled) | occluded << formats.DISPARITY.bits).astype(np.uint16).ravel()])
