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
_SHARES = np.linspace(0.05, 0.95, 19)
_CLIPPED = 250
_MIN_CHANGE, _MAX_SCATTER, _SURE_GAIN, _CLOSER = 2, 0.25, 1.2, 0.8


def evened(frames: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Darken the brighter frame, if a gain and an offset take its quantiles to those of the other.

    Motion brings other things into view, which changes the quantiles too. So a small gain must also bring
    the frames closer, pixel by pixel.
    """
    some = frames[:, ::4, ::4].reshape(2, -1)
    quantiles = np.sort(some, kind="stable")[:, (_SHARES * some.shape[1]).astype(int)].astype(float)
    bright = int(quantiles.mean(axis=1).argmax())
    own, wanted = quantiles[[bright, 1 - bright]][:, quantiles[bright] < _CLIPPED]
    if np.unique(own).size < len(_SHARES) // 3 or (change := np.mean(own - wanted)) < _MIN_CHANGE:
        return frames
    gain, offset = np.polyfit(own, wanted, 1)
    table = np.rint(gain * np.arange(256) + offset).clip(0, 255).astype(np.uint8)
    other = some[1 - bright].astype(np.int16)
    before, after = (np.median(np.abs(each - other)) for each in (some[bright], table[some[bright]]))
    scatter = np.std(gain * own + offset - wanted)
    if scatter > _MAX_SCATTER * change or (gain * _SURE_GAIN > 1 and after > _CLOSER * before):
        return frames
    darkened = [table[frames[bright]], frames[1 - bright].clip(max=table[-1])]  # both clip at one level
    return np.array(darkened[::-1] if bright else darkened)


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
