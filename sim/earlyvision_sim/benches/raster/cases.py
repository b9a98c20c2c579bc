"""Cases for `frames`, for the blocks that crop a frame, or go up and down a pyramid."""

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


def cropping(rng: np.random.Generator, shape: Shape) -> Case:
    frame = rng.integers(1 << WORD_BITS, size=shape)
    left, right = np.sort(rng.choice(shape[1] + 1, 2, replace=False)).tolist()
    ports = {"left": left, "kept": right - left}
    expected = {"value": frame[:, left:right]}
    return Case(shape, {"i": frame.ravel().tolist()}, expected, ports=ports, trailing=20 * (shape[1] - right))


def downsampling(rng: np.random.Generator, shape: Shape) -> Case:
    samples = random_samples(rng, shape, extreme=True).astype(np.int32)
    return Case(shape, {"i": samples.ravel().tolist()}, {"value": downsample_samples(samples)})


def upsampling(rng: np.random.Generator, shape: Shape, *, voids: bool = False) -> Case:
    coarse = random_frame(rng, halved(shape), extreme=True)
    if voids:
        coarse *= rng.random(coarse.shape) < 0.5
    return Case(shape, {"i": coarse.ravel().tolist()}, {"value": upsample(coarse, shape, voids=voids)})
