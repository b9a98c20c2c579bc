"""Frames as they stream by: their shapes, the bonds between their pixels, and the registers of their size."""

import numpy as np

from .formats import Format
from .layout import SIDE
from .registers import Register, RegisterMap

Shape = tuple[int, int]
"""A frame's height and width."""

BOND = Format(4)
"""The code of the bond between two neighbouring pixels. It grows with a picture's contrast across them."""
CUT = BOND.highest
"""The code of a bond that leaves the frame. The gateware sets it; a picture's codes are lower."""
CONTRAST_BITS = 7
_CONTRASTS = np.arange(1 << CONTRAST_BITS)
CONTRAST_CODES = np.rint(3 * np.log2(1 + _CONTRASTS / 4)).clip(max=CUT - 1).astype(int)
"""A bond's code for each difference in grey level. Greater differences have the last code."""
CODED_CONTRASTS = 4 * (2 ** (np.arange(CUT + 1) / 3) - 1)
"""The difference that each code stands for, in grey levels."""


class FrameRegisters(RegisterMap):
    """The base for an engine that works on frames."""

    width = Register("The frame's width in pixels", SIDE)
    height = Register("The frame's height in pixels", SIDE)


class ChainRegisters(FrameRegisters):
    """The base for an engine that has a chain of scanners."""

    pitch = Register(
        "The length of a padded row: the least odd number that is at least the width and 3", SIDE
    )


def pitch(width: int) -> int:
    """Return the length of a row inside a chain, padding included.

    It is odd, so that a checkerboard's colours simply take turns from the first pixel of a frame to the
    last, and at least 3, so that a window never sees one pixel twice.
    """
    return max(width, 3) | 1


def halved(shape: Shape, times: int = 1) -> Shape:
    """Return the shape `times` levels up a pyramid. Odd sizes round up."""
    height, width = shape
    return -(-height >> times), -(-width >> times)
