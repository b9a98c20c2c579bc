"""The parts of the match engine's jobs. `formats` gives the units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import formats

Points = NDArray[np.int16]
"""A set of points, N×2, as x and y."""


def check_points(points: Points) -> None:
    if points.dtype != np.int16 or points.shape[1:] != (2,) or not 1 <= len(points) <= formats.MAX_POINTS:
        raise InputError(f"a set must be an int16 array of 1 to {formats.MAX_POINTS} rows of x and y")


@dataclass(frozen=True)
class Sweep:
    sharpness: int
    step: int


@dataclass(frozen=True)
class Phase:
    """Sweeps at one slack. With a `bonus_shift`, the bonuses are first worked out from the matches so far."""

    slack: int
    sweeps: Sequence[Sweep]
    bonus_shift: int | None = None

    def __post_init__(self) -> None:
        if not self.sweeps:
            raise InputError("a phase needs at least one sweep")
        formats.POTENTIAL.check(self.slack, "the slack")
        formats.SHARPNESS.check([sweep.sharpness for sweep in self.sweeps], "a sweep's sharpness")
        formats.STEP.check([sweep.step for sweep in self.sweeps], "a sweep's step")
        formats.BONUS_SHIFT.check(self.bonus_shift or 0, "the bonus shift")


@dataclass(frozen=True)
class Shapes:
    """The two sets again, at the scale at which their lengths are compared."""

    first: Points
    second: Points
    tolerance: int

    def __post_init__(self) -> None:
        formats.TOLERANCE.check(self.tolerance, "the tolerance")


@dataclass(frozen=True)
class Frame:
    points: Points
    predecessors: NDArray[np.int64] | None
    """Each point's index in the frame before, or −1. `None` has the device find them."""
    key: int = 0

    def __post_init__(self) -> None:
        check_points(self.points)
        formats.KEY.check(self.key, "a frame's key")
