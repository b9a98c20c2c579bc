"""Labels the regions that lines enclose."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.plan import Outlines

from ..common.nearest import fill_from_nearest

OUTLINES = Outlines(threshold=1 << formats.FLOW_FRACTION - 1, rewards=np.arange(formats.REWARD_ENTRIES))
"""The constants of the network that finds the lines."""

_MARGIN = 2
"""A region's interior keeps this many pixels from every line, so a short gap does not join two regions."""
_MIN_INTERIOR = 32
"""An interior of fewer pixels is only a sliver between two lines along one boundary."""


def segment(lines: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Give each pixel the label of the nearest interior. Labels start from 0 for the largest region."""
    near = ndimage.maximum_filter(lines, 2 * _MARGIN, origin=-1)  # a line lies north or west of its pixel
    regions, _ = ndimage.label(~near)
    interiors = ~near & (np.bincount(regions.ravel()) >= _MIN_INTERIOR)[regions]
    if not interiors.any():
        return np.zeros(lines.shape, np.int32)
    regions = fill_from_nearest(regions, ~interiors)
    ranks = np.argsort(np.argsort(-np.bincount(regions.ravel()), kind="stable"))
    return ranks[regions].astype(np.int32)
