"""Checks arrays that users pass as frames, and brings them to the one form that the networks take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .steady import Steady

MAX_PIXELS = 4096 * 2160
"""The largest frame that the host decodes or gives to the model. A board's limits are lower."""

_SENSOR_BITS = (8, 10, 12, 16)


def check_size(height: int, width: int, what: str) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{what} is {width}x{height}, over the limit of {MAX_PIXELS:,} pixels; crop it or scale it down"
        )


def can_hold(dtype: np.dtype, value: float) -> bool:
    """Whether a pixel of this type can have `value`. A float can have any, once that is rounded."""
    return dtype.kind not in "iu" or (value % 1 == 0 and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max)


def as_depth(depth: ArrayLike, blank: float | np.number = 0) -> NDArray:
    """Return a 2-D array of integers or floats in native byte order. A profile becomes one row.

    A grey picture with several channels gives its first. Masked and transparent pixels become `blank`.
    """
    pixels = _with_channels(np.ma.filled(depth, blank), "the depth")
    if pixels.dtype.kind == "b":
        raise InputError("the depth holds only true and false; pass the depth values, not a mask")
    colour, alpha = _split_alpha(pixels)
    grey = colour[..., 0]
    if not all(np.array_equal(grey, other, equal_nan=True) for other in np.moveaxis(colour, -1, 0)[1:]):
        raise InputError(
            "the depth is a colour picture, not depth values; use the raw depth, such as a 16-bit grey PNG"
        )
    if alpha is not None:
        grey = np.where(alpha == 0, blank, grey)
    return np.ascontiguousarray(grey, grey.dtype.newbyteorder("="))


def as_rgb(image: ArrayLike, what: str, steady: Steady | None = None) -> NDArray[np.uint8]:
    """Return a grey or colour picture as H×W×3 bytes. Alpha is ignored."""
    return _to_bytes(_colours(image, what), what, steady)


def as_rgb_pair(
    first: ArrayLike, second: ArrayLike, names: tuple[str, str], steady: Steady | None = None
) -> NDArray[np.uint8]:
    """Return two pictures of one size as 2×H×W×3 bytes. Pictures of the same type are scaled alike."""
    a, b = _colours(first, names[0]), _colours(second, names[1])
    if a.shape != b.shape:
        raise InputError(
            f"{names[0]} is {a.shape[1]}x{a.shape[0]} and {names[1]} is {b.shape[1]}x{b.shape[0]}; "
            "crop or scale them to one size"
        )
    if a.dtype == b.dtype:
        return _to_bytes(np.stack([a, b]), " or ".join(names), steady)
    return np.stack([_to_bytes(a, names[0], steady), _to_bytes(b, names[1], steady)])


def _colours(image: ArrayLike, what: str) -> NDArray:
    colour, _ = _split_alpha(_with_channels(image, what))
    return np.broadcast_to(colour, (*colour.shape[:2], 3))


def _to_bytes(colours: NDArray, what: str, steady: Steady | None) -> NDArray[np.uint8]:
    """Scale a picture to 8 bits.

    Floats under 2 have white at 1. Other values are taken as 8, 10, 12 or 16 bits, whichever is the smallest
    that holds them, unless they are an 8-bit picture that was scaled up to 16 bits.
    """
    if colours.dtype == np.uint8:
        return np.ascontiguousarray(colours)
    darkest, brightest = float(colours.min()), float(colours.max())
    unit = colours.dtype.kind in "bf" and brightest < 2
    if not (-0.5 if unit else 0) <= darkest <= brightest <= 65535:
        raise InputError(f"{what} has negative, huge or NaN values; scale it to 0-1, 0-255 or 0-65535")
    if unit:  # resampling overshoots both ends
        return np.rint(np.clip(colours, 0, 1) * 255.0).astype(np.uint8)
    words = np.rint(colours).astype(np.uint16)
    if not (words % 257).any() or not (words % 256).any():
        return (words >> 8).astype(np.uint8)
    own = next(bits for bits in _SENSOR_BITS if round(brightest) < 2**bits)
    bits = (steady or Steady()).keep(f"bits of {what}", own, lambda held: held in (own, own + 2))
    return (words >> bits - 8).astype(np.uint8)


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
