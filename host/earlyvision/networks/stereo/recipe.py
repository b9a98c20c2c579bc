"""Plans the preset of an exported stereo core."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import Shape
from earlyvision_hdl.spec.stereo.formats import BLOCKS
from earlyvision_hdl.spec.stereo.job import StereoJob, check_disparities, check_min_disparity

from ..common.recipe import Recipe
from .ranges import USUAL_DISPARITIES
from .schedule import schedule
from .survey.noise import Grain

_TYPICAL = Grain(noise=1, speckle=0)
"""A core cannot survey its pictures, so it is set for those of an ordinary camera."""


@dataclass(frozen=True)
class StereoRecipe(Recipe):
    disparities: int = USUAL_DISPARITIES
    min_disparity: int = 0

    def __post_init__(self) -> None:
        check_disparities(self.disparities)
        check_min_disparity(self.min_disparity)

    @classmethod
    def from_options(cls, stages: int, **options: Any) -> tuple[Self, Shape | None]:
        """By default it tries the usual number of disparities, if the lanes hold that many."""
        options.setdefault("disparities", min(USUAL_DISPARITIES, BLOCKS * stages))
        return cls(**options), None

    def job(self, *frames: NDArray) -> StereoJob:
        """Left and right in RGB, at one exposure and with their rows aligned."""
        searched = range(self.min_disparity, self.min_disparity + self.disparities)
        return schedule(np.array(frames, np.uint8), searched, _TYPICAL, self.constants)

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros((*frame, 3), np.uint8)] * 2
