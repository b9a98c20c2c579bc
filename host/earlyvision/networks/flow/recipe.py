"""Plans the preset of an exported flow core."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.raster import Shape

from ..common.recipe import Recipe
from . import presets, schedule


@dataclass(frozen=True)
class FlowRecipe(Recipe):
    def job(self, *frames: NDArray) -> FlowJob:
        """Two grey frames, in steady light."""
        constants = presets.choose(self.effort, self.constants)
        return schedule.plan(np.array(frames, np.uint8), 0, constants, effort=self.effort, lines=False)

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint8)] * 2
