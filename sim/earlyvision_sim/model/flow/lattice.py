"""One round of the flow lattice: a pair of neurons on each pixel, and the steps that move them."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.plan import Constants
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.steps import Step

from ..common.fixed import Integers, round_off, saturate
from ..common.lattice import SIDES, BondCodes, Checkered, drive, resistance, weights
from .constraint import Terms

_RECIPROCALS = lattice.RECIPROCALS.astype(np.int32)


def moves(
    resistances: Sequence[Integers],
    deltas: Sequence[Integers],
    state: Integers,
    normal: Integers,
    offset: Integers,
    corrections: Integers,
    omega: int,
) -> Integers:
    """How far a pair of neurons moves. Each Δ, `state` and `normal` have u and v on their first axis."""
    conductances, total = weights(resistances)
    current = reduce(np.add, map(np.multiply, conductances, deltas))
    current = saturate(round_off(current, formats.CURRENT_DROPPED_BITS), formats.CURRENT)
    pull = saturate(round_off(current * _RECIPROCALS.take(total), formats.PULL_DROPPED_BITS), formats.PULL)

    along = np.add(*normal * (state + (pull >> formats.GUARD_BITS)))
    residual = along + (offset << formats.WARP_DROPPED_BITS) >> formats.NORMAL_FRACTION
    by_size = corrections.astype(np.int32)[formats.RESIDUAL_CODES]
    correction = np.concatenate([-by_size[::-1], by_size]).take(residual + len(by_size), mode="clip")
    aim = pull - round_off(normal * correction, formats.NORMAL_FRACTION)
    return round_off(aim * omega, formats.MOVE_DROPPED_BITS)


def relax(start: Integers, terms: Terms, steps: Sequence[Step], constants: Constants) -> Integers:
    """The flow after `steps`."""
    flow, normal, offset = Checkered(start), Checkered(terms.normal), Checkered(terms.offset)
    bonds, biases = BondCodes(terms.codes), constants.biases.astype(np.int16)
    codes = [[bonds.at(colour, *side) for side in SIDES] for colour in (0, 1)]
    fixed = [[((each != CUT).view(np.int8), biases[each]) for each in sides] for sides in codes]

    for number, step in enumerate(steps):
        colour = number % 2
        state, deltas, resistances = flow.at(colour), [], []
        for side, (joined, bias) in zip(SIDES, fixed[colour], strict=True):
            delta = (flow.at(colour, *side) - state) * joined
            strain = saturate(np.add(*np.abs(delta)), lattice.STRAIN)
            deltas.append(delta)
            u = drive(strain, step.threshold, constants.lines) + bias
            resistances.append(lattice.OPEN + (resistance(u, constants.lines) - lattice.OPEN) * joined)

        move = moves(
            resistances,
            deltas,
            state,
            normal.at(colour),
            offset.at(colour),
            constants.corrections,
            step.omega,
        )
        state[:] = saturate(state + move, formats.FLOW)
    return flow.frame()
