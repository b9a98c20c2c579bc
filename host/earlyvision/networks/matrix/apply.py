"""`earlyvision.apply`: the host's work before an operator is applied on a device, and after."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Apply

from ...choices import DEFAULT_BOARD
from ...devices import Device, Report, opened, total_report
from .arrays import COARSE_WEIGHT, Floats, as_numbers, as_rows, peaks, whole
from .operator import Operator, monomials
from .windows import TILE, as_planes, from_tiles, tile_matrix, to_tiles

_SHIFT = 10
"""No sum of 256 products can then saturate."""
_BATCH = 8192
"""Rows in one job. They and their answers fill under half of a ULX3S's memory."""


@dataclass(frozen=True, eq=False)
class Applied:
    """`numpy.asarray` gives its `outputs`."""

    outputs: Floats
    report: Report

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.array(self.outputs, dtype, copy=copy)


def apply(
    operator: Operator | ArrayLike,
    inputs: ArrayLike,
    *,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    progress: bool = False,
) -> Applied:
    """Apply an operator, or a plain matrix, to each row of `inputs`; or a filter to a picture of any size.

    Args:
        operator: From `learn`, `learn_filter` or `Operator.load`; or a matrix of outputs by inputs.
        inputs: One example a row, or a single example. For a filter, a picture with any channels last.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        progress: Show a board's progress on standard error.

    Raises:
        InputError: The inputs do not fit the operator.
        DeviceError: The device is absent, silent or faulty.
    """
    if not isinstance(operator, Operator):
        operator = Operator.linear(as_rows(operator, "the matrix"))
    values = as_numbers(inputs, "the inputs")
    if operator.window:
        tiles = to_tiles(as_planes(values, "the picture") - operator.input_centre[0], operator.window)
        matrix = tile_matrix(operator.matrix.reshape(operator.window, -1))
        rows = tiles.reshape(-1, TILE**2)
    else:
        matrix, rows = operator.weights, _terms(operator, values)

    with opened(device, MatrixJob.engine, board=board, progress=progress) as engine:
        runs = [
            _multiply(engine, matrix, rows[first : first + _BATCH]) for first in range(0, len(rows), _BATCH)
        ]
    outputs = np.concatenate([products for products, _ in runs]) + operator.output_centre
    if operator.window:
        outputs = from_tiles(outputs, tiles.shape, values)
    elif values.ndim == 1 and operator.input_centre.size > 1:
        outputs = outputs[0]
    return Applied(outputs, total_report([report for _, report in runs]))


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


def _multiply(engine: Device, matrix: Floats, rows: Floats) -> tuple[Floats, Report]:
    """Each column, each row of the matrix and each example is scaled to fill its format exactly."""
    columns = peaks(matrix, 0)
    matrix, rows = matrix / columns, rows * columns * matrix.any(axis=0)
    weight_units, input_units = peaks(matrix, 1) / COARSE_WEIGHT, peaks(rows, 1) / formats.INPUT.highest
    job = MatrixJob(
        whole(matrix / weight_units) << formats.FINE_BITS, [Apply(whole(rows / input_units), _SHIFT)]
    )
    run = engine.run(job)
    [sums] = job.split(run.result)
    return sums * 2.0**_SHIFT * input_units * weight_units.T, run.report
