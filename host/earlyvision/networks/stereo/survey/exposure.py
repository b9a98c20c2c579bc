"""Measures how the two cameras' exposures differ, and evens them out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .patches import Matches, cut
from .robust import robust_fit

NEGLIGIBLE = 4
"""Exposures that differ by under this many grey levels are left alone."""

_MIN_MATCHES, _MAX_MATCHES = 8, 120
_TAPS = np.arange(-6, 7, 2)
_TYPICAL_LEVELS = np.array([[50], [170]])
_MAX_GAIN = 8
_SAME_MEAN = 0.05
"""Two views at one exposure can differ by this share in mean brightness, as they see different things."""


class Exposure(NamedTuple):
    """For red, green and blue: the left picture's level is the right one's times `gain`, plus `offset`."""

    gain: tuple[float, ...] = (1.0,) * 3
    offset: tuple[float, ...] = (0.0,) * 3

    def distance(self, other: "Exposure") -> float:
        """Return the most by which the two differ on a typical level."""
        gain, offset = np.subtract(self, other)
        return float(np.abs(gain * _TYPICAL_LEVELS + offset).max())


def measure_exposure(pair: NDArray[np.uint8], matches: Matches) -> Exposure | None:
    """Fit a line to the dark and light levels of the matched patches, if there are enough."""
    if len(matches) < _MIN_MATCHES:
        return None
    matches = matches.thinned(_MAX_MATCHES)
    places = (matches.left_x, matches.left_y), (matches.right_x, matches.right_y)
    patches = np.array([cut(picture, *place, _TAPS) for picture, place in zip(pair, places, strict=True)])
    patches = np.moveaxis(patches.reshape(2, len(matches), -1, pair.shape[-1]), -1, 0).copy()
    lines = [_line(channel) for channel in patches] * (3 // len(patches))
    found = Exposure(*zip(*lines, strict=True))
    return found if found.distance(Exposure()) > NEGLIGIBLE else Exposure()


def _line(patches: NDArray[np.float32]) -> tuple[float, float]:
    unclipped = patches.max(axis=(0, 2)) < 255
    patches = patches[:, unclipped] if unclipped.sum() >= _MIN_MATCHES else patches
    mean, deviation = patches.mean(axis=2), patches.std(axis=2)
    left, right = np.hstack([mean - deviation, mean + deviation])
    start = np.array([np.median((mean[0] + 1) / (mean[1] + 1)), 0])
    terms = np.column_stack([right, np.ones_like(right)])
    (gain, offset), _ = robust_fit(terms, left, np.ones_like(left), start, np.array([1, 5]))
    return float(np.clip(gain, 1 / _MAX_GAIN, _MAX_GAIN)), float(offset)


def mean_exposure(greys: NDArray[np.uint16]) -> Exposure:
    """Compare the pictures' mean brightness, which is all that can be done without matches."""
    left, right = greys.mean(axis=(1, 2)) + 1
    gain = float(np.clip(left / right, 1 / _MAX_GAIN, _MAX_GAIN))
    return Exposure((gain,) * 3) if abs(gain - 1) > _SAME_MEAN else Exposure()


def scales(exposure: Exposure) -> tuple[float, float]:
    """Return about what `even_out` multiplies each picture by."""
    gain = float(np.mean(exposure.gain))
    return (1, gain) if gain >= 1 else (1 / gain, 1)


def even_out(pair: NDArray[np.uint8], exposure: Exposure) -> None:
    """Brighten the darker picture in place. Its highlights then clip where the other's do."""
    if exposure == Exposure():
        return
    levels, left_is_darker = np.arange(256), scales(exposure)[0] > 1
    picture = pair[0 if left_is_darker else 1]
    for channel in range(picture.shape[-1]):
        gain, offset = exposure.gain[channel], exposure.offset[channel]
        table = (levels - offset) / gain if left_is_darker else levels * gain + offset
        picture[..., channel] = np.rint(table).clip(0, 255).astype(np.uint8).take(picture[..., channel])
