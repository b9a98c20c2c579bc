"""Labels the surfaces that move as one. Lines cut the frame up, and pieces of one smooth flow are joined."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision_hdl.spec.flow.plan import Outlines

from ..common.nearest import fill_from_nearest
from .survey import Survey

OUTLINES = Outlines(
    threshold=10, rewards=np.array([-24, -24, -24, -24, -21, -18, -15, -12, -12, -12, -6, 0, 6, 12, 12, 12])
)
"""The constants of the network that finds the lines, for textured frames that barely move.

A bond that meets no line needs 8 times the threshold's strain, and a free end 3 times. One that joins two
lines needs a third of it. So specks and spurs fade, the threshold can be low, and outlines close.
"""
_MAX_THRESHOLD, _FAR, _NOISY = 40, 16, 8
"""The flow is rougher in frames that move far, are noisy or are blank, so their threshold is higher."""

_MARGIN = 2
"""A core keeps this many pixels from every line."""
_STEP = 2
"""Cores are found on every second row and column. The margin is too wide to slip between them."""
_NECK = 7
"""An area is split where it is narrower than this many steps, as at a gap in an outline."""
_SURE = 0.5
_MIN_CORE, _MIN_CORE_SHARE = 32, 0.001
"""A core of fewer pixels, or a smaller share of the frame, is a sliver along a boundary or a false match."""
_BACKDROP_SHARE = 0.5
"""An unsure area is a core only if it covers this share of the frame without a line, as a blank wall does."""
_MIN_JUMP, _JUMP_BY_SPEED, _JUMP_BY_GAP = 0.3, 0.2, 0.07
"""The flow breaks if it jumps by this many pixels, plus this share of its speed, plus this for each step."""


def outlines_for(found: Survey) -> Outlines:
    """Return the line network's constants for a pair of frames."""
    roughness = max(found.motion / _FAR, (found.noise - 1) / _NOISY, 1 - found.textured)
    return replace(
        OUTLINES, threshold=round(np.interp(roughness, [0, 1], [OUTLINES.threshold, _MAX_THRESHOLD]))
    )


def segment(lines: NDArray[np.bool_], flow: NDArray, confidence: NDArray) -> NDArray[np.int32]:
    """Label each pixel, from 0 for the largest segment.

    Each segment has one or more cores, where the flow is sure. Other pixels go to the nearest core, and
    to one on their own side of the lines if they can.
    """
    clear = ~ndimage.maximum_filter(lines, 2 * _MARGIN, origin=-1)  # a line lies north or west of its pixel
    sampled = np.s_[::_STEP, ::_STEP]
    cores = _cores(clear[sampled], confidence[sampled])
    if cores.max() < 2:
        return np.zeros(lines.shape, np.int32)
    nearest = fill_from_nearest(np.arange(cores.size).reshape(cores.shape), cores == 0)
    regions = cores.take(nearest)
    joined = _join(cores.max() + 1, *_borders(cores, regions, nearest, flow[sampled]))

    cells, _ = ndimage.label(clear[sampled])
    settled = np.zeros(lines.shape, np.intp)
    settled[sampled] = joined[regions] * (cells == cells.take(nearest))
    labels = fill_from_nearest(settled, settled == 0)
    return np.argsort(np.argsort(-np.bincount(labels.ravel()), kind="stable")).astype(np.int32)[labels]


def _cores(clear: NDArray[np.bool_], confidence: NDArray) -> NDArray[np.intp]:
    """Number, from 1, the areas that are clear of the lines and sure of their flow."""
    sure = clear & (confidence > _SURE)
    areas, count = ndimage.label(sure)
    bodies, _ = ndimage.label(ndimage.minimum_filter(sure, _NECK))
    if bodies.any():
        nearest = fill_from_nearest(np.arange(sure.size).reshape(sure.shape), bodies == 0)
        areas = np.where(areas == areas.take(nearest), count + bodies.take(nearest), areas)
    sureness = _STEP**2 * sure * (confidence - _SURE) / (1 - _SURE)
    kept = np.bincount(areas.ravel(), sureness.ravel()) >= max(
        _MIN_CORE, _MIN_CORE_SHARE * _STEP**2 * sure.size
    )
    cores = np.asarray((kept * kept.cumsum())[areas])

    unsure, _ = ndimage.label(clear & ~sure)
    backdrop = np.bincount(unsure.ravel()) > _BACKDROP_SHARE * sure.size
    backdrop[0] = False
    cores[backdrop[unsure]] = cores.max() + 1
    return cores


def _slopes(cores: NDArray, flow: NDArray) -> NDArray[np.float64]:
    """Return the flow's change down and across, N×2×2, in the affine fit to each of the cores."""
    slopes = np.zeros((cores.max() + 1, 2, 2))
    for number, box in enumerate(ndimage.find_objects(cores), 1):
        inside = np.nonzero(cores[box] == number)
        inside = tuple(each[:: 1 + len(each) // 1000] for each in inside)
        places = np.transpose(inside)
        slopes[number] = np.linalg.lstsq(places - places.mean(axis=0), flow[box][inside])[0]
    return slopes


def _borders(cores: NDArray, regions: NDArray, nearest: NDArray, flow: NDArray) -> tuple[NDArray, NDArray]:
    """Return the two regions at each bond between regions, 2×N, and whether the flow continues across it.

    The flow is compared between the cores, since beside a line and where it is unsure it is often wrong.
    """
    down, across = regions[1:] != regions[:-1], regions[:, 1:] != regions[:, :-1]
    ends = np.hstack(
        [[nearest[:-1][down], nearest[1:][down]], [nearest[:, :-1][across], nearest[:, 1:][across]]]
    )
    sides, (rows, columns) = cores.take(ends), np.unravel_index(ends, cores.shape)
    gaps, vectors = np.column_stack([rows[1] - rows[0], columns[1] - columns[0]]), flow[rows, columns]
    expected = np.einsum("ni,snij->snj", gaps, _slopes(cores, flow)[sides])
    jumps = np.linalg.norm(vectors[1] - vectors[0] - expected, axis=-1).min(axis=0)
    speeds = np.linalg.norm(vectors, axis=-1).min(axis=0)
    return sides, jumps < _MIN_JUMP + _JUMP_BY_SPEED * speeds + _JUMP_BY_GAP * np.hypot(*gaps.T)


def _join(count: int, sides: NDArray, smooth: NDArray) -> NDArray[np.intp]:
    """Join regions, the clearest case first, while most of a shared border is smooth. Return new labels.

    Joined regions pool their borders, so a piece that is like both an object and its ground cannot join them.
    """
    votes = np.zeros((count, count))
    np.add.at(votes, tuple(sides), np.where(smooth, 1, -1))
    votes += votes.T
    labels = np.arange(count)
    while votes.max() > 0:
        kept, gone = np.unravel_index(votes.argmax(), votes.shape)
        votes[kept] += votes[gone]
        votes[:, kept] += votes[:, gone]
        votes[gone] = votes[:, gone] = votes[kept, kept] = 0
        labels[labels == gone] = kept
    return labels
