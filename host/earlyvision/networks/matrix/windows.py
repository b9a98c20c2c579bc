"""Cuts pictures into the rows that the matrix engine takes, and puts its answers together again."""

from collections.abc import Sequence
from math import isqrt, prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix.formats import MAX_NEURONS

from .arrays import Floats, as_numbers
from .operator import WIDEST_WINDOW

TILE = isqrt(MAX_NEURONS)
"""The side of the square of pixels that is one input."""
_MAX_PATCHES = 20_000


def as_planes(picture: ArrayLike, what: str) -> Floats:
    """Return a picture as channels by rows by columns, without any alpha channel."""
    pixels = as_numbers(picture, what)
    if pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,):
        raise InputError(f"{what} has the shape {pixels.shape}; give rows by columns, with channels last")
    planes = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    return planes[:-1] if len(planes) in (2, 4) else planes


def patches(pairs: Sequence[tuple[ArrayLike, ArrayLike]], window: int) -> tuple[Floats, Floats]:
    """A seeded choice of the squares that lie wholly in the inputs, and the output at the middle of each."""
    if window not in range(1, WIDEST_WINDOW + 1, 2):
        raise InputError(f"the window is {window}; give an odd number from 1 to {WIDEST_WINDOW}")
    if not pairs:
        raise InputError("there is no pair of pictures to learn from")
    squares, wanted, rng, margin = [], [], np.random.default_rng(0), window // 2
    for before, after in pairs:
        inputs, outputs = as_planes(before, "an input picture"), as_planes(after, "an output picture")
        if inputs.shape != outputs.shape or min(inputs.shape[1:]) <= window:
            raise InputError(
                f"the pictures have the shapes {np.shape(before)} and {np.shape(after)}; "
                f"they must be the same, and over {window} pixels a side"
            )
        views = sliding_window_view(inputs, (window, window), axis=(1, 2))
        count = prod(views.shape[:3])
        picks = rng.choice(count, min(count, _MAX_PATCHES // len(pairs) + 1), replace=False)
        plane, y, x = np.unravel_index(picks, views.shape[:3])
        squares.append(views[plane, y, x].reshape(len(picks), -1))
        wanted.append(outputs[plane, y + margin, x + margin])
    return np.concatenate(squares), np.concatenate(wanted)


def tile_matrix(kernel: Floats) -> Floats:
    """A row for each place that the square `kernel` can take within a tile."""
    spare = TILE - len(kernel)
    places = np.ndindex(spare + 1, spare + 1)
    return np.array([np.pad(kernel, ((y, spare - y), (x, spare - x))).ravel() for y, x in places])


def to_tiles(planes: Floats, window: int) -> Floats:
    """Cut planes into overlapping tiles, with the edges replicated.

    The axes are the plane, the tile's row and column, and the pixel's row and column within the tile.
    """
    step, margin = TILE - window + 1, window // 2
    padded = np.pad(planes, [(0, 0), *((margin, margin + -side % step) for side in planes.shape[1:])], "edge")
    return sliding_window_view(padded, (TILE, TILE), axis=(1, 2))[:, ::step, ::step]


def from_tiles(answers: Floats, tiles: tuple[int, ...], picture: Floats) -> Floats:
    """`picture` with all but its alpha replaced, from a row of `answers` for each of the `tiles`."""
    planes, down, across = tiles[:3]
    step = isqrt(answers.shape[1])
    grid = answers.reshape(planes, down, across, step, step).transpose(1, 3, 2, 4, 0)
    result = np.atleast_3d(picture).copy()
    result[..., :planes] = grid.reshape(down * step, across * step, planes)[: len(result), : result.shape[1]]
    return result.reshape(picture.shape)
