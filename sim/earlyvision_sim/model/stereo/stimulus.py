"""Seeded stereo jobs that reach every part of the arithmetic, for benches and for testing a board."""

import numpy as np
from numpy.random import Generator

from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob


def random_constants(rng: Generator, *, extreme: bool) -> Constants:
    """Any, or with every cap and penalty at its greatest."""
    caps, penalties = (
        {
            name: form.highest if extreme else int(rng.integers(2, form.highest))
            for name, form in fields.items()
        }
        for fields in (formats.CAPS, formats.PENALTIES)
    )
    gates = {name: rng.integers(form.highest + 1, size=CUT) for name, form in formats.GATES.items()}
    if extreme:
        gates = {name: np.maximum(gates[name], form.highest - 2) for name, form in formats.GATES.items()}
    return Constants(caps, penalties, gates)


def random_job(seed: int, height: int, width: int, disparities: int) -> StereoJob:
    """Noisy patches at several disparities. An odd seed has extreme colours and constants."""
    rng, extreme = np.random.default_rng(seed), bool(seed & 1)
    words = rng.integers(1 << 16, size=(2, height, width), dtype=np.uint16)
    left, right = words if extreme else words & 0x111F | 0x6660
    y, x = np.indices((height, width))
    shifts = rng.integers(min(disparities, width), size=(height, width))[y // 5, x // 7]
    left = np.where((x >= shifts) & (rng.random(x.shape) < 0.7), right[y, x - shifts], left)
    return StereoJob(np.array([left, right]), disparities, random_constants(rng, extreme=extreme))


def board_jobs(limits: Limits) -> dict[str, StereoJob]:
    """Jobs that between them use every lane, every block and every column of an image."""
    most, width = formats.BLOCKS * limits.stages, min(150, limits.line_width)
    return {
        "one pixel": random_job(0, 1, 1, 1),
        "few disparities": random_job(2, 21, width, limits.stages + 1),
        "extreme": random_job(1, 12, width, most - limits.stages - 1),
        "widest line": random_job(4, 6, limits.line_width, most),
    }
