"""Scales a picture of any range to 8 bits, so that neither a few outliers nor an offset flatten it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from .steady import Steady

_SENSOR_BITS = (8, 10, 12, 16)
_SAMPLE_PIXELS = 4096
_TAIL = 0.02
"""Up to this share of the values, at each end, may be outliers."""
_MAX_BORDER = 0.25
"""Zeros are taken for a border, or for pixels without data, while their share is under this."""
_FLAT_LEVELS, _FLAT_UNIT_LEVELS = 64, 32
"""A picture that would span fewer grey levels is stretched. The second is for floats with white at 1."""
_STRETCHED_LEVELS = 208
"""A stretch leaves room at both ends, so that a sequence can hold it while the scene drifts."""


class _Scale(NamedTuple):
    """A value's grey level is (value − black) · gain."""

    black: float
    gain: float
    bits: int = 0
    """The sensor's number of bits, if the scale only drops the low ones."""


_UNIT = _Scale(0, 255)


def to_bytes(pixels: NDArray, what: str, steady: Steady | None) -> NDArray[np.uint8]:
    """Scale one picture, or a stack of them, with channels last. Outliers are clipped."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "f" and np.isnan(pixels.min()):
        raise InputError(f"{what} has NaN values; replace them, as numpy.nan_to_num does")
    values = _inliers(pixels)
    if not values.size:
        raise InputError(f"{what} has infinite values; scale it to 0-1, 0-255 or 0-65535")
    own = _own_scale(values, pixels.dtype.kind in "iu")

    def serves(held: _Scale) -> bool:
        if held.bits and own.bits:
            return held.bits in (own.bits, own.bits + 2)
        low, high = (values[[0, -1]] - held.black) * held.gain
        return bool(own != _UNIT and low >= 0 and high < 256 and 2 * held.gain > own.gain)

    scale = (steady or Steady()).keep(f"scale of {what}", own, serves)
    if scale.bits:
        words = pixels if pixels.dtype == np.uint16 else np.rint(pixels.astype(np.float32)).clip(0, 65535)
        return np.minimum(words.astype(np.uint16, copy=False) >> scale.bits - 8, 255).astype(np.uint8)
    levels = pixels.astype(np.promote_types(pixels.dtype, np.float32))
    levels -= scale.black
    levels.clip(0, 255 / scale.gain, out=levels)
    levels *= scale.gain
    return np.rint(levels, out=levels).astype(np.uint8)


def share_a_scale(first: NDArray, second: NDArray) -> bool:
    """Whether two pictures are to be scaled alike. Two thermal cameras may have offsets far apart."""
    if first.dtype != second.dtype or first.dtype == np.uint8:
        return first.dtype == second.dtype
    a, b = _inliers(first), _inliers(second)
    if not (a.size and b.size) or (a[0] <= b[-1] and b[0] <= a[-1]):
        return True
    scales = (_own_scale(values, first.dtype.kind in "iu") for values in (a, b))
    return any(scale.bits or scale == _UNIT for scale in scales)


def _inliers(pixels: NDArray) -> NDArray[np.float64]:
    """Return a sorted subsample, without the values that lie further from the bulk than that is wide."""
    step = math.isqrt(math.prod(pixels.shape[:-1]) // _SAMPLE_PIXELS) | 1  # an even step meets one Bayer site
    values = pixels[..., ::step, ::step, :].astype(float).ravel()
    values = np.sort(values[np.isfinite(values)])
    if np.count_nonzero(values) > (1 - _MAX_BORDER) * values.size:
        values = values[values != 0]
    if not values.size:
        return values
    tail = math.ceil(_TAIL * values.size) if values.size > 16 else 0
    low, high = values[tail], values[-1 - tail]
    if low == high:  # the few other values are all that the picture shows
        return np.array([min(values[0], low), max(values[-1], float(pixels.max()))]).clip(-1e30, 1e30)
    return values[(values >= 2 * low - high) & (values <= 2 * high - low)]


def _own_scale(values: NDArray[np.float64], whole: bool) -> _Scale:
    """Take the usual scale for such values, unless it cannot hold them or would round their detail away."""
    low, high = float(values[0]), float(values[-1])
    usual = None
    if not whole and low >= -0.5 and high < 2:  # resampling overshoots both ends
        usual, flat = _UNIT, _FLAT_UNIT_LEVELS
    elif low >= 0 and high <= 65535:
        words = np.rint(values).astype(np.uint16)
        if high >= 256 and not ((words % 257).any() and (words % 256).any()):  # 8 bits, scaled up to 16
            return _Scale(0, 2**-8, 16)
        bits = next(bits for bits in _SENSOR_BITS if round(high) < 2**bits)
        usual, flat = _Scale(0, 2.0 ** (8 - bits), bits), _FLAT_LEVELS
    if usual:
        levels = values * usual.gain
        span, exact = levels[-1] - levels[0], np.ptp(levels - np.rint(levels)) < 1e-3
        if low == high or span >= flat or (exact and span > 0.5):
            return usual
    gain = _STRETCHED_LEVELS / (high - low) if high > low else 1
    gain = min(gain, 1) if whole else gain
    return _Scale((low + high) / 2 - 128 / gain, gain)
