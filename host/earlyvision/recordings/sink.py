"""`write_bag`: saves filled depth in a bag like the one that it came from."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..files.write import writing
from .frames import DepthFrame, Recording
from .kinds import is_bag

WriteFrame = Callable[[DepthFrame, NDArray], None]


@contextmanager
def write_bag(path: str | os.PathLike[str], source: Recording[DepthFrame]) -> Iterator[WriteFrame]:
    """Write filled depth to a bag of the same kind as its source. The bag appears when the block ends.

    The depth keeps its topic, stamps and axes, and each frame has its camera info. It is 16UC1 in millimetres
    if it came so, and otherwise 32FC1 in metres. Compressed depth is written raw, on the raw topic, and a
    cloud becomes `depth/image` in its camera's namespace. The guide, its camera info and the transforms are
    copied, except from a RealSense recording, which gives a plain ROS 1 bag of the depth. If the block raises
    an error, nothing is written.

    Args:
        path: A `.bag` file for a ROS 1 source. For ROS 2 it is a new folder, or a `.mcap` or `.db3` file.
            A file that is already there is replaced.
        source: What `depth_frames` returned for a bag.

    Returns:
        A context manager. It gives a function that takes a frame of `source` and its filled depth, in the
        frame's units, with 0 or NaN for a void. Call that in the frames' order.

    Raises:
        InputError: The source is not a bag, or the path cannot be written or is the source's.
    """
    path = Path(path)
    if not is_bag(source.path):
        raise InputError(
            f"only a bag gives a bag, and {source.path} is not one; name a folder for the output"
        )
    from .bag import Bag
    from .bag_writer import BagWriter

    bag = Bag(source.path)
    bare = _check(path, source.path, bag.ros1)
    mcap = path.suffix == ".mcap" if bare else any(".mcap" in file.name for file in _files(source.path))
    with writing(path):
        staging = TemporaryDirectory(prefix=".earlyvision-", dir=path.parent)
    with staging as folder:
        staged = Path(folder, path.stem if bare and not bag.ros1 else path.name)
        with writing(path):
            writer = BagWriter(staged, bag, source.streams, mcap)

        def write(frame: DepthFrame, depth: NDArray) -> None:
            with writing(path):
                writer.write(frame, depth)

        try:
            yield write
            with writing(path):
                writer.finish()
                (staged / path.name if bare and not bag.ros1 else staged).replace(path)
        finally:
            writer.release()


def _files(source: Path) -> list[Path]:
    return [*source.iterdir()] if source.is_dir() else [source]


def _check(path: Path, source: Path, ros1: bool) -> bool:
    """Refuse a path that cannot take the bag, and return whether it is a single file."""
    bare = path.suffix in (".bag", ".mcap", ".db3")
    if source.resolve() in (path.resolve(), *path.resolve().parents) or (
        path.exists() and path.samefile(source)
    ):
        raise InputError(f"{path} is the input, or inside it; choose another name for the output")
    if ros1 != (path.suffix == ".bag"):
        remedy = "end the output's name with .bag" if ros1 else "name a folder, or a .mcap or .db3 file"
        raise InputError(f"{source} is a ROS {1 if ros1 else 2} bag, and gives one of its own kind; {remedy}")
    if path.exists() and not (path.is_file() if bare else path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} is already there; remove it, or choose another name for the output")
    return bare
