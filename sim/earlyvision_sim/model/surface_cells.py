"""The surface lattice's three cells, on arrays of any shape."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Tables

from .fixed import Integers, round_off, saturate


def _strain_codes() -> Integers:
    strains = np.arange(formats.STRAIN.highest + 1).clip(1)
    octaves = np.frexp(strains)[1] - 1
    mantissas = (strains << formats.MANTISSA_BITS >> octaves) - (1 << formats.MANTISSA_BITS)
    codes: Integers = formats.CODES * octaves + formats.MANTISSA_CODES[mantissas]
    return codes


_STRAIN_CODES = _strain_codes()
_CONDUCTANCES = formats.CONDUCTANCES.astype(np.int16)


def strain(delta: Integers, slope: Integers, eta_shift: int) -> Integers:
    """m = |Δ| + η·|T|/4, where `slope` is T/4. Its magnitude is the ones' complement, as in the cell."""
    total = np.abs(delta)
    if eta_shift:
        total += np.maximum(slope, ~slope) >> eta_shift
    return saturate(total, formats.STRAIN)


def drive(strains: Integers, threshold: int, tables: Tables) -> Integers:
    """The strain's part of U."""
    over = (np.arange(_STRAIN_CODES[-1] + 1) - threshold).clip(0, formats.DRIVE_SPAN - 1)
    by_code = tables.drive.astype(np.int16)[np.minimum(over, (over + formats.FINE_ENTRIES) // 2)]
    if strains.size > _STRAIN_CODES.size:  # one look-up a link, not two
        return by_code[_STRAIN_CODES].take(strains)
    return by_code[_STRAIN_CODES[strains]]


def _sigmoid(table: Integers, u: Integers) -> Integers:
    return table.astype(np.int16).take(u - formats.SIGMOID_INPUT.lowest, mode="clip")


def resistance(u: Integers, tables: Tables) -> Integers:
    return u.clip(0) + _sigmoid(tables.excess, u)


def line(u: Integers, tables: Tables) -> Integers:
    return _sigmoid(tables.line, u)


def move(resistances: Sequence[Integers], deltas: Sequence[Integers], omega: int) -> Integers:
    """How far a neuron moves, given each of its links' resistance and Δ. An open link's Δ is 0."""
    lowest = reduce(np.minimum, resistances)
    conductances = [_CONDUCTANCES.take(each - lowest, mode="clip") for each in resistances]
    current = reduce(np.add, map(np.multiply, conductances, deltas))
    pull = saturate(round_off(current, formats.PULL_DROPPED_BITS), formats.PULL)
    total = reduce(np.add, conductances)
    gain = (omega * formats.RECIPROCALS).take(total >> formats.TOTAL_DROPPED_BITS)
    return round_off(pull * gain, formats.MOVE_DROPPED_BITS)
