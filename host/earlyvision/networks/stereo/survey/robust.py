"""Linear least squares that outliers do not sway."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

_ROUNDS = 6
_CUT_OFF = 5
"""A point has no weight once its residual is this many times the median one."""


def robust_fit(
    terms: Floats, values: Floats, spreads: Floats, start: Floats, prior: Floats
) -> tuple[Floats, Floats]:
    """Return the coefficients of the columns of `terms`, by Tukey's biweight, and their covariance.

    `spreads` are the least standard deviations of the `values`. `prior` has the standard deviation of each
    coefficient about its `start`, which settles those that the points leave open.
    """
    terms, values = terms / spreads[:, None], (values - terms @ start) / spreads
    change, stiffness = np.zeros(len(start)), np.diag(prior**-2.0)
    for _ in range(_ROUNDS):
        residuals = values - terms @ change
        scale = max(float(np.sort(np.abs(residuals))[len(values) // 2]), 0.7)
        weights = np.maximum(1 - (residuals / (_CUT_OFF * scale)) ** 2, 0) ** 2 / (1.5 * scale) ** 2
        covariance = np.linalg.inv(terms.T * weights @ terms + stiffness)
        change = covariance @ (terms.T * weights @ values)
    return start + change, covariance
