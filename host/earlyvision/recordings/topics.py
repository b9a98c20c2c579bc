"""Finds which of a bag's topics hold the depth, the pictures and their camera info."""

import re
from collections.abc import Sequence

from earlyvision_hdl.spec.errors import InputError

from .bag import CAMERA_INFO, CLOUD, COMPRESSED, IMAGE, Bag
from .decoding import encoding

_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_NOT_DEPTH = re.compile(r"infra|thermal|confidence|amplitude|intensity|(^|[/_])ir([/_0-9]|$)", re.IGNORECASE)
_SIDES = [("left", "right"), ("Left", "Right"), ("cam0", "cam1"), ("infra1", "infra2")]
_SIDES += [("Infrared_1", "Infrared_2"), ("Fisheye_1", "Fisheye_2"), ("fisheye1", "fisheye2")]


def raw_name(topic: str) -> str:
    """Return the topic that image_transport made a compressed one from."""
    return _TRANSPORT.sub("", topic)


class Topics:
    """A bag's topics, sorted by what they hold."""

    def __init__(self, bag: Bag) -> None:
        self.bag = bag
        self.images = [topic for topic in bag.topics(IMAGE, COMPRESSED) if bag.first(topic) is not None]
        self.clouds = bag.topics(CLOUD)
        # A compressed copy of a raw topic is no further choice.
        distinct = [
            each for each in self.images if raw_name(each) == each or raw_name(each) not in self.images
        ]
        self.depths = [topic for topic in distinct if self._is_depth(topic)]
        self.pictures = [topic for topic in distinct if topic not in self.depths]

    def _is_depth(self, topic: str) -> bool:
        name = encoding(self.bag.first(topic))
        if "jpeg" in name or "jpg" in name or _NOT_DEPTH.search(topic):
            return False
        if name.startswith(("16uc1", "32fc1", "64fc1", "z16")) or "compresseddepth" in name:
            return True
        coloured = re.search("rgb|colou?r", topic.lower().rpartition("depth")[2]) and name == "png"
        return "depth" in topic.lower() and name.startswith(("mono16", "png")) and not coloured

    def choose(
        self, asked: str | None, likely: Sequence[str], what: str, option: str, others: Sequence[str] = ()
    ) -> str:
        """Return the topic that was asked for, which may be any image or in `others`, or the likely one."""
        path, usable = self.bag.path, [*self.images, *others]
        if asked is not None:
            for topic in usable:
                if topic.strip("/") == asked.strip("/"):
                    return topic
            problem = f"{path} has no {what} on {asked}"
        elif len(likely) == 1:
            return likely[0]
        elif likely:
            raise InputError(f"{path} has {what} on {self._list(likely)}; choose one with {option}")
        else:
            problem = f"{path} has no topic that looks like {what}"
        problem += f", and {self.bag.fault}" if self.bag.fault else ""
        if usable:
            raise InputError(f"{problem}; choose from {self._list(usable)} with {option}")
        raise InputError(f"{problem}; its topics are: {', '.join(sorted(self.bag.connections)) or 'none'}")

    def _list(self, topics: Sequence[str]) -> str:
        return ", ".join(f"{topic} ({self.bag.counts[topic]} messages)" for topic in topics)

    def guides(self, depth: str) -> list[str]:
        """Return the pictures that could guide a depth topic. Colour is preferred to infrared."""
        pictures = [topic for topic in self.pictures if topic != depth]
        return [topic for topic in pictures if not _NOT_DEPTH.search(topic)] or pictures

    def right_of(self, left: str) -> list[str]:
        names = {left.replace(one, other) for one, other in _SIDES if one in left}
        return [topic for topic in self.images if topic in names]

    def camera_info(self, topic: str) -> str | None:
        """Return the camera info in the image's namespace, or else one that names the image's axes."""
        infos = [info for info in self.bag.topics(CAMERA_INFO) if self.bag.first(info) is not None]
        base = raw_name(topic)
        parent = base.rpartition("/")[0]
        usual = [f"{base}/camera_info", f"{parent}/camera_info", "camera_info" if not parent else ""]
        usual += [f"{parent.removesuffix('/image')}/info/camera_info"]
        if found := [name for name in usual if name in infos]:
            return found[0]
        axes = "" if self.bag.realsense else self.bag.first(topic).header.frame_id
        infos = [info for info in infos if axes and self.bag.first(info).header.frame_id == axes]
        return max(infos, key=lambda info: len({*info.split("/")} & {*topic.split("/")}), default=None)
