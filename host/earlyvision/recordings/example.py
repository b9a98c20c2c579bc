"""Makes a bag of generated frames, for the manual's examples and measurements."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rosbags import rosbag1, rosbag2

from .bag import message_types

_INTERVAL_NANOSECONDS = 33_333_333


def write_rgbd_bag(
    path: str | os.PathLike[str], frames: Iterable[tuple[NDArray, NDArray]], matrix: ArrayLike
) -> None:
    """Save pairs of depth in millimetres and a registered 8-bit picture, from a camera with this matrix.

    A path that ends in .bag gives a ROS 1 bag. Any other is a ROS 2 folder, in MCAP if its name has "mcap".
    """
    path, k = Path(path), np.asarray(matrix, np.float64)
    ros1 = path.suffix == ".bag"
    store = message_types(ros1)
    plugin = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    writer: Any = rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    connections: dict[str, Any] = {}

    def new(name: str, *fields: object) -> Any:
        kind: Any = store.types[name.replace("/", "/msg/")]
        return kind(*fields)

    def write(topic: str, time: int, name: str, *fields: object) -> None:
        stamp = new("builtin_interfaces/Time", *divmod(time, 10**9))
        message = new(name, new("std_msgs/Header", *[0] * ros1, stamp, "camera"), *fields)
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
        writer.write(connections[topic], time, serialize(message, message.__msgtype__))

    lens = "plumb_bob", np.zeros(5), k.ravel(), np.eye(3).ravel(), np.column_stack([k, np.zeros(3)]).ravel()
    whole = 0, 0, new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    with writer:
        for number, (depth, picture) in enumerate(frames, 1):
            time, size = number * _INTERVAL_NANOSECONDS, depth.shape
            streams = ("depth", depth, "16UC1"), ("rgb", picture, "rgb8" if picture.ndim == 3 else "mono8")
            for name, pixels, encoding in streams:
                data = pixels[0].nbytes, np.frombuffer(pixels.tobytes(), np.uint8)
                write(f"/camera/{name}/camera_info", time, "sensor_msgs/CameraInfo", *size, *lens, *whole)
                write(f"/camera/{name}/image", time, "sensor_msgs/Image", *size, encoding, 0, *data)
