"""Fills the gaps of a frame from their nearest pixels."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage


def fill_from_nearest(values: NDArray, missing: NDArray[np.bool_]) -> NDArray:
    nearest = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
    return np.asarray(values[*nearest])
