"""Checks arrays that users pass as frames, and brings them to the one form that the networks take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError

from .contrast import share_a_scale, to_bytes
from .steady import Steady

MAX_PIXELS = 4096 * 2160
"""The largest frame that the host decodes or gives to the model. A board's limits are lower."""


def as_array(frame: ArrayLike, what: str) -> NDArray:
    """Return `frame` as an array, which stays masked if it is."""
    try:
        return np.asanyarray(frame)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths; pass a rectangular array") from error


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
    pixels = _with_channels(np.ma.filled(as_array(depth, "the depth"), blank), "the depth")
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
    return _three_channels(to_bytes(_colours(image, what), what, steady))


def as_rgb_pair(
    first: ArrayLike, second: ArrayLike, names: tuple[str, str], steady: Steady | None = None
) -> NDArray[np.uint8]:
    """Return two pictures of one size as 2×H×W×3 bytes. Pictures of the same type are scaled alike."""
    a, b = _colours(first, names[0]), _colours(second, names[1])
    if a.shape[:2] != b.shape[:2]:
        raise InputError(
            f"{names[0]} is {a.shape[1]}x{a.shape[0]} and {names[1]} is {b.shape[1]}x{b.shape[0]}; "
            "crop or scale them to one size"
        )
    if share_a_scale(a, b):
        return _three_channels(to_bytes(np.stack(np.broadcast_arrays(a, b)), " or ".join(names), steady))
    return np.stack([as_rgb(a, names[0], steady), as_rgb(b, names[1], steady)])


def _colours(image: ArrayLike, what: str) -> NDArray:
    return _split_alpha(_with_channels(image, what))[0]


def _three_channels(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(pixels) if pixels.shape[-1] == 3 else pixels.repeat(3, axis=-1)


def _with_channels(image: ArrayLike, what: str) -> NDArray:
    pixels = np.asarray(as_array(image, what))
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
