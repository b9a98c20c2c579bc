"""Makes the messages of a filled bag, and merges them in time with those that are copied."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from earlyvision_hdl.spec.errors import InputError

from .bag import CAMERA_INFO, IMAGE, TRANSFORMS, Bag, message_types
from .frames import DepthFrame
from .topics import Topics, raw_name

_ROSBAG2_VERSION: Any = 8
"""The oldest that rosbags writes. Releases before Jazzy cannot read the quality of service in version 9."""


class BagWriter:
    def __init__(self, path: Path, source: Bag, streams: dict[str, str], mcap: bool) -> None:
        self._source, self._types = source, message_types(source.ros1)
        topics, depth, guide = Topics(source), streams["depth"], streams.get("guide")
        camera = guide if guide and depth in topics.clouds else depth
        info = topics.camera_info(camera)
        self._header, self._info = source.first(camera).header, source.first(info) if info else None
        self._topic = raw_name(depth) if camera == depth else f"{_namespace(camera)}/depth/image"
        self._info_topic = f"{_namespace(self._topic)}/camera_info"
        copied = {*source.topics(*TRANSFORMS), *([guide, topics.camera_info(guide)] if guide else [])}
        if source.realsense:
            self._header = replace(self._header, frame_id=_realsense_axes(depth))
            copied = set()
        elif camera == depth and info:
            # The original messages are kept, with whatever changes in them.
            copied, self._info = copied | {info}, None
        self._copies = source.entries({topic for topic in copied if topic})
        self._pending = next(self._copies, None)
        self._connections: dict[str, Connection] = {}
        self._count = 0
        plugin = rosbag2.StoragePlugin.MCAP if mcap else rosbag2.StoragePlugin.SQLITE3
        self._writer: Any = (
            rosbag1.Writer(path)
            if source.ros1
            else rosbag2.Writer(path, version=_ROSBAG2_VERSION, storage_plugin=plugin)
        )
        self._writer.open()
        self._open = True

    def write(self, frame: DepthFrame, depth: NDArray) -> None:
        depth = np.asarray(depth)
        if depth.shape != frame.depth.shape or frame.stamp is None or frame.logged is None:
            raise InputError(f"frame {frame.name} is not this bag's, or its result has another size")
        if frame.depth.dtype == np.uint16 and frame.metres_per_unit == 0.001:
            whole = depth if depth.dtype == np.uint16 else np.rint(np.nan_to_num(depth)).clip(0, 65535)
            name, pixels = "16UC1", np.ascontiguousarray(whole, "<u2")
        else:
            metres = np.where(depth > 0, depth * frame.metres_per_unit, np.nan)
            name, pixels = "32FC1", np.ascontiguousarray(metres, "<f4")
        self._copy_until(frame.logged)
        types: Any = self._types.types
        stamp = types["builtin_interfaces/msg/Time"](*divmod(frame.stamp, 10**9))
        header = replace(self._header, stamp=stamp, **({"seq": self._count} if self._source.ros1 else {}))
        # A RealSense logs from 0, which ROS 1 takes for no time at all.
        logged = max(frame.logged, 1)
        if self._info is not None:
            self._put(
                self._info_topic, CAMERA_INFO, logged, self._standard(replace(self._info, header=header))
            )
        image = types[IMAGE](header, *pixels.shape, name, 0, pixels[0].nbytes, pixels.view(np.uint8).ravel())
        self._put(self._topic, IMAGE, logged, image)
        self._count += 1

    def _standard(self, info: Any) -> Any:
        """A RealSense leaves R and P empty and has its own names for lenses, which ROS tools refuse."""
        if not self._source.realsense:
            return info
        projection = np.column_stack([info.K.reshape(3, 3), np.zeros(3)]).ravel()
        return replace(info, distortion_model="plumb_bob", R=np.eye(3).ravel(), P=projection)

    def _put(self, topic: str, kind: str, logged: int, message: Any) -> None:
        encode = self._types.serialize_ros1 if self._source.ros1 else self._types.serialize_cdr
        self._writer.write(self._connection(topic, kind), logged, encode(message, kind))

    def _connection(self, topic: str, kind: str) -> Connection:
        """A topic keeps its latching or its quality of service, without which /tf_static is not heard."""
        if topic not in self._connections:
            extra: Any = self._source.connections[topic].ext if topic in self._source.connections else None
            names = ["latching"] if self._source.ros1 else ["offered_qos_profiles"]
            options = {name: getattr(extra, name) for name in names if extra}
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._types, **options
            )
        return self._connections[topic]

    def _copy_until(self, time: float) -> None:
        while self._pending is not None and self._pending[1] <= time:
            connection, logged, data = self._pending
            self._writer.write(self._connection(connection.topic, connection.msgtype), logged, data)
            self._pending = next(self._copies, None)

    def finish(self) -> None:
        if not self._count:
            raise InputError("there is no frame to write, so no bag was made")
        self._copy_until(np.inf)
        self._open = False
        self._writer.close()

    def release(self) -> None:
        self._copies.close()
        if self._open:
            with suppress(Exception):  # the bag is being thrown away, for an error that matters more
                self._writer.close()


def _namespace(topic: str) -> str:
    return raw_name(topic).rpartition("/")[0]


def _realsense_axes(topic: str) -> str:
    return f"{topic.split('/')[3].lower()}_optical_frame"
