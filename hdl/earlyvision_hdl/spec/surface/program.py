"""Turns a surface job into the planes and the script that run it on a chain of a given length.

Writing trails reading, so planes can share the store. Each coarse level's states lie at the end of the
result's plane, the confidences replace the finest bond codes, and the lines replace the samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout, pack_bytes
from ..raster import BOND, Shape, halved, pitch
from ..script import SparingScript
from ..steps import trips
from .plan import Assessment, Level, Readout, Round
from .registers import REGISTERS, Seeding, Source


def compile_program(
    frame: Words,
    levels: Sequence[Level],
    background: int,
    assessment: Assessment | None,
    readout: Readout | None,
    limits: Limits,
    *,
    prepared: bool = False,
) -> Program:
    """If the frame is `prepared`, whoever stores it also stores its half and its two extremes.

    That is what a core does as the frame comes in. The program's writes only keep the room for them.
    """
    layout = Layout(limits)
    layout.check_frame(*frame.shape)
    engine = _ScriptWriter(limits, background, assessment)

    # Even a job of one level halves its frame, because that is when the samples' range is measured.
    samples = [layout.store(frame)]
    if prepared:
        samples.append(layout.store(np.zeros(halved(frame.shape, 1), np.uint16)))
        extremes = layout.store(np.zeros(2, np.uint16))
        engine.downsample((1, extremes.length), extremes, extremes.last(1), measure=True)
    for number in range(len(samples) - 1, max(1, len(levels) - 1)):
        samples.append(layout.reserve(prod(halved(frame.shape, number + 1))))
        engine.downsample(halved(frame.shape, number), *samples[-2:], measure=number == 0)

    result, coarser, bytes_length = layout.reserve(frame.size), None, (frame.size + 1) // 2
    reads = [result]
    for number, level in reversed(list(enumerate(levels))):
        shape = halved(frame.shape, number)
        states = result.last(prod(shape))
        bonds = None if level.bonds is None else layout.store(_pack_bonds(level.bonds))
        planes = _Planes(coarser, samples[number], bonds, states)
        if number == 0 and assessment:
            reads.append(bonds or layout.reserve(bytes_length))
            planes = replace(planes, confidences=reads[-1])
        engine.relax(level, shape, planes, finest=number == 0)
        coarser = states

    if readout:
        reads.append(Extent(samples[0].address, bytes_length))
        engine.read_lines(readout, frame.shape, result, reads[-1])
    return layout.finish(engine.script, reads, engine.max_cycles, [Coding.SLOPES, Coding.BYTES, Coding.BYTES])


def is_solo(limits: Limits) -> bool:
    """Whether the screen and the assessor share the window of the chain's only stage.

    All three then see the states as they came in. So seeding, masking and assessing need trips with no step.
    """
    return limits.stages == 1


def _pack_bonds(bonds: NDArray[np.uint8]) -> Words:
    north, west = bonds
    return pack_bytes(north | west << BOND.bits)


@dataclass(frozen=True)
class _Planes:
    """Where a level reads and writes."""

    coarser: Extent | None
    samples: Extent
    bonds: Extent | None
    states: Extent
    confidences: Extent | None = None


class _Trip(NamedTuple):
    """The registers that change from one trip of a round to the next."""

    steps: Sequence[int]
    data_resistances: Sequence[int]


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, limits: Limits, background: int, assessment: Assessment | None) -> None:
        self.script = SparingScript()
        self.max_cycles = 0
        self._stages, self._solo = limits.stages, is_solo(limits)
        self.script.write(REGISTERS.background, background)
        if assessment:
            self.script.load(assessment.settings)

    def downsample(self, shape: Shape, fine: Extent, coarse: Extent, *, measure: bool) -> None:
        self.script.write(REGISTERS.mode, downsample=True, measure=measure)
        self.script.write_channels(REGISTERS, samples=fine, results=coarse)
        self._launch(shape)

    def relax(self, level: Level, shape: Shape, planes: _Planes, *, finest: bool) -> None:
        """The first trip starts from the coarser level or the background, and the others work in place."""
        self.script.write_channels(
            REGISTERS,
            states=planes.coarser,
            samples=planes.samples,
            bonds=planes.bonds,
            results=planes.states,
        )
        source = Source.UPSAMPLED if planes.coarser else Source.BACKGROUND
        inputs = {"sampled": True, "guided": planes.bonds is not None}
        for count, each in enumerate(level.rounds, 1):
            self.script.load(each.settings)
            closing = finest and count == len(level.rounds)
            assessed = closing and planes.confidences is not None
            screened = each.seeding != Seeding.NONE or (level.masking and count == 1)
            all_trips = self._trips(each, screened=screened, assessed=assessed)
            for number, trip in enumerate(all_trips):
                last = number == len(all_trips) - 1
                if last and assessed:
                    self.script.write(REGISTERS.confidences, planes.confidences)
                self.script.write(
                    REGISTERS.mode, source=source, clip=last and closing, assess=last and assessed, **inputs
                )
                seeding = Seeding.NONE if number else each.seeding
                self.script.write(REGISTERS.screening, seeding=seeding, masking=level.masking)
                self.script.write(REGISTERS.steps, trip.steps)
                self.script.write(REGISTERS.data_resistances, trip.data_resistances)
                self._launch(shape)
                if source != Source.STORED:
                    source = Source.STORED
                    self.script.write(REGISTERS.states, planes.states)

    def read_lines(self, readout: Readout, shape: Shape, states: Extent, lines: Extent) -> None:
        [steps] = trips(readout.round.steps, self._stages)
        self.script.load(readout.round.settings)
        self.script.write(REGISTERS.mode, source=Source.STORED, even_only=True)
        self.script.write(REGISTERS.screening, seeding=Seeding.NONE)
        self.script.write(REGISTERS.steps, steps)
        self.script.write_channels(REGISTERS, states=states, results=lines)
        self._launch(shape)

    def _trips(self, plan: Round, *, screened: bool, assessed: bool) -> list[_Trip]:
        """Return a round's trips, given whether the screen changes its start and its end is assessed."""
        stages = self._stages
        resistances = [*plan.data_resistances, *[0] * stages]
        found = [
            _Trip(steps, resistances[number * stages :][:stages])
            for number, steps in enumerate(trips(plan.steps, stages))
        ]
        if self._solo and screened and plan.steps:
            found.insert(0, found[0]._replace(steps=[0]))
        if self._solo and assessed:
            found.append(found[-1]._replace(steps=[0]))
        return found

    def _launch(self, shape: Shape) -> None:
        height, width = shape
        self.script.write(REGISTERS.width, width)
        self.script.write(REGISTERS.height, height)
        self.script.write(REGISTERS.pitch, pitch(width))
        self.script.launch()
        self.max_cycles += 20 * (height + self._stages + 2) * (width + 20)
