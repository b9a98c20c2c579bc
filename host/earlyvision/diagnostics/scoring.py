"""The standard errors of a depth, disparity or flow result against its ground truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Score:
    """Errors over the pixels whose truth is known. For flow they are endpoint errors."""

    mean: float
    """The mean absolute error, in the truth's unit."""
    rms: float
    """The root of the mean squared error."""
    bad: float
    """The percentage of pixels that are wrong by more than 1, which is Middlebury's measure."""
    outliers: float
    """The percentage that are wrong by more than both 3 and 5% of the truth, which is KITTI's."""


def pixel_errors(result: NDArray, truth: NDArray) -> NDArray[np.float64]:
    """The size of each pixel's error, or NaN where `truth` is. A pixel with no answer counts as 0."""
    return _sizes(np.where(np.isfinite(result), result, 0).astype(float) - truth)


def measure(result: NDArray, truth: NDArray) -> Score:
    errors = pixel_errors(result, truth)
    known = ~np.isnan(errors)
    errors, allowed = errors[known], np.maximum(3, _sizes(truth)[known] / 20)
    return Score(
        mean=float(errors.mean()),
        rms=float(np.sqrt(np.square(errors).mean())),
        bad=float(100 * (errors > 1).mean()),
        outliers=float(100 * (errors > allowed).mean()),
    )


def _sizes(values: NDArray) -> NDArray[np.float64]:
    return np.hypot(values[..., 0], values[..., 1]) if values.ndim == 3 else np.abs(values)
