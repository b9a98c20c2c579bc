"""Turns a surface job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence
from dataclasses import asdict
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout, pack_bytes
from ..raster import BOND, Shape, halved, pitch
from ..script import Script
from ..steps import trips
from ..tables import Tables
from .plan import Level, Readout
from .registers import REGISTERS, Source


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
    engine = _ScriptWriter(limits.stages, tables, background)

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
    return pack_bytes(north | west << BOND.bits)


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, stages: int, tables: Tables, background: int) -> None:
        self.script = Script()
        self.max_cycles = 0
        self._stages = stages
        tables.write(self.script)
        self.script.write(REGISTERS.background, background)

    def downsample(self, shape: Shape, fine: Extent, coarse: Extent) -> None:
        self._set_size(shape)
        self.script.write(REGISTERS.mode, downsample=True)
        self.script.write_channels(REGISTERS, samples=fine, results=coarse)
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
        """The first trip starts from the coarser level or the background, and the others work in place."""
        inputs = {"sampled": True, "guided": bonds is not None}
        source = Source.UPSAMPLED if coarser else Source.BACKGROUND
        self._set_level(level, shape)
        self.script.write(REGISTERS.mode, source=source, seeded=level.seeded, **inputs)
        self.script.write_channels(REGISTERS, states=coarser, samples=samples, bonds=bonds, results=state)
        for number, steps in enumerate(trips(level.steps, self._stages)):
            if number == 1:
                self.script.write(REGISTERS.mode, source=Source.STORED, **inputs)
                self.script.write(REGISTERS.states, state)
            self.script.write(REGISTERS.steps, steps)
            self._launch(shape)

    def read_lines(self, readout: Readout, shape: Shape, state: Extent, lines: Extent) -> None:
        [steps] = trips(readout.level.steps, self._stages)
        self._set_level(readout.level, shape)
        self.script.write(REGISTERS.mode, source=Source.STORED, even_only=True)
        self.script.write_channels(REGISTERS, states=state, results=lines)
        self.script.write(REGISTERS.steps, steps)
        self._launch(shape)

    def _set_size(self, shape: Shape) -> None:
        self.script.write(REGISTERS.width, shape[1])
        self.script.write(REGISTERS.height, shape[0])

    def _set_level(self, level: Level, shape: Shape) -> None:
        self._set_size(shape)
        self.script.write(REGISTERS.pitch, pitch(shape[1]))
        self.script.write(REGISTERS.coupling, **asdict(level.coupling))

    def _launch(self, shape: Shape) -> None:
        height, width = shape
        self.script.launch()
        self.max_cycles += 20 * (height + self._stages) * (width + 20)
