"""Reads video files and cameras."""

import sys
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..extras import require
from .frames import DepthFrame, PictureFrame, Recording, StereoFrame
from .kinds import kind_of
from .pairing import pair_by_time

FrameT = TypeVar("FrameT")

_MISSING_SECONDS = 0.25
"""A video that ends this long before its header says, and two frames more, has been cut short."""


def _open(path: Path) -> Any:
    av = require("av", "video", "reading a video")
    name, driver = str(path.absolute()), None
    if kind_of(path) == "camera":
        name = str(path).removeprefix("camera:")
        driver = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
        if driver == "dshow":
            name = f"video={name}"
        elif driver == "v4l2" and name.isdigit():
            name = f"/dev/video{name}"
    try:
        container = av.open(name, format=driver)
    except (av.FFmpegError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        if driver:
            raise InputError(f"cannot open the camera {path}: {reason}; check that it is free") from error
        raise InputError(
            f"cannot read {path}: it is not a video, or was cut short before its index ({reason})"
        ) from error
    if not container.streams.video:
        container.close()
        raise InputError(f"{path} holds no pictures; name a video")
    return container


def _pixels(frame: Any) -> NDArray:
    name = frame.format.name
    wanted = "gray" if name == "gray" else "gray16le" if name.startswith("gray1") else "rgb24"
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format=wanted), round(frame.rotation / 90)))


def _pictures(path: Path) -> Generator[PictureFrame | InputError, None, None]:
    av = require("av", "video", "reading a video")
    with _open(path) as container:
        stream = container.streams.video[0]
        interval = 1 / float(stream.average_rate or stream.guessed_rate or 30)
        number, packets, seconds, fault = 0, 0, 0.0, None

        def decoded() -> Generator[Any, None, None]:
            nonlocal packets, fault
            try:
                for packet in container.demux(stream):
                    packets += bool(packet.size)
                    if packet.is_corrupt:
                        fault = "a frame is incomplete"
                        continue
                    try:
                        yield from packet.decode()
                    except av.InvalidDataError:
                        fault = "a frame cannot be decoded"
            except av.FFmpegError as error:
                fault = error.strerror

        for frame in decoded():
            seconds = number * interval if frame.time is None else frame.time
            name, number = f"{number:06d}", number + 1
            if frame.is_corrupt:
                yield InputError(f"frame {name}: it is damaged")
            else:
                yield PictureFrame(name, round(seconds * 1e9), _pixels(frame))
        stated = _stated_seconds(container, stream)
        if packets != stream.frames and stated > seconds + 2 * interval + _MISSING_SECONDS:
            fault = fault or f"it ends at {seconds:.2f} of {stated:.2f} seconds"
        elif packets < stream.frames and stated > seconds + 1.5 * interval:
            fault = fault or f"it has {packets} of {stream.frames} frames"
    if fault:
        yield InputError(f"{path} is truncated or damaged ({fault}); its whole frames were read")


def _stated_seconds(container: Any, stream: Any) -> float:
    """Return the length of the pictures. A container's own length may be that of its sound."""
    if stream.duration:
        return float(max(stream.duration, 0) * stream.time_base)
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0


def _recording(
    path: Path, read: Callable[[], Generator[FrameT | InputError, None, None]]
) -> Recording[FrameT]:
    if kind_of(path) == "camera":
        require("av", "video", "reading a camera")
        return Recording(path, read, live=True)
    with _open(path) as container:
        return Recording(path, read, container.streams.video[0].frames or None)


def read_pictures(path: Path) -> Recording[PictureFrame]:
    return _recording(path, lambda: _pictures(path))


def read_depth(path: Path) -> Recording[DepthFrame]:
    """A video states no unit, so its depth is taken as millimetres."""

    def read() -> Generator[DepthFrame | InputError, None, None]:
        for each in _pictures(path):
            if isinstance(each, InputError):
                yield each
            elif each.picture.dtype != np.uint16:
                raise InputError(refusal)
            else:
                yield DepthFrame(each.name, each.stamp, each.picture, 0.001)

    refusal = f"{path} holds pictures, and not 16-bit depth; use it with `flow` or `stereo`"
    recording = _recording(path, read)
    if not recording.live:
        with closing(read()) as frames:
            next(frames, None)
    return recording


def read_stereo(left: Path, right: Path) -> Recording[StereoFrame]:
    def read() -> Generator[StereoFrame | InputError, None, None]:
        faults: list[InputError] = []

        def sound(path: Path) -> Generator[PictureFrame, None, None]:
            for each in _pictures(path):
                if isinstance(each, InputError):
                    faults.append(each)
                else:
                    yield each

        with closing(sound(left)) as lefts, closing(sound(right)) as rights:
            for one, other in pair_by_time(lefts, rights, lambda frame: frame.stamp or 0):
                if other is None:
                    yield InputError(f"frame {one.name}: no picture in {right} has its time")
                else:
                    yield StereoFrame(one.name, one.stamp, one.picture, other.picture)
        yield from faults

    read_pictures(right)  # This refuses a file that is no video.
    return _recording(left, read)
