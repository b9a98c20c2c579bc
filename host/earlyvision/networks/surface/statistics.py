"""What a frame of samples says about itself. The schedule is scaled by these, so none needs setting."""

import numpy as np
from numpy.typing import NDArray

_TILE = 16
_FEWEST_PAIRS = 200
_MEDIAN_DIFFERENCE = 0.954
"""Of two samples of Gaussian noise, in standard deviations."""


def density(samples: NDArray[np.uint16]) -> float:
    """The share of pixels that hold a sample, within those 16×16 tiles that hold any."""
    rows, columns = (np.arange(0, side, _TILE) for side in samples.shape)
    counts = np.add.reduceat(np.add.reduceat(samples > 0, rows, dtype=np.int32), columns, axis=1)
    areas = np.outer(np.diff(rows, append=samples.shape[0]), np.diff(columns, append=samples.shape[1]))
    return float(counts.sum() / areas[counts > 0].sum())


def _neighbours_in_rows(samples: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The gap, and the absolute difference, from each sample to the next in its row."""
    y, x = np.nonzero(samples)
    same_row = y[1:] == y[:-1]
    return np.abs(np.diff([x, samples[y, x]]))[:, same_row]


def noise(samples: NDArray[np.uint16]) -> float:
    """σ, from the differences of the samples that lie closest together in a row or a column. At least 1.

    A depth camera repeats most values exactly, which would make a plain median 0. So the median is of the
    differences that are not 0, and is weighted by their share.
    """
    gaps, differences = np.hstack([_neighbours_in_rows(samples), _neighbours_in_rows(samples.T)])
    if gaps.size > _FEWEST_PAIRS:
        differences = differences[gaps <= np.partition(gaps, _FEWEST_PAIRS)[_FEWEST_PAIRS]]
    changes = differences[differences > 0]
    if not changes.size:
        return 1.0
    return max(1.0, float(np.median(changes) / _MEDIAN_DIFFERENCE * np.sqrt(changes.size / differences.size)))


def span(samples: NDArray[np.uint16]) -> float:
    """The range of the samples, without the nearest and the furthest hundredth."""
    return float(np.ptp(np.quantile(samples[samples > 0], [0.01, 0.99])))
