"""Turns a surface job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..formats import pack
from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout, extent_registers, pack_bytes
from ..raster import Shape, halved, pitch
from ..script import Script
from ..steps import trips
from ..tables import Tables
from .plan import Level, Readout
from .registers import MODE, Register, Source


def compile_program(
    frame: Words,
    tables: Tables,
    levels: Sequence[Level],
    background: int,
    readout: Readout | None,
    limits: Limits,
) -> Program:
    layout = Layout(limits)
    layout.check_frame(*frame.shape)
    shapes = [halved(frame.shape, number) for number in range(len(levels))]
    engine = _Scripter(limits.stages, tables, background)

    samples = [layout.store(frame)]
    for shape in shapes[:-1]:
        samples.append(layout.reserve(prod(halved(shape))))
        engine.downsample(shape, samples[-2], samples[-1])

    state = None
    for level, shape, sampled in reversed(list(zip(levels, shapes, samples, strict=True))):
        bonds = None if level.bonds is None else layout.store(_pack_bonds(level.bonds))
        coarser, state = state, layout.reserve(prod(shape))
        engine.relax(level, shape, coarser, sampled, bonds, state)
    assert state is not None

    reads = [state]
    if readout:
        reads.append(layout.reserve((frame.size + 1) // 2))
        engine.read_lines(readout, shapes[0], state, reads[1])
    return layout.finish(engine.script, reads, engine.max_cycles, Coding.DEPTH)


def _pack_bonds(bonds: NDArray[np.uint8]) -> Words:
    north, west = bonds
    return pack_bytes(north | west << lattice.BOND.bits)


class _Scripter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, stages: int, tables: Tables, background: int) -> None:
        self.script = Script()
        self.max_cycles = 0
        self._stages = stages
        self.script.set(lattice.DRIVE_TABLE, tables.drive_words())
        self.script.set(lattice.SIGMOID_TABLE, tables.sigmoid_words())
        self.script.set(Register.BACKGROUND, [background])

    def downsample(self, shape: Shape, fine: Extent, coarse: Extent) -> None:
        self._aim(shape, pack(MODE, downsample=True), None, fine, None, coarse)
        self._launch(shape)

    def relax(
        self,
        level: Level,
        shape: Shape,
        coarser: Extent | None,
        samples: Extent,
        bonds: Extent | None,
        state: Extent,
    ) -> None:
        """The first trip makes the level's start; the others work in place."""
        inputs = {"sampled": True, "guided": bonds is not None}
        source = Source.UPSAMPLED if coarser else Source.BACKGROUND
        self._aim(
            shape, pack(MODE, source=source, seeded=level.seeded, **inputs), coarser, samples, bonds, state
        )
        self._make_steps(level, shape, [pack(MODE, source=Source.STORED, **inputs), *extent_registers(state)])

    def read_lines(self, readout: Readout, shape: Shape, state: Extent, lines: Extent) -> None:
        self._aim(shape, pack(MODE, source=Source.STORED, even_only=True), state, None, None, lines)
        self._make_steps(readout.level, shape, [])

    def _aim(self, shape: Shape, mode: int, *channels: Extent | None) -> None:
        height, width = shape
        self.script.set(Register.WIDTH, [width, height])
        self.script.set(Register.MODE, [mode, *extent_registers(*channels)])

    def _make_steps(self, level: Level, shape: Shape, in_place: list[int]) -> None:
        """`in_place` is what the registers from `MODE` on become after the first trip."""
        self.script.set(lattice.PITCH, [pitch(shape[1]), level.coupling.word()])
        for number, steps in enumerate(trips(level.steps, self._stages)):
            if number == 1:
                self.script.set(Register.MODE, in_place)
            self.script.set(lattice.STEPS, steps)
            self._launch(shape)

    def _launch(self, shape: Shape) -> None:
        height, width = shape
        self.script.launch()
        self.max_cycles += 20 * (height + self._stages) * (width + 20)
