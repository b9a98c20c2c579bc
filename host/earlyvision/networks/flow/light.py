"""Evens out a jump in exposure, and stretches dim frames so that the pyramid keeps their texture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.steady import Steady
from .survey import measure_noise

_FLAT_SPAN, _NOISE_SPAN, _DIM_SPAN = 16, 12, 96
"""Frames are dim if their grey levels span less than the last, and more than the first and than the second
times their noise."""
_MAX_GAIN, _MIDDLE = 4, 128
_SAME_GAIN = 1.5
_JUMP = 1.15
"""The network follows a smaller change of exposure than this by itself."""


def evened(frames: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Darken the brighter frame, if its mean and its contrast have both jumped by about one factor."""
    some = frames[:, ::4, ::4].reshape(2, -1)
    bright = int(some.mean(axis=1).argmax())
    gains = [(1 + each[bright]) / (1 + each[1 - bright]) for each in (some.mean(axis=1), some.std(axis=1))]
    if min(gains) < _JUMP or max(gains) > _JUMP * min(gains):
        return frames
    frames = frames.copy()
    frames[bright] = np.rint(np.arange(256) / gains[0]).astype(np.uint8)[frames[bright]]
    return frames


class _Stretch(NamedTuple):
    centre: float
    gain: float

    def __call__(self, greys: NDArray) -> NDArray[np.float64]:
        return np.rint((greys - self.centre) * self.gain + _MIDDLE)


def stretched(frames: NDArray[np.uint8], steady: Steady) -> NDArray[np.uint8]:
    """Both frames get one stretch. A sequence holds it, so that a frame is the same in both its pairs."""
    ends = np.array([frames.min(), frames.max()], float)
    span, own = ends[1] - ends[0], _Stretch(_MIDDLE, 1)
    if _FLAT_SPAN < span < _DIM_SPAN and span > _NOISE_SPAN * measure_noise(frames[0]):
        own = _Stretch(ends.mean(), min(_MAX_GAIN, 2 * _DIM_SPAN / span))

    def serves(held: _Stretch) -> bool:
        low, high = held(ends)
        return bool(low >= 0 and high <= 255 and held.gain * _SAME_GAIN > own.gain)

    stretch = steady.keep("stretch", own, serves)
    return frames if stretch.gain == 1 else stretch(np.arange(256)).clip(0, 255).astype(np.uint8)[frames]
