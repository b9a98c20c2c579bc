"""Measures how far the right picture's rows lie from the left one's, and moves them back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .patches import MAX_ROW_OFFSET, REACH, Grey, Matches, cut
from .robust import Floats, robust_fit

NEGLIGIBLE = 0.15
"""An offset whose RMS over the picture is under this many pixels is left alone."""

_MIN_MATCHES = 8
_MIN_SPREAD = 0.05
_SIGNIFICANT = 2
_MEAN_SQUARES = np.array([1, 1 / 12, 1 / 12])
_WEIGHT_BITS = 6
_BAND_ROWS, _BAND_ERROR = 32, 1 / 16
"""Up to this many rows are resampled with the same weights, if their offsets differ by no more than this."""


class RowOffset(NamedTuple):
    """How many pixels lower a point lies in the right picture than in the left one."""

    centre: float = 0.0
    across: float = 0.0
    """The change from the left edge to the right one."""
    down: float = 0.0
    """The change from the top to the bottom."""

    def distance(self, other: "RowOffset") -> float:
        """Return the RMS difference over the picture."""
        return float(np.sqrt(np.subtract(self, other) ** 2 @ _MEAN_SQUARES))


def measure_rows(greys: NDArray[np.uint16], matches: Matches) -> RowOffset | None:
    """Fit a plane to the matches' offsets. It is zero if it is negligible, and `None` if it is unknown."""
    if len(matches) < _MIN_MATCHES:
        return None
    fractions, spreads = _fractions(greys, matches)
    offsets, (_, height, width) = matches.right_y - matches.left_y + fractions, greys.shape
    terms = np.column_stack(
        [np.ones(len(matches)), matches.right_x / width - 0.5, matches.left_y / height - 0.5]
    )
    start = np.array([np.median(offsets), 0, 0])
    plane, covariance = robust_fit(terms, offsets, spreads, start, np.array([MAX_ROW_OFFSET, 2, 1]))
    if np.mean(np.abs(offsets - terms @ plane) < 0.5 + spreads) < 0.5:
        return None
    found = RowOffset(*np.where(plane**2 > _SIGNIFICANT**2 * covariance.diagonal(), plane, 0).tolist())
    return found if found.distance(RowOffset()) > NEGLIGIBLE else RowOffset()


def _fractions(greys: NDArray[np.uint16], matches: Matches) -> tuple[Floats, Floats]:
    """Return the fraction of a row by which each match is off, and its standard deviation.

    It is one step of Lucas and Kanade's method. The disparity may slope, and the exposures may differ.
    """
    taps = np.arange(-REACH - 1, REACH + 2)
    left = _derivatives(cut(greys[0], matches.left_x, matches.left_y, taps))
    right = _derivatives(cut(greys[1], matches.right_x, matches.right_y, taps))
    value, across, down = (left + right) / 2
    y, x = np.indices((2 * REACH - 1,) * 2, np.float32).reshape(2, -1) / (REACH - 1) - 1
    terms = np.stack([down, across, across * x, across * y, np.ones_like(value)], axis=1)
    difference = left[0] - right[0]
    inverse = np.linalg.inv(terms @ terms.transpose(0, 2, 1) + 1e-3 * np.eye(terms.shape[1]))
    moments = terms @ difference[..., None]
    steps = inverse @ moments
    residual = ((difference**2).sum(axis=1) - (steps * moments).sum(axis=(1, 2))).clip(min=0) / len(x)
    # The blur makes about four pixels share their noise.
    return steps[:, 0, 0], np.sqrt(4 * residual * inverse[:, 0, 0] + _MIN_SPREAD**2)


def _derivatives(patches: Grey) -> Grey:
    """Return the blurred patches and their two gradients, flattened and scaled to a variance of 1."""

    def blur(lines: Grey) -> Grey:
        return (
            lines[:, :-4] + lines[:, 4:] + 4 * (lines[:, 1:-3] + lines[:, 3:-1]) + 6 * lines[:, 2:-2]
        ) / 16

    def slope(lines: Grey) -> Grey:
        return (lines[:, 4:] - lines[:, :-4] + 3 * (lines[:, 3:-1] - lines[:, 1:-3])) / 10

    lines = patches.transpose(2, 1, 0).copy()  # which puts the long axis last
    smooth, steep = blur(lines).swapaxes(0, 1), slope(lines).swapaxes(0, 1)
    planes = np.array([blur(smooth), slope(smooth), blur(steep)]).reshape(3, -1, len(patches))
    planes[0] -= planes[0].mean(axis=0)
    return (planes / (planes[0].std(axis=0) + 1e-3)).swapaxes(1, 2)


def realign(picture: NDArray[np.uint8], offset: RowOffset) -> NDArray[np.uint8]:
    """Resample the columns of the right `picture` with a cubic. Its edges repeat."""
    height, width = picture.shape[:2]
    lines, result = picture.reshape(height, -1), np.empty((height, picture[0].size), np.uint8)
    tilt = offset.centre + offset.across * (np.arange(width) / width - 0.5)
    band = int(np.clip(_BAND_ERROR * height / max(abs(offset.down), 1e-9), 1, _BAND_ROWS))
    for top in range(0, height, band):
        rows = min(band, height - top)
        if offset.down or not top:
            first, weights = _cubic(tilt + offset.down * ((top + rows / 2) / height - 0.5))
            weights = weights.astype(np.int16).repeat(lines.shape[1] // width, axis=1)
        source = lines.take(top + first + np.arange(rows + len(weights) - 1), axis=0, mode="clip").astype(
            np.int16
        )
        total = np.full_like(source[:rows], 1 << _WEIGHT_BITS - 1)
        for tap, weight in enumerate(weights):
            total += source[tap : tap + rows] * weight
        result[top : top + rows] = (total >> _WEIGHT_BITS).clip(np.int16(0), np.int16(255))
    return result.reshape(picture.shape)


def _cubic(offsets: Floats) -> tuple[int, NDArray]:
    """Return the first row that the offsets need, and each row's whole weights, from Keys's kernel."""
    first = int(np.floor(offsets.min())) - 1
    gap = np.abs(np.arange(first, np.floor(offsets.max()) + 3)[:, None] - offsets).clip(max=2)
    weights = np.where(gap < 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2)
    # Rounding the running sum keeps the total exact.
    return first, np.diff(np.rint(weights.cumsum(axis=0) * (1 << _WEIGHT_BITS)), axis=0, prepend=0)
