"""Reads a bag as depth frames, stereo pairs or pictures."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ..geometry.calibration import Calibration
from ..geometry.camera import Camera
from ..geometry.projection import project_scan, register_colour
from .bag import Bag, Message
from .cameras import camera_of, resized, same_view, stated_rig
from .decoding import decode_cloud, decode_image
from .frames import NO_GUIDE, DepthFrame, PictureFrame, Recording, StereoFrame, attempt
from .pairing import pair_by_time
from .topics import Topics
from .transforms import Link

log = logging.getLogger(__name__)

FrameT = TypeVar("FrameT")

_STEREO_REACH = 0.45
"""Two pictures are a pair if they are within this many frame intervals."""


class _Source:
    def __init__(self, path: Path) -> None:
        self.bag = Bag(path)
        self.topics = Topics(self.bag)

    def info(self, topic: str) -> Any:
        name = self.topics.camera_info(topic)
        return None if name is None else self.bag.first(name)

    def camera(self, topic: str) -> Camera | None:
        info = self.info(topic)
        if info is None:
            return None
        try:
            height, width = decode_image(self.bag.first(topic)).shape[:2]
        except InputError:
            height, width = info.height, info.width
        return camera_of(info, topic, (width, height))

    def rig(self, left: str, right: str) -> Calibration | None:
        one, other = self.camera(left), self.camera(right)
        if one is None or other is None:
            return None
        if stated := stated_rig([one, other], [self.info(left), self.info(right)], [left, right]):
            return stated
        transform = Link(self.bag, left, right).fixed
        return None if transform is None or not transform[:3, 3].any() else Calibration(one, other, transform)

    def frames(
        self, make: Callable[..., FrameT], topic: str, other: str | None = None, reach: float = 0.6
    ) -> Generator[FrameT | InputError, None, None]:
        """Call `make` with each frame's name, its message, and the message of `other` that is nearest."""
        bag = self.bag
        # Each sensor of a RealSense may have its own clock.
        time = attrgetter("logged" if bag.realsense else "stamp")
        with closing(bag.messages(topic)) as own, closing(bag.messages(*filter(None, [other]))) as others:
            pairs: Iterator[tuple[Message, Message | None]] = (
                pair_by_time(own, others, time, reach) if other else ((each, None) for each in own)
            )
            for number, pair in enumerate(pairs):
                yield attempt(f"{number:06d}", make, *pair)
        if bag.fault:
            yield InputError(f"{bag.fault}; the whole frames before the fault were read")


def read_pictures(path: Path, topic: str | None) -> Recording[PictureFrame]:
    source = _Source(path)
    chosen = source.topics.choose(topic, source.topics.pictures, "pictures", "--topic")
    camera = source.camera(chosen)

    def make(name: str, message: Message, _: None) -> PictureFrame:
        return PictureFrame(name, message.stamp, decode_image(message.unwrap()), camera)

    return Recording(
        path, lambda: source.frames(make, chosen), source.bag.counts[chosen], {"picture": chosen}
    )


def read_stereo(path: Path, topic: str | None, right_topic: str | None) -> Recording[StereoFrame]:
    source = _Source(path)
    topics = source.topics
    pictures = [each for each in topics.pictures if each.strip("/") != (right_topic or "").strip("/")]
    lefts = (
        [each for each in topics.pictures if {*topics.right_of(each)} - {*pictures}] if right_topic else []
    )
    lefts = lefts or [each for each in pictures if topics.right_of(each)] or pictures
    left = topics.choose(topic, lefts, "left pictures", "--topic")
    rights = topics.right_of(left) or [each for each in topics.pictures if each != left]
    right = topics.choose(right_topic, rights, "right pictures", "--right-topic")
    if left == right:
        raise InputError(f"{left} cannot be both pictures of a pair; choose another with --right-topic")
    calibration = source.rig(left, right)

    def make(name: str, message: Message, partner: Message | None) -> StereoFrame:
        if partner is None:
            raise InputError(f"no picture on {right} has its time")
        pair = decode_image(message.unwrap()), decode_image(partner.unwrap())
        return StereoFrame(name, message.stamp, *pair, calibration)

    return Recording(
        path,
        lambda: source.frames(make, left, right, _STEREO_REACH),
        source.bag.counts[left],
        {"left": left, "right": right},
    )


def read_depth(path: Path, topic: str | None, guide_topic: str | None) -> Recording[DepthFrame]:
    source = _Source(path)
    topics = source.topics
    depth = topics.choose(topic, topics.depths or topics.clouds, "depth", "--topic", topics.clouds)
    guided = guide_topic != NO_GUIDE
    guide, asked, likely = None, guide_topic if guided else None, topics.guides(depth)
    if depth in topics.clouds:
        if not guided or not topics.images:
            raise InputError(
                f"the cloud on {depth} needs a camera to be projected into; record a picture and its "
                "camera info, and name the picture with --guide-topic"
            )
        return _read_cloud(source, depth, topics.choose(asked, likely, "pictures", "--guide-topic"))
    if guided and (asked or likely):
        guide = topics.choose(asked, likely, "pictures", f"--guide-topic, or give it `{NO_GUIDE}`")
    return _read_images(source, depth, guide, insist=asked is not None)


