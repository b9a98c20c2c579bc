"""The annealing schedule that every lattice uses."""

import numpy as np

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.steps import Step


def anneal(count: int, scale: float, opening: float, omega: float, calming_share: float) -> list[Step]:
    """Return `count` steps whose threshold t goes geometrically from `opening` times `scale` to `scale`.

    A low threshold at the start lets edges form before smoothing. The over-relaxation factor is `omega`,
    except that it is 1 for the first step and falls to 1 again over the last `calming_share` of the steps.
    """
    to_go = np.linspace(1, 0, count)
    omegas = 1 + (omega - 1) * np.minimum(1, to_go / calming_share)
    omegas[0] = 1
    return [
        Step(tables.threshold(t), round(w * 2**lattice.OMEGA_FRACTION))
        for t, w in zip(scale * opening**to_go, omegas, strict=True)
    ]
