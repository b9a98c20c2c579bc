"""What a network makes of an example: something that gives the errors of any constants on any crop."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .constants import Constants

Crop = tuple[slice, slice]
"""Rows and columns, each with its start and stop given."""

_MARGIN = 8
"""This many pixels at each cut side of a crop are not scored, because they lack their neighbours."""


class Trial(Protocol):
    """An example that has been posed once, from its whole frame. It is pickled for other processes."""

    @property
    def set(self) -> str:
        """The name of the set of constants that a run on this example uses."""

    @property
    def measure(self) -> str:
        """What the mean of its errors is, for the report."""

    @property
    def known(self) -> NDArray[np.bool_]:
        """Where the truth is known."""

    @property
    def crop_side(self) -> int:
        """The side of a crop that gives the network enough context."""

    def errors(self, crop: Crop, constants: Constants) -> NDArray[np.floating]:
        """Run the golden model on the crop, and return each pixel's error. Only `known` pixels are read."""


def whole_frame(trial: Trial) -> Crop:
    height, width = trial.known.shape
    return slice(0, height), slice(0, width)


def random_crop(trial: Trial, random: np.random.Generator) -> Crop:
    """Return a crop about a random pixel whose truth is known."""
    known = trial.known
    centre = np.unravel_index(random.choice(np.flatnonzero(known)), known.shape)
    sides = np.minimum(trial.crop_side, known.shape)
    top, left = np.clip(centre - sides // 2, 0, known.shape - sides).tolist()
    return slice(top, top + int(sides[0])), slice(left, left + int(sides[1]))


def mean_error(trial: Trial, crop: Crop, constants: Constants) -> float:
    rows, columns = (
        slice(_MARGIN if part.start else 0, -_MARGIN if part.stop < side else None)
        for part, side in zip(crop, trial.known.shape, strict=True)
    )
    return float(trial.errors(crop, constants)[rows, columns][trial.known[crop][rows, columns]].mean())
