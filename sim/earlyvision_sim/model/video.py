"""What a core's streams carry, given the model's frames and results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.job import Job
from earlyvision_hdl.spec.networks import find_core, load
from earlyvision_hdl.spec.video.scaling import Scaling

from . import run


def input_data(frame: NDArray) -> NDArray[np.int64]:
    """The `tdata` of each pixel of a grey or a colour frame."""
    return frame @ np.array([1, 1 << 8, 1 << 16]) if frame.ndim == 3 else frame.astype(np.int64)


def output_data(job: Job[Any], scaling: Scaling | None = None) -> NDArray[np.int64]:
    """The `tdata` of each pixel that a core must give for `job`, under a preset with this `scaling`."""
    return load(find_core(job.engine).model)(run(job), scaling)
