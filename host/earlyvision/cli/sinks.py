"""Sends each frame's result to its files, and to the viewer, video and bag that a command asks for."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.metric import MIN_CONFIDENCE
from ..networks.common.feed import Entry, Feed
from ..networks.common.processing import Processed
from ..recordings.sink import WriteFrame, write_bag
from ..sinks.ply import encode_ply
from ..sinks.video import VideoWriter
from ..sinks.viewer import Viewer
from .destinations import Destinations
from .frames import Done, Frame


@dataclass(frozen=True)
class Sinks:
    min_confidence: float
    viewer: Viewer | None
    video: VideoWriter | None
    bag: WriteFrame | None

    def files(self, frame: Frame, scene: Any, done: Done) -> dict[Path, bytes]:
        """Encode a frame's files, and add its plot to any video. Call it in the frames' order."""
        files = dict(done.files())
        if frame.cloud:
            files[frame.cloud] = encode_ply(scene.cloud(done.whole, self.min_confidence))
        if self.video:
            self.video.write(files.pop(frame.pictures["plot"]))
        return files

    def send(self, entry: Entry[Any], scene: Any, done: Done) -> None:
        """Feed the viewer and the bag, from the thread that opened them."""
        processed = Processed(entry.name, entry.stamp, done.whole, scene)
        if self.viewer:
            processed.show(self.viewer, self.min_confidence)
        if self.bag:
            self.bag(processed.recorded, np.where(done.whole.filled, done.whole.depth, 0))


@contextmanager
def open_sinks(arguments: Namespace, feed: Feed[Any], places: Destinations) -> Iterator[Sinks]:
    with ExitStack() as stack:
        viewer = video = bag = None
        if places.bag and feed.recording:
            bag = stack.enter_context(write_bag(places.bag, feed.recording))
        if places.video:
            video = stack.enter_context(VideoWriter(places.video))
        if arguments.view or arguments.record:
            viewer = stack.enter_context(Viewer(view=arguments.view, record=arguments.record))
        least = arguments.min_confidence
        yield Sinks(MIN_CONFIDENCE if least is None else least, viewer, video, bag)
