"""Labels the regions that lines enclose."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..common.nearest import fill_from_nearest

_MARGIN = 2
"""A region's core keeps this far from every line, so that a gap of twice as much does not join two."""
_SMALLEST_CORE = 32
"""In pixels. Less is the debris between two lines along one boundary."""


def segment(lines: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Labels from 0, by falling area. Each pixel joins the nearest core."""
    near = ndimage.maximum_filter(lines, 2 * _MARGIN, origin=-1)  # a line lies north or west of its pixel
    regions, _ = ndimage.label(~near)
    cores = ~near & (np.bincount(regions.ravel()) >= _SMALLEST_CORE)[regions]
    if not cores.any():
        return np.zeros(lines.shape, np.int32)
    regions = fill_from_nearest(regions, ~cores)
    ranks = np.argsort(np.argsort(-np.bincount(regions.ravel()), kind="stable"))
    return ranks[regions].astype(np.int32)
