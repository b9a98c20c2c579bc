"""What the output stream of the flow core carries."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.flow.job import FlowResult
from earlyvision_hdl.spec.video.scaling import Scaling


def output_data(result: FlowResult, scaling: Scaling | None) -> NDArray[np.int64]:
    """u is in the low half and v in the high half. Flow has no use for `scaling`."""
    return result.flow.view(np.uint16) @ np.array([1, 1 << 16])
