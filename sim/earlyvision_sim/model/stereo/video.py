"""What the output stream of the stereo core carries."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo.formats import DISPARITY
from earlyvision_hdl.spec.stereo.job import StereoResult
from earlyvision_hdl.spec.video.scaling import Scaling


def output_data(result: StereoResult, scaling: Scaling | None) -> NDArray[np.int64]:
    """The word has the fields of `formats.RESULT`. Stereo has no use for `scaling`."""
    return result.disparity | (result.occluded | result.confidence.astype(np.int64) << 1) << DISPARITY.bits
