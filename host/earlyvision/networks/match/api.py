"""`earlyvision.match`: the host's work before a match job and after it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.match import formats
from earlyvision_hdl.spec.match.job import MatchJob, MatchResult

from ...choices import DEFAULT_BOARD, Effort, check_effort
from ...devices.opening import Device, run_job
from ...devices.runs import Report, Run
from .points import as_points
from .schedule import by_proximity, by_rigidity


@dataclass(frozen=True, eq=False)
class Matches:
    """An entry for each match, in order of `first`, and then of falling strength. A lone point has none."""

    first: NDArray[np.int64]
    """A row of the first set."""
    second: NDArray[np.int64]
    strength: NDArray[np.float64]
    """V: 1 for a sure match, and ½ for each half of a point that splits."""
    report: Report


def match(
    first: ArrayLike,
    second: ArrayLike,
    *,
    rigid: bool = False,
    reach: float | None = None,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    progress: bool = False,
) -> Matches:
    """Decide which point of one frame went to which of the next, with the least sum of squared moves.

    Args:
        first, second: Rows of x and y, in any one unit. Each has up to 256, and they need not have as many.
        rigid: Keep the distances within the set instead, through any rotation. It takes up to 64 points.
        reach: The longest move. A point with no partner so near stays unmatched. By default it is estimated.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer sweeps than "full".
        progress: Show a board's progress on standard error.

    Raises:
        InputError: An argument cannot be used, or there are too many points.
        DeviceError: The device is absent, silent or faulty.
    """
    job = pose(first, second, rigid=rigid, reach=reach, effort=effort)
    return answer(run_job(job, device, board=board, progress=progress))


def pose(
    first: ArrayLike,
    second: ArrayLike,
    *,
    rigid: bool = False,
    reach: float | None = None,
    effort: Effort = "full",
) -> MatchJob:
    most, kind = (formats.MAX_RIGID_POINTS, "rigid set") if rigid else (formats.MAX_POINTS, "set")
    sets = as_points(first, f"the first {kind}", most), as_points(second, f"the second {kind}", most)
    if reach is not None and (rigid or not 0 < reach < np.inf):
        raise InputError(f"the reach is {reach}; give a positive distance, and none with rigidity")
    return (
        by_rigidity(*sets, check_effort(effort))
        if rigid
        else by_proximity(*sets, check_effort(effort), reach)
    )


def answer(run: Run[MatchResult]) -> Matches:
    first, slot = np.nonzero(run.result.strengths)
    second = run.result.partners[first, slot].astype(np.int64)
    strength = run.result.strengths[first, slot] / formats.SLOT["strength"].highest
    order = np.lexsort((second, -strength, first))
    return Matches(first[order], second[order], strength[order], run.report)
