"""Turns results into the bytes of files, and says beforehand whether a format can hold them."""

import logging
import struct
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from earlyvision_hdl.spec.errors import InputError

from .georeference import Georeference
from .provenance import SOFTWARE

Encoder = Callable[[NDArray], bytes]

log = logging.getLogger(__name__)

_NETPBM_SUFFIXES = ".pgm", ".pfm"
FLO_HEADER, FLO_TAG = "<4sii", b"PIEH"
"""A Middlebury flow file begins with its tag, its width and its height."""
KITTI_DISPARITY_STEPS = 256
KITTI_FLOW_STEPS, KITTI_FLOW_ZERO = 64, 2**15
GDAL_NO_DATA = 42113
"""The TIFF tag in which a file declares the value of its missing pixels, as text."""
_SUFFIXES = (".png", *_NETPBM_SUFFIXES, ".tif", ".tiff", ".npy")


def stored_type(path: Path, samples: NDArray, tolerance: float) -> np.dtype:
    """Return the type in which `path` stores `samples`. Refuse one that would round by over `tolerance`."""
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


def encode(
    path: Path, pixels: NDArray, no_data: float | None = None, georeference: Georeference | None = None
) -> bytes:
    """The file for `pixels`, which are of the `stored_type` of `path`. Only a TIFF keeps the rest."""
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    suffix, stream = path.suffix.lower(), BytesIO()
    if suffix == ".png":
        return _png(pixels)
    if suffix == ".npy":
        np.save(stream, pixels)
    elif suffix in _NETPBM_SUFFIXES:
        # Pillow writes 16-bit PGM from 32-bit pixels.
        wide = suffix == ".pgm" and pixels.dtype == np.uint16
        image = Image.fromarray(np.atleast_2d(pixels.astype(np.int32) if wide else pixels))
        image.save(stream, "PPM")
    else:
        pixels = np.atleast_2d(pixels)
        tags = georeference.tags(pixels.shape) if georeference else []
        tags += [] if no_data is None else [(GDAL_NO_DATA, "s", 0, f"{no_data:.17g}", True)]
        colours = "rgb" if pixels.shape[2:] in ((3,), (4,)) else "minisblack"
        planes = "contig" if pixels.ndim == 3 and pixels.shape[2] > 1 else None
        tifffile.imwrite(
            stream, pixels, photometric=colours, planarconfig=planes, software=SOFTWARE, extratags=tags
        )
    return stream.getvalue()


def encode_mask(path: Path, mask: NDArray[np.bool_]) -> bytes:
    """An 8-bit picture, white where `mask` is true."""
    return encode(path, mask * np.uint8(255))


def encode_labels(path: Path, labels: NDArray[np.integer]) -> bytes:
    """A picture whose values are the labels: of 8 bits if they fit, and otherwise of 16."""
    if labels.max() > 65535:
        raise InputError(f"{path} cannot hold {labels.max() + 1:,} labels; scale the frames down")
    return encode(path, labels.astype(np.min_scalar_type(labels.max())))


def flow_encoder(path: Path) -> Encoder:
    """Return the function that encodes an H×W×2 flow in the format of `path`."""
    return _pick(path, "flow", {".flo": _middlebury_flow, ".png": _kitti_flow, ".npy": partial(encode, path)})


def disparity_encoder(path: Path) -> Encoder:
    floats, kitti = partial(encode, path), partial(_kitti_disparity, path)
    return _pick(path, "disparity", {".pfm": floats, ".png": kitti, ".npy": floats})


def is_unsigned(path: Path) -> bool:
    """Whether `path` stores disparities in KITTI's format, which has no negative values."""
    return path.suffix.lower() == ".png"


def check_disparities_fit(path: Path, low: float, high: float) -> None:
    if is_unsigned(path) and (low < 0 or round(KITTI_DISPARITY_STEPS * high) > 65535):
        raise InputError(
            f"{path} holds only disparities from 0 to under 256, and these may run from {low:g} to {high:g}; "
            "write .pfm or .npy"
        )


def array_encoder(path: Path) -> Encoder:
    return _pick(path, "rows of numbers", {".npy": partial(encode, path)})


def picture_encoder(path: Path, source: np.dtype, georeference: Georeference | None = None) -> Encoder:
    """Return the encoder for a float picture computed from one of type `source`, which a PNG keeps."""
    encoders: dict[str, Encoder] = {".npy": partial(encode, path), ".tif": partial(_tiff, path, georeference)}
    if source in (np.uint8, np.uint16):
        encoders[".png"] = partial(_clipped_png, path, source)
    return _pick(path, f"a picture made from {source}", encoders)


def _png(pixels: NDArray) -> bytes:
    """Compress lightly. The usual level saves a sixth of the size, and takes longer than a video frame."""
    rows = np.ascontiguousarray(np.atleast_2d(pixels), pixels.dtype.newbyteorder("="))
    return bytes(imagecodecs.png_encode(rows, level=1, filter=imagecodecs.PNG.FILTER.PAETH))


def _tiff(path: Path, georeference: Georeference | None, picture: NDArray) -> bytes:
    return encode(path, picture.astype(np.float32), georeference=georeference)


def _clipped_png(path: Path, dtype: np.dtype, picture: NDArray) -> bytes:
    rounded = np.rint(picture)
    clipped = rounded.clip(0, np.iinfo(dtype).max)
    if share := np.mean(clipped != rounded):
        log.warning(
            "%.3g%% of the values were clipped to fit %s; .tif and .npy keep them all", 100 * share, path
        )
    return _png(clipped.astype(dtype))


def _pick(path: Path, what: str, encoders: dict[str, Encoder]) -> Encoder:
    if path.suffix.lower() not in encoders:
        raise InputError(f"cannot write {what} as {path}; end the name with one of {', '.join(encoders)}")
    return encoders[path.suffix.lower()]


def _kitti_disparity(path: Path, disparity: NDArray[np.float32]) -> bytes:
    """Encode in KITTI's format, in 256ths of a pixel. A value of 0 would mean unknown, so it becomes 1."""
    check_disparities_fit(path, float(disparity.min()), float(disparity.max()))
    return encode(path, np.maximum(np.rint(KITTI_DISPARITY_STEPS * disparity), 1).astype(np.uint16))


def _middlebury_flow(flow: NDArray[np.float32]) -> bytes:
    height, width, _ = flow.shape
    return struct.pack(FLO_HEADER, FLO_TAG, width, height) + flow.astype("<f4").tobytes()


def _kitti_flow(flow: NDArray[np.float32]) -> bytes:
    """Encode in KITTI's format. Red and green are 64·u and 64·v plus 2^15, and blue is 1 for valid."""
    channels = np.dstack([np.rint(KITTI_FLOW_STEPS * flow) + KITTI_FLOW_ZERO, np.ones(flow.shape[:2])])
    return _png(channels.astype(np.uint16))
