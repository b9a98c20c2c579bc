"""`earlyvision.stereo_from`: pairs from files and recordings, rectified, and their place in space."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from earlyvision_hdl.spec.errors import InputError

from ...choices import DEFAULT_BOARD, Link
from ...devices.opening import Device
from ...files import read as files
from ...files.listing import is_sequence, listed, partners
from ...fitting.preset import PresetSource, as_preset
from ...geometry.calibration import Calibration, rigid
from ...geometry.camera import Camera
from ...geometry.metric import Cloud, point_cloud
from ...geometry.reading import as_calibration
from ...geometry.rectification import Rectifier
from ...recordings.api import stereo_frames
from ...recordings.cameras import is_rectified_topic
from ...recordings.frames import StereoFrame
from ..common.feed import Feed, Paths, as_paths, file_feed, names_recording, recording_feed
from ..common.processing import Processed, process
from ..common.sequence import Task
from ..common.steady import Steady
from . import api
from .api import Stereo
from .ranges import Request

NO_RIG = "a cloud needs the rig's calibration, and the input has none; give it with --calibration"


@dataclass(frozen=True, eq=False)
class StereoScene:
    """A rectified pair."""

    left: NDArray
    right: NDArray
    rectifier: Rectifier | None = None
    recorded = None

    @property
    def metric(self) -> bool:
        return self.rectifier is not None

    def cloud(self, result: Stereo, min_confidence: float) -> Cloud:
        if self.rectifier is None:
            raise InputError(NO_RIG)
        depth, camera = self.rectifier.depth(result.disparity), self.rectifier.camera
        return point_cloud(
            depth, camera, self.left, confidence=result.confidence, min_confidence=min_confidence
        )

    def panels(self, result: Stereo) -> dict[str, Any]:
        parts = self.left, result.disparity, result.occluded, result.confidence
        return dict(zip(("picture", "result", "lines", "confidence"), parts, strict=True))


def stereo_feed(
    lefts: Sequence[Path],
    rights: Sequence[Path],
    calibration: Calibration | Paths | None,
    topic: str | None,
    right_topic: str | None,
) -> Feed[StereoScene]:
    given = as_calibration(calibration)

    @lru_cache(maxsize=1)
    def rectifier(rig: Calibration, shape: tuple[int, ...], already: bool) -> Rectifier:
        found = Rectifier(rig, shape)
        return Rectifier(_after(found), shape) if already else found

    def scene(left: NDArray, right: NDArray, rig: Calibration | None, already: bool = False) -> StereoScene:
        if rig is None:
            return StereoScene(left, right)
        rectify = rectifier(rig, left.shape[:2], already)
        return StereoScene(*rectify(left, right), rectify)

    def read(left: Path, right: Path) -> StereoScene:
        return scene(files.read_image(left), files.read_image(right), given)

    if names_recording([*lefts, *rights], topic, right_topic, most=2):
        recording = stereo_frames(*lefts, *rights, topic=topic, right_topic=right_topic)
        already = given is not None and is_rectified_topic(recording.streams.get("left", ""))

        def prepare(frame: StereoFrame) -> StereoScene:
            return scene(frame.left, frame.right, given or frame.calibration, already)

        return recording_feed(recording, prepare)
    if not rights:
        raise InputError(
            "stereo takes two pictures or two folders, or a recording; "
            "for more, name the right ones after --right"
        )
    frames = listed(lefts, files.PICTURE_SUFFIXES)
    others = partners(frames, listed(rights, files.PICTURE_SUFFIXES, but=frames), "right pictures")
    return file_feed(list(zip(frames, others, strict=True)), read, many=is_sequence(lefts))


def _after(rectifier: Rectifier) -> Calibration:
    """The calibration of the pairs that `rectifier` gives, which rectifying leaves as they are."""
    left = rectifier.camera
    matrix = left.matrix.copy()
    matrix[0, 2] += rectifier.offset
    unturned = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    return Calibration(left, Camera(matrix, left.size), rigid(unturned, (-rectifier.baseline, 0, 0)))


def stereo_from(
    source: Paths,
    right: Paths | None = None,
    *,
    calibration: Calibration | Paths | None = None,
    topic: str | None = None,
    right_topic: str | None = None,
    disparities: int | None = None,
    min_disparity: int | None = None,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    preset: PresetSource = None,
) -> Generator[Processed[Stereo], None, None]:
    """Find the disparity of anything that `earlyvision stereo` takes. With a calibration, rectify it first.

    Args:
        source: A bag or a KITTI folder, or the left camera's pictures, folder or video.
        right: The right camera's pictures, folder or video.
        calibration: The rig's calibration or its files. The default is a recording's own.
        topic: A recording's left pictures, if there is a choice.
        right_topic: Its right pictures.
        disparities: How many disparities to search, up to 256. By default the range follows the pairs.
        min_disparity: The least disparity to search, as `stereo` takes it.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        preset: Constants from `fit`, or their file. The default is the shipped ones.

    Returns:
        A generator that reads the frames as it goes. In a sequence, a frame that cannot be used is left out
        with a warning, and so is the end of a truncated recording. A camera drops frames rather than lag.

    Raises:
        InputError: The source or an option cannot be used, or there is a choice, which the message lists.
        MissingToolError: The source needs an extra.
        DeviceError: The device is absent, silent or faulty.
    """
    request, steady, loaded = Request(disparities, min_disparity), Steady(), as_preset(preset, "stereo")
    feed = stereo_feed(as_paths(source), as_paths(right), calibration, topic, right_topic)

    def pose(scene: StereoScene) -> Task[Stereo]:
        job = api.pose(scene.left, scene.right, request, steady, loaded)
        return Task([job], partial(api.answer, job))

    return process(feed, pose, "stereo", device, board, link)
