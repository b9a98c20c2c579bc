"""Applies a function to each pixel of a frame, without making an array of floats or indices of its size."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CHUNK = 15_000
"""So many 64-bit values fit in a processor's cache, and the allocator needs no new pages for them."""


def pointwise(function: Callable[[NDArray], NDArray], values: NDArray, dtype: DTypeLike) -> NDArray:
    """Return `function(values)` as `dtype`. Each result must depend only on the value in its place."""
    flat, results = values.ravel(), np.empty(values.size, dtype)
    for start in range(0, values.size, _CHUNK):
        results[start : start + _CHUNK] = function(flat[start : start + _CHUNK])
    return results.reshape(values.shape)