def _read_cloud(source: _Source, cloud: str, guide: str) -> Recording[DepthFrame]:
    bag, camera = source.bag, source.camera(guide)
    if camera is None:
        raise InputError(f"{bag.path} has no camera info for {guide}, so {cloud} cannot be projected into it")
    if bag.first(cloud) is None:
        raise InputError(f"every message on {cloud} in {bag.path} is damaged")
    link = Link(bag, cloud, guide)
    if link.fixed is None:
        raise InputError(
            f"{bag.path} has no transform from {cloud} to {guide}; record /tf and /tf_static too"
        )

    def make(name: str, message: Message, partner: Message | None, transform: NDArray) -> DepthFrame:
        depth = project_scan(decode_cloud(message.unwrap()), camera, transform)
        picture = _guide(name, partner)
        picture = None if picture is None else resized(picture, depth.shape)
        return DepthFrame(name, message.stamp, depth, 1.0, picture, camera, message.logged, projected=True)

    return _recording(source, make, cloud, guide, link)


def _read_images(source: _Source, topic: str, guide: str | None, insist: bool) -> Recording[DepthFrame]:
    bag, camera = source.bag, source.camera(topic)
    colour, link = source.camera(guide) if guide else None, Link(bag, topic, guide) if guide else None
    if link and camera and colour:
        still = link.fixed is None or np.allclose(link.fixed, np.eye(4), atol=1e-6)
        if still and same_view(camera, colour):
            link = None
    elif link and (link.fixed is None or np.allclose(link.fixed, np.eye(4), atol=1e-6)):
        link = None  # Nothing says that the views differ.
    if link and (link.fixed is None or not camera or not colour):
        lack = "transform between them" if link.fixed is None else "camera info for one of them"
        problem = f"{guide} is not registered to {topic}, and {bag.path} has no {lack}"
        if insist:
            raise InputError(f"{problem}; record that too, or give --guide-topic {NO_GUIDE}")
        log.warning("%s, so there is no guide", problem)
        guide = link = None
    integer_unit = _integer_unit(bag, topic)

    def make(name: str, message: Message, partner: Message | None, transform: NDArray | None) -> DepthFrame:
        depth = decode_image(message.unwrap())
        if depth.ndim != 2 or depth.dtype.itemsize == 1:
            raise InputError(f"{topic} holds pictures, and not depth; choose another with --topic")
        unit = 1.0 if depth.dtype.kind == "f" else integer_unit
        picture, seen = _guide(name, partner) if guide else None, None
        if picture is not None and transform is not None and camera and colour:
            metres = np.where(np.isfinite(depth), depth, 0).astype(np.float32) * unit
            picture, seen = register_colour(picture, colour, metres, camera, transform)
        elif picture is not None:
            picture = resized(picture, depth.shape)
        return DepthFrame(name, message.stamp, depth, unit, picture, camera, message.logged, seen)

    return _recording(source, make, topic, guide, link)


def _recording(
    source: _Source, make: Callable[..., DepthFrame], topic: str, guide: str | None, link: Link | None
) -> Recording[DepthFrame]:
    def read() -> Generator[DepthFrame | InputError, None, None]:
        transforms = link.follow() if link else None

        def placed(name: str, message: Message, partner: Message | None) -> DepthFrame:
            return make(name, message, partner, transforms.send(message.stamp) if transforms else None)

        if transforms:
            next(transforms)
        # A RealSense's sensors start at different times, and its own player pairs them as loosely.
        yield from source.frames(placed, topic, guide, 1.0 if source.bag.realsense else 0.6)

    streams = {"depth": topic} | ({"guide": guide} if guide else {})
    return Recording(source.bag.path, read, source.bag.counts[topic], streams)


def _guide(name: str, message: Message | None) -> NDArray | None:
    try:
        if message is None:
            raise InputError("no picture has its time")
        return decode_image(message.unwrap())
    except InputError as error:
        log.warning("frame %s has no guide: %s", name, error)
        return None


def _integer_unit(bag: Bag, topic: str) -> float:
    """Return the metres in a unit of integer depth. ROS prescribes millimetres, and a RealSense states it."""
    option = "/".join([*topic.split("/")[:3], "option/Depth Units/value"])
    stated = bag.first(option) if option in bag.connections else None
    return float(f"{stated.data:.7g}") if stated is not None and stated.data > 0 else 0.001
