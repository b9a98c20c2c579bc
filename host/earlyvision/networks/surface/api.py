"""`earlyvision.surface`: the host's work before a surface job and after it."""

import logging
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.lattice import LINE_FULL
from earlyvision_hdl.spec.plate.job import PlateJob
from earlyvision_hdl.spec.surface.formats import CONFIDENCE
from earlyvision_hdl.spec.surface.job import SurfaceJob

from ...choices import DEFAULT_BOARD, Effort, Kind, check_effort
from ...devices.opening import Device, run_job
from ...devices.runs import Report, Run
from ...fitting.preset import Preset, PresetSource, as_preset
from ..common.frames import as_rgb
from ..common.sequence import Task, answers, as_pair
from ..common.steady import Steady
from ..plate.schedule import schedule as plate_schedule
from .kind import check_kind, find_kind, in_front
from .registration import is_registered
from .samples import Samples, check_guide_size, check_no_data, enlarge, find_samples, scatter
from .schedule import constants_for, plan
from .summary import Summary, outline, summarise, with_spikes
from .units import Units, fit_units, narrow
from .voids import within

log = logging.getLogger(__name__)

FillDistance = float | Literal["all"] | None


@dataclass(frozen=True, eq=False)
class Surface:
    """A filled and smoothed depth frame. `numpy.asarray` returns its `depth`."""

    depth: NDArray
    """The depth, in the input's units and type. A pixel left missing keeps the value that it came with."""
    unrounded: NDArray[np.float64]
    """The same depth as 64-bit floats, before it is rounded to the input's type."""
    filled: NDArray[np.bool_]
    """True where there is a depth, and false where the pixel was left missing."""
    confidence: NDArray[np.float32] | None
    """How likely each pixel is to be right, from 0 to 1. It is 0 where the pixel was left missing.

    It is `None` if the call had `confidence=False` or `plate=True`.
    """
    lines: NDArray[np.bool_] | None
    """True where the depth breaks between a pixel and its north or west neighbour.

    It is `None` unless the call had `lines=True`.
    """
    line_processors: NDArray[np.float32] | None
    """The value V, from 0 to 1, of each bond's line processor, or `None` without `lines=True`.

    The shape is 2×H×W: each pixel's north bond, and then its west bond.
    """
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""
    kind: Kind
    """Whether the values were taken as "depth", "disparity" or "height"."""
    creases: NDArray[np.bool_] | None = None
    """True where the slope breaks. It is `None` unless the call had `plate=True` and `lines=True`."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.depth, dtype, copy=copy)


def surface(
    depth: ArrayLike,
    guide: ArrayLike | None = None,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
    fill_distance: FillDistance = None,
    no_data: float | None = None,
    kind: Kind | None = None,
    confidence: bool = True,
    lines: bool = False,
    plate: bool = False,
    progress: bool = False,
) -> Surface:
    """Fill and smooth a depth frame, keeping its edges.

    Args:
        depth: A frame or a 1-D profile, in any unit. 0, NaN and infinity are missing samples, and so
            are customary markers such as −9999 and 65535.
        guide: A grey or colour picture of the same view. Depth breaks more easily at its edges. If it is
            larger than the depth, the result has its size.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer steps than "full", so it is faster and less accurate.
        preset: Constants from `fit`, or their file. The default is the shipped ones.
        fill_distance: Pixels further than this from every sample stay missing; "all" fills every pixel.
            The default is about 16, and more wherever the samples are too sparse for that.
        no_data: The one value, besides NaN and infinity, that marks a missing sample. 0 is then a real value.
        kind: What the values are. "depth" grows away from the sensor, "disparity" grows towards it, and
            "height" has no near side. By default it is found from the data.
        confidence: Also find each pixel's confidence. Without it, a board has fewer bytes to send back.
        lines: Also find where the depth breaks, which costs one more trip through the engine.
        plate: Fit a thin plate, which keeps slopes and creases. It runs on the plate engine.
        progress: Show a board's progress on standard error.

    Returns:
        The filled depth in the shape of the input or of its guide, with its lines if they were asked for.

    Raises:
        InputError: An argument cannot be used, or the frame is beyond the device's limits.
        DeviceError: The device is absent, silent or faulty.
    """
    problem = Problem.pose(
        depth,
        guide,
        effort=effort,
        preset=check_preset(preset, plate),
        fill_distance=fill_distance,
        no_data=no_data,
        kind=kind,
        confidence=confidence,
        lines=lines,
        plate=plate,
    )
    return problem.answer(run_job(problem.job, device, board=board, progress=progress))


def surface_sequence(
    frames: Iterable[ArrayLike | tuple[ArrayLike, ArrayLike | None]],
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
    fill_distance: FillDistance = None,
    no_data: float | None = None,
    kind: Kind | None = None,
    confidence: bool = True,
    lines: bool = False,
    plate: bool = False,
) -> Generator[Surface | None, None, None]:
    """Fill and smooth each frame of a recording or a live source, over one connection to the device.

    Parameters that are estimated from the data are held from frame to frame, so that results do not flicker.

    Args:
        frames: Depth frames, or tuples of a depth frame and its guide, as `surface` takes them.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer steps than "full", so it is faster and less accurate.
        preset: Constants from `fit`, or their file. The default is the shipped ones.
        fill_distance: Pixels further than this from every sample stay missing, as in `surface`.
        no_data: The value that marks a missing sample, as in `surface`.
        kind: "depth", "disparity" or "height", as in `surface`. By default it is found, and then held.
        confidence: Also find each pixel's confidence. Without it, a board has fewer bytes to send back.
        lines: Also find where the depth breaks, which costs one more trip through the engine.
        plate: Fit a thin plate, which keeps slopes and creases. It runs on the plate engine.

    Returns:
        A generator with one result for each frame. A frame that cannot be used logs a warning and gives
        `None`.

    Raises:
        InputError: An option cannot be used.
        DeviceError: The device is absent, silent or faulty.
    """
    check_effort(effort)
    check_fill_distance(fill_distance)
    check_no_data(no_data)
    check_kind(kind)
    pose = partial(
        Problem.pose,
        effort=effort,
        preset=check_preset(preset, plate),
        fill_distance=fill_distance,
        no_data=no_data,
        kind=kind,
        confidence=confidence,
        lines=lines,
        plate=plate,
        steady=Steady(),
    )

    def task(frame: Any) -> Task[Surface]:
        paired = isinstance(frame, tuple) or (isinstance(frame, list) and np.ndim(frame[:1]) > 2)
        depth, guide = as_pair(frame, "depth and guide") if paired else (frame, None)
        problem = pose(np.array(depth, subok=True), guide)  # a copy, as a camera may reuse its buffer
        return Task([problem.job], problem.answer)

    return answers(frames, task, (PlateJob if plate else SurfaceJob).engine, device, board)


def check_fill_distance(fill_distance: FillDistance) -> float | None:
    distance = np.inf if fill_distance == "all" else fill_distance
    if distance is not None and not (isinstance(distance, Real) and float(distance) >= 0):
        raise InputError(f"the fill distance is {fill_distance!r}; give 0 or more pixels, or 'all'")
    return distance


def check_preset(preset: PresetSource, plate: bool) -> Preset:
    if plate and preset is not None:
        raise InputError("a preset is for the membrane, and the plate has its own constants; leave one out")
    return as_preset(preset, "surface")


@dataclass(frozen=True, eq=False)
class Problem:
    """A validated frame, with the job for a device and what is needed to make a `Surface` of its result."""

    job: SurfaceJob | PlateJob
    samples: Samples
    shape: tuple[int, ...]
    """The shape that the result will have."""
    summary: Summary
    units: Units
    fill_distance: float | None
    lines: bool

    @classmethod
    def pose(
        cls,
        depth: ArrayLike,
        guide: ArrayLike | None = None,
        *,
        effort: Effort = "full",
        preset: Preset | None = None,
        fill_distance: FillDistance = None,
        no_data: float | None = None,
        kind: Kind | None = None,
        confidence: bool = True,
        lines: bool = False,
        plate: bool = False,
        steady: Steady | None = None,
    ) -> "Problem":
        check_effort(effort)
        check_kind(kind)
        distance, steady = check_fill_distance(fill_distance), steady or Steady()
        samples = find_samples(depth, no_data)
        samples = in_front(samples) if kind == "depth" else samples
        size = samples.frame.shape
        colours = None if guide is None else as_rgb(guide, "the guide", steady)
        if colours is not None:
            check_guide_size(size, colours.shape[:2])
            size = colours.shape[:2]

        verdict = find_kind(samples, kind, steady)
        samples = in_front(samples) if verdict.kind == "depth" else samples
        values = samples.values
        units = fit_units(values, verdict.curve, steady)
        log.debug(
            f"{values.size} samples of {verdict.kind} from {units.low:g} to {units.high:g}, "
            f"with {units.curve.value} in steps of {units.step:g}"
        )
        small = units.to_levels(samples.frame, samples.known)
        levels = scatter(small, size)
        _warn_of_outliers(values, units)
        job: SurfaceJob | PlateJob
        if plate and colours is None:  # a guide's registration is judged against the noise
            summary = outline(levels, verdict.kind, steady, masked=distance is None)
        else:
            summary = summarise(levels, verdict.kind, units, steady, masked=distance is None, lines=lines)
        if colours is not None and not is_registered(levels, colours, summary, steady):
            colours = None
        if plate:
            job = plate_schedule(levels, colours, effort, summary, steady, units.step)
        else:
            if colours is not None and size != small.shape:
                summary = with_spikes(summary, small, steady)
            log.debug(f"the sampling is {summary.sampling}, with a scale of {summary.noise:.3g} steps")
            constants = constants_for(summary, effort, colours is not None, preset)
            job = plan(levels, colours, summary, effort, constants, confidence=confidence)
        if plate and summary.masking_level is not None:  # the plate's gateware finds no voids
            distance = (2 << summary.masking_level) * samples.frame.shape[1] / size[1]
        shape = size[1:] if np.ndim(depth) == 1 and size[0] == 1 else size
        return cls(job, samples, shape, summary, units, distance, lines)

    def answer(self, run: Run[Any]) -> Surface:
        samples, shape, size = self.samples, self.shape, (1, *self.shape)[-2:]
        confidence = lines = processors = creases = bends = None
        if isinstance(self.job, PlateJob):
            levels, (*bends, breaks) = run.result.states[-1], run.result.lines
        else:
            levels, confidence, breaks = run.result.surface, run.result.confidence, run.result.lines
        filled = levels != 0
        if self.fill_distance is not None:
            filled &= enlarge(within(samples.known, self.fill_distance), size)
        depth = self.units.to_depth(levels, samples.no_data)
        unrounded = np.where(filled, depth, enlarge(samples.frame, size)).reshape(shape)

        if confidence is not None:
            confidence = (confidence * filled / np.float32(CONFIDENCE.highest)).reshape(shape)
        if self.lines:
            shares = breaks * _bonds_within(filled) / LINE_FULL
            processors = shares.astype(np.float32).reshape(2, *shape)
            lines = np.asarray((processors > 0.5).any(axis=0))
        if self.lines and bends:
            creases = (
                (np.array(bends) * _bonds_within(filled) > LINE_FULL / 2).any(axis=(0, 1)).reshape(shape)
            )
        return Surface(
            depth=narrow(unrounded, samples.dtype, samples.no_data),
            unrounded=unrounded,
            filled=filled.reshape(shape),
            confidence=confidence,
            lines=lines,
            line_processors=processors,
            report=run.report,
            kind=self.summary.kind,
            creases=creases,
        )


def _bonds_within(filled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return a mask of the north and west bonds whose two pixels are both filled."""
    bonds = np.zeros((2, *filled.shape), bool)
    bonds[0, 1:] = filled[1:] & filled[:-1]
    bonds[1, :, 1:] = filled[:, 1:] & filled[:, :-1]
    return bonds


def _warn_of_outliers(samples: NDArray, units: Units) -> None:
    """Warn if extreme samples stretch the range so far that the others are quantised to a few values."""
    some = samples[:: 1 + samples.size // 8192]
    used = np.count_nonzero(np.diff(np.sort(units.to_levels(some, np.ones(some.shape, bool))))) + 1
    if used < 256 and np.unique(some).size > 16 * used:
        log.warning(
            f"the samples stretch from {units.low:g} to {units.high:g}, so most of them share only {used} "
            "values; if an extreme value means 'no data', name it with --no-data"
        )
