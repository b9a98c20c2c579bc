"""Chooses how far from the samples the surface reaches. Beyond that lie voids, which stay missing."""

from dataclasses import replace

import numpy as np

from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Level
from earlyvision_hdl.spec.surface.registers import Seeding

from .masks import Mask, grow, solid, tile_sums

USUAL_MASKING_LEVEL = 3
"""The gateware masks at a level of the pyramid. From level n, a sample reaches 2^(n+1) − 1 pixels or more."""

_SAMPLES_A_BLOCK = 1
"""With this many random samples to a pixel of the masking level, about one pixel in a million is a void."""
_FIRST_LEVEL = 2
_MIN_SPARSE_TILES = 8
"""Isolated samples in fewer tiles than this count as speckle in a void, and not as a sparse region."""
_MIN_SPARSE_SHARE = 1 / 8
"""A sparse region sets the level for the whole frame only if it has this share of the occupied tiles."""


def masking_level(known: Mask, density: float) -> int:
    """Return the lowest level, from the usual one up, at which the gateware leaves no holes between samples.

    A region's spacing is the radius at which its dilated samples merge into a solid patch. Samples at the rim
    of a void merge with those behind them, so a void never raises the level.
    """
    tiles = tile_sums(known, 1 << _FIRST_LEVEL, bool)
    extent = max(np.ptp(np.flatnonzero(tiles.any(axis=axis))) for axis in (0, 1))
    # A profile has few samples in a patch, so it needs longer patches for the same evidence.
    patch = 3 if min(known.shape) > 2 << USUAL_MASKING_LEVEL else 12
    needed = USUAL_MASKING_LEVEL
    if tiles.sum() >= _MIN_SPARSE_TILES:
        needed = max(needed, int(np.ceil(np.log2(_SAMPLES_A_BLOCK / density) / 2)))
    apart, level = tiles, _FIRST_LEVEL
    while (radius := 1 << level - _FIRST_LEVEL) < extent:
        apart = apart & ~solid(grow(tiles, radius), patch * radius)
        sparse, occupied = (tile_sums(each, 2 * radius, bool).sum() for each in (apart, tiles))
        if sparse < min(_MIN_SPARSE_TILES, _MIN_SPARSE_SHARE * occupied):
            break
        level += 1
        if sparse >= _MIN_SPARSE_SHARE * occupied:
            needed = max(needed, level)
    return needed


def void_if_empty(job: SurfaceJob) -> SurfaceJob:
    """Return a job that gives the same surface, except that a frame with no sample is one void.

    If it has no mask, its pyramid grows to a level of 2×2 at most, where the mask's window sees every sample.
    """
    if any(level.masking for level in job.levels):
        return job
    idle = [replace(job.levels[-1].rounds[0], steps=[], data_resistances=[], seeding=Seeding.NONE)]
    between = (max(job.samples.shape) - 1).bit_length() - 1 - len(job.levels)
    return replace(job, levels=[*job.levels, *[Level(idle)] * between, Level(idle, masking=True)])
