"""One round of the surface lattice: a frame of neurons, and the steps that move them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.steps import Action, Step
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Round

from ..common.fixed import Integers, magnitude
from ..common.lattice import LOGARITHMS, SIDES, BondCodes, Checkered, drive, pack_lines, resistance
from . import cells

_CODES = int(LOGARITHMS[-1]) + 1
_LOGARITHMS = LOGARITHMS.astype(np.int16)
_EACH_CODE = np.searchsorted(LOGARITHMS, np.arange(_CODES))
"""A strain for each logarithmic code that occurs."""


@dataclass(frozen=True)
class _Bonds:
    """What never changes about the bonds on one side of one colour's pixels."""

    down: int
    right: int
    joined: Integers
    """1 where the bond stays in the frame, and touches no void."""
    flanked: Integers
    """1 where there are pixels on both its flanks, to give a slope T."""
    bias: Integers


class Lattice:
    def __init__(
        self, start: Integers, samples: Integers, doubts: Integers, codes: NDArray[np.uint8], plan: Round
    ) -> None:
        self._tables, self._coupling = plan.tables, plan.coupling
        self._state = Checkered(start.astype(np.int32))
        self._floor = Checkered((start != 0).view(np.int8))
        self._quarters = Checkered((start >> formats.SLOPE_DROPPED_BITS).astype(np.int16))
        self._samples = Checkered(samples.astype(np.int32))
        self._doubts = Checkered((lattice.BIAS_PER_CODE * doubts).astype(np.int16))
        self._releases = plan.trust.releases.astype(np.int16).ravel()

        self._codes = BondCodes(codes)
        self._bonds = [[self._side(colour, *side) for side in SIDES] for colour in (0, 1)]

    @property
    def state(self) -> Integers:
        return self._state.frame()

    def _side(self, colour: int, down: int, right: int) -> _Bonds:
        codes = self._codes.at(colour, down, right)
        # A stage sees the flanks of the end at its window's centre: the neighbour, for a bond along a row.
        flanks = np.maximum(*(self._codes.at(colour, n * right, n * down, right) for n in (1, -1)))
        touches_sample = (self._samples.at(colour) | self._samples.at(colour, down, right)) != 0
        bias = lattice.BIAS_PER_CODE * codes - np.int16(self._coupling.sample_bias) * touches_sample
        return _Bonds(down, right, (codes != CUT).view(np.int8), (flanks != CUT).view(np.int8), bias)

    def _slope(self, colour: int, bonds: _Bonds) -> Integers:
        """T/4: below minus above, or right minus left, summed over both ends of a bond."""
        down, right = abs(bonds.right), abs(bonds.down)

        def across(y: int, x: int) -> Integers:
            after, before = (self._quarters.at(colour, y + n * down, x + n * right) for n in (1, -1))
            return after - before

        return (across(0, 0) + across(bonds.down, bonds.right)) * bonds.flanked

    def _drives(self, threshold: int) -> Integers:
        """Return the drive for each code of strain: towards a nearer neighbour, and then a farther one."""
        limits = lattice.THRESHOLD.lowest, lattice.THRESHOLD.highest
        thresholds = (min(max(threshold + more, limits[0]), limits[1]) for more in (self._coupling.nearer, 0))
        return np.concatenate([drive(_EACH_CODE, each, self._tables) for each in thresholds])

    def step(self, step: Step, data_resistance: int, colour: int) -> None:
        state, spreading = self._state.at(colour), step.action == Action.SPREAD
        drives = [self._drives(step.threshold + more) for more in (0, self._coupling.vertical)]
        joins, deltas, inputs = [], [], []
        for bonds in self._bonds[colour]:
            neighbour = self._state.at(colour, bonds.down, bonds.right)
            joined = bonds.joined & neighbour & ~state if spreading else bonds.joined
            delta = (neighbour - state) * joined
            code = _LOGARITHMS.take(cells.strain(delta, self._slope(colour, bonds), self._coupling.eta))
            joins.append(joined)
            deltas.append(delta)
            inputs.append(drives[abs(bonds.down)].take(code + (delta < 0) * np.int16(_CODES)) + bonds.bias)

        if step.action == Action.READ_LINES:
            state[:] = pack_lines(inputs, joins, self._tables)
        else:
            samples = self._samples.at(colour)
            joins.append(((samples != 0) & (not spreading)).view(np.int8))
            deltas.append((samples - state) * joins[-1])
            closed = [resistance(u, self._tables) for u in inputs]
            closed.append(self._data_resistance(data_resistance, colour, deltas[-1]))
            resistances = [lattice.OPEN + (r - lattice.OPEN) * j for r, j in zip(closed, joins, strict=True)]
            moved = state + cells.move(resistances, deltas, step.omega)
            if spreading:
                moved = moved.clip(0, lattice.STATE.highest) | np.bitwise_or.reduce(joins[:-1])
            np.minimum(np.maximum(moved, self._floor.at(colour)), lattice.STATE.highest, out=state)
        self._quarters.at(colour)[:] = state >> formats.SLOPE_DROPPED_BITS

    def _data_resistance(self, base: int, colour: int, delta: Integers) -> Integers:
        """Return the step's data resistance, plus the screen's doubt and the outlier neuron's release."""
        total = self._doubts.at(colour) + np.int16(base)
        if self._releases.any():
            misfit = _LOGARITHMS.take(magnitude(delta)) >> formats.MISFIT_DROPPED_BITS
            total += self._releases.take(misfit + (delta < 0) * np.int16(formats.MISFITS))
        return np.minimum(total, lattice.DATA_RESISTANCE.highest)


def relax(
    start: Integers, samples: Integers, doubts: Integers, codes: NDArray[np.uint8], plan: Round
) -> Integers:
    """The states after all of a round's steps."""
    if not plan.steps:
        return start
    lattice = Lattice(start, samples, doubts, codes, plan)
    for number, (step, data_resistance) in enumerate(zip(plan.steps, plan.data_resistances, strict=True)):
        lattice.step(step, data_resistance, colour=number % 2)
    return lattice.state
