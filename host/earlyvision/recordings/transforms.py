"""Finds the rigid transform between two of a bag's coordinate frames."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bag import TRANSFORMS, Bag, nanoseconds


def _matrix(transform: Any) -> NDArray:
    rotation, shift = transform.rotation, transform.translation
    quaternion = np.array([rotation.x, rotation.y, rotation.z, rotation.w])
    x, y, z, w = quaternion / (np.linalg.norm(quaternion) or 1)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


class Link:
    """The transform that takes points from the axes of one topic to those of another.

    Attributes:
        fixed: The transform, or its first value if it moves. It is `None` if the bag does not give it.
    """

    def __init__(self, bag: Bag, source: str, target: str) -> None:
        self._bag = bag
        self._edges: dict[str, tuple[str, Any]] = {}
        """Each frame's parent, and its pose there."""
        self._moving: list[str] = []
        self.fixed: NDArray | None
        if bag.realsense:
            self.fixed = self._from_realsense(source, target)
            return
        self._ends = [bag.first(topic).header.frame_id.lstrip("/") for topic in (source, target)]
        static = [topic for topic in bag.topics(*TRANSFORMS) if topic.endswith("_static")]
        self._edges = {child: edge for _, child, edge in self._updates(static)}
        self.fixed = self._solve(self._edges)
        if self.fixed is None:
            self._moving = [topic for topic in bag.topics(*TRANSFORMS) if topic not in static]
            with closing(self._updates(self._moving)) as updates:
                for _, child, edge in updates:
                    if self._edges.setdefault(child, edge) is edge:
                        self.fixed = self._solve(self._edges)
                    if self.fixed is not None:
                        break

    def _from_realsense(self, *topics: str) -> NDArray | None:
        """Each stream has a transform from its group's reference to itself, which is the opposite of tf's."""
        known = self._bag.topics("geometry_msgs/msg/Transform")
        for group in sorted({name.rpartition("/")[2] for name in known}):
            names = [f"{topic.removesuffix('/image/data')}/tf/{group}" for topic in topics]
            if all(name in known and self._bag.first(name) is not None for name in names):
                source, target = (_matrix(self._bag.first(name)) for name in names)
                return target @ np.linalg.inv(source)
        return None

    def _updates(self, topics: list[str]) -> Generator[tuple[int, str, tuple[str, Any]], None, None]:
        for message in self._bag.messages(*topics):
            for each in getattr(message.content, "transforms", []):
                edge = each.header.frame_id.lstrip("/"), each.transform
                yield nanoseconds(each.header), each.child_frame_id.lstrip("/"), edge

    def _solve(self, edges: dict[str, tuple[str, Any]]) -> NDArray | None:
        chains = []
        for name in self._ends:
            poses = {name: np.eye(4)}
            while name in edges and edges[name][0] not in poses:
                parent, transform = edges[name]
                poses[parent], name = _matrix(transform) @ poses[name], parent
            chains.append(poses)
        source, target = chains
        return next((np.linalg.inv(target[name]) @ source[name] for name in source if name in target), None)

    def follow(self) -> Generator[Any, int, None]:
        """Once started, answer each stamp that is sent with the latest transform at that time."""
        edges, matrix = dict(self._edges), self.fixed
        stamp = yield None
        for time, child, edge in self._updates(self._moving if matrix is not None else []):
            while time > stamp:
                solved = self._solve(edges)
                stamp = yield (matrix if solved is None else solved)
            edges[child] = edge
        last = self._solve(edges) if self._moving else None
        while True:
            yield matrix if last is None else last
