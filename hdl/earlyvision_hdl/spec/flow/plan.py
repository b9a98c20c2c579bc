"""The parts of a flow job: each level's tables and rounds. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..formats import check_table
from ..raster import CUT
from ..steps import Action, Step
from ..tables import Tables
from . import formats


@dataclass(frozen=True)
class Constants:
    """What stays the same through a level's rounds."""

    lines: Tables
    biases: NDArray[np.int64]
    """What each code of a bond adds to U."""
    change_taps: NDArray[np.int64]
    """The filter of the frames' difference, by powers of the blur from the highest down."""
    sum_taps: NDArray[np.int64]
    """The filter of the frames' sum, which gives the gradient ∇."""
    gains: NDArray[np.int64]
    """The constraint's gain k, for each code of |∇|²."""
    corrections: NDArray[np.int64]
    """The size |q| of the move towards the constraint, for each code of the residual."""

    def __post_init__(self) -> None:
        check_table("bias", self.biases, formats.BIAS, CUT + 1)
        check_table("difference's filter", self.change_taps, formats.TAP, formats.BLURS + 1)
        check_table("sum's filter", self.sum_taps, formats.TAP, formats.BLURS + 1)
        check_table("gain", self.gains, formats.GAIN, formats.GAIN_ENTRIES)
        check_table("correction", self.corrections, formats.CORRECTION, formats.CORRECTION_ENTRIES)


@dataclass(frozen=True)
class Round:
    """Warp by the flow so far, make `steps`, and take the median of each 3×3 if that is asked for."""

    steps: Sequence[Step]
    median: bool = True

    def __post_init__(self) -> None:
        if any(step.action == Action.SPREAD for step in self.steps):
            raise InputError("flow has no samples to spread")


@dataclass(frozen=True)
class Level:
    constants: Constants
    rounds: Sequence[Round]

    def __post_init__(self) -> None:
        if not self.rounds:
            raise InputError("a level needs at least one round")

    def readout(self, threshold: int) -> "Level":
        """Return a level that reads out the line processors of this one's flow, with no bias."""
        constants = replace(self.constants, biases=np.zeros_like(self.constants.biases))
        return Level(constants, [Round([Step(threshold, action=Action.READ_LINES)], median=False)])
