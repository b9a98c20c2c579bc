"""Poses an example for `earlyvision fit flow`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.flow.formats import FLOW_FRACTION
from earlyvision_sim import model

from ...choices import Effort
from ...diagnostics.scoring import check_comparable, outlier_tolerance
from ...files.truth import read_field
from ...fitting.constants import Constants
from ...fitting.examples import Example
from ...fitting.trial import Crop
from ..common.steady import Steady
from . import schedule
from .api import prepare
from .survey import Survey

_ERRORS = "mean", "outliers"


@dataclass(frozen=True, eq=False)
class FlowTrial:
    measure: ClassVar[str] = "mean endpoint error, or % of outliers"

    frames: NDArray[np.uint8]
    found: Survey
    effort: Effort
    truth: NDArray[np.floating]
    known: NDArray[np.bool_]
    counts_outliers: bool

    @property
    def set(self) -> str:
        return schedule.set_for(self.found, self.effort)

    @property
    def crop_side(self) -> int:
        """Large motion would leave a small crop."""
        return 512 if np.isinf(self.found.motion) else 288

    def errors(self, crop: Crop, constants: Constants) -> NDArray[np.floating]:
        job = schedule.plan(self.frames[:, *crop], self.found, constants, effort=self.effort, lines=False)
        misses = np.linalg.norm(model.run(job).flow / (1 << FLOW_FRACTION) - self.truth[crop], axis=-1)
        if not self.counts_outliers:
            return np.asarray(misses)
        tolerance = outlier_tolerance(np.linalg.norm(self.truth[crop], axis=-1))
        return np.where(misses > tolerance, 100.0, 0.0)


def pose(example: Example, effort: Effort) -> FlowTrial:
    first, second = example.picture("frame10", "first"), example.picture("frame11", "second")
    truth = read_field(example.file("flow10", "truth"))
    if (error := example.options("error").get("error", "mean")) not in _ERRORS:
        raise InputError(f"its error is {error!r}; choose from {', '.join(_ERRORS)}")
    frames, found = prepare(first, second, Steady())
    check_comparable(np.moveaxis(frames, 0, -1), truth)
    return FlowTrial(frames, found, effort, truth, np.isfinite(truth).all(axis=-1), error == "outliers")
