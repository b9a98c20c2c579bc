"""Matches a few hundred patches between two grey pictures, by normalised correlation along whole rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Grey = NDArray[np.float32]
Places = NDArray[np.intp]

REACH = 7
"""A patch has this many pixels to each side of its centre."""
MAX_ROW_OFFSET = 5

_SIDE = REACH
"""Patches are compared at every other pixel, after a blur of one pixel to each side."""
_BLANK = 2
"""This is added to the squared length of a patch, so that a blank one matches nothing."""
_MIN_CORRELATION = 0.75
_PEAK_REACH = 3
_CLEAR_RATIO, _CLEAR_MARGIN = 1.6, 0.01
"""Any other peak must fall short of 1 by this many times what the best does, and by this much more."""


@dataclass(frozen=True)
class Matches:
    """The centres of matched patches in both pictures."""

    left_x: Places
    left_y: Places
    right_x: Places
    right_y: Places

    def __len__(self) -> int:
        return len(self.left_x)

    @property
    def disparities(self) -> Places:
        return self.left_x - self.right_x

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(*(each[chosen] for each in vars(self).values()))

    def thinned(self, most: int) -> Self:
        return self.where(np.arange(len(self)) % -(-len(self) // most) == 0)


class Profiles(NamedTuple):
    """Correlations along the row, by patch and column."""

    ahead: Grey
    """Of each left patch with the right picture."""
    back: Grey
    """Of its best match with the left picture."""


def channel_sum(pixels: NDArray) -> NDArray:
    """Return R + 2G + B, for pixels with three channels on the last axis, or with one for grey."""
    if pixels.shape[-1] == 1:
        return np.asarray(pixels[..., 0] * np.uint16(4))
    return np.asarray(pixels[..., 0] + pixels[..., 1] * np.uint16(2) + pixels[..., 2])


def cut(picture: NDArray, x: Places, y: Places, taps: Places) -> Grey:
    """Return the pixels at `taps` down and across from each place. The picture's edges repeat."""
    height, width, *channels = picture.shape
    rows, columns = (y[:, None] + taps).clip(0, height - 1), (x[:, None] + taps).clip(0, width - 1)
    places = width * rows[:, :, None] + columns[:, None, :]
    return picture.reshape(-1, *channels).take(places, axis=0).astype(np.float32)


