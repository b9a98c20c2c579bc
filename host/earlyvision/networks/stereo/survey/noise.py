"""Measures the noise of a pair, as the standard deviation of its grey, (R + 2G + B)/4."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.noise import MIN_NOISE, TAPS, block_places, detail, quiet, quiet_noise, roughness
from .patches import Matches, channel_sum, cut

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
    if min(height, width) < len(TAPS):
        return Grain(MIN_NOISE, 0)
    x, y = block_places(height, width)
    blocks = [_blocks(picture, x, y) for picture in pair]
    rough = [scale * roughness(each) for each, scale in zip(blocks, scales, strict=True)]
    noise = math.hypot(
        *(scale * quiet_noise(each) for each, scale in zip(blocks, scales, strict=True))
    ) / np.sqrt(2)
    if len(matches) >= _MIN_MATCHES:
        matches = matches.thinned(_MAX_MATCHES)
        left = scales[0] * _blocks(pair[0], matches.left_x, matches.left_y)
        right = scales[1] * _blocks(pair[1], matches.right_x, matches.right_y)
        noise = min(noise, quiet(_mismatch(left, right)) / np.sqrt(2))
    speckle = np.sqrt(max(min(map(quiet, rough)) ** 2 - noise**2, 0))
    return Grain(max(float(noise), MIN_NOISE), float(speckle))


def _blocks(picture: NDArray[np.uint8], x: NDArray, y: NDArray) -> NDArray[np.float32]:
    """Return the grey blocks about these places, along the last axis."""
    return np.ascontiguousarray(channel_sum(cut(picture, x, y, TAPS)).T) / 4


def _mismatch(left: NDArray[np.float32], right: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the roughness of the blocks' difference, less what a fraction of a pixel's shift explains."""
    difference, both = detail(left - right)[1:-1], detail(left + right)
    slope = both[2:] - both[:-2]
    shift = (difference * slope).sum(axis=(0, 1)) / ((slope**2).sum(axis=(0, 1)) + 1e-6)
    return np.sqrt(np.mean((difference - shift * slope) ** 2, axis=(0, 1)))
