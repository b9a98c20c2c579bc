"""What a core's streams carry, given the model's frames and results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.flow.job import FlowResult
from earlyvision_hdl.spec.stereo.formats import DISPARITY
from earlyvision_hdl.spec.stereo.job import StereoResult


def input_data(frame: NDArray) -> NDArray[np.int64]:
    return frame @ np.array([1, 1 << 8, 1 << 16]) if frame.ndim == 3 else frame.astype(np.int64)


def output_data(result: Any, shift: int) -> NDArray[np.int64]:
    if isinstance(result, FlowResult):
        return result.flow.view(np.uint16) @ np.array([1, 1 << 16])
    if isinstance(result, StereoResult):
        return result.disparity | result.occluded.astype(np.int64) << DISPARITY.bits
    return np.maximum(1, result.surface.astype(np.int64) + (1 << shift >> 1) >> shift)
