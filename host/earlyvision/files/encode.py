"""Turns results into the bytes of files, and says beforehand whether a format can hold them."""

from io import BytesIO
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from earlyvision_hdl.spec.errors import InputError

_PILLOW_FORMATS = {".png": "PNG", ".pgm": "PPM", ".pfm": "PPM"}
_SUFFIXES = (*_PILLOW_FORMATS, ".tif", ".tiff", ".npy")


def stored_type(path: Path, samples: NDArray, tolerance: float) -> np.dtype:
    """The type in which `path` stores values like `samples`. Refuses to move one by over `tolerance`."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"cannot write depth as {path}; end the name with one of {', '.join(_SUFFIXES)}")
    if suffix in (".png", ".pgm"):
        if samples.dtype.kind == "f" or samples.min() < 0 or samples.max() > 65535:
            raise InputError(
                f"{path} holds only whole numbers from 0 to 65535, and the depth is {samples.dtype.name} "
                f"from {samples.min():g} to {samples.max():g}; write .pfm, .tif or .npy"
            )
        return np.dtype(np.uint8 if samples.dtype.itemsize == 1 else np.uint16)
    if suffix == ".pfm":
        with np.errstate(over="ignore"):
            loss = np.abs(samples.astype(np.float32).astype(float) - samples).max()
        if loss > tolerance:
            raise InputError(f"{path} holds 32-bit floats, too coarse for this depth; write .tif or .npy")
        return np.dtype(np.float32)
    return samples.dtype


def encode(path: Path, pixels: NDArray) -> bytes:
    """The file for one channel of `pixels`, which are of the `stored_type` of `path`."""
    suffix, stream = path.suffix.lower(), BytesIO()
    if suffix == ".npy":
        np.save(stream, pixels)
    elif suffix in _PILLOW_FORMATS:
        # Pillow writes 16-bit PGM from 32-bit pixels.
        wide = suffix == ".pgm" and pixels.dtype == np.uint16
        image = Image.fromarray(np.atleast_2d(pixels.astype(np.int32) if wide else pixels))
        image.save(stream, _PILLOW_FORMATS[suffix])
    else:
        tifffile.imwrite(stream, np.atleast_2d(pixels), photometric="minisblack")
    return stream.getvalue()


def encode_mask(path: Path, mask: NDArray[np.bool_]) -> bytes:
    """An 8-bit picture, white where `mask` is true."""
    return encode(path, mask * np.uint8(255))
