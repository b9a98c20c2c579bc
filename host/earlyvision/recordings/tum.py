"""Reads the folders of the TUM RGB-D benchmark."""

import logging
import re
from collections.abc import Generator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earlyvision_hdl.spec.errors import InputError

from ..files import read as files
from ..files.errors import reading
from ..geometry.camera import Camera
from .frames import NO_GUIDE, DepthFrame, PictureFrame, Recording, attempt
from .pairing import pair_by_time

log = logging.getLogger(__name__)

_METRES_PER_UNIT = 1 / 5000
_SIZE = (640, 480)
_INTRINSICS = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
    None: (525.0, 525.0, 319.5, 239.5),
}
"""The published fx, fy, cx and cy of each Freiburg sensor, which a folder's name gives, and of any Kinect."""


class _Entry(NamedTuple):
    stamp: int
    file: Path


def _listing(folder: Path, stream: str, asked: str | None, option: str) -> list[_Entry]:
    if asked not in (None, stream):
        raise InputError(f"{folder} is a TUM folder, where the only choice for {option} is {stream}")
    index = folder / f"{stream}.txt"
    with reading(index, "a list of times and files"):
        lines = [line.split() for line in index.read_text().splitlines() if not line.startswith("#")]
        return sorted(_Entry(int(Decimal(row[0]) * 10**9), folder / row[1]) for row in lines if len(row) > 1)


def _camera(folder: Path, shape: tuple[int, ...]) -> Camera | None:
    sensor = re.search("(?:freiburg|fr)([123])", folder.resolve().name)
    fx, fy, cx, cy = _INTRINSICS[sensor[1] if sensor else None]
    return Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), _SIZE) if shape[1::-1] == _SIZE else None


def read_depth(folder: Path, topic: str | None, guide_topic: str | None) -> Recording[DepthFrame]:
    depths = _listing(folder, "depth", topic, "--topic")
    guided = guide_topic != NO_GUIDE and (guide_topic is not None or (folder / "rgb.txt").exists())
    pictures = _listing(folder, "rgb", guide_topic, "--guide-topic") if guided else []

    def make(name: str, entry: _Entry, partner: _Entry | None) -> DepthFrame:
        if guided and partner is None:
            log.warning("frame %s has no guide: no picture has its time", name)
        depth, guide = files.read_depth(entry.file), files.read_image(partner.file) if partner else None
        return DepthFrame(name, entry.stamp, depth, _METRES_PER_UNIT, guide, _camera(folder, depth.shape))

    def read() -> Generator[DepthFrame | InputError, None, None]:
        for entry, partner in pair_by_time(depths, pictures, lambda each: each.stamp):
            yield attempt(entry.file.stem, make, entry, partner)

    return Recording(folder, read, len(depths), {"depth": "depth"} | ({"guide": "rgb"} if guided else {}))


def read_pictures(folder: Path, topic: str | None) -> Recording[PictureFrame]:
    entries = _listing(folder, "rgb", topic, "--topic")

    def make(name: str, entry: _Entry) -> PictureFrame:
        picture = files.read_image(entry.file)
        return PictureFrame(name, entry.stamp, picture, _camera(folder, picture.shape))

    return Recording(
        folder,
        lambda: (attempt(each.file.stem, make, each) for each in entries),
        len(entries),
        {"picture": "rgb"},
    )
