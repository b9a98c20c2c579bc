"""`earlyvision.structure`: the host's work before a structure job and after it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.match import formats
from earlyvision_hdl.spec.match.job import StructureJob, StructureResult
from earlyvision_hdl.spec.match.plan import Frame

from ...choices import DEFAULT_BOARD, Effort, check_effort
from ...devices import Device, Report, Run, run_job
from .points import Floats, as_points, quantise, spacing
from .schedule import cooling

SWEEPS = {"quick": 100, "full": 200}
"""For each frame. With 50, one object of 6 points in 10 is still wrong after three turns."""
_GAIN = 0.23
"""Times 1/N, for an object of radius 1. Twice as much can diverge."""
_SLACK = 1.0
"""In spacings squared."""


@dataclass(frozen=True, eq=False)
class Structure:
    """An entry for each row of the input."""

    z: NDArray[np.float64]
    """Depth from the object's middle, in the unit of x and y. Its sign is unknowable: it may be mirrored."""
    point: NDArray
    """The labels that were given; or else tracks as the device followed them, numbered from 0."""
    report: Report


def structure(
    frame: ArrayLike,
    xy: ArrayLike,
    point: ArrayLike | None = None,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    progress: bool = False,
) -> Structure:
    """Recover the depth of points on a turning object, seen from afar, by incremental rigidity.

    The model starts flat, so the first frames' depths are poor; they are good after a turn or two.

    Args:
        frame: For each row, the number of its frame. Rows may come in any order.
        xy: Rows of x and y, in any one unit: up to 256 a frame.
        point: For each row, a label that is the same along a track. Without it the device finds the tracks.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer sweeps than "full".
        progress: Show a board's progress on standard error.

    Raises:
        InputError: An argument cannot be used, or a frame has too many points.
        DeviceError: The device is absent, silent or faulty.
    """
    problem = Problem.pose(frame, xy, point, effort=effort)
    return problem.answer(run_job(problem.job, device, board=board, progress=progress))


@dataclass(frozen=True, eq=False)
class Problem:
    """Checked tracks: the job that a device must run, and what turns its result into a `Structure`."""

    job: StructureJob
    rows: list[NDArray[np.intp]]
    """Those of each frame, in the job's order."""
    labels: NDArray | None
    unit: float

    @classmethod
    def pose(
        cls, frame: ArrayLike, xy: ArrayLike, point: ArrayLike | None = None, *, effort: Effort = "full"
    ) -> "Problem":
        times, places, labels = (
            np.asarray(frame),
            np.asarray(xy),
            None if point is None else np.asarray(point),
        )
        if times.ndim != 1 or times.dtype.kind not in "iuf" or not np.isfinite(times).all():
            raise InputError("the frames must be a list of numbers, one for each row")
        if places.shape[:1] != times.shape or (labels is not None and labels.shape != times.shape):
            raise InputError(
                f"there are {len(times)} frame numbers; give as many rows of x and y, and labels"
            )
        numbers, counts = np.unique(times, return_counts=True)
        if len(numbers) < 2:
            raise InputError("depth comes from motion, so it needs at least two frames")

        # By label or by place, so that the order of the rows changes nothing.
        order = np.lexsort((places.reshape(len(times), -1)[:, 0] if labels is None else labels, times))
        rows = np.split(order, np.cumsum(counts)[:-1])
        sets = [
            as_points(places[own], f"frame {number:g}") for number, own in zip(numbers, rows, strict=True)
        ]
        sets = [points - points.mean(axis=0) for points in sets]
        unit = (float(np.linalg.norm(np.concatenate(sets), axis=1).max()) or 1.0) / 2**formats.RADIUS_BITS

        links: list[NDArray[np.int64] | None] = [np.full(counts[0], -1)]
        phase = None
        if labels is None:
            links += [None] * (len(sets) - 1)
            scale = max(
                float(np.median([spacing(points) for points in sets])) / unit, 2**formats.RADIUS_BITS / 16
            )
            phase = cooling(scale**2 / 2**formats.COST_DROPPED_BITS, _SLACK, "quick")
        else:
            links += _links([labels[own] for own in rows], numbers)

        keys = np.random.default_rng(0).integers(1, formats.KEY.highest + 1, len(sets)).tolist()
        frames = list(map(Frame, (quantise(points, unit) for points in sets), links, keys))
        gain = round(_GAIN / counts.max() * 2**formats.GAIN_FRACTION)
        return cls(StructureJob(frames, SWEEPS[check_effort(effort)], gain, phase), rows, labels, unit)

    def answer(self, run: Run[StructureResult]) -> Structure:
        order = np.concatenate(self.rows)
        z = np.empty(len(order))
        z[order] = run.result.depths * self.unit
        return Structure(
            z, self._tracks(run.result.links) if self.labels is None else self.labels, run.report
        )

    def _tracks(self, links: NDArray[np.int64]) -> NDArray[np.int64]:
        """A point that has no link, or one that another has taken, starts a new track."""
        tracks, begun = np.empty(len(links), np.int64), 0
        found, before = iter(links.tolist()), dict[int, int]()
        for rows in self.rows:
            for row in rows:
                tracks[row] = before.pop(next(found), begun)
                begun += int(tracks[row] == begun)
            before = dict(enumerate(tracks[rows].tolist()))
        return tracks


def _links(labels: list[NDArray], numbers: Floats) -> list[NDArray[np.int64]]:
    """For each frame but the first, each point's place in the frame before, or −1."""
    for own, number in zip(labels, numbers, strict=True):
        if (twice := own[1:][own[1:] == own[:-1]]).size:
            raise InputError(
                f"point {twice[0]} is in frame {number:g} twice; give each track one row a frame"
            )
    places = ({label: place for place, label in enumerate(own.tolist())} for own in labels)
    return [np.array([before.get(label, -1) for label in own]) for before, own in pairwise(places)]
