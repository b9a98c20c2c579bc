"""Plans the preset of an exported flow core."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.raster import Shape

from ...fitting.preset import as_preset
from ..common.recipe import Recipe
from . import schedule
from .survey import UNKNOWN


@dataclass(frozen=True)
class FlowRecipe(Recipe):
    def job(self, *frames: NDArray) -> FlowJob:
        """Two grey frames, which may move any distance."""
        constants = as_preset(self.constants, "flow").sets[schedule.set_for(UNKNOWN, self.effort)]
        return schedule.plan(np.array(frames, np.uint8), UNKNOWN, constants, effort=self.effort, lines=False)

    def blanks(self, frame: Shape) -> list[NDArray]:
        return [np.zeros(frame, np.uint8)] * 2
