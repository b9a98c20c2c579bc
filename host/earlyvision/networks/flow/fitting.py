"""Poses an example for `earlyvision fit flow`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.flow.formats import FLOW_FRACTION
from earlyvision_sim import model

from ...choices import Effort
from ...diagnostics.scoring import check_comparable
from ...files.truth import read_field
from ...fitting.constants import Constants
from ...fitting.examples import Example
from ...fitting.trial import Crop
from ..common.frames import as_rgb_pair
from ..common.steady import Steady
from . import light, schedule


@dataclass(frozen=True, eq=False)
class FlowTrial:
    measure: ClassVar[str] = "mean endpoint error"
    crop_side: ClassVar[int] = 288

    frames: NDArray[np.uint8]
    unsteadiness: float
    set: Effort
    truth: NDArray[np.floating]
    known: NDArray[np.bool_]

    def errors(self, crop: Crop, constants: Constants) -> NDArray[np.floating]:
        job = schedule.plan(self.frames[:, *crop], self.unsteadiness, constants, effort=self.set, lines=False)
        misses = model.run(job).flow / (1 << FLOW_FRACTION) - self.truth[crop]
        return np.asarray(np.linalg.norm(misses, axis=-1))


def pose(example: Example, effort: Effort) -> FlowTrial:
    first, second = example.picture("frame10", "first"), example.picture("frame11", "second")
    truth = read_field(example.file("flow10", "truth"))
    frames = light.levelled(
        luma(as_rgb_pair(first, second, ("the first frame", "the second frame"))), Steady()
    )
    check_comparable(np.moveaxis(frames, 0, -1), truth)
    return FlowTrial(
        frames, light.unsteadiness(frames, Steady()), effort, truth, np.isfinite(truth).all(axis=-1)
    )
