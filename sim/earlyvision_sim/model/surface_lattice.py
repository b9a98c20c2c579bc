"""One level of the surface lattice: a frame of neurons, and the steps that move them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import pitch
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Level, Step, Tables
from earlyvision_hdl.spec.surface.registers import Action

from . import surface_cells as cells
from .fixed import Integers, saturate

_WEST_NORTH_SOUTH_EAST = [(0, -1), (-1, 0), (1, 0), (0, 1)]


class _Checkered:
    """A frame, padded to an odd pitch and dealt into its two colours, as the stages see it.

    All the pixels of one colour then have their neighbours on any one side in a contiguous run.
    """

    def __init__(self, frame: NDArray[np.integer | np.bool], outside: int = 0) -> None:
        self._height, self._width = frame.shape
        self._pitch = pitch(self._width)
        padded = np.pad(frame, ((2, 3), (0, self._pitch - self._width)), constant_values=outside).ravel()
        self._colours = [padded[0::2].copy(), padded[1::2].copy()]

    def at(self, colour: int, down: int = 0, right: int = 0) -> Integers:
        """A view of what lies at an offset from each pixel of `colour`."""
        first, other = divmod((2 + down) * self._pitch + right + colour, 2)
        return self._colours[other][first : first + (self._height * self._pitch + 1) // 2]

    def frame(self) -> Integers:
        padded = np.empty(sum(map(len, self._colours)), np.int32)
        padded[0::2], padded[1::2] = self._colours
        return padded.reshape(-1, self._pitch)[2:-3, : self._width]


@dataclass(frozen=True)
class _Links:
    """What never changes about the links on one side of one colour's pixels."""

    down: int
    right: int
    joined: Integers
    """1 where the link stays in the frame."""
    flanked: Integers
    """1 where there are pixels on both its flanks, to give a slope T."""
    bias: Integers


class Lattice:
    def __init__(self, start: Integers, samples: Integers, level: Level, tables: Tables) -> None:
        self._tables, self._coupling = tables, level.coupling
        self._state = _Checkered(start.astype(np.int32))
        self._quarters = _Checkered((start >> formats.SLOPE_DROPPED_BITS).astype(np.int16))
        self._samples = _Checkered(samples.astype(np.int32))

        codes = np.zeros((2, *start.shape), np.int16) if level.links is None else level.links.astype(np.int16)
        codes[0, 0] = codes[1, :, 0] = formats.CUT
        self._north, self._west = (_Checkered(plane, formats.CUT) for plane in codes)
        self._links = [[self._side(colour, *side) for side in _WEST_NORTH_SOUTH_EAST] for colour in (0, 1)]

    @property
    def state(self) -> Integers:
        return self._state.frame()

    def _codes(self, colour: int, down: int, right: int) -> Integers:
        return (self._north if down else self._west).at(colour, max(down, 0), max(right, 0))

    def _side(self, colour: int, down: int, right: int) -> _Links:
        codes = self._codes(colour, down, right)
        flanks = np.maximum(self._codes(colour, right, down), self._codes(colour, -right, -down))
        bonded = (self._samples.at(colour) | self._samples.at(colour, down, right)) != 0
        bias = formats.LINK_GRADES * codes - np.int16(self._coupling.bond) * bonded
        return _Links(
            down, right, (codes != formats.CUT).view(np.int8), (flanks != formats.CUT).view(np.int8), bias
        )

    def _slope(self, colour: int, links: _Links) -> Integers:
        """T/4: below minus above, or right minus left, summed over both ends of a link."""
        down, right = abs(links.right), abs(links.down)

        def across(y: int, x: int) -> Integers:
            after, before = (self._quarters.at(colour, y + n * down, x + n * right) for n in (1, -1))
            return after - before

        return (across(0, 0) + across(links.down, links.right)) * links.flanked

    def step(self, step: Step, colour: int) -> None:
        state, spreading = self._state.at(colour), step.action == Action.SPREAD
        joins, deltas, inputs = [], [], []
        for links in self._links[colour]:
            neighbour = self._state.at(colour, links.down, links.right)
            joined = links.joined & neighbour & ~state if spreading else links.joined
            delta = (neighbour - state) * joined
            strain = cells.strain(delta, self._slope(colour, links), self._coupling.eta_shift)
            joins.append(joined)
            deltas.append(delta)
            inputs.append(cells.drive(strain, step.threshold, self._tables) + links.bias)

        if step.action == Action.READ_LINES:
            lines = [
                cells.line(u, self._tables).astype(np.int32) * j for u, j in zip(inputs, joins, strict=True)
            ]
            state[:] = sum(line << n * formats.LINE.bits for n, line in enumerate(lines))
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
            *(cells.resistance(u, self._tables) for u in inputs),
            np.int16(self._coupling.data_resistance),
        ]
        resistances = [
            formats.OPEN + (r - formats.OPEN) * j for r, j in zip(closed, [*joins, sampled], strict=True)
        ]
        move = cells.move(resistances, [*deltas, (samples - state) * sampled], step.omega)
        state[:] = saturate(state + move, formats.STATE)
        if spreading:
            state |= np.bitwise_or.reduce(joins)


def relax(start: Integers, samples: Integers, level: Level, tables: Tables) -> Integers:
    """The states after all of a level's steps."""
    lattice = Lattice(start, samples, level, tables)
    for number, step in enumerate(level.steps):
        lattice.step(step, colour=number % 2)
    return lattice.state
