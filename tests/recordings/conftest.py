"""Generates small bags of every kind."""

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2

from earlyvision.recordings.bag import message_types


class Maker:
    """Collects messages, and saves them as a bag. Times are in milliseconds after `START`."""

    START = 1_700_000_000 * 10**9

    def __init__(self, folder, kind):
        self.kind, self.ros1, self.entries = kind, kind == "bag", []
        self.path = folder / ("in.bag" if self.ros1 else "in")
        self.store = message_types(self.ros1)

    def new(self, name, /, *fields, **named):
        return self.store.types[name.replace("/", "/msg/")](*fields, **named)

    def header(self, time, axes):
        stamp = self.new("builtin_interfaces/Time", *divmod(self.START + time * 10**6, 10**9))
        return self.new("std_msgs/Header", *[0] * self.ros1, stamp, axes)

    def add(self, topic, time, message):
        self.entries.append((topic, self.START + time * 10**6 + 500, message))

    def image(self, topic, time, pixels, encoding, axes="camera"):
        fields = *pixels.shape[:2], encoding, 0, pixels[0].nbytes, np.frombuffer(pixels.tobytes(), np.uint8)
        self.add(topic, time, self.new("sensor_msgs/Image", self.header(time, axes), *fields))

    def info(self, topic, axes="camera", baseline=0.0, size=(40, 30)):
        k = np.array([[50.0, 0, 20], [0, 50, 15], [0, 0, 1]])
        p = np.column_stack([k, [-50 * baseline, 0, 0]])
        roi = self.new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = *size[::-1], "plumb_bob", np.zeros(5), k.ravel(), np.eye(3).ravel(), p.ravel(), 0, 0, roi
        self.add(topic, 0, self.new("sensor_msgs/CameraInfo", self.header(0, axes), *fields))

    def pose(self, shift, turn=(0, 0, 0, 1)):
        parts = self.new("geometry_msgs/Vector3", *shift), self.new("geometry_msgs/Quaternion", *turn)
        return self.new("geometry_msgs/Transform", *parts)

    def transform(self, parent, child, *pose, topic="/tf_static", time=0):
        stamped = self.new(
            "geometry_msgs/TransformStamped", self.header(time, parent), child, self.pose(*pose)
        )
        self.add(topic, time, self.new("tf2_msgs/TFMessage", [stamped]))

    def rgbd(self, count, shape=(30, 40)):
        """Add registered streams, where each picture is filled with its number. Return the depths."""
        depths = np.random.default_rng(1).integers(500, 4000, (count, *shape), np.uint16)
        self.info("/depth/camera_info", size=shape[::-1])
        self.info("/rgb/camera_info", size=shape[::-1])
        for number, depth in enumerate(depths):
            self.image("/rgb/image", 33 * number + 5, np.full((*shape, 3), number % 256, np.uint8), "rgb8")
            self.image("/depth/image", 33 * number + 9, depth, "16UC1")
        return depths

    def save(self, compressed=False):
        if self.ros1:
            writer = rosbag1.Writer(self.path)
            writer.chunk_threshold = 20_000
            if compressed:
                writer.set_compression(writer.CompressionFormat.LZ4)
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if self.kind == "mcap" else "SQLITE3"]
            writer = rosbag2.Writer(self.path, version=8, storage_plugin=plugin)
            if compressed:
                mode = rosbag2.CompressionMode["STORAGE" if self.kind == "mcap" else "MESSAGE"]
                writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        encode, connections = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr, {}
        with writer:
            for topic, time, message in sorted(self.entries, key=lambda entry: entry[1]):
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, message.__msgtype__, typestore=self.store
                    )
                writer.write(connections[topic], time, encode(message, message.__msgtype__))
        self.file = self.path if self.ros1 else self.path / f"in.{self.kind}"
        return self.path


@pytest.fixture(params=["bag", "db3", "mcap"])
def any_bag(request, tmp_path):
    return Maker(tmp_path, request.param)


@pytest.fixture
def make_bag(tmp_path_factory):
    return lambda kind="mcap": Maker(tmp_path_factory.mktemp("bag"), kind)
