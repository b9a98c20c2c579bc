"""Down and up a pyramid of frames."""

import numpy as np

from earlyvision_hdl.spec.raster import Shape

from .fixed import Integers, round_off
from .neighbours import ACROSS, DOWN, binomial


def _merge(a: Integers, b: Integers) -> Integers:
    return np.where((a > 0) & (b > 0), round_off(a + b, 1), a | b)


def downsample_samples(samples: Integers) -> Integers:
    """Halve a frame in which 0 is missing: the mean of what each pair holds, across and then down."""
    height, width = samples.shape
    even = np.pad(samples, ((0, height % 2), (0, width % 2)))
    narrow = _merge(even[:, ::2], even[:, 1::2])
    return _merge(narrow[::2], narrow[1::2])


def downsample_frames(frames: Integers) -> Integers:
    """Blur by [1 2 1]², and keep the even rows and columns."""
    return round_off(binomial(binomial(frames, ACROSS)[..., ::2], DOWN)[..., ::2, :], 4)


def _double_rows(coarse: Integers, height: int, voids: bool) -> Integers:
    rows = np.arange(height)
    far = (rows // 2 + 2 * (rows % 2) - 1).clip(0, len(coarse) - 1)
    near, far = coarse[rows // 2], coarse[far]
    if voids and not coarse.all():
        near, far = np.where(near, near, far), np.where(far, far, near)
    return 3 * near + far


def upsample(coarse: Integers, shape: Shape, *, voids: bool = False) -> Integers:
    """Double a frame with its centres aligned: weights of ¾ and ¼ each way, and one rounding.

    With `voids`, a value of 0 is missing and has no weight.
    """
    height, width = shape
    return round_off(_double_rows(_double_rows(coarse, height, voids).T, width, voids).T, 4)
