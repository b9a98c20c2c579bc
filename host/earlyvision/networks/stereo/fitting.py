"""Poses an example for `earlyvision fit stereo`."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.stereo.formats import MAX_DISPARITIES, padded
from earlyvision_hdl.spec.stereo.job import StereoJob
from earlyvision_sim import model

from ...choices import Effort
from ...diagnostics.scoring import check_comparable, outlier_tolerance
from ...files.encode import KITTI_DISPARITY_STEPS
from ...files.truth import read_field
from ...fitting.constants import Constants
from ...fitting.examples import Example
from ...fitting.trial import Crop
from ..common.frames import as_rgb_pair
from ..common.steady import Steady
from . import presets
from .api import PICTURE_NAMES
from .ranges import Request
from .schedule import schedule
from .survey.pair import survey

_ERRORS = "bad", "outliers"


@dataclass(frozen=True, eq=False)
class StereoTrial:
    measure: ClassVar[str] = "% of pixels that are wrong"

    job: StereoJob
    set: str
    noise: float
    truth: NDArray[np.float64]
    known: NDArray[np.bool_]
    tolerance: NDArray[np.float64]

    @property
    def crop_side(self) -> int:
        """A repeated pattern can be matched only in a crop that holds its ends."""
        return 256 if self.set == "repeating" else 192

    def errors(self, crop: Crop, constants: Constants) -> NDArray[np.floating]:
        rows, columns = crop
        # The crop is widened to take in its true matches.
        truths = self.truth[crop][self.known[crop]]
        before = min(columns.start, int(np.ceil(truths.max(initial=0))))
        after = int(np.ceil(-truths.min(initial=0)))
        pair = self.job.pair[:, rows, columns.start - before : columns.stop + after]
        job = replace(self.job, pair=pair, constants=presets.quantise(constants, self.noise))
        disparity = model.run(job).pixels[:, before : before + columns.stop - columns.start]
        return np.where(np.abs(disparity - self.truth[crop]) > self.tolerance[crop], 100.0, 0.0)


def pose(example: Example, effort: Effort) -> StereoTrial:
    stored = read_field(example.file("disparity", "truth"))
    truth = stored / (KITTI_DISPARITY_STEPS if stored.dtype == np.uint16 else 1.0)
    known = np.isfinite(truth) & (truth != 0)
    options = example.options("disparities", "min_disparity", "error")
    if (error := options.get("error", "bad")) not in _ERRORS:
        raise InputError(f"its error is {error!r}; choose from {', '.join(_ERRORS)}")
    request = Request(options.get("disparities"), options.get("min_disparity"))
    found = survey(as_rgb_pair(example.picture("left"), example.picture("right"), PICTURE_NAMES), Steady())
    job = schedule(found.pair, _searched(request, truth[known]), found.grain, None)
    check_comparable(job.pair[0], truth)
    tolerance = outlier_tolerance(np.abs(truth)) if error == "outliers" else np.ones(truth.shape)
    name = presets.set_name(found.grain, repeating=found.repeating)
    return StereoTrial(job, name, found.grain.noise, truth, known, tolerance)


def _searched(request: Request, truths: NDArray[np.float64]) -> range:
    """What the example's options leave open is taken from its truth."""
    least = int(np.floor(truths.min(initial=0))) if request.min_disparity is None else request.min_disparity
    enough = padded(max(int(truths.max(initial=0)) - least, 0) + 1)
    return range(least, least + (request.disparities or min(enough, MAX_DISPARITIES)))
