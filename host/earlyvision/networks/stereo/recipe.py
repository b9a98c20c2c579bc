"""Plans the preset of an exported stereo core."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.raster import Shape
from earlyvision_hdl.spec.stereo.formats import BLOCKS, MAX_DISPARITIES
from earlyvision_hdl.spec.stereo.job import StereoJob

from ..common.recipe import Recipe
from . import schedule


@dataclass(frozen=True)
class StereoRecipe(Recipe):
    disparities: int = MAX_DISPARITIES

    @classmethod
    def from_options(cls, stages: int, **options: Any) -> tuple[Self, Shape | None]:
        """By default it tries as many disparities as the lanes can."""
        options.setdefault("disparities", min(MAX_DISPARITIES, BLOCKS * stages))
        return cls(**options), None

    def job(self, *frames: NDArray) -> StereoJob:
        """Left and right in RGB, at one exposure."""
        return StereoJob(
            stereo_words(np.array(frames, np.uint8)), self.disparities, schedule.chosen(self.constants)
        )

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros((*frame, 3), np.uint8)] * 2
