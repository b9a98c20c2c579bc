"""`earlyvision.hopfield`: the dynamics of the memo's equation A.1.1, for any weights."""

import logging
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import breadth_first_order

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob
from earlyvision_hdl.spec.matrix.tasks import Settle

from ...choices import DEFAULT_BOARD
from ...devices.opening import Device, run_job
from ...devices.runs import Report
from .arrays import COARSE_WEIGHT, Floats, as_numbers, as_rows, peaks, whole

log = logging.getLogger(__name__)

_TABLE_REACH = 8
"""The sigmoid table covers gain·u to plus and minus this."""
_STATE_UNIT = 2 ** (formats.SIGMOID_INPUT.bits - 1) // _TABLE_REACH
_V_UNIT = formats.INPUT.highest
_SIGMOID = whole(_V_UNIT * np.tanh(np.linspace(-_TABLE_REACH, _TABLE_REACH, formats.SIGMOID_ENTRIES + 1)))
_MAX_RATE = 12
"""A shorter step would round small moves to nothing."""


@dataclass(frozen=True, eq=False)
class Settled:
    history: Floats
    """V, from −1 to 1, for each start: at each of the evenly spaced looks, for each neuron."""
    factors: Floats | None
    """The l of equation A.2.6, which make l_i·T_ij symmetric. With `None`, convergence is not assured."""
    report: Report

    @property
    def v(self) -> Floats:
        """At the end."""
        return self.history[..., -1, :]


def hopfield(
    weights: ArrayLike,
    start: ArrayLike,
    inputs: ArrayLike = 0,
    *,
    gain: float = 1.0,
    time: float = 20.0,
    looks: int = 1,
    device: str | Device = "model",
    board: str = DEFAULT_BOARD,
    progress: bool = False,
) -> Settled:
    """Follow du/dt = T·V − u + I, where V = tanh(gain·u).

    Args:
        weights: T, a square matrix of up to 256 rows. It need not be symmetric.
        start: u for each neuron; or several such rows, each of which is run apart.
        inputs: I, for each neuron or for all.
        gain: The sigmoid's steepness.
        time: How long to run, in the neurons' time constant.
        looks: How often to note V on the way.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        progress: Show a board's progress on standard error.

    Raises:
        InputError: An argument cannot be used, or the network is beyond the engine's range.
        DeviceError: The device is absent, silent or faulty.
    """
    matrix, states, biases = (
        as_rows(weights, "the weights"),
        as_numbers(start, "the start"),
        as_numbers(inputs, "the inputs"),
    )
    factors = symmetrising_factors(matrix) if matrix.shape == matrix.T.shape else None
    job = pose(matrix, states, biases, gain, time, looks, settles=factors is not None)
    if factors is None:
        log.warning("no positive l makes l_i·T_ij symmetric, so this network is not sure to converge")
    run = run_job(job, device, board=board, progress=progress)
    [history] = job.split(run.result)
    return Settled(history.reshape(*states.shape[:-1], looks, -1) / _V_UNIT, factors, run.report)


def pose(
    matrix: Floats,
    states: Floats,
    biases: Floats,
    gain: float,
    time: float,
    looks: int = 1,
    *,
    settles: bool = True,
    fineness: int = 32,
) -> MatrixJob:
    """`fineness` is the fewest steps in a unit of time, and in a look."""
    count = len(matrix)
    if matrix.shape != (count, count) or states.shape[-1:] != (count,) or biases.shape not in ((), (count,)):
        raise InputError(
            f"the weights, start and inputs have the shapes {matrix.shape}, {states.shape}, {biases.shape}; "
            "give a square matrix, and a number for each of its rows"
        )
    if not (gain > 0 and time > 0 and isinstance(looks, Integral) and looks >= 1):
        raise InputError("the gain and the time must be positive, and the looks a whole number from 1")

    # No state can leave the range of its start and of its greatest drive.
    reach = gain * max(np.abs(states).max(), (np.abs(matrix).sum(axis=1) + np.abs(biases)).max())
    # A step must not overshoot the strongest inhibition, nor feed a rotation, and a look takes many.
    turning = 0 if settles else np.linalg.norm(gain * (matrix - matrix.T) / 2, 2) ** 2
    stiffness = max(1 + gain * np.linalg.norm(matrix, 2) + 4 * turning, fineness, fineness * looks / time)
    rate = np.ceil(np.log2(stiffness))
    steps = np.rint(time * 2**rate / looks)
    if reach > (farthest := formats.STATE.highest // _STATE_UNIT):
        raise InputError(f"gain times u can reach {reach:.3g}, and the limit is {farthest}; lower the gain")
    if rate > _MAX_RATE or steps > formats.REPEATS.highest:
        raise InputError(
            f"this needs {steps:.3g} steps a look, of {2**-rate:.2g} each, and the limits are "
            f"{formats.REPEATS.highest} and {2**-_MAX_RATE:.2g}; lower the gain, or run for less time"
        )

    scaled = matrix * gain * _STATE_UNIT / _V_UNIT
    shift = min(formats.SHIFT.highest, int(np.log2(COARSE_WEIGHT / peaks(scaled, None).item())))
    task = Settle(
        whole(gain * _STATE_UNIT * states.reshape(-1, count)),
        whole(gain * _STATE_UNIT * np.broadcast_to(biases, count)),
        _SIGMOID,
        shift,
        int(rate),
        int(steps),
        looks,
    )
    return MatrixJob(whole(scaled * 2**shift) << formats.FINE_BITS, [task])


def symmetrising_factors(matrix: Floats) -> Floats | None:
    """Positive l with l_i·T_ij = l_j·T_ji, if there are any. The greatest of each connected group is 1."""
    if (np.sign(matrix) != np.sign(matrix.T)).any():
        return None
    factors = np.zeros(len(matrix))
    while not factors.all():
        group, parents = breadth_first_order(matrix != 0, int(np.argmin(factors)), directed=False)
        logarithms = np.zeros(len(matrix))
        for neuron in group[1:]:
            parent = parents[neuron]
            logarithms[neuron] = logarithms[parent] + np.log(matrix[parent, neuron] / matrix[neuron, parent])
        factors[group] = np.exp(np.maximum(logarithms[group] - logarithms[group].max(), -700))
    balanced = factors[:, np.newaxis] * matrix
    return factors if np.allclose(balanced, balanced.T, rtol=1e-4, atol=0) else None
