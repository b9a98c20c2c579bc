"""Measures a frame's noise and typical slope, from planes fitted to small random patches."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ..surface import statistics

_PATCHES, _PATCH_SAMPLES = 1000, 9
_MIN_NOISE = 16.0
"""A floor on σ, in quantisation steps, so that rounding alone makes no crease."""


def noise_and_slope(samples: NDArray[np.uint16]) -> tuple[float, float]:
    """Return the patches' median residual σ, and the part of their median gradient that is not noise."""
    places = np.argwhere(samples)
    if len(places) < _PATCH_SAMPLES:
        return max(_MIN_NOISE, statistics.noise(samples)), 0.0
    centres = np.random.default_rng(0).choice(places, _PATCHES)
    patches = places[KDTree(places).query(centres, _PATCH_SAMPLES)[1]]

    offsets, depths = patches - patches.mean(axis=1, keepdims=True), samples[*patches.T].T[..., np.newaxis]
    rises, fits = depths - depths.mean(axis=1, keepdims=True), np.linalg.pinv(offsets)
    gradients = fits @ rises
    residuals = np.linalg.norm(rises - offsets @ gradients, axis=1) / np.sqrt(_PATCH_SAMPLES - 3)
    noise = max(_MIN_NOISE, float(np.median(residuals)))
    gradient = np.median(np.linalg.norm(gradients, axis=1))
    from_noise = noise * np.median(np.linalg.norm(fits, axis=(1, 2)))
    return noise, float(np.sqrt(max(0, gradient**2 - from_noise**2)))
