"""Opens a recording of any kind as depth frames, stereo pairs or pictures."""

import os
from pathlib import Path
from types import ModuleType

from earlyvision_hdl.spec.errors import InputError

from ..extras import require
from . import kitti, tum, video
from .frames import DepthFrame, PictureFrame, Recording, StereoFrame
from .kinds import kind_of

Source = str | os.PathLike[str]


def depth_frames(
    path: Source, *, topic: str | None = None, guide_topic: str | None = None
) -> Recording[DepthFrame]:
    """Open a recording's depth, with the pictures that guide it.

    Each depth frame takes the picture that is nearest in time, registered to it if need be. A frame with no
    such picture logs a warning and has no guide. A scan is projected into its guide's camera.

    Args:
        path: A ROS 1 or ROS 2 bag, a RealSense recording, a TUM RGB-D or KITTI folder, or a 16-bit video.
        topic: The depth image or point cloud, if there are several. In a KITTI folder it is a subfolder.
        guide_topic: The picture, if there are several, or "none" for no guide.

    Returns:
        The frames, which are read as they are iterated over.

    Raises:
        InputError: The recording cannot be read, has no depth, or needs a choice, which the message lists.
        MissingToolError: This kind of recording needs an extra.
    """
    path = Path(path)
    match _kind(path):
        case "bag":
            return _bags().read_depth(path, topic, guide_topic)
        case "kitti":
            return kitti.read_depth(path, topic, guide_topic)
        case "tum":
            return tum.read_depth(path, topic, guide_topic)
    _refuse_topics(path, topic, guide_topic)
    return video.read_depth(path)


def stereo_frames(
    path: Source, right: Source | None = None, *, topic: str | None = None, right_topic: str | None = None
) -> Recording[StereoFrame]:
    """Open a recording's stereo pairs, which are matched by time.

    Args:
        path: A ROS 1 or ROS 2 bag, a RealSense recording, a KITTI folder, or the left camera's video.
        right: The right camera's video, if `path` is a video.
        topic: The left picture, if its name does not show it. In a KITTI folder it is a subfolder.
        right_topic: The right picture, likewise.

    Returns:
        The pairs, which are read as they are iterated over.

    Raises:
        InputError: The recording cannot be read, has no pairs, or needs a choice, which the message lists.
        MissingToolError: This kind of recording needs an extra.
    """
    path = Path(path)
    kind = _kind(path)
    if right is not None:
        if {kind, _kind(Path(right))} - {"video", "camera"}:
            raise InputError(f"only videos are given in pairs; name one recording, and not {right} too")
        _refuse_topics(path, topic, right_topic)
        return video.read_stereo(path, Path(right))
    if kind == "bag":
        return _bags().read_stereo(path, topic, right_topic)
    if kind == "kitti":
        return kitti.read_stereo(path, topic, right_topic)
    remedy = "use it with `surface` or `flow`" if kind == "tum" else "name the right camera's video after it"
    raise InputError(f"{path} holds one camera's pictures; {remedy}")


def picture_frames(path: Source, *, topic: str | None = None) -> Recording[PictureFrame]:
    """Open the pictures of one camera in a recording.

    Args:
        path: A ROS 1 or ROS 2 bag, a RealSense recording, a TUM RGB-D or KITTI folder, a video, or a camera.
            A camera is `/dev/video0`, or `camera:` and its number or name.
        topic: The picture, if there are several. In a KITTI folder it is a subfolder.

    Returns:
        The pictures, which are read as they are iterated over.

    Raises:
        InputError: The recording cannot be read, has no pictures, or needs a choice, which the message lists.
        MissingToolError: This kind of recording needs an extra.
    """
    path = Path(path)
    match _kind(path):
        case "bag":
            return _bags().read_pictures(path, topic)
        case "kitti":
            return kitti.read_pictures(path, topic)
        case "tum":
            return tum.read_pictures(path, topic)
    _refuse_topics(path, topic)
    return video.read_pictures(path)


def _kind(path: Path) -> str:
    kind = kind_of(path)
    if kind != "camera" and not os.path.exists(path):  # noqa: PTH110  # it never raises
        raise InputError(f"cannot read {path}: there is no such file or folder; check the path")
    if kind is None:
        raise InputError(f"{path} is not a bag, a video, or a TUM or KITTI folder; name a recording")
    return kind


def _bags() -> ModuleType:
    require("rosbags.rosbag2", "bags", "reading a bag")
    from . import bag_source

    return bag_source


def _refuse_topics(path: Path, *topics: str | None) -> None:
    if any(topic not in (None, "none") for topic in topics):
        raise InputError(f"{path} is a video, which has no topics; leave out the option that names one")
