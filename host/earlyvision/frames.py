"""Checks arrays that users pass as frames, and brings them to the one form that the networks take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

MOST_PIXELS = 4096 * 2160
"""The largest frame that the host decodes or gives to the model. A board's limits are lower."""

_SENSOR_BITS = (8, 10, 12, 16)


def check_size(height: int, width: int, what: str) -> None:
    if height * width > MOST_PIXELS:
        raise InputError(
            f"{what} is {width}x{height}, over the limit of {MOST_PIXELS:,} pixels; crop it or scale it down"
        )


def as_depth(depth: ArrayLike) -> NDArray:
    """Rows by columns of integers or floats in this machine's byte order. A profile becomes one row.

    A grey picture with channels is its first channel. Masked and transparent pixels become 0.
    """
    pixels = _with_channels(np.ma.filled(depth, 0), "the depth")
    if pixels.dtype.kind == "b":
        raise InputError("the depth holds only true and false; pass the depth values, not a mask")
    colour, alpha = _split_alpha(pixels)
    grey = colour[..., 0]
    if not all(np.array_equal(grey, other, equal_nan=True) for other in np.moveaxis(colour, -1, 0)[1:]):
        raise InputError(
            "the depth is a colour picture, not depth values; use the raw depth, such as a 16-bit grey PNG"
        )
    if alpha is not None:
        grey = np.where(alpha == 0, 0, grey)
    return np.ascontiguousarray(grey, grey.dtype.newbyteorder("="))


def as_rgb(image: ArrayLike, what: str) -> NDArray[np.uint8]:
    """Rows by columns by 8-bit R, G and B, from grey or colour. Alpha is ignored.

    Floats that stay near 0 to 1 have white at 1. Other values have the fewest of 8, 10, 12 or 16 bits
    that holds them, since cameras store all of those in 16.
    """
    colour, _ = _split_alpha(_with_channels(image, what))
    if colour.dtype != np.uint8:
        darkest, brightest = float(colour.min()), float(colour.max())
        if not 0 <= darkest <= brightest <= 65535:
            raise InputError(f"{what} has negative, huge or NaN values; scale it to 0-1, 0-255 or 0-65535")
        if colour.dtype.kind in "bf" and brightest < 2:
            colour = np.rint(np.minimum(colour, 1) * 255)
        else:
            bits = next(bits for bits in _SENSOR_BITS if round(brightest) < 2**bits)
            colour = np.rint(colour).astype(np.uint16) >> (bits - 8)
    return np.ascontiguousarray(np.broadcast_to(colour, (*colour.shape[:2], 3)), np.uint8)


def _with_channels(image: ArrayLike, what: str) -> NDArray:
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"{what} holds {pixels.dtype.name}, not real numbers; pass an array of pixel values")
    if pixels.ndim in (1, 2):
        pixels = np.atleast_2d(pixels)[..., np.newaxis]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise InputError(
            f"{what} has the shape {np.shape(image)}; pass one frame of rows by columns, with channels last"
        )
    check_size(pixels.shape[0], pixels.shape[1], what)
    return pixels


def _split_alpha(pixels: NDArray) -> tuple[NDArray, NDArray | None]:
    return (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2] in (2, 4) else (pixels, None)
