"""The parts of a surface job: the steps to make at each level. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..errors import InputError
from ..raster import CUT
from ..steps import Action, Step
from .registers import REGISTERS


def data_resistance(conductance: float) -> int:
    """Return the data resistance that is nearest to a conductance C_d."""
    quarter_octaves = round(-lattice.QUARTERS * np.log2(conductance))
    return int(np.clip(quarter_octaves, lattice.DATA_RESISTANCE.lowest, lattice.DATA_RESISTANCE.highest))


@dataclass(frozen=True)
class Coupling:
    """What stays the same through a level's steps."""

    data_resistance: int = 0
    sample_bias: int = 0
    eta_shift: int = 0

    def __post_init__(self) -> None:
        REGISTERS.coupling.words(**asdict(self))


@dataclass(frozen=True)
class Level:
    steps: Sequence[Step]
    coupling: Coupling
    bonds: NDArray[np.uint8] | None = None
    """The guide's codes for each pixel's north bond and west bond: 2×H×W."""
    seeded: bool = False
    """Start each sampled pixel at its sample, and mark only those as filled for `Action.SPREAD`."""

    def __post_init__(self) -> None:
        if self.bonds is not None and (self.bonds.dtype != np.uint8 or self.bonds.max() >= CUT):
            raise InputError(f"bond codes must be uint8, and under {CUT}")


@dataclass(frozen=True)
class Readout:
    """Asks for the line processors of the finished surface, as its depth alone drives them."""

    threshold: int
    eta_shift: int = 0

    @property
    def level(self) -> Level:
        step = Step(self.threshold, action=Action.READ_LINES)
        return Level([step], Coupling(eta_shift=self.eta_shift))
