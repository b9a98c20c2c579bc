"""The annealing schedule that every lattice uses."""

import numpy as np

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.steps import Step


def anneal(count: int, scale: float, opening: float, omega: float, calming_share: float) -> list[Step]:
    """Return `count` steps whose threshold t goes geometrically from `opening` times `scale` to `scale`.

    A low threshold at the start lets edges form before smoothing.
    """
    scales, omegas = (
        scale * opening ** np.linspace(1, 0, count),
        relaxation_factors(count, omega, calming_share),
    )
    return [Step(tables.threshold(t), w) for t, w in zip(scales, omegas, strict=True)]


def relaxation_factors(count: int, omega: float, calming_share: float) -> list[int]:
    """Return each step's ω: 1 for the first, then `omega`, and falling to 1 over the last `calming_share`."""
    omegas = 1 + (omega - 1) * np.minimum(1, np.linspace(1, 0, count) / calming_share)
    omegas[:1] = 1
    return [round(each * 2**lattice.OMEGA_FRACTION) for each in omegas]
