"""Reads KITTI's folders: a raw drive, an odometry sequence, or an object, tracking, stereo or depth set.

Frames are paired by their names, since KITTI has synchronised them.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from earlyvision_hdl.spec.errors import InputError

from ..files import read as files
from ..files.errors import reading
from ..geometry.calibration import Calibration
from ..geometry.camera import Camera
from ..geometry.reading import read_calibration
from ..geometry.scans import read_scan, scan_depth
from .frames import NO_GUIDE, DepthFrame, PictureFrame, Recording, StereoFrame, attempt
from .kinds import KITTI_PICTURES, KITTI_SCANS

FrameT = TypeVar("FrameT")

_PROJECTED = "velodyne_raw"
"""The depth completion set's scans, which are pictures with 256 units to the metre."""


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read_calibration = lru_cache(maxsize=2)(read_calibration)

    def choose(self, asked: str | None, usual: Sequence[str], what: str, option: str) -> str:
        for name in [asked.strip("/")] if asked else usual:
            if (self.path / name).is_dir():
                return name
        present = ", ".join(sorted(each.name for each in self.path.iterdir() if each.is_dir()))
        missing = asked or " or ".join(usual)
        raise InputError(f"{self.path} has no {what} in {missing}; choose from {present} with {option}")

    def listing(self, stream: str, *suffixes: str) -> dict[str, Path]:
        folder = self.path / stream
        folder = folder / "data" if (folder / "data").is_dir() else folder
        visible = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
        if found := {file.stem: file for file in visible if file.suffix in (suffixes or (".png", ".jpg"))}:
            return found
        if inner := [file.name for file in visible if file.is_dir()]:
            raise InputError(
                f"{folder} holds several sequences; choose one, as in --topic {stream}/{inner[0]}"
            )
        raise InputError(f"{folder} holds no frames; check that it was unpacked")

    def _stamps(self, stream: str) -> list[int]:
        for file in self.path / stream / "timestamps.txt", self.path / "times.txt":
            if file.is_file():
                with reading(file, "a list of times"):
                    return [_nanoseconds(line.strip()) for line in file.read_text().strip().splitlines()]
        return []

    def calibration(self, stream: str, name: str) -> Calibration | None:
        camera, _, sequence = stream.partition("/")
        number = int(camera[-1]) if camera[-1] in "0123" else 2
        number += 2 if camera.startswith("colored") else 0
        scene, home = sequence or name.partition("_")[0], self.path.resolve()
        choices = [[home / "calib.txt"], [home / "calib" / f"{scene}.txt"]]
        parts = "calib_cam_to_cam", "calib_velo_to_cam"
        choices += [[home / part / f"{scene}.txt" for part in parts]]
        choices += [[folder / f"{part}.txt" for part in parts] for folder in (home, home.parent)]
        for paths in choices:
            if paths[0].is_file():
                return self._read_calibration(*filter(Path.is_file, paths), kitti_camera=number)
        return None

    def recording(
        self, make: Callable[..., FrameT], listing: dict[str, Path], streams: dict[str, str]
    ) -> Recording[FrameT]:
        """`make` takes a frame's name, stamp and file. The stamps are those of the first stream."""
        stamps = dict(enumerate(self._stamps(next(iter(streams.values())))))

        def one(name: str) -> FrameT | InputError:
            return attempt(name, make, stamps.get(int(name)) if name.isdigit() else None, listing[name])

        return Recording(self.path, lambda: (one(name) for name in listing), len(listing), streams)


def _nanoseconds(line: str) -> int:
    """A raw drive gives dates, which are taken as UTC, and an odometry sequence gives seconds."""
    return int(np.datetime64(line, "ns").astype(np.int64)) if ":" in line else int(Decimal(line) * 10**9)


def _partner(listing: dict[str, Path], name: str, stream: str) -> Path:
    if name not in listing:
        raise InputError(f"{stream} has no picture of that name")
    return listing[name]


def read_depth(path: Path, topic: str | None, guide_topic: str | None) -> Recording[DepthFrame]:
    folder, guided = _Folder(path), guide_topic != NO_GUIDE
    stream = folder.choose(topic, [*KITTI_SCANS, _PROJECTED], "scans", "--topic")
    if not stream.startswith(KITTI_SCANS) or stream == _PROJECTED:
        return _read_projected(folder, stream, guided)
    scans, sequence = folder.listing(stream, ".bin"), stream.partition("/")[2]
    usual = [f"{name}/{sequence}".rstrip("/") for name in KITTI_PICTURES]
    camera = folder.choose(guide_topic if guided else None, usual, "pictures", "--guide-topic")
    pictures = folder.listing(camera)

    def calibration(name: str) -> Calibration:
        if (found := folder.calibration(camera, name)) is None:
            raise InputError(f"{path} has no calibration for its scans; unpack KITTI's calibration with it")
        return found

    def make(name: str, stamp: int | None, file: Path) -> DepthFrame:
        picture, rig = files.read_image(_partner(pictures, name, camera)), calibration(name)
        depth = scan_depth(read_scan(file), rig, picture.shape)
        guide = picture if guided else None
        return DepthFrame(name, stamp, depth, 1.0, guide, rig.camera.sized(depth.shape), projected=True)

    calibration(next(iter(scans)))
    return folder.recording(make, scans, {"depth": stream} | ({"guide": camera} if guided else {}))


def _read_projected(folder: _Folder, stream: str, guided: bool) -> Recording[DepthFrame]:
    guided = guided and (folder.path / "image").is_dir()

    def make(name: str, stamp: int | None, file: Path) -> DepthFrame:
        depth, twin, camera = files.read_depth(file), name.replace(stream, "image", 1), None
        guide = files.read_image(folder.path / "image" / f"{twin}.png") if guided else None
        if (intrinsics := folder.path / "intrinsics" / f"{twin}.txt").is_file():
            with reading(intrinsics, "a camera matrix"):
                camera = Camera(np.loadtxt(intrinsics)).sized(depth.shape)
        return DepthFrame(name, stamp, depth, 1 / 256, guide, camera)

    streams = {"depth": stream} | ({"guide": "image"} if guided else {})
    return folder.recording(make, folder.listing(stream), streams)


def read_stereo(path: Path, topic: str | None, right_topic: str | None) -> Recording[StereoFrame]:
    folder = _Folder(path)
    left = folder.choose(topic, KITTI_PICTURES, "left pictures", "--topic")
    camera, slash, sequence = left.partition("/")
    usual = camera[:-1] + {"0": "1", "2": "3"}.get(camera[-1], "?") + slash + sequence
    right = folder.choose(right_topic, [usual], "right pictures", "--right-topic")
    lefts, rights = folder.listing(left), folder.listing(right)
    calibration = partial(folder.calibration, left)

    def make(name: str, stamp: int | None, file: Path) -> StereoFrame:
        pair = files.read_image(file), files.read_image(_partner(rights, name, right))
        return StereoFrame(name, stamp, *pair, calibration(name) if right == usual else None)

    return folder.recording(make, lefts, {"left": left, "right": right})


def read_pictures(path: Path, topic: str | None) -> Recording[PictureFrame]:
    folder = _Folder(path)
    stream = folder.choose(topic, [*KITTI_PICTURES, "image"], "pictures", "--topic")

    def make(name: str, stamp: int | None, file: Path) -> PictureFrame:
        picture, rig = files.read_image(file), folder.calibration(stream, name)
        return PictureFrame(name, stamp, picture, rig.camera if rig else None)

    return folder.recording(make, folder.listing(stream), {"picture": stream})
