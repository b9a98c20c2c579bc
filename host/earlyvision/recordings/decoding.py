"""Turns the image and point cloud messages of ROS into arrays."""

import re
import struct
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

_NAMED = re.compile(r"(mono|rgba?|bgra?|bayer_[rgb]{4})(8|16)")
_OPENCV = re.compile(r"(8|16|32|64)([usf])c([134]?)")
_LUMA_BYTE = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}
"""Where each pixel's luma is, in the encodings that give a pixel two bytes."""
_PLANAR = ("nv12", "nv21", "nv24")
_FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], start=1))
_PNG_MAGIC, _JPEG_MAGIC = b"\x89PNG", b"\xff\xd8"


def encoding(message: Any) -> str:
    """Return a raw image's encoding, or a compressed image's format, in lower case."""
    return (message.format if hasattr(message, "format") else message.encoding).lower()


def decode_image(message: Any) -> NDArray:
    """Return an `Image` or a `CompressedImage` as a grey or RGB array, at its own bit depth."""
    pixels = _decompress(message) if hasattr(message, "format") else _unpack(message)
    if not pixels.size:
        raise InputError("the image is empty")
    return pixels


def _unpack(message: Any) -> NDArray:
    name = encoding(message)
    if name in _LUMA_BYTE:
        return _from_yuv(_rows(message, "u1", 2), _LUMA_BYTE[name])
    if name in _PLANAR:  # The luma plane comes first, and serves as a grey picture.
        return _rows(message, "u1", 1)[..., 0]
    if named := _NAMED.fullmatch(name):
        order, dtype = named[1], f"u{int(named[2]) // 8}"
        channels = len(order) if order[:3] in ("rgb", "bgr") else 1
    elif typed := _OPENCV.fullmatch(name.replace("z16", "16uc1")):
        order, channels = "bgr", int(typed[3] or 1)
        dtype = f"{typed[2].replace('s', 'i')}{int(typed[1]) // 8}"
    else:
        raise InputError(f"the encoding {message.encoding!r} is not known; record mono, RGB or depth images")
    pixels = _rows(message, dtype, channels)
    if channels == 1:
        return _demosaic(pixels[..., 0], order[6:]) if order.startswith("bayer") else pixels[..., 0]
    planes = (2, 1, 0) if order.startswith("bgr") else (0, 1, 2)
    return pixels if order == "rgb" else np.stack([pixels[..., plane] for plane in planes], axis=-1)


def _rows(message: Any, kind: str, channels: int) -> NDArray:
    """Return a copy of the pixels, without the padding of the rows and in this machine's byte order."""
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    height, width, pixel = message.height, message.width, channels * dtype.itemsize
    step = message.step or width * pixel
    if step < width * pixel or len(message.data) < (height - 1) * step + width * pixel:
        raise InputError(
            f"{len(message.data)} bytes in rows of {step} are too few for {width}×{height} pixels"
        )
    view = np.ndarray((height, width, channels), dtype, message.data, strides=(step, pixel, dtype.itemsize))
    return view.astype(dtype.newbyteorder("="), order="C")


def _from_yuv(pairs: NDArray, luma: int) -> NDArray:
    """Convert by ITU-R BT.601, as cv_bridge does."""
    if pairs.shape[1] % 2:
        raise InputError("a YUV 4:2:2 image must have an even width")
    y = 1.164 * (pairs[..., luma].astype(np.float32) - 16)
    u, v = (np.repeat(pairs[:, start::2, 1 - luma].astype(np.float32) - 128, 2, axis=1) for start in (0, 1))
    rgb = np.stack([y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u], axis=-1)
    return np.rint(rgb).clip(0, 255).astype(np.uint8)


def _demosaic(mosaic: NDArray, pattern: str) -> NDArray:
    """Interpolate each colour bilinearly."""
    padded = np.pad(mosaic, 2, mode="reflect")
    planes = []
    for colour in "rgb":
        plane = np.zeros(padded.shape, np.uint32)
        for place in (place for place in range(4) if pattern[place] == colour):
            plane[place // 2 :: 2, place % 2 :: 2] = padded[place // 2 :: 2, place % 2 :: 2]
        above, below, left, right = plane[1:-3], plane[3:-1], np.s_[:, 1:-3], np.s_[:, 3:-1]
        if colour == "g":
            total = (above + 4 * plane[2:-2] + below)[:, 2:-2] + plane[2:-2][left] + plane[2:-2][right]
        else:
            column = above + 2 * plane[2:-2] + below
            total = column[left] + 2 * column[:, 2:-2] + column[right]
        planes.append(((total + 2) >> 2).astype(mosaic.dtype))
    return np.stack(planes, axis=-1)


def _decompress(message: Any) -> NDArray:
    name, data = encoding(message), message.data.tobytes()
    header = b""
    if "compresseddepth" in name and not data.startswith(_PNG_MAGIC):
        header, data = data[:12], data[12:]
    if not data.startswith((_PNG_MAGIC, _JPEG_MAGIC)):
        raise InputError(f"the image ({message.format}) is neither PNG nor JPEG; record it raw or as PNG")
    if data.startswith(_JPEG_MAGIC) and b"\xff\xd9" not in data:
        raise InputError("the JPEG image is cut short")
    try:
        pixels = (imagecodecs.png_decode if data.startswith(_PNG_MAGIC) else imagecodecs.jpeg8_decode)(data)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"the compressed image is damaged ({error})") from error
    if header and name.startswith("32f"):  # Metres are stored as quantised inverse depth.
        _, scale, offset = struct.unpack("<iff", header)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(pixels > 0, scale / (pixels.astype(np.float32) - offset), np.nan)
    if pixels.ndim == 2:
        return _demosaic(pixels, name[6:10]) if re.match("bayer_[rgb]{4}", name) else pixels
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    # OpenCV encodes every array as if it were BGR, so one that was RGB has its colours exchanged.
    return pixels[..., 2::-1] if "compressed rgb" in name else pixels[..., :3]


def decode_cloud(message: Any) -> NDArray:
    """Return the finite points of a `PointCloud2`, as rows of x, y and z."""
    fields = {field.name: field for field in message.fields}
    if not {*"xyz"} <= fields.keys():
        raise InputError(f"the cloud has the fields {', '.join(fields)}, and not x, y and z")
    shape, order = (message.height, message.width), ">" if message.is_bigendian else "<"
    if not all(shape):
        raise InputError("the cloud is empty")
    strides = (max(message.row_step, message.width * message.point_step), message.point_step)
    try:
        axes = [
            np.ndarray(shape, order + _FIELD_TYPES[field.datatype], message.data, field.offset, strides)
            for field in (fields[name] for name in "xyz")
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("the cloud's data do not match its size and fields") from error
    finite = np.isfinite(axes[0]) & np.isfinite(axes[1]) & np.isfinite(axes[2])
    return np.stack([axis[finite] for axis in axes], axis=-1, dtype=np.float64)
