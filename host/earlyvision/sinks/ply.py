"""Writes a point cloud as binary PLY."""

import os
from pathlib import Path

import numpy as np

from ..files.write import write_all
from ..geometry.metric import NO_COLOUR, Cloud


def encode_ply(cloud: Cloud) -> bytes:
    """Return a binary PLY file with float x, y and z, and then 8-bit red, green and blue.

    A cloud without colours is light grey. An origin other than zero is given in a comment.
    """
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(["comment origin {!r} {!r} {!r}".format(*cloud.origin)] if any(cloud.origin) else []),
        f"element vertex {len(cloud)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    colours = np.full((len(cloud), 3), NO_COLOUR, np.uint8) if cloud.colours is None else cloud.colours
    # numpy copies a field faster as one block of bytes than as three numbers.
    vertices = np.empty(len(cloud), [("point", "V12"), ("colour", "V3")])
    vertices["point"] = np.ascontiguousarray(cloud.points, "<f4").ravel().view("V12")
    vertices["colour"] = np.ascontiguousarray(colours, np.uint8).ravel().view("V3")
    return "\n".join(header).encode() + vertices.data


def write_ply(path: str | os.PathLike[str], cloud: Cloud) -> None:
    """Write a cloud as `encode_ply` gives it. The file appears whole or not at all."""
    write_all({Path(path): encode_ply(cloud)})
