"""Spares most pairs of a sequence the survey, since a rig and its light change slowly."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.steady import Steady
from . import exposure, rows
from .pair import Survey, survey

_INTERVAL = 4
"""One pair in this many is surveyed, however alike they look."""
_SAME_LIGHT = 3
"""A picture is surveyed at once if its mean or its contrast has moved by more than this many grey levels."""
_SAMPLES = 48
"""The light is measured on about this many rows and columns."""


class _Held(NamedTuple):
    found: Survey
    light: NDArray[np.float32]
    """That of the pair that was surveyed."""
    age: int


def recent_survey(pair: NDArray[np.uint8], steady: Steady) -> Survey:
    """Do as `survey` does, but go by the measurements of a recent pair that looked the same."""
    light = _light(pair)

    def revise(held: _Held | None) -> _Held:
        if (
            held is None
            or held.age + 1 >= _INTERVAL
            or held.found.pair.shape != pair.shape
            or np.abs(light - held.light).max() > _SAME_LIGHT
        ):
            return _Held(survey(pair, steady), light, 0)
        if any(held.found.offset):
            pair[1] = rows.realign(pair[1], held.found.offset)
        exposure.even_out(pair, held.found.levels)
        return _Held(replace(held.found, pair=pair), held.light, held.age + 1)

    return steady.update("survey", revise).found


def _light(pair: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the mean and the standard deviation of each channel of each picture."""
    down, across = (1 + side // _SAMPLES for side in pair.shape[1:3])
    some = np.moveaxis(pair[:, ::down, ::across], -1, 1).astype(np.float32, order="C")
    return np.array([some.mean(axis=(2, 3)), some.std(axis=(2, 3))])
