"""Seeded stereo jobs that reach every part of the arithmetic, for benches and for testing a board."""

import numpy as np
from numpy.random import Generator

from earlyvision_hdl.spec.formats import Fields, Format
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob


def random_constants(rng: Generator, *, extreme: bool) -> Constants:
    """Any, or with every gain, cap and penalty at its greatest."""

    def value(form: Format) -> int:
        return form.highest if extreme else int(rng.integers(2, form.highest))

    def values(fields: Fields) -> dict[str, int]:
        return {name: value(form) for name, form in fields.items()}

    return Constants(
        blur={name: int(rng.integers(formats.MAX_BLUR + 1)) for name in ("across", "down")},
        gains=values(dict.fromkeys(formats.GRADIENTS, formats.GAIN)),
        texture=int(rng.integers(formats.TEXTURE.highest + 1)),
        caps=values(formats.CAPS),
        outside=value(formats.OUTSIDE),
        memory=value(formats.MEMORY),
        penalties=values(formats.PENALTIES),
        support={"tolerance": int(rng.integers(8, 64)), "share": int(rng.integers(2, 12))},
        bridge=int(rng.integers(100)),
        edges=rng.integers(formats.CONTRAST.highest // (3 if extreme else 8), size=3).tolist(),
        gates={
            name: rng.integers(form.highest - 2 if extreme else 0, form.highest + 1, size=CUT)
            for name, form in formats.GATES.items()
        },
    )


def random_job(seed: int, height: int, width: int, disparities: int, min_disparity: int = 0) -> StereoJob:
    """Noisy patches at several disparities. An odd seed has extreme colours and constants."""
    rng, extreme = np.random.default_rng(seed), bool(seed & 1)
    words = rng.integers(1 << 16, size=(2, height, width), dtype=np.uint16)
    left, right = words if extreme else words & 0x247F | 0x4980
    y, x = np.indices((height, width))
    shifts = (
        min_disparity + rng.integers(min(disparities, width // 2 + 1), size=(height, width))[y // 6, x // 12]
    )
    copied = (x >= shifts) & (x < width + shifts) & (rng.random(x.shape) < 0.9)
    left = np.where(copied, right[y, (x - shifts) % width], left)
    constants = random_constants(rng, extreme=extreme)
    return StereoJob(np.array([left, right]), disparities, constants, min_disparity)


def board_jobs(limits: Limits) -> dict[str, StereoJob]:
    """Jobs that between them use every lane, every block and every column of an image."""
    most, width = formats.BLOCKS * limits.stages, min(150, limits.line_width)
    return {
        "one pixel": random_job(0, 1, 1, 1),
        "few disparities": random_job(2, 21, width - 1, limits.stages + 1, -5),
        "extreme": random_job(1, 18, width, most - formats.DISPARITY_STEP - 1, 2),
        "widest line": random_job(4, 6, limits.line_width, most),
    }
