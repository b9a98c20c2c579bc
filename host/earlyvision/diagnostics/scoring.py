"""The standard errors of a depth, disparity or flow result against its ground truth."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError


@dataclass(frozen=True, eq=False)
class Score:
    """The errors of a result, over the pixels whose truth is known. For flow they are endpoint errors."""

    mean: float
    """The mean absolute error, in the truth's unit."""
    rms: float
    """The root of the mean squared error."""
    bad: float
    """The percentage of pixels that are wrong by more than 1, which is Middlebury's measure."""
    outliers: float
    """The percentage that are wrong by more than both 3 and 5% of the truth, which is KITTI's measure."""
    errors: NDArray[np.float64] = field(repr=False)
    """The size of each pixel's error, or NaN where the truth is unknown."""


def score(result: ArrayLike, truth: ArrayLike, *, no_data: float | None = None) -> Score:
    """Compare a result with its ground truth, which must be in the same unit.

    Args:
        result: H×W depths or disparities, or H×W×2 flow. A pixel with no answer counts as 0.
        truth: The same shape. NaN, infinity and masked pixels are unknown, and so is a depth or
            disparity of 0.
        no_data: The one value that marks an unknown depth or disparity instead. 0 is then a real value.

    Returns:
        The standard errors, and a map of where they are.

    Raises:
        InputError: The shapes differ, or no pixel of the truth is known.
    """
    answer, right = _floats(result), _floats(truth)
    check_comparable(answer, right)
    sizes = _sizes(right)
    known = np.isfinite(sizes)
    if right.ndim < 3:
        known &= np.asarray(truth) != (0 if no_data is None else no_data)
    if not known.any():
        raise InputError("the truth has no known pixel; check its source")
    errors = np.where(known, _sizes(np.where(np.isfinite(answer), answer, 0) - right), np.nan)
    misses = errors[known]
    return Score(
        mean=float(misses.mean()),
        rms=float(np.sqrt(np.square(misses).mean())),
        bad=float(100 * (misses > 1).mean()),
        outliers=float(100 * (misses > outlier_tolerance(sizes[known])).mean()),
        errors=errors,
    )


def check_comparable(result: NDArray, truth: NDArray) -> None:
    if result.shape != truth.shape or result.shape[2:] not in ((), (2,)):
        raise InputError(
            f"the result is {_describe(result)} and the truth is {_describe(truth)}; "
            "give two depths, disparities or flows of one size"
        )


def _floats(values: ArrayLike) -> NDArray[np.float64]:
    return np.ma.filled(np.ma.asarray(values, float), np.nan)


def _describe(values: NDArray) -> str:
    if values.ndim < 2 or values.shape[2:] not in ((), (2,)):
        return f"an array of the shape {values.shape}"
    return f"{values.shape[1]}x{values.shape[0]}" + " flow" * (values.ndim == 3)


def _sizes(values: NDArray) -> NDArray[np.float64]:
    return np.hypot(values[..., 0], values[..., 1]) if values.ndim == 3 else np.abs(values)


def outlier_tolerance(sizes: NDArray) -> NDArray[np.float64]:
    """Return the error beyond which a truth of each size has an outlier, as KITTI defines it."""
    return np.maximum(3, sizes / 20)
