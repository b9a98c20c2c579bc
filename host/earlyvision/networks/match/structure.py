"""`earlyvision.structure`: the host's work before a structure job and after it."""

import logging
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.match import formats
from earlyvision_hdl.spec.match.job import StructureJob, StructureResult
from earlyvision_hdl.spec.match.plan import Frame

from ...choices import DEFAULT_BOARD, Effort, Link, check_effort
from ...devices.opening import Device
from ...devices.runs import Report, Run
from ..common.call import Call
from .points import as_points, nearness, quantise, spacing
from .schedule import cooling
from .tracks import Rows, labels_from_predecessors, predecessors_from_labels

log = logging.getLogger(__name__)

SWEEPS = {"quick": 100, "full": 200}
"""The number of sweeps for each frame. With 50, one 6-point object in ten is still wrong after three turns.
"""
_GAIN = 0.23
"""The step of gradient descent is this over N, for N points within a radius of 1. Twice as much can diverge.
"""
_MIN_TURN = 2.0
"""The total motion, in standard deviations of a coordinate, below which the depths are unreliable."""


@dataclass(frozen=True, eq=False)
class Structure:
    """The depths of tracked points. Each array has one entry for each row of the input."""

    z: NDArray[np.float64]
    """The depth from the object's centre, in the unit of x and y. Its sign is ambiguous."""
    point: NDArray
    """The labels that were given or, without any, the tracks that the device found, numbered from 0."""
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""


def structure(
    frame: ArrayLike,
    xy: ArrayLike,
    point: ArrayLike | None = None,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    effort: Effort = "full",
    progress: bool = False,
) -> Structure:
    """Recover the depth of points on a turning object, in orthographic projection, by incremental rigidity.

    The model starts flat, so the first frames' depths are poor; they are good after a turn or two.

    Args:
        frame: For each row, the number of its frame. Rows may come in any order.
        xy: Rows of x and y, in any one unit: up to 256 a frame.
        point: For each row, a label that is the same along a track. Without it the device finds the tracks.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        effort: "quick" makes fewer sweeps than "full".
        progress: Show a board's progress on standard error.

    Returns:
        The depth and the track of each row.

    Raises:
        InputError: An argument cannot be used, or a frame has too many points.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    problem = Problem.pose(frame, xy, point, effort=effort)
    return call.finish(problem.answer(call.run(problem.job)))


@dataclass(frozen=True, eq=False)
class Problem:
    """Validated tracks, with the job for a device and what is needed to make a `Structure` of its result."""

    job: StructureJob
    rows: list[NDArray[np.intp]]
    """For each frame, the indices of its input rows in the order that the job has them."""
    labels: NDArray | None
    unit: float

    @classmethod
    def pose(
        cls, frame: ArrayLike, xy: ArrayLike, point: ArrayLike | None = None, *, effort: Effort = "full"
    ) -> "Problem":
        given = Rows.of(frame, xy, point)
        times, places, labels = vars(given.bridged()).values()
        rows = Rows(times, places, labels).by_frame()
        sets = [as_points(places[own], f"frame {times[own[0]]:g}") for own in rows]
        sets = [points - points.mean(axis=0) for points in sets]
        if sum(starmap(nearness, pairwise(sets))) < _MIN_TURN * np.concatenate(sets).std():
            log.warning("the points move too little to trust their depths; they need about a full turn")
        unit = (float(np.linalg.norm(np.concatenate(sets), axis=1).max()) or 1.0) / 2**formats.RADIUS_BITS

        predecessors: list[NDArray[np.int64] | None] = [np.full(len(sets[0]), -1)]
        phase = None
        if labels is None:
            predecessors += [None] * (len(sets) - 1)
            scale = max(
                float(np.median([spacing(points) for points in sets])) / unit, 2**formats.RADIUS_BITS / 16
            )
            phase = cooling(scale, scale / 20, scale, "quick")
        else:
            predecessors += predecessors_from_labels([labels[own] for own in rows])

        keys = np.random.default_rng(0).integers(1, formats.KEY.highest + 1, len(sets)).tolist()
        frames = list(map(Frame, (quantise(points, unit) for points in sets), predecessors, keys))
        gain = round(_GAIN / max(map(len, sets)) * 2**formats.GAIN_FRACTION)
        return cls(StructureJob(frames, SWEEPS[check_effort(effort)], gain, phase), rows, given.labels, unit)

    def answer(self, run: Run[StructureResult]) -> Structure:
        order = np.concatenate(self.rows)
        z = np.empty(len(order))
        z[order] = run.result.depths * self.unit
        if self.labels is None:
            return Structure(z, labels_from_predecessors(run.result.predecessors, self.rows), run.report)
        return Structure(z[: len(self.labels)], self.labels, run.report)