def match(greys: NDArray[np.uint16], bands: int, per_band: int, *, aligned: bool) -> tuple[Matches, Profiles]:
    """Match the most distinct patch in each cell of a grid, and keep those that are mutual and unambiguous.

    Unless the rows are `aligned`, it prefers corners and also searches up and down. The profiles are those
    of every patch, kept or not.
    """
    _, height, width = greys.shape
    rise = 0 if aligned else MAX_ROW_OFFSET
    margin = REACH + rise
    if height <= 2 * margin or width <= 4 * REACH:
        return Matches(*np.empty((4, 0), np.intp)), Profiles(*np.empty((2, 0, 0), np.float32))
    bands = min(bands, -(-(height - 2 * margin) // 4))
    centres = margin + ((np.arange(bands) + 0.5) * (height - 2 * margin) / bands).astype(int)
    left, right = _blurred(greys[:, centres[:, None] + np.arange(-margin, margin + 1)], 1 if rise else 2)
    middles = [each[:, rise::2][:, :_SIDE] if rise else each for each in (left, right)]
    starts = _distinct(middles[0], per_band, corners=not aligned)
    lefts, rights = (_Candidates(each) for each in middles)

    # An offset is tried by moving the left patch, so that the right patches are prepared only once.
    moved = _patches(left, np.arange(2 * rise + 1)[:, None, None], starts)
    ahead, back = np.empty((2, *starts.shape, left.shape[-1] - 2 * (_SIDE - 1)), np.float32)
    peaks = []
    for band in range(bands):
        scores = rights.correlate(band, moved[:, band])
        ahead[band] = scores.max(axis=0)
        peaks.append(_peaks(scores, ahead[band].copy()))
    rows, ends, good = np.moveaxis(np.array(peaks), 1, 0)
    # A patch whose true match is hidden may resemble another place, but that place has a better match.
    found = _patches(right, 2 * rise - rows, ends)
    for band in range(bands):
        back[band] = lefts.correlate(band, found[band])
    y = np.broadcast_to(centres[:, None], starts.shape)
    every = Matches(starts + REACH, y, ends + REACH, y + rise - rows)
    mutual = np.abs(back.argmax(axis=-1) - starts) <= 1
    return every.where((good > 0) & mutual), Profiles(
        *(each.reshape(starts.size, -1) for each in (ahead, back))
    )


def contrasts(grey: NDArray[np.uint16], matches: Matches) -> Grey:
    """Return the standard deviation of each match's patch of the left `grey`, in grey levels."""
    return cut(grey, matches.left_x, matches.left_y, np.arange(1 - _SIDE, _SIDE, 2)).std(axis=(1, 2)) / 4


def detail_correlations(greys: NDArray[np.uint16], matches: Matches) -> Grey:
    """Return how well each match's gradients correlate, across or down, whichever is worse.

    A false match has the right broad shape, but not the right detail.
    """
    taps = np.arange(-REACH, REACH + 1)
    places = (matches.left_x, matches.left_y), (matches.right_x, matches.right_y)
    patches = np.array([cut(grey, *place, taps) for grey, place in zip(greys, places, strict=True)])
    scores = []
    for lines in (patches, patches.swapaxes(2, 3)):
        slopes = lines[..., 2:] - lines[..., :-2]
        slopes -= slopes.mean(axis=(2, 3), keepdims=True)
        lengths = np.sqrt((slopes**2).sum(axis=(2, 3)) + _BLANK)
        scores.append(slopes.prod(axis=0).sum(axis=(1, 2)) / lengths.prod(axis=0))
    return np.minimum(*scores)


def _blurred(bands: NDArray[np.uint16], step: int) -> Grey:
    """Blur by [1 2 1] each way, keep one row in every `step`, and return grey levels about 0."""
    bands = bands[..., :-2:step, :] + 2 * bands[..., 1:-1:step, :] + bands[..., 2::step, :]
    return (bands[..., :-2] + 2 * bands[..., 1:-1] + bands[..., 2:]) * np.float32(1 / 64) - np.float32(128)


def _column_sums(first: Grey, second: Grey) -> Grey:
    return np.einsum("byx,byx->bx", first, second)


def _patch_sums(columns: Grey, taps: int = _SIDE) -> Grey:
    length = columns.shape[-1] - 2 * (taps - 1)
    return np.asarray(sum(columns[:, 2 * tap :][:, :length] for tap in range(taps)))


def _distinct(bands: Grey, count: int, *, corners: bool) -> Places:
    """Return the first column of the best patch in each of up to `count` stretches of each band."""
    across = bands[:, 1:-1, 4:-2] - bands[:, 1:-1, 2:-4]
    down = bands[:, 2:, 3:-3] - bands[:, :-2, 3:-3]

    def total(first: Grey, second: Grey) -> Grey:
        return _patch_sums(_column_sums(first, second), _SIDE - 3)

    merit = total(across, across)
    if corners:
        vertical, mixed = total(down, down) / 4, total(across, down) / 2
        merit = ((merit * vertical - mixed**2) / (merit + vertical + 1)).astype(np.float32)
    stretch = max(merit.shape[1] // count, REACH)
    firsts = np.arange(0, merit.shape[1] - stretch + 1, stretch)
    return firsts + merit[:, : len(firsts) * stretch].reshape(len(bands), -1, stretch).argmax(axis=-1)


def _patches(bands: Grey, rows: Places, columns: Places) -> Grey:
    """Return patches by their first row and column in each band, with a mean of 0 and a length of about 1."""
    count, height, width = bands.shape
    down = np.arange(_SIDE) * (1 if height == _SIDE else 2)
    taps = (width * down[:, None] + 2 * np.arange(_SIDE)).ravel()
    patches = bands.take((width * (height * np.arange(count)[:, None] + rows) + columns)[..., None] + taps)
    patches -= patches @ np.full((len(taps), 1), 1 / len(taps), np.float32)
    return patches / np.sqrt(np.einsum("...t,...t->...", patches, patches) + _BLANK)[..., None]


class _Candidates:
    """Every patch along some bands, of which only the rows that are compared are given."""

    def __init__(self, bands: Grey) -> None:
        self._windows = sliding_window_view(bands, bands.shape[-1] - 2 * (_SIDE - 1), axis=-1)[:, :, ::2]
        energy = _patch_sums(_column_sums(bands, bands)) - _patch_sums(bands.sum(axis=1)) ** 2 / _SIDE**2
        self._scales = 1 / np.sqrt(energy.clip(min=0) + _BLANK)

    def correlate(self, band: int, patches: Grey) -> Grey:
        """Return the correlation of each of `patches` with each candidate of a band, on the last axis."""
        candidates = (self._windows[band] * self._scales[band]).reshape(_SIDE**2, -1)
        return (patches.reshape(-1, _SIDE**2) @ candidates).reshape(*patches.shape[:-1], -1)


def _peaks(scores: Grey, profile: Grey) -> tuple[Places, Places, NDArray[np.bool_]]:
    """From scores by row, patch and column, return each patch's best place and whether it is clear.

    `profile` has their best over the rows, and is overwritten.
    """
    each = np.arange(scores.shape[1])
    columns = profile.argmax(axis=1)
    upright = scores[:, each, columns]
    best, rows = upright.max(axis=0), upright.argmax(axis=0)
    peak = columns[:, None] + np.arange(-_PEAK_REACH, _PEAK_REACH + 1)
    profile[each[:, None], np.minimum(np.maximum(peak, 0), profile.shape[1] - 1)] = -1
    upright[np.abs(np.arange(len(scores))[:, None] - rows) <= _PEAK_REACH] = -1
    rival = np.maximum(profile.max(axis=1), upright.max(axis=0))
    return rows, columns, (best > _MIN_CORRELATION) & (1 - rival > _CLEAR_RATIO * (1 - best) + _CLEAR_MARGIN)
