"""Decodes a frame with every value as it was stored, after checking the size that its header claims."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from netpbmfile import NetpbmFile
from numpy.typing import NDArray
from PIL import ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from earlyvision_hdl.spec.errors import InputError

from ..networks.common.frames import can_hold, check_size
from .encode import GDAL_NO_DATA
from .errors import reading

_MAX_NUMBERS = 50_000_000

Decoder = Callable[[Path], NDArray]


def _check_shape(shape: tuple[int, ...], path: Path) -> None:
    height, width = (1, 1, *shape)[-2:] if len(shape) < 2 else shape[:2]
    if math.prod(shape[2:]) > 4:
        raise InputError(f"{path} has the shape {shape}; save one frame a file, with channels last")
    check_size(height, width, str(path))


def _png(path: Path) -> NDArray:
    with PngImageFile(path) as header:
        _check_shape((header.height, header.width), path)
    return imagecodecs.png_decode(path.read_bytes())


def _jpeg(path: Path) -> NDArray:
    with JpegImageFile(path) as image:
        _check_shape((image.height, image.width), path)
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def _netpbm(path: Path) -> NDArray:
    with path.open("rb") as stream, NetpbmFile(stream) as image:
        _check_shape(image.shape, path)
        return image.asarray()


def _pfm(path: Path) -> NDArray:
    return _netpbm(path)[::-1]  # stored from the bottom row up


def _tiff(path: Path) -> NDArray:
    with tifffile.TiffFile(path) as image:
        series, page = image.series[0], image.pages.first
        order = sorted(range(series.ndim), key=lambda axis: series.axes[axis] == "S")  # channels last
        _check_shape(tuple(series.shape[axis] for axis in order), path)
        pixels = series.asarray().transpose(order)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return page.colormap.T[pixels]
        return pixels


def _npy(path: Path) -> NDArray:
    mapped = np.lib.format.open_memmap(path, mode="r")
    _check_shape(mapped.shape, path)
    return np.array(mapped)


_EXACT: dict[str, Decoder] = {
    ".png": _png,
    ".pgm": _netpbm,
    ".ppm": _netpbm,
    ".pfm": _pfm,
    ".tif": _tiff,
    ".tiff": _tiff,
    ".npy": _npy,
}
_LOSSY: dict[str, Decoder] = {".jpg": _jpeg, ".jpeg": _jpeg}
DEPTH_SUFFIXES, PICTURE_SUFFIXES = [*_EXACT], [*_EXACT, *_LOSSY]


def read_depth(path: Path) -> NDArray:
    """Read a depth frame, with 0 in place of any no-data value that its file declares."""
    return _blanked(*read_marked_depth(path))


def read_marked_depth(path: Path) -> tuple[NDArray, float | None]:
    """Read a depth frame as it is, with the no-data value that its file declares, if it does.

    JPEG is refused, because its ringing would turn missing pixels into samples.
    """
    return _with_no_data(path, _read(path, _EXACT, "depth"))


def _blanked(pixels: NDArray, no_data: float | None) -> NDArray:
    return np.where(pixels == no_data, 0, pixels) if no_data else pixels


def _with_no_data(path: Path, pixels: NDArray) -> tuple[NDArray, float | None]:
    if _EXACT.get(path.suffix.lower()) is not _tiff:
        return pixels, None
    with reading(path, "a TIFF file"), tifffile.TiffFile(path) as image:
        declared = image.pages.first.tags.valueof(GDAL_NO_DATA)
        no_data = None if declared is None else float(declared.replace(",", "."))
    # A file that was converted from another type can keep a value that none of its pixels could have.
    return pixels, no_data if no_data is not None and can_hold(pixels.dtype, no_data) else None


def read_image(path: Path) -> NDArray:
    """Read a picture, grey or with channels last, at the bit depth of its file."""
    return _blanked(*_with_no_data(path, _read(path, _EXACT | _LOSSY, "a picture")))


def read_array(path: Path) -> NDArray:
    """Read rows of numbers from a `.npy` file."""
    with reading(path, "a .npy file"):
        if path.suffix.lower() != ".npy":
            raise InputError(
                f"{path} is not a .npy file of rows; a picture needs a filter, from `learn --window`"
            )
        mapped = np.lib.format.open_memmap(path, mode="r")
        if mapped.size > _MAX_NUMBERS:
            raise InputError(f"{path} holds over {_MAX_NUMBERS:,} numbers; split it")
        return np.array(mapped)


def _read(path: Path, decoders: dict[str, Decoder], what: str) -> NDArray:
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"):
        if suffix not in decoders:
            raise InputError(f"cannot read {path} as {what}; use one of {', '.join(decoders)}")
        with warnings.catch_warnings(action="ignore"):  # about metadata, which is not used
            pixels = decoders[suffix](path)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
