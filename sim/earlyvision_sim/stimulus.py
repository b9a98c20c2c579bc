"""Seeded values for any engine's jobs."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.tables import Tables, robust_tables


def random_values(rng: Generator, form: Format, size: int | tuple[int, ...]) -> NDArray[np.int64]:
    """Values of every order of magnitude, a fifth of them at the format's limits."""
    values = rng.integers(form.lowest, form.highest + 1, size) >> rng.integers(form.bits, size=size)
    return np.where(rng.random(size) < 0.2, rng.choice([form.lowest, form.highest], size), values)


def random_tables(rng: Generator) -> Tables:
    """Return realistic tables, with noise added so that reading a neighbouring entry changes the result."""
    law = robust_tables(rng.uniform(1, 2), rng.uniform(-9, -1))
    return Tables(
        (law.drive + rng.integers(-3, 4, lattice.DRIVE_ENTRIES)).clip(max=lattice.DRIVE.highest),
        rng.integers(lattice.EXCESS.highest + 1, size=lattice.SIGMOID_ENTRIES),
        rng.integers(lattice.LINE_FULL + 1, size=lattice.SIGMOID_ENTRIES),
    )
