"""A ROS 2 node that fills the depth images on `depth` and publishes them on `depth_filled`.

    python examples/ros2_node.py --ros-args -r depth:=/camera/depth/image_rect_raw -p device:=/dev/ttyUSB0

Frames that arrive while the device is busy are dropped, so the output does not fall behind the camera.

The project's tests run this whole file on the model, with stand-ins for rclpy, cv_bridge and sensor_msgs.
It has not been run under ROS 2 itself, or with a camera or a board.
"""

from collections import deque
from collections.abc import Iterator

import rclpy
from cv_bridge import CvBridge
from numpy.typing import NDArray
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

import earlyvision


def main() -> None:
    rclpy.init()
    node, bridge = rclpy.create_node("earlyvision_surface"), CvBridge()
    device = node.declare_parameter("device", "model").value
    publisher = node.create_publisher(Image, "depth_filled", 1)
    arrived: deque[Image] = deque()
    node.create_subscription(Image, "depth", arrived.append, qos_profile_sensor_data)
    headers = deque()  # There is one result for each frame, in order, so each takes the oldest header.

    def frames() -> Iterator[NDArray]:
        while rclpy.ok():
            try:
                rclpy.spin_once(node, timeout_sec=0.1)
            except ExternalShutdownException:
                return
            while arrived:
                message = arrived.popleft()
                headers.append(message.header)
                yield bridge.imgmsg_to_cv2(message)

    try:
        for result in earlyvision.surface_sequence(frames(), device=device, kind="depth", drop_frames=True):
            header = headers.popleft()
            if result is not None:
                message = bridge.cv2_to_imgmsg(result.depth)
                message.header = header
                publisher.publish(message)
    except KeyboardInterrupt:
        pass
    finally:
        rclpy.try_shutdown()
        node.destroy_node()


if __name__ == "__main__":
    main()
