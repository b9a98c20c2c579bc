"""Measures a picture's noise in its quietest blocks. Blocks lie along the last axis of an array."""

import numpy as np
from numpy.typing import NDArray

MIN_NOISE = 0.3
"""What rounding to whole levels gives."""
TAPS = np.arange(-5, 5)
"""The offsets of a block's rows and columns from its place."""

_BLOCKS = 16
"""A picture is measured in up to this many blocks down and across."""
_QUIET_SHARE, _QUIET_BIAS = 0.15, 0.82
"""Of blocks of pure noise, this share measure under this many times its standard deviation."""
_BLACK, _WHITE = 2, 253


def block_places(height: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the x and the y of a grid of blocks. A picture that is smaller than a block has none."""
    rows, columns = (
        np.linspace(-TAPS[0], side - 1 - TAPS[-1], min(_BLOCKS, side // 4) * (side >= len(TAPS))).astype(int)
        for side in (height, width)
    )
    x, y = np.meshgrid(columns, rows)
    return x.ravel(), y.ravel()


def sample_blocks(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    x, y = block_places(*grey.shape)
    return grey[y + TAPS[:, None, None], x + TAPS[:, None]].astype(np.float32)


def quiet_noise(blocks: NDArray[np.float32]) -> float:
    """Blocks that are clipped or exactly flat, as in a burnt-out sky or a border, are left out."""
    clipped = ((blocks <= _BLACK) | (blocks >= _WHITE)).mean(axis=(0, 1))
    flat = (blocks[1:] == blocks[:-1]).mean(axis=(0, 1))
    usable = (clipped < 0.1) & (flat < 0.9)
    # If nearly all are like that, the rest are the edges of a drawing.
    return quiet(roughness(blocks)[usable]) if usable.sum() > 0.1 * len(usable) else 0.0


def detail(blocks: NDArray[np.float32]) -> NDArray:
    """Apply Immerkær's mask, which keeps the size of noise and is blind to shading and to upright edges."""
    return np.diff(np.diff(blocks, 2, axis=0), 2, axis=1) / 6


def roughness(blocks: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.sqrt(np.mean(detail(blocks) ** 2, axis=(0, 1)))


def quiet(roughnesses: NDArray[np.float32]) -> float:
    """Return the standard deviation of the noise that would make the quietest blocks so rough."""
    return float(np.sort(roughnesses)[int(_QUIET_SHARE * len(roughnesses))]) / _QUIET_BIAS
