"""A neuron for each pixel and disparity. A volume is H×W×D, in bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.job import Words
from earlyvision_hdl.spec.raster import CONTRAST_CODES, CUT
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants

from ..common.fixed import Integers
from ..common.neighbours import ACROSS, DOWN, binomial, neighbours

Volume = NDArray[np.uint8]


@dataclass(frozen=True)
class Features:
    y: Integers
    blue: Integers
    red: Integers
    census: Integers
    slope: Integers

    @classmethod
    def of(cls, picture: Words) -> "Features":
        y, blue, red = (
            np.int16(highest) & (picture >> low).astype(np.int16)
            for low, highest in ((0, 255), (8, 15), (12, 15))
        )
        height, width = y.shape
        padded, census = np.pad(y, 2, "edge"), np.zeros(y.shape, np.int32)
        places = [place for place in np.ndindex(5, 5) if place != (2, 2)]
        for bit, (down, across) in enumerate(places):
            census |= (padded[down : down + height, across : across + width] < y) * np.int32(1 << bit)
        before, after = neighbours(y, ACROSS)
        return cls(y, blue, red, census, after - before)

    def __getitem__(self, place: tuple[slice | Integers, slice | Integers]) -> "Features":
        return Features(*(plane[place] for plane in vars(self).values()))

    def contrast(self, other: "Features") -> Integers:
        chroma = np.abs(self.blue - other.blue) + np.abs(self.red - other.red)
        return np.abs(self.y - other.y) + (chroma << formats.CHROMA_SHIFT)

    def bond_codes(self) -> Integers:
        """Of each pixel's north bond and west bond."""
        rows, columns = ((np.arange(side) - 1).clip(0) for side in self.y.shape)
        contrasts = [self.contrast(self[rows, :]), self.contrast(self[:, columns])]
        codes = CONTRAST_CODES.take(contrasts, mode="clip")
        codes[0, 0] = codes[1, :, 0] = CUT
        return codes


def costs(left: Features, right: Features, disparities: int, constants: Constants) -> Volume:
    height, width = left.y.shape
    planes = np.full((disparities, height, width), constants.caps["outside"], np.uint8)
    for d in range(min(disparities, width)):
        own, other = left[:, d:], right[:, : width - d]
        parts = {
            "census": np.bitwise_count(own.census ^ other.census),
            "colour": own.contrast(other) >> formats.COLOUR_DROPPED_BITS,
            "slope": np.abs(own.slope - other.slope),
        }
        planes[d, :, d:] = sum(np.minimum(part, constants.caps[name]) for name, part in parts.items())
    return np.ascontiguousarray(np.moveaxis(planes, 0, -1))


def _smoothed(values: Integers, penalty: int) -> Integers:
    result, dearer = values.copy(), values + penalty
    np.minimum(result[:, 1:], dearer[:, :-1], out=result[:, 1:])
    np.minimum(result[:, :-1], dearer[:, 1:], out=result[:, :-1])
    return result


def _gates(constants: Constants, name: str, codes: Integers) -> Integers:
    return np.append(constants.gates[name], 0).astype(np.int16)[codes]


def columns(matches: Volume, north: Integers, constants: Constants) -> Volume:
    """Aggregate the costs of the `matches` down each column, which gives the volume A."""
    volume, row = np.empty_like(matches), np.zeros(matches.shape[1:], np.int16)
    for y, gates in enumerate(_gates(constants, "down", north)):
        above = 3 * binomial(_smoothed(row, constants.penalties["down"]), DOWN) >> formats.ABOVE_DROPPED_BITS
        total = matches[y] + np.minimum(above, gates[:, np.newaxis])
        volume[y] = row = np.minimum(total - total.min(axis=1, keepdims=True), formats.COLUMN.highest)
    return volume


def messages(volume: Volume, codes: Integers, constants: Constants) -> Volume:
    """Aggregate costs along each row from the left. `codes` are those of each pixel's west bond."""
    result, path = np.empty_like(volume), np.zeros((len(volume), volume.shape[2]), np.int16)
    floor = next_floor = np.zeros((len(volume), 1), np.int16)
    for x, gates in enumerate(_gates(constants, "across", codes).T):
        over = _smoothed(path, constants.penalties["across"]) - floor
        result[:, x] = message = np.minimum(np.maximum(over, 0), gates[:, np.newaxis])
        path = volume[:, x] + message
        lowest = np.minimum(path.min(axis=1, keepdims=True), formats.FLOOR.highest)
        floor, next_floor = next_floor, np.maximum(lowest - next_floor, 0)
    return result


def settle(left: Features, right: Features, disparities: int, constants: Constants) -> tuple[Volume, Volume]:
    """Return the volume A of column costs, and the total costs."""
    north, west = left.bond_codes()
    volume = columns(costs(left, right, disparities, constants), north, constants)
    east = np.roll(west, -1, axis=1)
    from_right = messages(volume[:, ::-1], east[:, ::-1], constants)[:, ::-1]
    return volume, volume + messages(volume, west, constants) + from_right
