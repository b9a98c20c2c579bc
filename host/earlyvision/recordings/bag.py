"""The topics and messages of a ROS 1 or ROS 2 bag, whether it is whole or not."""

import re
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from earlyvision_hdl.spec.errors import InputError

from . import salvage
from .salvage import Entry

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CLOUD, CAMERA_INFO = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@cache
def message_types(ros1: bool) -> Typestore:
    """Return the standard messages. No release has changed those used here, so a bag need not define them."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for name in TRANSFORMS:
        if name not in store.fielddefs:
            store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store


@dataclass(frozen=True)
class Message:
    """A decoded message, or the reason why it could not be decoded, with its times in nanoseconds."""

    content: Any
    logged: int
    stamp: int

    def unwrap(self) -> Any:
        if isinstance(self.content, InputError):
            raise self.content
        return self.content


def nanoseconds(header: Any) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec


class Bag:
    """A bag's list of topics. It holds no file open, so any thread may read its messages.

    rosbags and the decoders beneath it raise errors of many types for a damaged file, so all are caught.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ros1 = not path.is_dir() and path.suffix.lower() not in (".mcap", ".db3")
        self.connections: dict[str, Connection] = {}
        self.counts = Counter[str]()
        self.fault: str | None = None
        """What is wrong with the bag, if anything has been found to be."""
        self._parts: list[tuple[Path, bool]] = []
        """Each folder or file to read, and whether its index can be used."""
        self._first: dict[str, Any] = {}
        if not path.is_dir():
            self._add(path)
        elif any(map(salvage.has_journal, self.files)) or self._add_indexed(path):
            self.fault = f"{path} was not closed properly, or its metadata.yaml does not match its files"
            for file in self.files:
                self._add(file)
        if self.fault and not self.connections:
            raise InputError(f"{self.fault}, and no message in it can be read; check the file")
        self.realsense = any(topic.startswith("/device_0/sensor_") for topic in self.connections)

    @property
    def files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        files = [file for file in self.path.iterdir() if file.suffix in (".mcap", ".db3")]
        return sorted(files, key=lambda file: [*map(int, re.findall(r"[0-9]+", file.stem))])

    def _reader(self, path: Path) -> rosbag1.Reader | rosbag2.Reader:
        return rosbag1.Reader(path) if self.ros1 else rosbag2.Reader(path)

    def _add_indexed(self, path: Path) -> str | None:
        """List the topics in an index, or return the reason why they cannot be."""
        try:
            with self._reader(path) as reader:
                connections = [connection for connection in reader.connections if connection.msgcount]
        except PermissionError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except Exception as error:
            return _reason(error)
        for connection in connections:
            self.connections.setdefault(connection.topic, connection)
            self.counts[connection.topic] += connection.msgcount
        self._parts.append((path, True))
        return None

    def _add(self, file: Path) -> None:
        reason = "its journal was left open" if salvage.has_journal(file) else self._add_indexed(file)
        if reason:
            self.fault = f"{file} is truncated or damaged ({reason})"
            self._parts.append((file, False))
            for connection, _, _ in self._scan(file):
                self.connections.setdefault(connection.topic, connection)
                self.counts[connection.topic] += 1

    def _scan(self, file: Path) -> Iterator[Entry]:
        try:
            yield from salvage.scan(file)
        except Exception:  # `fault` already names the file
            return

    def topics(self, *types: str) -> list[str]:
        return sorted(topic for topic, connection in self.connections.items() if connection.msgtype in types)

    def entries(self, topics: Collection[str]) -> Generator[Entry, None, None]:
        """Give the undecoded messages of `topics`, in the order in which they were logged."""
        for path, indexed in self._parts if topics else []:
            for connection, time, data in self._indexed(path, topics) if indexed else self._scan(path):
                if connection.topic in topics:
                    packed = not indexed and not self.ros1 and data.startswith(_ZSTD_MAGIC)
                    yield connection, time, salvage.zstd.decompress(data) if packed else data

    def _indexed(self, path: Path, topics: Collection[str]) -> Iterator[Entry]:
        try:
            with self._reader(path) as reader:
                if wanted := [connection for connection in reader.connections if connection.topic in topics]:
                    yield from reader.messages(wanted)
        except Exception as error:
            self.fault = f"{path} is truncated or damaged ({_reason(error)})"

    def messages(self, *topics: str) -> Generator[Message, None, None]:
        """Give the messages of `topics`. One with no stamp takes the time at which it was logged."""
        stamp = 0
        for connection, logged, data in self.entries(topics):
            content = self._decode(connection, data)
            if not isinstance(content, InputError):
                stamp = (nanoseconds(content.header) if hasattr(content, "header") else 0) or logged
            yield Message(content, logged, stamp)

    def first(self, topic: str) -> Any:
        """Return the first message of a topic that can be decoded, or `None`."""
        if topic not in self._first:
            with closing(self.messages(topic)) as messages:
                sound = (each.content for each in messages if not isinstance(each.content, InputError))
                self._first[topic] = next(sound, None)
        return self._first[topic]

    def _decode(self, connection: Connection, data: bytes) -> Any:
        store = message_types(self.ros1)
        decode = store.deserialize_ros1 if self.ros1 else store.deserialize_cdr
        # Since version 2.48, librealsense adds four bytes to each image.
        for payload in (data, memoryview(data)[:-4]) if self.realsense else (data,):
            try:
                return decode(payload, connection.msgtype)
            except (SerdeError, AssertionError, ValueError, IndexError):
                continue
        return InputError(f"a message on {connection.topic} is damaged")


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split()).rstrip(".")
    return "its index is missing" if re.search("index|end magic", text) else text or type(error).__name__
