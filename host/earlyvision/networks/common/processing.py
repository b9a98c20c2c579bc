"""Takes a feed through a device, for the command line and for Python alike."""

import logging
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from earlyvision_hdl.spec.errors import InputError

from ...choices import Link
from ...devices.opening import Device, opened
from ...files.overlap import read_ahead
from ...geometry.metric import MIN_CONFIDENCE, Cloud
from ...recordings.frames import DepthFrame
from ...sinks.viewer import Viewer
from .call import AnswerT
from .feed import Entry, Feed, InputsT
from .live import Numbered, newest_answers
from .sequence import Task, solve_all

log = logging.getLogger(__name__)


class Scene(Protocol):
    """A frame's inputs, with what is known of where they lie in space."""

    @property
    def metric(self) -> bool:
        """Whether the result gives a cloud."""

    @property
    def recorded(self) -> DepthFrame | None: ...

    def cloud(self, result: Any, min_confidence: float) -> Cloud: ...

    def panels(self, result: Any) -> dict[str, Any]:
        """The arguments of `Viewer.show`, but for the cloud and the time."""


SceneT = TypeVar("SceneT", bound=Scene)


@dataclass(frozen=True, eq=False)
class Processed(Generic[AnswerT]):
    """A frame's result, as `surface_from`, `stereo_from` and `flow_from` give it."""

    name: str
    """The name that the command would give the frame's files."""
    stamp: int | None
    """When the frame was taken, in nanoseconds, if that is known."""
    result: AnswerT
    """A `Surface`, a `Stereo` or a `Flow`."""
    _scene: Scene = field(repr=False)

    @property
    def recorded(self) -> DepthFrame:
        """The recording's depth frame, which `write_bag` takes."""
        if self._scene.recorded is None:
            raise InputError(f"{self.name} is not a depth frame of a recording")
        return self._scene.recorded

    def cloud(self, min_confidence: float = MIN_CONFIDENCE) -> Cloud:
        """Return the result as coloured points in metres, without voids or unsure pixels."""
        return self._scene.cloud(self.result, min_confidence)

    def show(self, viewer: Viewer, min_confidence: float = MIN_CONFIDENCE) -> None:
        """Add the inputs, the result, its lines and confidence, and any cloud to a viewer."""
        cloud = self.cloud(min_confidence) if self._scene.metric else None
        viewer.show(**self._scene.panels(self.result), cloud=cloud, seconds=viewer.elapsed(self.stamp))


Reading = tuple[Entry[Any], Any]
"""A frame with its inputs, or with the `InputError` that says why they cannot be read."""


class Solved(NamedTuple):
    entry: Entry[Any]
    inputs: Any
    answer: Any
    """The result, or the `InputError` that says why there is none."""


def solve_feed(
    feed: Feed[InputsT], pose: Callable[[Entry[InputsT], InputsT], Task[AnswerT]], device: Device
) -> Generator[Solved, None, None]:
    """Yield the frames in order. Those of a camera that would have to wait are left out."""

    def read(entry: Entry[InputsT]) -> Reading:
        try:
            return entry, entry.read()
        except InputError as error:
            return entry, error

    def solve(readings: Iterable[Numbered[Reading]]) -> Generator[Numbered[Solved], None, None]:
        pending: dict[int, Reading] = {}

        def posed(numbered: Numbered[Reading]) -> Task[AnswerT]:
            entry, inputs = pending[numbered[0]] = numbered[1]
            if isinstance(inputs, InputError):
                raise inputs
            return pose(entry, inputs)

        with closing(solve_all(((each[0], each) for each in readings), posed, device)) as solved:
            for number, answer in solved:
                yield number, Solved(*pending.pop(number), answer)

    if feed.recording and feed.recording.live:
        with closing(newest_answers(map(read, feed.entries()), solve, copy=False)) as newest:
            yield from filter(None, newest)
    else:
        with read_ahead(feed.entries(), read) as readings, closing(solve(enumerate(readings))) as solved:
            yield from (each for _, each in solved)


def fault(entry: Entry[Any], error: InputError) -> str:
    """The line that reports a frame with no result. A recording's own faults name their place."""
    reason = " ".join(str(error).splitlines())
    return f"skipped {entry.label}: {reason}" if entry.name else reason


def process(
    feed: Feed[SceneT],
    pose: Callable[[SceneT], Task[AnswerT]],
    engine: str,
    device: str | Device,
    board: str,
    link: Link,
) -> Generator[Processed[AnswerT], None, None]:
    """Run `solve_feed` for the Python API, where a sequence's unusable frame logs a warning."""
    with (
        opened(device, engine, board=board, link=link, progress=False) as ready,
        closing(solve_feed(feed, lambda _, scene: pose(scene), ready)) as solved,
    ):
        for entry, scene, answer in solved:
            if not isinstance(answer, InputError):
                yield Processed(entry.name, entry.stamp, answer, scene)
            elif feed.many:
                log.warning("%s", fault(entry, answer))
            else:
                raise answer
