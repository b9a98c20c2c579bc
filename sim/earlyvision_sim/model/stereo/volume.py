"""A neuron for each cell and disparity, and the winner in each cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob

from ..common.fixed import Integers
from .descriptors import Bytes, Descriptors, bond_codes, contrast

Volume = NDArray[np.uint8]
"""Its last axis is the disparity."""

_BAND_NEURONS = 1 << 17
"""The costs of about this many neurons are worked out together, which keeps them in the CPU's cache."""


@dataclass(frozen=True)
class Winners:
    """Each cell's most active neuron."""

    disparity: Integers
    """With its fraction."""
    cost: NDArray[np.uint8]
    """Its path cost."""


def costs(left: Descriptors, right: Descriptors, job: StereoJob) -> Iterator[Volume]:
    """Yield each row's matching costs."""
    (height, width), count, constants = left.census.shape, formats.padded(job.disparities), job.constants
    # With the right picture mirrored, the pixels that a cell may match are consecutive.
    places = np.arange(2 * ((width - 1) // 2), -count, -1) - job.min_disparity

    def candidates(row: NDArray) -> NDArray:
        return sliding_window_view(row, count, axis=-1)[..., ::-2, :]

    outside = candidates((places < 0) | (places >= width)).copy()
    # numpy's minimum is many times quicker with two arrays than with a scalar.
    caps = {name: np.full(outside.shape, cap, np.uint8) for name, cap in constants.caps.items()}
    band = max(1, _BAND_NEURONS // outside.size)
    for top in range(0, height, band):
        own, other = {}, {}
        for name, plane in vars(left).items():
            own[name] = plane[..., top : top + band, ::2, np.newaxis]
            other[name] = candidates(
                vars(right)[name][..., top : top + band, :].take(places, -1, mode="clip")
            )
        parts = {
            "census": np.bitwise_count(own["census"] ^ other["census"]),
            "colour": contrast(own["colour"], other["colour"]).view(np.uint8)
            // (1 << formats.COLOUR_DROPPED_BITS),
            **{name: np.abs(own[name] - other[name]) for name in formats.GRADIENTS},
        }
        total = reduce(np.add, (np.minimum(part.view(np.uint8), caps[name]) for name, part in parts.items()))
        np.copyto(total, constants.outside, where=outside)
        yield from total


def _smoothed(values: Volume, penalty: int) -> Volume:
    """Return the least of each value and its neighbours' plus `penalty`, in a contiguous plane."""
    result = values.copy()
    flat, dearer = result.reshape(-1), values.reshape(-1) + np.uint8(penalty)
    np.minimum(flat[1:], dearer[:-1], out=flat[1:])
    np.minimum(flat[:-1], dearer[1:], out=flat[:-1])
    for end, inner in ((0, 1), (-1, -2)):
        result[:, end] = np.minimum(values[:, end], values[:, inner] + np.uint8(penalty))
    return result


def _least(values: Volume) -> tuple[Integers, Volume]:
    """Return the first place of each cell's least value, and that value."""
    places = values.argmin(axis=1)
    return places, values[np.arange(len(values)), places]


def columns(matches: Iterator[Volume], north: Bytes, count: int, constants: Constants) -> Iterator[Volume]:
    """Aggregate the costs of the `matches` down the frame, and yield each row's column costs A."""
    row, above = np.zeros((north.shape[1], count), np.uint8), np.zeros((north.shape[1] + 2, count), np.uint8)
    highest = np.full_like(row, formats.COLUMN.highest)
    for own, gates in zip(matches, constants.gate_table["down"].astype(np.uint8)[north], strict=True):
        above[1:-1] = _smoothed(row, constants.penalties["down"])
        message = (above[:-2] + 3 * above[1:-1] + above[2:]) * np.uint16(constants.memory)
        total = (message >> formats.MEMORY_FRACTION).astype(np.uint8)
        total = own + np.minimum(total, gates.repeat(count).reshape(row.shape))
        yield (row := np.minimum(total - _least(total)[1][:, np.newaxis], highest))


def paths(volume: Volume, codes: Bytes, constants: Constants) -> tuple[Integers, Volume]:
    """Aggregate the column costs along every row at once. Return each cell's winner and its path cost.

    The first axis is the order of the sweep, and `codes` are those of the bonds to the cells before.
    """
    length, height, count = volume.shape
    winners, lows = np.empty((length, height), np.int16), np.empty((length, height), np.uint8)
    path, floors = np.zeros_like(volume[0]), [np.zeros(height, np.int16)] * formats.FLOOR_LAG
    for step, gates in enumerate(constants.gate_table["across"].astype(np.uint8)[codes]):
        floor, gate = (
            each.astype(np.uint8).repeat(count).reshape(path.shape) for each in (floors.pop(0), gates)
        )
        over = np.maximum(_smoothed(path, constants.penalties["across"]), floor) - floor
        path = volume[step] + np.minimum(over, gate)
        winners[step], lows[step] = _least(path)
        floors.append(np.maximum(lows[step] - sum(floors), 0))
    return winners, lows


def _refined(volume: Volume, whole: Integers, last: int) -> Integers:
    """Add the fraction at which two lines of opposite slope meet, through A at the winner and beside it."""
    places = np.arange(0, volume.size, volume.shape[-1]).reshape(whole.shape) + whole
    lower, own, higher = (volume.take(places + step, mode="clip").astype(np.int16) for step in (-1, 0, 1))
    slope = np.maximum(lower, higher) - np.minimum(own, np.minimum(lower, higher))
    half = 1 << formats.FRACTION - 1
    size = np.minimum(half * np.abs(lower - higher) // np.maximum(slope, 1), half - 1)
    return (whole << formats.FRACTION) + np.sign(lower - higher) * size * ((whole > 0) & (whole < last))


def _serpentine(plane: NDArray) -> NDArray:
    """Mirror the odd rows, which are swept from the right."""
    result = plane.copy()
    result[1::2] = plane[1::2, ::-1]
    return result


def settle(left: Descriptors, right: Descriptors, job: StereoJob) -> Winners:
    north, west = bond_codes(left.colour[..., ::2])
    count = formats.padded(job.disparities)
    volume = np.empty((*north.shape[::-1], count), np.uint8)
    for y, row in enumerate(columns(costs(left, right, job), north, count, job.constants)):
        volume[:, y] = row[:: -1 if y % 2 else 1]
    west[1::2] = np.roll(west[1::2], -1, axis=1)
    whole, lows = paths(volume, _serpentine(west).T, job.constants)
    return Winners(_serpentine(_refined(volume, whole, job.disparities - 1).T), _serpentine(lows.T))
