"""`earlyvision.apply`: the host's work before an operator is applied on a device, and after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Apply

from ...choices import DEFAULT_BOARD, Link
from ...devices.opening import Device
from ...devices.runs import Report, Run, total_report
from ..common.call import Call
from ..common.sequence import Task
from .arrays import COARSE_WEIGHT, Floats, as_numbers, as_rows, peaks, whole
from .operator import Operator, monomials
from .windows import TILE, as_planes, from_tiles, tile_matrix, to_tiles

_SHIFT = 10
"""The right shift of each sum, with which no sum of 256 products can saturate."""
_BATCH = 8192
"""The number of rows in one job. They and their outputs fill under half of a ULX3S's memory."""


@dataclass(frozen=True, eq=False)
class Applied:
    """The result of applying an operator. `numpy.asarray` returns its `outputs`."""

    outputs: Floats
    """One row of outputs for each row of inputs or, for a filter, a picture in the shape of the input."""
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.outputs, dtype, copy=copy)


def apply(
    operator: Operator | ArrayLike,
    inputs: ArrayLike,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    link: Link = "auto",
    progress: bool = False,
) -> Applied:
    """Apply an operator, or a plain matrix, to each row of `inputs`; or a filter to a picture of any size.

    Args:
        operator: From `learn`, `learn_filter` or `Operator.load`; or a matrix of outputs by inputs.
        inputs: One example a row, or a single example. For a filter, a picture with any channels last.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        progress: Show a board's progress on standard error.

    Returns:
        The outputs, as floats in the operator's own units.

    Raises:
        InputError: The inputs do not fit the operator.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    return pose(operator, inputs).solve(call)


def pose(operator: Operator | ArrayLike, inputs: ArrayLike) -> Task[Applied]:
    if not isinstance(operator, Operator):
        operator = Operator.linear(as_rows(operator, "the matrix"))
    values = as_numbers(inputs, "the inputs")
    if operator.window:
        tiles = to_tiles(as_planes(values, "the picture") - operator.input_centre[0], operator.window)
        matrix = tile_matrix(operator.matrix.reshape(operator.window, -1))
        rows = tiles.reshape(-1, TILE**2)
    else:
        matrix, rows = operator.weights, _terms(operator, values)

    batches = [_Batch(matrix, rows[first : first + _BATCH]) for first in range(0, len(rows), _BATCH)]

    def answer(*runs: Run[Any]) -> Applied:
        products = [batch.products(run.result) for batch, run in zip(batches, runs, strict=True)]
        outputs = np.concatenate(products) + operator.output_centre
        if operator.window:
            outputs = from_tiles(outputs, tiles.shape, values)
        elif values.ndim == 1 and operator.input_centre.size > 1:
            outputs = outputs[0]
        return Applied(outputs, total_report([run.report for run in runs]))

    return Task([batch.job for batch in batches], answer)


def _terms(operator: Operator, values: Floats) -> Floats:
    count = operator.input_centre.size
    rows = as_rows(np.atleast_2d(values) if count > 1 else values, "the inputs")
    if rows.shape[1] != count:
        raise InputError(f"the operator takes {count} numbers a row, and the inputs have {rows.shape[1]}")
    with np.errstate(over="ignore", invalid="ignore"):
        terms = monomials((rows - operator.input_centre) / operator.input_scale, operator.degree)
    if not np.isfinite(terms).all():
        raise InputError(
            "the inputs are too far from the operator's examples for its polynomial; check their units"
        )
    return terms - operator.term_centre


class _Batch:
    """Each column, each row of the matrix and each example is scaled to fill its format exactly."""

    def __init__(self, matrix: Floats, rows: Floats) -> None:
        columns = peaks(matrix, 0)
        matrix, rows = matrix / columns, rows * columns * matrix.any(axis=0)
        self._weight_units = peaks(matrix, 1) / COARSE_WEIGHT
        self._input_units = peaks(rows, 1) / formats.INPUT.highest
        weights = whole(matrix / self._weight_units) << formats.FINE_BITS
        self.job = MatrixJob(weights, [Apply(whole(rows / self._input_units), _SHIFT)])

    def products(self, result: Any) -> Floats:
        [sums] = self.job.split(result)
        return sums * 2.0**_SHIFT * self._input_units * self._weight_units.T
