"""What every kind of recording gives: frames that are read one at a time."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..geometry.calibration import Calibration
from ..geometry.camera import Camera

FrameT = TypeVar("FrameT", covariant=True)

NO_GUIDE = "none"
"""The guide topic that asks for no guide."""


@dataclass(frozen=True, eq=False)
class DepthFrame:
    """A depth frame, or a scan that has been projected into a camera.

    Attributes:
        name: A name for its output files, which no other frame of the recording has.
        stamp: When it was taken, in nanoseconds, if that is known.
        depth: The samples as they were stored. 0, NaN and infinity are missing.
        metres_per_unit: The length that a depth of 1 stands for.
        guide: A grey or RGB picture that is registered to the depth and has its size, if there is one.
        camera: The depth's camera, if the recording describes it.
        logged: When a bag's recorder received it, in nanoseconds.
        seen: If the guide comes from another camera, true within that camera's view. Beyond it, the guide
            only repeats the picture's edge.
        projected: Whether the depth was made by projecting a scan into `camera`.
    """

    name: str
    stamp: int | None
    depth: NDArray
    metres_per_unit: float
    guide: NDArray | None = None
    camera: Camera | None = None
    logged: int | None = None
    seen: NDArray | None = None
    projected: bool = False


@dataclass(frozen=True, eq=False)
class StereoFrame:
    """Two pictures that were taken together. They are as they were stored, so they may not be rectified.

    Attributes:
        name: A name for its output files, which no other frame of the recording has.
        stamp: When the left picture was taken, in nanoseconds, if that is known.
        left: The left picture, grey or RGB.
        right: The right picture.
        calibration: The two cameras and their baseline, if the recording states them all.
    """

    name: str
    stamp: int | None
    left: NDArray
    right: NDArray
    calibration: Calibration | None = None


@dataclass(frozen=True, eq=False)
class PictureFrame:
    """One picture.

    Attributes:
        name: A name for its output files, which no other frame of the recording has.
        stamp: When it was taken, in nanoseconds, if that is known. A video's stamps start near 0.
        picture: The picture, grey or RGB, and upright.
        camera: Its camera, if the recording describes it.
    """

    name: str
    stamp: int | None
    picture: NDArray
    camera: Camera | None = None


@dataclass(frozen=True, eq=False)
class Recording(Generic[FrameT]):
    """The frames of a recording. Each iteration opens it afresh, and holds only a few frames in memory.

    A frame that cannot be used is given as an `InputError`, which is not raised. A recording that is cut
    short gives its whole frames, and then one `InputError` that names the fault.

    Attributes:
        path: The file, folder or camera.
        read: Starts an iteration.
        count: The number of frames, if it is known beforehand.
        streams: The topics or subfolders that were chosen, by their role, such as "depth" and "guide".
        live: Whether it is a camera, whose frames do not end.
    """

    path: Path
    read: Callable[[], Generator[FrameT | InputError, None, None]] = field(repr=False)
    count: int | None = None
    streams: dict[str, str] = field(default_factory=dict)
    live: bool = False

    def __iter__(self) -> Generator[FrameT | InputError, None, None]:
        return self.read()


def attempt(name: str, make: Callable[..., FrameT], *arguments: object) -> FrameT | InputError:
    """Return `make(name, *arguments)`, or an error that names the frame if it cannot be made."""
    try:
        return make(name, *arguments)
    except InputError as error:
        return InputError(f"frame {name}: {error}")
