"""Reads the depth or the picture from an OpenEXR file, which may hold both among its channels."""

from pathlib import Path

import numpy as np
import OpenEXR
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..networks.common.frames import check_size

_DEPTH, _PICTURE = (["z"], ["depth"]), (["r", "g", "b"], ["y"])


def read_exr(path: Path, *, depth: bool) -> NDArray:
    """A channel is found by the end of its name, since a renderer puts its layer's name before that."""
    with OpenEXR.File(str(path), header_only=True) as file:
        (left, top), (right, bottom) = (map(int, corner) for corner in file.header()["dataWindow"])
    check_size(bottom - top + 1, right - left + 1, str(path))
    with OpenEXR.File(str(path), separate_channels=True) as file:
        planes = {name: channel.pixels for part in file.parts for name, channel in part.channels.items()}
    if not planes:
        raise ValueError("its pixels cannot be decoded")
    if len(planes) == 1:
        return next(iter(planes.values()))
    names = {name.casefold(): name for name in planes}
    for wanted in (*_DEPTH, *_PICTURE) if depth else _PICTURE:
        layers = [name.removesuffix(wanted[0]) for name in names if name.split(".")[-1] == wanted[0]]
        # The Z of a normal or of a position is no depth.
        layers = [layer for layer in layers if not layer or f"{layer}x" not in names]
        layers = [layer for layer in layers if all(layer + each in names for each in wanted)]
        layers = [layer for layer in layers if layer == "" or layer.endswith("combined.")] or layers
        if len(layers) == 1:
            found = [planes[names[layers[0] + each]] for each in wanted]
            return np.dstack(found) if len(found) > 1 else found[0]
    raise InputError(
        f"{path} has the channels {', '.join(planes)}; "
        f"save one layer, as {'Z' if depth else 'R, G and B'} or as a single channel"
    )
