"""Plans a stereo job: the corrected pictures in the engine's colours, the range, and the constants."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.stereo.job import StereoJob

from ...fitting.preset import Preset, shipped
from . import presets
from .survey.noise import Grain


def schedule(
    pair: NDArray[np.uint8], searched: range, grain: Grain, preset: Preset | None, *, repeating: bool = False
) -> StereoJob:
    """Plan a job for a 2×H×W×3 `pair`, with the set of constants that suits its `grain` and its patterns."""
    values = (preset or shipped("stereo")).sets[presets.set_name(grain, repeating=repeating)]
    return StereoJob(stereo_words(pair), len(searched), presets.quantise(values, grain.noise), searched.start)
