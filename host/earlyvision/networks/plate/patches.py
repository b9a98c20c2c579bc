"""Measures a frame's noise and typical slope, from planes fitted to small random patches."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ..surface import statistics
from ..surface.masks import grow

_PATCHES, _PATCH_SAMPLES = 1000, 9
_AREA = 3 * _PATCH_SAMPLES
"""The search is among the samples in a square around each centre, which holds about this many."""
_MIN_NOISE = 16.0
"""A floor on σ, in quantisation steps, so that rounding alone makes no crease."""


def noise_and_slope(samples: NDArray[np.uint16]) -> tuple[float, float]:
    """Return the patches' median residual σ, and the part of their median gradient that is not noise."""
    known = samples > 0
    if np.count_nonzero(known) < _PATCH_SAMPLES:
        return max(_MIN_NOISE, statistics.noise(samples)), 0.0
    patches = _patches(known)

    offsets, depths = patches - patches.mean(axis=1, keepdims=True), samples[*patches.T].T[..., np.newaxis]
    rises, fits = depths - depths.mean(axis=1, keepdims=True), np.linalg.pinv(offsets)
    gradients = fits @ rises
    residuals = np.linalg.norm(rises - offsets @ gradients, axis=1) / np.sqrt(_PATCH_SAMPLES - 3)
    noise = max(_MIN_NOISE, float(np.median(residuals)))
    gradient = np.median(np.linalg.norm(gradients, axis=1))
    from_noise = noise * np.median(np.linalg.norm(fits, axis=(1, 2)))
    return noise, float(np.sqrt(max(0, gradient**2 - from_noise**2)))


def _patches(known: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the row and the column of the samples that are nearest to each of some random ones."""
    found, chosen = np.flatnonzero(known), np.zeros(known.shape, bool)
    centres = np.random.default_rng(0).choice(found, _PATCHES)
    chosen.flat[centres] = True
    area = _AREA * known.size / found.size
    side = max(np.sqrt(area), area / min(known.shape))
    near = np.flatnonzero(known & grow(chosen, int(side / 2)))
    places, middles = (np.column_stack(np.divmod(each, known.shape[1])) for each in (near, centres))
    return np.asarray(places[KDTree(places).query(middles, _PATCH_SAMPLES)[1]])
