"""What the lattices' models share: line processors, weights, and a frame split into checkerboard colours."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.raster import CUT, pitch
from earlyvision_hdl.spec.tables import Tables

from .fixed import Integers

SIDES = [(0, -1), (-1, 0), (1, 0), (0, 1)]
"""The row and column offsets of a pixel's west, north, south and east neighbours."""


def _logarithms() -> Integers:
    strains = np.arange(lattice.STRAIN.highest + 1).clip(1)
    octaves = np.frexp(strains)[1] - 1
    mantissas = (strains << lattice.MANTISSA_BITS >> octaves) - (1 << lattice.MANTISSA_BITS)
    codes: Integers = lattice.CODES * octaves + lattice.MANTISSA_CODES[mantissas]
    return codes


LOGARITHMS = _logarithms()
"""The code of each 16-bit value."""
_CONDUCTANCES = lattice.CONDUCTANCES.astype(np.int16)


def drive(strains: Integers, threshold: int, tables: Tables) -> Integers:
    """Return the part of a line processor's input U that comes from its bond's strain."""
    over = (np.arange(LOGARITHMS[-1] + 1) - threshold).clip(0, lattice.DRIVE_SPAN - 1)
    by_code = tables.drive.astype(np.int16)[np.minimum(over, (over + lattice.FINE_ENTRIES) // 2)]
    if strains.size > LOGARITHMS.size:  # one look-up a bond, not two
        return by_code[LOGARITHMS].take(strains)
    return by_code[LOGARITHMS[strains]]


def _sigmoid(table: Integers, u: Integers) -> Integers:
    return table.astype(np.int16).take(u - lattice.SIGMOID_INPUT.lowest, mode="clip")


def resistance(u: Integers, tables: Tables) -> Integers:
    return u.clip(0) + _sigmoid(tables.excess, u)


def line(u: Integers, tables: Tables) -> Integers:
    return _sigmoid(tables.line, u)


def pack_lines(inputs: Sequence[Integers], joins: Sequence[Integers], tables: Tables) -> Integers:
    """A neuron's four line processors in one word, from each one's U and whether it is joined."""
    lines = (line(u, tables).astype(np.int32) * joined for u, joined in zip(inputs, joins, strict=True))
    return reduce(np.add, (each << n * lattice.LINE.bits for n, each in enumerate(lines)))


def weights(resistances: Sequence[Integers]) -> tuple[list[Integers], Integers]:
    """The conductance of each of a neuron's bonds, and the place of their sum in `RECIPROCALS`."""
    lowest = reduce(np.minimum, resistances)
    conductances = [_CONDUCTANCES.take(each - lowest, mode="clip") for each in resistances]
    return conductances, reduce(np.add, conductances) >> lattice.TOTAL_DROPPED_BITS


class Checkered:
    """Frames on the last two axes, padded to an odd pitch and split by checkerboard colour, as in a stage.

    The neighbours on any one side of all the pixels of one colour are then a contiguous slice.
    """

    def __init__(self, frames: NDArray[np.integer | np.bool], outside: int = 0) -> None:
        *self._lanes, self._height, self._width = frames.shape
        self._pitch = pitch(self._width)
        margins = [(0, 0)] * len(self._lanes) + [(2, 3), (0, self._pitch - self._width)]
        padded = np.pad(frames, margins, constant_values=outside).reshape(*self._lanes, -1)
        self._colours = [padded[..., 0::2].copy(), padded[..., 1::2].copy()]

    def at(self, colour: int, down: int = 0, right: int = 0) -> Integers:
        """A view of what lies at an offset from each pixel of `colour`."""
        first, other = divmod((2 + down) * self._pitch + right + colour, 2)
        return self._colours[other][..., first : first + (self._height * self._pitch + 1) // 2]

    def frame(self) -> Integers:
        padded = np.empty((*self._lanes, (self._height + 5) * self._pitch), np.int32)
        padded[..., 0::2], padded[..., 1::2] = self._colours
        return padded.reshape(*self._lanes, -1, self._pitch)[..., 2:-3, : self._width]


class BondCodes:
    """The codes of a frame's bonds, from each pixel's north and west ones: 2×H×W."""

    def __init__(self, codes: NDArray[np.integer]) -> None:
        north, west = codes.astype(np.int16)
        north[0] = west[:, 0] = CUT
        self._north, self._west = Checkered(north, CUT), Checkered(west, CUT)

    def at(self, colour: int, down: int, right: int, along: int = 0) -> Integers:
        """Those on one side of each pixel of `colour`, or of the pixel that is `along` to its right."""
        return (self._north if down else self._west).at(colour, max(down, 0), max(right, 0) + along)
