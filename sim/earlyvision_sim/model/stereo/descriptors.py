"""What is compared of each pixel, and the contrast between colours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.job import Words
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants

from ..common.fixed import Integers, round_off, saturate
from ..common.neighbours import ACROSS, DOWN, neighbours

Bytes = NDArray[np.int8]


@dataclass(frozen=True)
class Descriptors:
    census: NDArray[np.uint32]
    slope: Bytes
    shading: Bytes
    colour: Bytes
    """The planes of `formats.COLOUR`, on the first axis."""


def unpack(picture: Words) -> list[Integers]:
    """Return the planes of `formats.PIXEL`."""
    planes, low = [], 0
    for form in formats.PIXEL.values():
        planes.append((picture >> low & form.highest).astype(np.int16))
        low += form.bits
    return planes


def blurred(luma: Integers, constants: Constants) -> Integers:
    for name, axis in (("down", DOWN), ("across", ACROSS)):
        before, after = neighbours(luma, axis)
        luma = luma + round_off(constants.blur[name] * (before + after - 2 * luma), formats.BLUR_FRACTION)
    return luma


def describe(picture: Words, constants: Constants) -> Descriptors:
    """The luma is 0 beyond the frame, and so is a gradient that reaches past a side."""
    luma, *chroma = unpack(picture)
    luma, reach, (height, width) = blurred(luma, constants), formats.CENSUS_REACH, picture.shape
    padded = np.pad(luma, reach)

    def at(down: int, right: int) -> Integers:
        return padded[reach + down :, reach + right :][:height, :width]

    census = np.zeros((height, width, 4), np.uint8)
    for byte in range(len(formats.CENSUS_TAPS) // 8):
        taps = enumerate(formats.CENSUS_TAPS[8 * byte :][:8])
        census[..., byte] = sum((at(*tap) < luma) * np.uint8(1 << bit) for bit, tap in taps)

    gradients = {}
    for name, (rows, columns) in formats.GRADIENTS.items():
        total = sum(
            at(down, right) - at(down, -right) for down in range(-rows, rows + 1) for right in columns
        )
        scaled = np.asarray(total) * np.int32(constants.gains[name]) >> formats.GAIN_FRACTIONS[name]
        scaled[:, : columns[-1]] = scaled[:, -columns[-1] :] = 0
        gradients[name] = saturate(scaled, formats.GRADIENT).astype(np.int8)
    colour = np.array([luma >> formats.GREY_DROPPED_BITS, *chroma], np.int8)
    return Descriptors(census.view("<u4")[..., 0], colour=colour, **gradients)


def contrast(colour: Bytes, other: Bytes) -> Bytes:
    grey, blue, red = np.abs(colour - other)
    return grey + (blue + red) * np.int8(1 << formats.CHROMA_SHIFT)


def bond_codes(colour: Bytes) -> tuple[Bytes, Bytes]:
    """Return the codes of each cell's north bond and west bond, from the cells' colours."""
    north, west = (contrast(colour, neighbours(colour, axis)[0]).clip(max=CUT - 1) for axis in (DOWN, ACROSS))
    north[0] = west[:, 0] = CUT
    return north, west


def textured(descriptors: Descriptors, constants: Constants) -> NDArray[np.bool_]:
    """Whether each cell's gradients are more than noise."""
    slope, shading = (np.abs(plane[:, ::2]) for plane in (descriptors.slope, descriptors.shading))
    return slope > constants.texture - shading
