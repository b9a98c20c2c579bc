"""Reads PFM files. Pillow lacks the colour ones, and netpbmfile takes some first pixels for white space."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..networks.common.frames import check_size

_GAP = rb"\s(?:\s|#[^\n]*\n)*"
_HEADER = re.compile(_GAP.join([rb"(PF4|PF|Pf)", rb"(\d+)", rb"(\d+)", rb"([-+.\deE]+)(?:[ \t\r]*\n|\s)"]))
_CHANNELS = {b"Pf": 1, b"PF": 3, b"PF4": 4}


def read_pfm(path: Path) -> NDArray:
    content = path.read_bytes()
    if not (header := _HEADER.match(content)):
        raise ValueError("it does not begin as one does")
    channels, width, height = _CHANNELS[header[1]], int(header[2]), int(header[3])
    check_size(height, width, str(path))
    start, count = header.end(), height * width * channels
    # The pixels end the file, however the header's last line ends, unless a line end follows them.
    last = len(content) - 4 * count
    if last > 0 and content[header.end(4) : last].isspace() and not content[start + 4 * count :].isspace():
        start = last
    values = np.frombuffer(content, "<f4" if float(header[4]) < 0 else ">f4", count, start)
    pixels = values.reshape(height, width, channels)[::-1].copy()  # stored from the bottom row up
    return pixels[..., 0] if channels == 1 else pixels
