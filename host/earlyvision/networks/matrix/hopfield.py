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

from ...choices import DEFAULT_BOARD, Link
from ...devices.opening import Device
from ...devices.runs import Report
from ..common.call import Call
from .arrays import COARSE_WEIGHT, Floats, as_numbers, as_rows, peaks, whole

log = logging.getLogger(__name__)

_TABLE_RANGE = 8
"""The sigmoid table covers gain·u to plus and minus this."""
_STATE_UNIT = 2 ** (formats.SIGMOID_INPUT.bits - 1) // _TABLE_RANGE
_V_UNIT = formats.INPUT.highest
_SIGMOID = whole(_V_UNIT * np.tanh(np.linspace(-_TABLE_RANGE, _TABLE_RANGE, formats.SIGMOID_ENTRIES + 1)))
_MAX_RATE = 12
"""A shorter step would round small moves to nothing."""


@dataclass(frozen=True, eq=False)
class Settled:
    """The path of a Hopfield network's state."""

    history: Floats
    """The neurons' outputs V, from −1 to 1, at `looks` evenly spaced times.

    The shape is looks by neurons, after a first axis for the starts if there are several.
    """
    factors: Floats | None
    """The positive factors l of the memo's equation A.2.6, which make l_i·T_ij symmetric.

    It is `None` if there are none, and the network may then fail to converge.
    """
    report: Report
    """The device that ran the job, and the time, clock cycles and bytes that it took."""

    @property
    def v(self) -> Floats:
        """The neurons' outputs at the end of the run."""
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
    link: Link = "auto",
    progress: bool = False,
) -> Settled:
    """Simulate the analog Hopfield network du/dt = T·V − u + I, where V = tanh(gain·u).

    Args:
        weights: T, a square matrix of up to 256 rows. It need not be symmetric.
        start: The initial u of each neuron, or several such rows, which are run separately.
        inputs: The external input I, for each neuron or as one number for all.
        gain: The sigmoid's steepness.
        time: How long to run, in units of the neurons' time constant.
        looks: How many times to record V during the run.
        device: "model", "virtual", a serial port, or a device from `open_device`, which stays open.
        board: The board that "virtual" simulates.
        link: "serial" or "ethernet" insists on that link to a board. "auto" takes Ethernet if it works.
        progress: Show a board's progress on standard error.

    Returns:
        The neurons' outputs through the run, and whether the weights guarantee convergence.

    Raises:
        InputError: An argument cannot be used, or the network is beyond the engine's range.
        DeviceError: The device is absent, silent or faulty.
    """
    call = Call.on(device, board, link, progress)
    matrix, states, biases = (
        as_rows(weights, "the weights"),
        as_numbers(start, "the start"),
        as_numbers(inputs, "the inputs"),
    )
    factors = symmetrising_factors(matrix) if matrix.shape == matrix.T.shape else None
    job = pose(matrix, states, biases, gain, time, looks, settles=factors is not None)
    if factors is None:
        log.warning("no positive l makes l_i·T_ij symmetric, so this network is not sure to converge")
    run = call.run(job)
    [history] = job.split(run.result)
    return call.finish(Settled(history.reshape(*states.shape[:-1], looks, -1) / _V_UNIT, factors, run.report))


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
    """Plan a job. It makes at least `fineness` steps in each unit of time, and between two records of V."""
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
    # An Euler step must neither overshoot the strongest inhibition nor amplify an oscillation.
    turning = 0 if settles else np.linalg.norm(gain * (matrix - matrix.T) / 2, 2) ** 2
    stiffness = max(1 + gain * np.linalg.norm(matrix, 2) + 4 * turning, fineness, fineness * looks / time)
    rate = np.ceil(np.log2(stiffness))
    steps = np.rint(time * 2**rate / looks)
    if reach > (farthest := formats.STATE.highest // _STATE_UNIT):
        raise InputError(f"gain times u can reach {reach:.3g}, and the limit is {farthest}; lower the gain")
    if rate > _MAX_RATE or steps > formats.REPEATS.highest:
        raise InputError(
            f"this needs {steps:.3g} steps for each look, of {2**-rate:.2g} each, and the limits are "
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
