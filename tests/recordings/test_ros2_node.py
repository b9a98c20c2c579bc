"""The example node, with stand-ins for ROS 2."""

import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np


def test_the_node_publishes_each_result_with_its_own_header(monkeypatch):
    waiting, published, ros = [], [], MagicMock()
    for number in range(1, 6):
        depth = np.full((16, 16), 1000 * number, np.uint16)
        depth[8, 8] = 0
        waiting.append(SimpleNamespace(header=number, pixels=depth))
    node = ros.create_node.return_value
    node.declare_parameter = lambda name, value: SimpleNamespace(value=value)
    node.create_publisher.return_value.publish = published.append

    def spin_once(node, timeout_sec):
        node.create_subscription.call_args.args[2](waiting.pop(0))
        time.sleep(0.01)

    ros.ok, ros.spin_once = lambda: bool(waiting), spin_once
    ros.CvBridge.return_value.imgmsg_to_cv2 = lambda message: message.pixels
    ros.CvBridge.return_value.cv2_to_imgmsg = lambda pixels: SimpleNamespace(pixels=pixels)
    ros.Image = SimpleNamespace
    for name in "rclpy", "rclpy.executors", "rclpy.qos", "cv_bridge", "sensor_msgs", "sensor_msgs.msg":
        monkeypatch.setitem(sys.modules, name, ros)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/ros2_node.py"), run_name="__main__")
    assert published and ros.try_shutdown.called
    for message in published:
        assert message.pixels.dtype == np.uint16 and np.allclose(
            message.pixels, 1000 * message.header, atol=5
        )
