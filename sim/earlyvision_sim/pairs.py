"""Stereo pairs with a known disparity, for tests and demonstrations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import MissingToolError


@dataclass(frozen=True, eq=False)
class Pair:
    left: NDArray[np.uint8]
    right: NDArray[np.uint8]
    truth: NDArray[np.float64]
    """The left picture's disparity; NaN where it is unknown."""

    def percent_wrong(self, disparity: NDArray) -> float:
        """Return the percentage of pixels with a known truth whose disparity is wrong by over a pixel."""
        return float(100 * np.sum(np.abs(disparity - self.truth) > 1) / np.isfinite(self.truth).sum())


def motorcycle() -> Pair:
    """Middlebury's Motorcycle (Scharstein et al., 2014), as scikit-image ships it."""
    try:
        from skimage.data import stereo_motorcycle
    except ImportError as error:
        raise MissingToolError(
            "the Motorcycle scene comes with scikit-image; run `pip install scikit-image`"
        ) from error
    left, right, disparity = stereo_motorcycle()
    return Pair(left, right, np.where(np.isfinite(disparity), disparity, np.nan).astype(float))


def displaced_square(left: NDArray[np.uint8], unseen: NDArray[np.uint8], ground: int, square: int) -> Pair:
    """Make a pair whose central square lies in front. `unseen` fills what only the right view sees."""
    height, width = left.shape
    truth, right = np.full(left.shape, float(ground)), unseen.copy()
    truth[height // 4 : -height // 4, width // 4 : -width // 4] = square
    for disparity in (ground, square):
        y, x = np.nonzero((truth == disparity) & (np.arange(width) >= disparity))
        right[y, x - disparity] = left[y, x]
    return Pair(left, right, truth)


def random_dots(size: int = 192, ground: int = 2, square: int = 8, *, seed: int = 0) -> Pair:
    """Julesz's stereogram, in black and white."""
    left, unseen = 255 * np.random.default_rng(seed).integers(2, size=(2, size, size), dtype=np.uint8)
    return displaced_square(left, unseen, ground, square)
