"""Tells the kinds of recording apart, without importing any library."""

import os
import re
from pathlib import Path
from typing import Literal

Kind = Literal["bag", "video", "camera", "tum", "kitti"]

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".wmv"),
    *(".flv", ".ogv", ".3gp", ".y4m", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
)
KITTI_PICTURES = ("image_02", "image_2", "colored_0", "image_00", "image_0")
"""The left cameras' subfolders, with those in colour first."""
KITTI_SCANS = ("velodyne_points", "velodyne")

_CAMERA = re.compile(r"camera:.+|/dev/video[0-9]+|/dev/v4l/.+")


def kind_of(path: Path) -> Kind | None:
    if _CAMERA.fullmatch(str(path)):
        return "camera"
    try:
        names = {each.name for each in path.iterdir()}
    except OSError:
        if path.name.lower().endswith((".bag", ".bag.active", ".mcap", ".db3")):
            return "bag"
        return "video" if path.suffix.lower() in VIDEO_SUFFIXES else None
    if any(name.endswith((".mcap", ".db3", ".mcap.zstd", ".db3.zstd")) for name in names):
        return "bag"
    if any({stream, f"{stream}.txt"} <= names for stream in ("depth", "rgb")):
        return "tum"
    return "kitti" if names & {*KITTI_PICTURES, *KITTI_SCANS, "velodyne_raw"} else None


def recordings_within(folder: Path) -> list[Path]:
    """Return the recordings that a folder holds directly, as a KITTI download holds its sets or drives."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and kind_of(path))
    except OSError:
        return []


def is_recording(path: str | os.PathLike[str]) -> bool:
    """Whether a path names a bag, a video, a camera, or a TUM RGB-D or KITTI folder.

    A file is judged by its name and a folder by the names in it, so nothing is opened.
    """
    return kind_of(Path(path)) is not None


def is_bag(path: str | os.PathLike[str]) -> bool:
    """Whether a path names a ROS 1 or ROS 2 bag, or a RealSense recording."""
    return kind_of(Path(path)) == "bag"
