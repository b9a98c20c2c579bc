"""The surface lattice's own cells, on arrays of any shape."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.surface import formats

from ..common.fixed import Integers, magnitude, round_off, saturate
from ..common.lattice import weights


def strain(delta: Integers, slope: Integers, eta: int) -> Integers:
    """m = |Δ| + η·|T|/4, where `slope` is T/4."""
    total = np.abs(delta)
    if eta:
        total += magnitude(slope) >> formats.ETA.highest - eta
    return saturate(total, lattice.STRAIN)


def move(resistances: Sequence[Integers], deltas: Sequence[Integers], omega: int) -> Integers:
    """How far a neuron moves, given each of its bonds' resistance and Δ. An open bond's Δ is 0."""
    conductances, total = weights(resistances)
    current = reduce(np.add, map(np.multiply, conductances, deltas))
    pull = saturate(round_off(current, lattice.PULL_DROPPED_BITS), lattice.PULL)
    gain = (omega * lattice.RECIPROCALS).take(total)
    return round_off(pull * gain, lattice.MOVE_DROPPED_BITS)
