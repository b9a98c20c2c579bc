"""What the output stream of the surface core carries."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.surface.job import SurfaceResult


def output_data(result: SurfaceResult, shift: int) -> NDArray[np.int64]:
    """Depth loses its `shift` bits of fraction by rounding, and is never 0."""
    return np.maximum(1, result.surface.astype(np.int64) + (1 << shift >> 1) >> shift)
