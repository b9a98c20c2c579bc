"""`earlyvision.stereo`: the host's work before a stereo job and after it."""

import logging
from collections.abc import Generator, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.stereo.formats import FRACTION, MAX_DISPARITIES
from earlyvision_hdl.spec.stereo.job import StereoJob, StereoResult, check_disparities

from ...choices import DEFAULT_BOARD, Effort, check_effort
from ...devices.opening import Device, run_job
from ...devices.runs import Report, Run
from ...fitting.preset import Preset, PresetSource, as_preset
from ..common.frames import as_rgb_pair
from ..common.sequence import Task, answers, as_pair
from ..common.steady import Steady
from .schedule import schedule

log = logging.getLogger(__name__)

_MAX_OCCLUDED = 0.5


@dataclass(frozen=True, eq=False)
class Stereo:
    """The disparity of each pixel of the left picture. `numpy.asarray` returns its `disparity`."""

    disparity: NDArray[np.float32]
    """The disparity in pixels. A point at x in the left picture is at x − disparity in the right one."""
    occluded: NDArray[np.bool_]
    """True where the left-right check fails, as at an occlusion. The disparity there is the background's."""
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.disparity, dtype, copy=copy)


def stereo(
    left: ArrayLike,
    right: ArrayLike,
    *,
    disparities: int = MAX_DISPARITIES,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
    progress: bool = False,
) -> Stereo:
    """Find the disparity of each pixel of a rectified pair.

    Args:
        left: The left picture, grey or RGB, of 8 to 16 bits or of floats from 0 to 1.
        right: The right picture, of the same size.
        disparities: How many disparities to search, from 0. The limit is 128. A smaller range is faster,
            and gives slightly fewer false matches.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: The network settles in one trip, so "quick" and "full" give the same result.
        preset: Constants from `fit`, or their file. The default is the shipped ones.
        progress: Show a board's progress on standard error.

    Returns:
        The disparity of each pixel of the left picture, and a mask of the occluded pixels.

    Raises:
        InputError: An argument cannot be used, or the pair is beyond the device's limits.
        DeviceError: The device is absent, silent or faulty.
    """
    check_effort(effort)
    job = pose(left, right, disparities, preset=as_preset(preset, "stereo"))
    return answer(run_job(job, device, board=board, progress=progress))


def stereo_sequence(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    disparities: int = MAX_DISPARITIES,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
) -> Generator[Stereo | None, None, None]:
    """Find the disparity of each rectified pair of a recording or a live source, over one connection.

    Parameters that are estimated from the data are held from pair to pair, so that results do not flicker.

    Args:
        pairs: Tuples of a left and a right picture, as `stereo` takes them.
        disparities: How many disparities to search, from 0. The limit is 128.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: The network settles in one trip, so "quick" and "full" give the same result.
        preset: Constants from `fit`, or their file. The default is the shipped ones.

    Returns:
        A generator with one result for each pair. A pair that cannot be used logs a warning and gives `None`.

    Raises:
        InputError: An option cannot be used.
        DeviceError: The device is absent, silent or faulty.
    """
    check_effort(effort)
    check_disparities(disparities)
    steady, loaded = Steady(), as_preset(preset, "stereo")

    def task(pair: tuple[ArrayLike, ArrayLike]) -> Task[Stereo]:
        return Task([pose(*as_pair(pair, "left and right"), disparities, steady, loaded)], answer)

    return answers(pairs, task, StereoJob.engine, device, board)


def pose(
    left: ArrayLike,
    right: ArrayLike,
    disparities: int,
    steady: Steady | None = None,
    preset: Preset | None = None,
) -> StereoJob:
    check_disparities(disparities)
    steady = steady or Steady()
    pair = as_rgb_pair(left, right, ("the left picture", "the right picture"), steady)
    return schedule(pair, int(disparities), steady, preset)


def answer(run: Run[StereoResult]) -> Stereo:
    if (lost := run.result.occluded.mean()) > _MAX_OCCLUDED:
        log.warning(
            f"{lost:.0%} of the pixels found no match; check that left and right are not swapped, "
            "that the pair is rectified, and that there are enough disparities"
        )
    disparity = run.result.disparity.astype(np.float32) / np.float32(1 << FRACTION)
    return Stereo(disparity, run.result.occluded, run.report)
