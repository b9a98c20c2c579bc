"""`earlyvision.flow`: the host's work before a flow job and after it."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.colours import luma
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.flow.formats import FLOW_FRACTION
from earlyvision_hdl.spec.flow.job import FlowJob, FlowResult
from earlyvision_hdl.spec.lattice import LINE_FULL

from ...choices import DEFAULT_BOARD, Effort, check_effort
from ...devices.opening import Device, run_job
from ...devices.runs import Report, Run
from ...fitting.preset import Preset, PresetSource, as_preset
from ..common.frames import as_rgb_pair
from ..common.sequence import Task, answers
from ..common.steady import Steady
from . import presets
from .schedule import schedule
from .segments import segment


@dataclass(frozen=True, eq=False)
class Flow:
    """The optical flow between two frames. `numpy.asarray` returns its `flow`."""

    flow: NDArray[np.float32]
    """The H×W×2 vectors, in pixels. A point at (x, y) in the first frame is at (x + u, y + v) in the second.
    """
    lines: NDArray[np.bool_] | None
    """True where the motion breaks between a pixel and its north or west neighbour.

    It is `None` unless the call had `lines=True`.
    """
    line_processors: NDArray[np.float32] | None
    """The value V, from 0 to 1, of each bond's line processor, or `None` without `lines=True`.

    The shape is 2×H×W: each pixel's north bond, and then its west bond.
    """
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""

    @cached_property
    def segments(self) -> NDArray[np.int32]:
        """A label for each region that the lines enclose, from 0 for the largest. It needs `lines=True`."""
        if self.lines is None:
            raise InputError("segments come from the lines; ask for those with lines=True")
        return segment(self.lines)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.flow, dtype, copy=copy)


def flow(
    first: ArrayLike,
    second: ArrayLike,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
    lines: bool = False,
    progress: bool = False,
) -> Flow:
    """Find where each pixel of one frame has gone in the next.

    Args:
        first: A grey or RGB frame, of 8 to 16 bits or of floats from 0 to 1.
        second: The next frame, of the same size.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer rounds of warping than "full", so it is faster and less accurate.
        preset: Constants from `fit`, or their file. The default is the shipped ones.
        lines: Also find the motion boundaries and the segments, which costs one more trip.
        progress: Show a board's progress on standard error.

    Returns:
        A flow vector for each pixel of the first frame, with the motion boundaries if they were asked for.

    Raises:
        InputError: An argument cannot be used, or the frames are beyond the device's limits.
        DeviceError: The device is absent, silent or faulty.
    """
    job = pose(first, second, effort=effort, preset=as_preset(preset, "flow"), lines=lines)
    return answer(run_job(job, device, board=board, progress=progress))


def flow_sequence(
    frames: Iterable[ArrayLike],
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    effort: Effort = "full",
    preset: PresetSource = None,
    lines: bool = False,
) -> Generator[Flow | None, None, None]:
    """Find the flow from each frame of a recording or a live source to the next, over one connection.

    Parameters that are estimated from the data are held from pair to pair, so that results do not flicker.

    Args:
        frames: Grey or RGB frames of one size, as `flow` takes them.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        effort: "quick" makes fewer rounds of warping than "full", so it is faster and less accurate.
        preset: Constants from `fit`, or their file. The default is the shipped ones.
        lines: Also find the motion boundaries and the segments, which costs one more trip.

    Returns:
        A generator with one result fewer than there are frames. A pair that cannot be used logs a warning and
        gives `None`.

    Raises:
        InputError: An option cannot be used.
        DeviceError: The device is absent, silent or faulty.
    """
    check_effort(effort)
    steady, loaded = Steady(), as_preset(preset, "flow")

    def task(pair: tuple[NDArray, NDArray]) -> Task[Flow]:
        return Task([pose(*pair, effort=effort, preset=loaded, lines=lines, steady=steady)], answer)

    copies = map(np.array, frames)  # a camera may reuse its buffer
    return answers(pairwise(copies), task, FlowJob.engine, device, board)


def pose(
    first: ArrayLike,
    second: ArrayLike,
    *,
    effort: Effort = "full",
    preset: Preset | None = None,
    lines: bool = False,
    steady: Steady | None = None,
) -> FlowJob:
    steady = steady or Steady()
    frames = luma(as_rgb_pair(first, second, ("the first frame", "the second frame"), steady))
    constants = presets.choose(check_effort(effort), preset)
    return schedule(frames, constants, effort=effort, lines=lines, steady=steady)


def answer(run: Run[FlowResult]) -> Flow:
    vectors = run.result.flow.astype(np.float32) / np.float32(1 << FLOW_FRACTION)
    if run.result.lines is None:
        return Flow(vectors, None, None, run.report)
    processors = run.result.lines.astype(np.float32) / np.float32(LINE_FULL)
    return Flow(vectors, np.asarray((processors > 0.5).any(axis=0)), processors, run.report)
