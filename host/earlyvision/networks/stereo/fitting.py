"""Poses an example for `earlyvision fit stereo`."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo.formats import FRACTION, MAX_DISPARITIES
from earlyvision_hdl.spec.stereo.job import StereoJob
from earlyvision_sim import model

from ...choices import Effort
from ...diagnostics.scoring import check_comparable
from ...files.encode import KITTI_DISPARITY_STEPS
from ...files.truth import read_field
from ...fitting.constants import Constants
from ...fitting.examples import Example
from ...fitting.trial import Crop
from . import api, presets, schedule

_DISPARITY_BLOCK = 16


@dataclass(frozen=True, eq=False)
class StereoTrial:
    set: ClassVar[str] = presets.SET
    measure: ClassVar[str] = "% wrong by over 1 pixel"
    crop_side: ClassVar[int] = 224

    job: StereoJob
    truth: NDArray[np.float64]
    known: NDArray[np.bool_]

    def errors(self, crop: Crop, constants: Constants) -> NDArray[np.floating]:
        rows, columns = crop
        reach = min(columns.start, self.job.disparities)  # the matches lie up to this far to the left
        pair = self.job.pair[:, rows, columns.start - reach : columns.stop]
        job = replace(self.job, pair=pair, constants=schedule.constants(constants))
        disparity = model.run(job).disparity[:, reach:] / (1 << FRACTION)
        return np.where(np.abs(disparity - self.truth[crop]) > 1, 100.0, 0.0)


def pose(example: Example, effort: Effort) -> StereoTrial:
    stored = read_field(example.file("disparity", "truth"))
    truth = stored / (KITTI_DISPARITY_STEPS if stored.dtype == np.uint16 else 1.0)
    known = np.isfinite(truth) & (truth > 0)
    enough = _DISPARITY_BLOCK * (int(truth.max(where=known, initial=0)) // _DISPARITY_BLOCK + 1)
    disparities = example.options("disparities").get("disparities", min(MAX_DISPARITIES, enough))
    job = api.pose(example.picture("left"), example.picture("right"), disparities)
    check_comparable(job.pair[0], truth)
    return StereoTrial(job, truth, known)
