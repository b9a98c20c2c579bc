"""Decodes a frame with every value as it was stored, after checking the size that its header claims."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from netpbmfile import NetpbmFile
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from tifffile import PHOTOMETRIC

from earlyvision_hdl.spec.errors import InputError

from ..networks.common.frames import can_hold, check_size
from .encode import GDAL_NO_DATA
from .errors import reading
from .exr import read_exr
from .georeference import PLACING_TAGS
from .pfm import read_pfm

_MAX_NUMBERS = 50_000_000
_TIFF_SUFFIXES = ".tif", ".tiff"

Decoder = Callable[[Path], NDArray]


def _check_shape(shape: tuple[int, ...], path: Path) -> None:
    height, width = (1, 1, *shape)[-2:] if len(shape) < 2 else shape[:2]
    if math.prod(shape[2:]) > 4:
        raise InputError(f"{path} has the shape {shape}; save one frame a file, with channels last")
    check_size(height, width, str(path))


def _upright(pixels: NDArray, orientation: int | None) -> NDArray:
    """Turn and mirror a frame as its EXIF or TIFF orientation says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::down, ::across]


def _png(path: Path) -> NDArray:
    content = path.read_bytes()
    with PngImageFile(path) as header:
        _check_shape((header.height, header.width), path)
        # PngImageFile decodes all the pixels to look for a chunk behind them, so it is asked only for one.
        exif = header.getexif() if b"eXIf" in content else Image.Image.getexif(header)
    return _upright(imagecodecs.png_decode(content), exif.get(ExifTags.Base.Orientation))


def _pillow(kind: Callable[[Path], ImageFile.ImageFile], path: Path) -> NDArray:
    with kind(path) as image:
        _check_shape((image.height, image.width), path)
        return _upright(np.asarray(image.convert("RGB")), image.getexif().get(ExifTags.Base.Orientation))


def _netpbm(path: Path) -> NDArray:
    with path.open("rb") as stream, NetpbmFile(stream) as image:
        _check_shape(image.shape, path)
        return image.asarray()


def _tiff(path: Path, *, depth: bool) -> NDArray:
    with tifffile.TiffFile(path) as image:
        series, page = image.series[0], image.pages.first
        order = sorted(range(series.ndim), key=lambda axis: series.axes[axis] == "S")  # channels last
        shape = tuple(series.shape[axis] for axis in order)
        inks = page.photometric == PHOTOMETRIC.SEPARATED and series.ndim == 3
        _check_shape(shape[:2] if inks else shape, path)
        orientation = page.tags.valueof("Orientation", 1)
        if page.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB):
            # libtiff converts the colours. It also mirrors, but never turns, so its mirroring is undone.
            rgba = imagecodecs.tiff_decode(path.read_bytes(), asrgb=True)
            pixels = _upright(rgba[..., :3], (orientation - 1) % 4 + 1)
        else:
            pixels = _tiff_colours(series.asarray().transpose(order), page, depth)
        # A georeference places the rows as they are stored, and GIS programs ignore the orientation.
        return pixels if any(code in page.tags for code in PLACING_TAGS) else _upright(pixels, orientation)


def _tiff_colours(pixels: NDArray, page: tifffile.TiffPage, depth: bool) -> NDArray:
    """Return grey or RGB values. A depth keeps its values, whichever end of them a viewer shows as white."""
    white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else 1
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return page.colormap.T[pixels.astype(np.intp)]
    if page.photometric == PHOTOMETRIC.SEPARATED:
        colours = (white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)
        return (colours if white == 1 else np.rint(colours)).astype(pixels.dtype)
    if page.photometric == PHOTOMETRIC.MINISWHITE and not depth:
        return ~pixels if pixels.dtype.kind in "bi" else white - pixels
    if page.photometric in (PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
        raise InputError(f"{page.parent.filehandle.path} has its colours in ICC or ITU Lab; save it as RGB")
    return pixels


def _npy(path: Path) -> NDArray:
    mapped = np.lib.format.open_memmap(path, mode="r")
    _check_shape(mapped.shape, path)
    return np.array(mapped)


def _exact_decoders(*, depth: bool) -> dict[str, Decoder]:
    return {
        ".png": _png,
        ".pgm": _netpbm,
        ".ppm": _netpbm,
        ".pfm": read_pfm,
        **dict.fromkeys(_TIFF_SUFFIXES, partial(_tiff, depth=depth)),
        ".npy": _npy,
        ".exr": partial(read_exr, depth=depth),
        ".bmp": partial(_pillow, BmpImageFile),
    }


_DEPTH_DECODERS = _exact_decoders(depth=True)
_PICTURE_DECODERS = _exact_decoders(depth=False) | {
    ".jpg": partial(_pillow, JpegImageFile),
    ".jpeg": partial(_pillow, JpegImageFile),
    ".webp": partial(_pillow, WebPImageFile),
}
DEPTH_SUFFIXES, PICTURE_SUFFIXES = [*_DEPTH_DECODERS], [*_PICTURE_DECODERS]


def read_depth(path: Path) -> NDArray:
    """Read a depth frame, with 0 in place of any no-data value that its file declares."""
    return _blanked(*read_marked_depth(path))


def read_marked_depth(path: Path) -> tuple[NDArray, float | None]:
    """Read a depth frame as it is, with the no-data value that its file declares, if it does.

    JPEG and WebP are refused, because their ringing would turn missing pixels into samples.
    """
    return _with_no_data(path, _read(path, _DEPTH_DECODERS, "depth"))


def _blanked(pixels: NDArray, no_data: float | None) -> NDArray:
    if not no_data:
        return pixels
    if math.isnan(no_data):
        return np.where(np.isnan(pixels), 0, pixels)
    # The extremes of a float are seldom written out in full, so a huge value need only be close.
    huge = 1e30 < abs(no_data) < math.inf
    return np.where(np.abs(pixels / np.float64(no_data) - 1) < 1e-5 if huge else pixels == no_data, 0, pixels)


def _with_no_data(path: Path, pixels: NDArray) -> tuple[NDArray, float | None]:
    if path.suffix.lower() not in _TIFF_SUFFIXES:
        return pixels, None
    with reading(path, "a TIFF file"), tifffile.TiffFile(path) as image:
        declared = image.pages.first.tags.valueof(GDAL_NO_DATA)
        no_data = None if declared is None else float(declared.replace(",", "."))
    if no_data is not None and math.isfinite(no_data) and pixels.dtype.kind == "f":
        limit = float(np.finfo(pixels.dtype).max)  # GDAL limits the value to the type's range too
        no_data = min(max(no_data, -limit), limit)
    # A file that was converted from another type can keep a value that none of its pixels could have.
    return pixels, no_data if no_data is not None and can_hold(pixels.dtype, no_data) else None


def read_image(path: Path) -> NDArray:
    """Read a picture, grey or with channels last, at the bit depth of its file."""
    return _blanked(*_with_no_data(path, _read(path, _PICTURE_DECODERS, "a picture")))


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
        with warnings.catch_warnings(action="ignore"):  # about flaws in the metadata
            pixels = decoders[suffix](path)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
