"""Reads a result or its ground truth: depth, disparity or flow, in the formats of the public data sets."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..networks.common.frames import check_size
from ..networks.surface.samples import find_samples
from .encode import FLO_HEADER, FLO_TAG, KITTI_FLOW_STEPS, KITTI_FLOW_ZERO
from .errors import reading
from .read import read_marked_depth

_FLO_UNKNOWN = 1e9


def read_field(path: Path) -> NDArray:
    """Return H×W depths or disparities with 0 where they are unknown, or H×W×2 flow with NaN there."""
    return np.ma.filled(read_truth(path), 0)


def read_truth(path: Path, no_data: float | None = None) -> NDArray:
    """Return the same, but with unknown depths or disparities masked, so that 0 can be a real value.

    It is one if the file declares a no-data value, or if `no_data` names one.
    """
    if path.suffix.lower() == ".flo":
        return _middlebury_flow(path)
    pixels, declared = read_marked_depth(path)
    if pixels.shape[2:] == (2,) and pixels.dtype.kind == "f":
        return pixels
    if pixels.shape[2:] == (3,) and pixels.dtype == np.uint16 and pixels[..., 2].max() <= 1:
        flow = (pixels[..., :2].astype(float) - KITTI_FLOW_ZERO) / KITTI_FLOW_STEPS
        return np.where(pixels[..., 2:], flow, np.nan)
    try:
        samples = find_samples(pixels, declared if no_data is None else no_data)
    except InputError as error:
        raise InputError(f"{path} holds no depth, disparity or flow: {error}") from error
    return np.ma.masked_array(samples.frame, ~samples.known)


def _middlebury_flow(path: Path) -> NDArray:
    with reading(path, "a .flo file"), path.open("rb") as stream:
        tag, width, height = struct.unpack(FLO_HEADER, stream.read(struct.calcsize(FLO_HEADER)))
        if tag != FLO_TAG or min(width, height) < 1:
            raise ValueError("it does not begin as one does")
        check_size(height, width, str(path))
        flow = np.fromfile(stream, "<f4", 2 * height * width).reshape(height, width, 2)
    return np.where(np.abs(flow) < _FLO_UNKNOWN, flow, np.nan)
