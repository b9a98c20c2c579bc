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
from ..common.frames import as_rgb_pair
from ..common.sequence import Task, answers, as_pair
from ..common.steady import Steady
from .schedule import schedule

log = logging.getLogger(__name__)

_MAX_OCCLUDED = 0.5


@dataclass(frozen=True, eq=False)
class Stereo:
    """For each pixel of the left picture. `numpy.asarray` gives its `disparity`."""

    disparity: NDArray[np.float32]
    """In pixels: what is at x in the left picture is at x − disparity in the right one."""
    occluded: NDArray[np.bool_]
    """True where the eyes disagree, as where only the left one sees. The disparity is the background's."""
    report: Report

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
    progress: bool = False,
) -> Stereo:
    """Find the disparity of each pixel of a rectified pair.

    Args:
        left, right: Grey or RGB pictures of one size, of 8 to 16 bits, or floats from 0 to 1.
        disparities: Those from 0 to one less are tried, up to 128. Fewer is quicker, and a little surer.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: The network settles in one trip, so both efforts give the same.
        progress: Show a board's progress on standard error.

    Raises:
        InputError: An argument cannot be used, or the pair is beyond the device's limits.
        DeviceError: The device is absent, silent or faulty.
    """
    check_effort(effort)
    return answer(run_job(pose(left, right, disparities), device, board=board, progress=progress))


def stereo_sequence(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    disparities: int = MAX_DISPARITIES,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
) -> Generator[Stereo | None, None, None]:
    """`stereo` for each of `pairs`, left and then right.

    The parameters hold steady from pair to pair. One that cannot be used has a warning, and gives `None`.
    """
    check_effort(effort)
    check_disparities(disparities)
    steady = Steady()

    def task(pair: tuple[ArrayLike, ArrayLike]) -> Task[Stereo]:
        return Task([pose(*as_pair(pair, "left and right"), disparities, steady)], answer)

    return answers(pairs, task, StereoJob.engine, device, board)


def pose(left: ArrayLike, right: ArrayLike, disparities: int, steady: Steady | None = None) -> StereoJob:
    check_disparities(disparities)
    steady = steady or Steady()
    pair = as_rgb_pair(left, right, ("the left picture", "the right picture"), steady)
    return schedule(pair, int(disparities), steady)


def answer(run: Run[StereoResult]) -> Stereo:
    if (lost := run.result.occluded.mean()) > _MAX_OCCLUDED:
        log.warning(
            f"{lost:.0%} of the pixels found no match; check that left and right are not swapped, "
            "that the pair is rectified, and that there are enough disparities"
        )
    disparity = run.result.disparity.astype(np.float32) / np.float32(1 << FRACTION)
    return Stereo(disparity, run.result.occluded, run.report)
