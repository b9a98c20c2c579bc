"""Measures the noise of a pair, as the standard deviation of its grey, (R + 2G + B)/4."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .patches import Matches, cut

MIN_NOISE = 0.3
"""What rounding to whole levels gives."""

_BLOCKS = 16
"""A picture is measured in up to this many blocks down and across."""
_TAPS = np.arange(-5, 5)
_QUIET_SHARE, _QUIET_BIAS = 0.15, 0.82
"""Of blocks of pure noise, this share measure under this many times its standard deviation."""
_BLACK, _WHITE = 2, 253
_MIN_MATCHES, _MAX_MATCHES = 8, 100


class Grain(NamedTuple):
    """Standard deviations, in grey levels."""

    noise: float
    speckle: float
    """That of the fine texture which is nearly everywhere in both pictures, as from a projector of dots."""


def measure_grain(pair: NDArray[np.uint8], matches: Matches, scales: tuple[float, float]) -> Grain:
    """Measure the pair as it is once its pictures are multiplied by `scales`.

    The quietest blocks show the noise, unless there is fine texture everywhere. Such texture is the same in
    both pictures, so the difference between matched blocks gives a second limit.
    """
    _, height, width, _ = pair.shape
    if min(height, width) < len(_TAPS):
        return Grain(MIN_NOISE, 0)
    rows, columns = (
        np.linspace(-_TAPS[0], side - 1 - _TAPS[-1], min(_BLOCKS, side // 4)).astype(int)
        for side in (height, width)
    )
    x, y = (each.ravel() for each in np.meshgrid(columns, rows))
    blocks = [_blocks(picture, x, y) for picture in pair]
    roughness = [scale * _roughness(each) for each, scale in zip(blocks, scales, strict=True)]
    noise = math.hypot(*map(_picture_noise, blocks, roughness)) / np.sqrt(2)
    if len(matches) >= _MIN_MATCHES:
        matches = matches.thinned(_MAX_MATCHES)
        left = scales[0] * _blocks(pair[0], matches.left_x, matches.left_y)
        right = scales[1] * _blocks(pair[1], matches.right_x, matches.right_y)
        noise = min(noise, _quiet(_mismatch(left, right)) / np.sqrt(2))
    speckle = np.sqrt(max(min(map(_quiet, roughness)) ** 2 - noise**2, 0))
    return Grain(max(float(noise), MIN_NOISE), float(speckle))


def _blocks(picture: NDArray[np.uint8], x: NDArray, y: NDArray) -> NDArray[np.float32]:
    """Return the grey blocks about these places, along the last axis."""
    red, green, blue = cut(picture, x, y, _TAPS).T
    return np.ascontiguousarray(red + 2 * green + blue) / 4


def _picture_noise(blocks: NDArray[np.float32], roughness: NDArray[np.float32]) -> float:
    """Blocks that are clipped or exactly flat, as in a burnt-out sky or a border, are left out."""
    clipped = ((blocks <= _BLACK) | (blocks >= _WHITE)).mean(axis=(0, 1))
    flat = (blocks[1:] == blocks[:-1]).mean(axis=(0, 1))
    usable = (clipped < 0.1) & (flat < 0.9)
    # If nearly all are like that, the rest are the edges of a drawing.
    return _quiet(roughness[usable]) if usable.mean() > 0.1 else 0.0


def _detail(blocks: NDArray[np.float32]) -> NDArray:
    """Apply Immerkær's mask, which keeps the size of noise and is blind to shading and to upright edges."""
    return np.diff(np.diff(blocks, 2, axis=0), 2, axis=1) / 6


def _roughness(blocks: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.sqrt(np.mean(_detail(blocks) ** 2, axis=(0, 1)))


def _mismatch(left: NDArray[np.float32], right: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the roughness of the blocks' difference, less what a fraction of a pixel's shift explains."""
    difference, both = _detail(left - right)[1:-1], _detail(left + right)
    slope = both[2:] - both[:-2]
    shift = (difference * slope).sum(axis=(0, 1)) / ((slope**2).sum(axis=(0, 1)) + 1e-6)
    return np.sqrt(np.mean((difference - shift * slope) ** 2, axis=(0, 1)))


def _quiet(roughness: NDArray[np.float32]) -> float:
    return float(np.sort(roughness)[int(_QUIET_SHARE * len(roughness))]) / _QUIET_BIAS
