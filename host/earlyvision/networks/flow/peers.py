"""What a user would run on the CPU instead of the flow network. Each takes two grey frames."""

import numpy as np
from numpy.typing import NDArray

from ...diagnostics.benchmark import opencv


def dense_inverse_search(frames: NDArray[np.uint8], finest_level: int = 0) -> NDArray:
    cv2 = opencv()
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(finest_level)
    return solver.calc(*frames, None)


def deep_flow(frames: NDArray[np.uint8]) -> NDArray:
    return opencv().optflow.createOptFlow_DeepFlow().calc(*frames, None)
