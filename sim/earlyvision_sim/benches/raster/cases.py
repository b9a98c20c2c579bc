"""Cases for `frames`, for the blocks that go up and down a pyramid."""

import numpy as np
from amaranth.lib import data

from earlyvision_hdl.spec.job import WORD_BITS
from earlyvision_hdl.spec.raster import Shape, halved

from ...model.common.pyramid import downsample_samples, upsample
from ...model.surface.stimulus import random_frame, random_samples
from ..harness.frames import Case

WORD = data.StructLayout({"value": WORD_BITS})


def shapes(widest: int) -> list[Shape]:
    """Return frame sizes: one to be cut short, some of the full width, and all of the smallest."""
    wide = [(9, widest), (8, widest), (7, widest), (7, widest - 1), (6, widest - 1)]
    return wide + [(height, width) for height in range(1, 6) for width in range(1, 6)]


def downsampling(rng: np.random.Generator, shape: Shape) -> Case:
    samples = random_samples(rng, shape, extreme=True).astype(np.int32)
    return Case(shape, {"i": samples.ravel().tolist()}, {"value": downsample_samples(samples)})


def upsampling(rng: np.random.Generator, shape: Shape, *, voids: bool = False) -> Case:
    coarse = random_frame(rng, halved(shape), extreme=True)
    if voids:
        coarse *= rng.random(coarse.shape) < 0.5
    return Case(shape, {"i": coarse.ravel().tolist()}, {"value": upsample(coarse, shape, voids=voids)})
