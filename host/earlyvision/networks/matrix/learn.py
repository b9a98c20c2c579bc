"""`earlyvision.learn`: the host's work before the delta rule runs on a device, and after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Apply, Learn

from ...choices import DEFAULT_BOARD, Effort, Link, check_effort
from ...devices.opening import Device
from ...devices.runs import Report, total_report
from ..common.call import Call
from .arrays import Floats, as_rows, peaks, whole
from .operator import Operator, monomials, term_count
from .schedule import SHIFT, UNIT_BITS, WEIGHT_BITS, lessons
from .windows import patches

_SHARE_ASIDE, _MAX_ASIDE = 0.1, 512
_MAX_WORDS = 8_000_000
"""The most words of examples in a job. From more than that, a random subset is taken."""
_HEADROOMS = (1, 16)
"""The targets are divided by each of these in turn, until no weight comes near saturation."""


@dataclass(frozen=True, eq=False)
class Learned:
    """A learned operator, and its error on examples that were held out of training."""

    operator: Operator
    """The operator, which `apply` takes."""
    error: float
    """The RMS error on the held-out examples, in the outputs' units."""
    spread: float
    """The RMS error that always predicting the outputs' mean would give on those examples."""
    set_aside: int
    """The number of held-out examples."""
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""


def learn(
    inputs: ArrayLike,
    outputs: ArrayLike,
    *,
    degree: int = 1,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    effort: Effort = "full",
    progress: bool = False,
) -> Learned:
    """Learn the least-squares operator from inputs to outputs, by the delta rule.

    Args:
        inputs: One example in each row, of up to 256 numbers in any units.
        outputs: The outputs that are wanted for each row of `inputs`, also up to 256 numbers.
        degree: Learn a polynomial of this degree in the inputs. It may have up to 256 terms.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        effort: "quick" presents fewer examples than "full".
        progress: Show a board's progress on standard error.

    Returns:
        The operator and its error. A tenth of the examples, up to 512, is held out to measure the error.

    Raises:
        InputError: An argument cannot be used, or the operator is beyond the engine's range.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    return call.finish(_learn(inputs, outputs, degree, effort, call))


def _learn(inputs: ArrayLike, outputs: ArrayLike, degree: int, effort: Effort, call: Call) -> Learned:
    x, z = as_rows(inputs, "the inputs"), as_rows(outputs, "the outputs")
    if len(x) != len(z) or len(x) < 2:
        raise InputError(
            f"there are {len(x)} inputs and {len(z)} outputs; give as many of each, and at least 2"
        )
    terms = term_count(x.shape[1], degree)
    check_effort(effort)
    order = np.random.default_rng(0).permutation(len(x))[: _MAX_WORDS // (terms + z.shape[1])]
    x, z, aside = x[order], z[order], int(np.clip(_SHARE_ASIDE * len(order), 1, _MAX_ASIDE))

    input_centre, input_scale = _standard(x)
    coded = monomials((x - input_centre) / input_scale, degree)
    (term_centre, term_scale), (output_centre, output_scale) = _standard(coded), _standard(z)
    examples = whole((coded - term_centre) / term_scale * 2**UNIT_BITS)
    plan = lessons(examples[aside:], z.shape[1], effort)

    reports = []
    with call.connected(MatrixJob.engine):
        for headroom in _HEADROOMS:
            unit = headroom * output_scale / 2**UNIT_BITS
            tasks = Learn(examples[aside:], whole((z - output_centre) / unit)[aside:], SHIFT, plan)
            job = MatrixJob(np.zeros((z.shape[1], terms), int), [tasks, Apply(examples[:aside], SHIFT)])
            run = call.run(job)
            reports.append(run.report)
            weights, guesses = job.split(run.result)
            if np.abs(weights).max() < 0.75 * formats.WEIGHT.highest:
                break
        else:
            raise InputError(
                "the operator's weights are beyond the engine's range; leave out inputs that nearly repeat"
            )

    matrix = weights / 2**WEIGHT_BITS * (headroom * output_scale)[:, np.newaxis] / term_scale
    wanted = z[:aside] - output_centre
    error, spread = (
        float(np.sqrt(np.mean(each**2)))
        for each in (guesses * unit / 2**formats.TARGET_SHIFT - wanted, wanted)
    )
    operator = Operator(matrix, input_centre, input_scale, term_centre, output_centre, degree)
    return Learned(operator, error, spread, aside, total_report(reports))


def _standard(rows: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation. The latter is raised if a value would saturate."""
    centre = rows[0] + (rows - rows[0]).mean(axis=0)  # exact for a constant column
    reach = formats.INPUT.highest // 2**UNIT_BITS
    return centre, np.maximum((rows - centre).std(axis=0), peaks(rows - centre, 0)[0] / reach)


def learn_filter(
    pairs: Sequence[tuple[ArrayLike, ArrayLike]],
    window: int = 7,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    effort: Effort = "full",
    progress: bool = False,
) -> Learned:
    """Learn a convolution filter, which computes each output pixel from the input pixels around it.

    Args:
        pairs: Tuples of a picture and the output that is wanted from it, of one shape. Each colour channel
            counts as a picture of its own.
        window: The side of the filter's square kernel. It is an odd number up to 15.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        effort: "quick" presents fewer examples than "full".
        progress: Show a board's progress on standard error.

    Returns:
        The filter, as an operator that `apply` takes, and its error on held-out pixels.

    Raises:
        InputError: An argument cannot be used, or the filter is beyond the engine's range.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    squares, wanted = patches(pairs, window)

    # Neighbours are much alike, which slows the delta rule. Their differences from the middle are less so.
    middle = window**2 // 2
    coding = np.eye(window**2)
    coding[:, middle] = np.where(np.arange(window**2) == middle, 1, -1)
    learned = _learn(squares @ coding.T, wanted, 1, effort, call)

    kernel, centre = learned.operator.matrix @ coding, np.full(window**2, squares.mean())
    offset = learned.operator.output_centre + kernel @ (centre - squares.mean(axis=0))
    operator = Operator(kernel, centre, np.ones_like(centre), np.zeros_like(centre), offset, window=window)
    return call.finish(replace(learned, operator=operator))
