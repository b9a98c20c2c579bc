"""The surface lattice's own cells, on arrays of any shape."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from earlyvision_hdl.spec import lattice

from ..common.fixed import Integers, round_off, saturate
from ..common.lattice import weights


def strain(delta: Integers, slope: Integers, eta_shift: int) -> Integers:
    """m = |Δ| + η·|T|/4, where `slope` is T/4. Its magnitude is the ones' complement, as in the cell."""
    total = np.abs(delta)
    if eta_shift:
        total += np.maximum(slope, ~slope) >> eta_shift
    return saturate(total, lattice.STRAIN)


def move(resistances: Sequence[Integers], deltas: Sequence[Integers], omega: int) -> Integers:
    """How far a neuron moves, given each of its bonds' resistance and Δ. An open bond's Δ is 0."""
    conductances, total = weights(resistances)
    current = reduce(np.add, map(np.multiply, conductances, deltas))
    pull = saturate(round_off(current, lattice.PULL_DROPPED_BITS), lattice.PULL)
    gain = (omega * lattice.RECIPROCALS).take(total)
    return round_off(pull * gain, lattice.MOVE_DROPPED_BITS)
