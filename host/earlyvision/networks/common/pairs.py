"""Checks a pair of pictures, and keeps a grey pair in one channel, which is a third of the work."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .frames import as_array, as_rgb_pair, check_size
from .steady import Steady


def as_byte_pair(
    first: ArrayLike, second: ArrayLike, names: tuple[str, str], steady: Steady
) -> NDArray[np.uint8]:
    """Return a copy of two pictures of one size: 2×H×W×1 bytes if both are plain grey, or else 2×H×W×3."""
    a, b = as_array(first, names[0]), as_array(second, names[1])
    grey = a.ndim == b.ndim == 2
    if grey and a.size and a.shape == b.shape and a.dtype == b.dtype == np.uint8:
        check_size(a.shape[0], a.shape[1], names[0])
        return np.array([a, b])[..., np.newaxis]
    colours = as_rgb_pair(a, b, names, steady)
    return np.ascontiguousarray(colours[..., :1]) if grey else colours
