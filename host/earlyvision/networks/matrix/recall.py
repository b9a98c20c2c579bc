"""`earlyvision.recall`: a content-addressable memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Learn, Lesson

from ...choices import DEFAULT_BOARD, Effort, Link, check_effort
from ...devices.opening import Device
from ...devices.runs import Report, total_report
from ..common.call import Call
from .arrays import Floats, as_numbers, as_rows, whole
from .hopfield import pose
from .schedule import SHIFT, UNIT_BITS, WEIGHT_BITS, WHOLE_RATE, rate_for, step_of

_EPOCHS = {"quick": 8, "full": 30}
_GAIN, _TIME = 6.0, 12.0


@dataclass(frozen=True, eq=False)
class Recalled:
    """The patterns that a memory recalled. `numpy.asarray` returns its `patterns`."""

    patterns: NDArray[np.int8]
    """The state in which the network settled from each cue, as ±1."""
    known: NDArray[np.int64]
    """For each cue, the row of the stored pattern that it settled on, or −1 if it is none of them."""
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.patterns, dtype, copy=copy)


def recall(
    patterns: ArrayLike,
    cues: ArrayLike,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    effort: Effort = "full",
    progress: bool = False,
) -> Recalled:
    """Store patterns in a Hopfield network, and let it settle from each cue.

    The device learns the weights by the delta rule, so patterns that resemble one another are stored too.

    Args:
        patterns: Rows of up to 256 bits, each ±1. There may be half as many rows as bits.
        cues: Rows of the same length, or a single one. A 0 is a bit that is not known.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        effort: "quick" presents the patterns less often than "full".
        progress: Show a board's progress on standard error.

    Returns:
        The pattern that each cue led to, and which of the stored patterns that is.

    Raises:
        InputError: An argument cannot be used.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    stored, starts = _bits(patterns, "the patterns", (-1, 1)), _bits(cues, "the cues", (-1, 0, 1))
    count, length = stored.shape
    if starts.shape[1] != length:
        raise InputError(
            f"the patterns have {length} bits and the cues {starts.shape[1]}; give rows of one length"
        )
    if 2 * count > length:
        raise InputError(f"{length} neurons hold {length // 2} patterns at most, not {count}; store fewer")

    examples = whole(stored * 2**UNIT_BITS)
    rate = max(rate_for(length), WHOLE_RATE)
    lessons = [Lesson(0, count, rate)] * round(_EPOCHS[check_effort(effort)] / step_of(rate) / length)
    learning = MatrixJob(np.zeros((length, length), int), [Learn(examples, examples, SHIFT, lessons)])
    with call.connected(MatrixJob.engine):
        learned = call.run(learning)
        weights = learning.split(learned.result)[0] / 2**WEIGHT_BITS
        np.fill_diagonal(weights, 0)  # or each neuron would hold on to its own wrong bit
        settling = pose(weights, starts, np.zeros(length), _GAIN, _TIME, fineness=4)
        settled = call.run(settling)

    found = np.where(settling.split(settled.result)[0][:, 0] < 0, -1, 1).astype(np.int8)
    same = found @ stored.T == length
    known = np.where(same.any(axis=1), same.argmax(axis=1), -1)
    report = total_report([learned.report, settled.report])
    return call.finish(Recalled(found.reshape(np.shape(cues)), known, report))


def _bits(values: ArrayLike, what: str, allowed: tuple[int, ...]) -> Floats:
    rows = as_rows(np.atleast_2d(as_numbers(values, what)), what)
    if (wrong := np.argwhere(~np.isin(rows, allowed))).size:
        raise InputError(f"row {wrong[0, 0]} of {what} holds {rows[tuple(wrong[0])]:g}; give only −1 and 1")
    return rows
