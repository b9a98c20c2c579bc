"""One level of the surface lattice: a frame of neurons, and the steps that move them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.steps import Action, Step
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Level
from earlyvision_hdl.spec.tables import Tables

from ..common.fixed import Integers, saturate
from ..common.lattice import SIDES, BondCodes, Checkered, drive, pack_lines, resistance
from . import cells


@dataclass(frozen=True)
class _Bonds:
    """What never changes about the bonds on one side of one colour's pixels."""

    down: int
    right: int
    joined: Integers
    """1 where the bond stays in the frame."""
    flanked: Integers
    """1 where there are pixels on both its flanks, to give a slope T."""
    bias: Integers


class Lattice:
    def __init__(self, start: Integers, samples: Integers, level: Level, tables: Tables) -> None:
        self._tables, self._coupling = tables, level.coupling
        self._state = Checkered(start.astype(np.int32))
        self._quarters = Checkered((start >> formats.SLOPE_DROPPED_BITS).astype(np.int16))
        self._samples = Checkered(samples.astype(np.int32))

        self._codes = BondCodes(np.zeros((2, *start.shape), int) if level.bonds is None else level.bonds)
        self._bonds = [[self._side(colour, *side) for side in SIDES] for colour in (0, 1)]

    @property
    def state(self) -> Integers:
        return self._state.frame()

    def _side(self, colour: int, down: int, right: int) -> _Bonds:
        codes = self._codes.at(colour, down, right)
        flanks = np.maximum(self._codes.at(colour, right, down), self._codes.at(colour, -right, -down))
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

    def step(self, step: Step, colour: int) -> None:
        state, spreading = self._state.at(colour), step.action == Action.SPREAD
        joins, deltas, inputs = [], [], []
        for bonds in self._bonds[colour]:
            neighbour = self._state.at(colour, bonds.down, bonds.right)
            joined = bonds.joined & neighbour & ~state if spreading else bonds.joined
            delta = (neighbour - state) * joined
            strain = cells.strain(delta, self._slope(colour, bonds), self._coupling.eta_shift)
            joins.append(joined)
            deltas.append(delta)
            inputs.append(drive(strain, step.threshold, self._tables) + bonds.bias)

        if step.action == Action.READ_LINES:
            state[:] = pack_lines(inputs, joins, self._tables)
        else:
            self._move(colour, step, joins, deltas, inputs)
        self._quarters.at(colour)[:] = state >> formats.SLOPE_DROPPED_BITS

    def _move(
        self, colour: int, step: Step, joins: list[Integers], deltas: list[Integers], inputs: list[Integers]
    ) -> None:
        state, samples = self._state.at(colour), self._samples.at(colour)
        spreading = step.action == Action.SPREAD
        sampled = ((samples != 0) & (not spreading)).view(np.int8)
        closed: list[Any] = [
            *(resistance(u, self._tables) for u in inputs),
            np.int16(self._coupling.data_resistance),
        ]
        resistances = [
            lattice.OPEN + (r - lattice.OPEN) * j for r, j in zip(closed, [*joins, sampled], strict=True)
        ]
        move = cells.move(resistances, [*deltas, (samples - state) * sampled], step.omega)
        state[:] = saturate(state + move, lattice.STATE)
        if spreading:
            state |= np.bitwise_or.reduce(joins)


def relax(start: Integers, samples: Integers, level: Level, tables: Tables) -> Integers:
    """The states after all of a level's steps."""
    lattice = Lattice(start, samples, level, tables)
    for number, step in enumerate(level.steps):
        lattice.step(step, colour=number % 2)
    return lattice.state
