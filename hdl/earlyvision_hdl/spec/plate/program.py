"""Turns a plate job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout, pack_bytes
from ..raster import BOND, Shape, halved, pitch
from ..script import SparingScript
from ..steps import trips
from .plan import ANY_STATE, Pass
from .registers import REGISTERS, Data, Source


@dataclass(frozen=True)
class _Level:
    shape: Shape
    samples: Extent
    bonds: Extent | None


@dataclass(frozen=True)
class _Field:
    """Where a field lies in the frame store. Its `lines` are there only if something will read them."""

    level: int
    states: Extent
    lines: Extent | None


@dataclass(frozen=True)
class _Trip:
    plan: Pass
    steps: list[int]
    keys: Sequence[int]
    first: bool
    last: bool
    writes_lines: bool


def compile_program(
    samples: Words,
    bonds: Sequence[NDArray[np.uint8]] | None,
    passes: Sequence[Pass],
    background: int,
    limits: Limits,
) -> Program:
    layout = Layout(limits)
    layout.check_frame(*samples.shape)
    engine = _ScriptWriter(layout, limits.stages, samples.size, background)

    levels: list[_Level] = []
    for number in range(passes[0].level + 1):
        plane = engine.downsample(levels[-1]) if levels else layout.store(samples)
        codes = layout.store(pack_bytes(bonds[number][0] | bonds[number][1] << BOND.bits)) if bonds else None
        levels.append(_Level(halved(samples.shape, number), plane, codes))

    for trip in _plan_trips(passes, limits.stages):
        engine.relax(trip, levels[trip.plan.level])
    return layout.finish(engine.script, engine.kept, engine.max_cycles, [Coding.SLOPES] * len(engine.kept))


def _plan_trips(passes: Sequence[Pass], stages: int) -> list[_Trip]:
    """Split the passes into trips. It works backwards, to find which trips' line processors are needed.

    They are needed in the result, for continuity, and by a trip that is too short to renew both colours.
    """
    planned, needed = [], dict.fromkeys(Data, False)
    for plan in reversed(passes):
        words = trips(plan.steps, stages)
        for number, steps in reversed(list(enumerate(words))):
            part, last = slice(number * stages, (number + 1) * stages), number == len(words) - 1
            writes_lines = needed[plan.field] or (last and plan.kept)
            needed[plan.field] = plan.continuity > 0 or (writes_lines and len(plan.steps[part]) < 2)
            planned.append(_Trip(plan, steps, (plan.keys or [])[part], number == 0, last, writes_lines))
    return planned[::-1]


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time, and reserves the planes that each writes."""

    def __init__(self, layout: Layout, stages: int, pixels: int, background: int) -> None:
        self.script = SparingScript()
        self.kept: list[Extent] = []
        self.max_cycles = 0
        self._layout, self._stages, self._pixels = layout, stages, pixels
        self._planes: dict[Data, Extent] = {}
        """Each field's plane, which all of its levels share."""
        self._fields: dict[Data, _Field] = {}
        self.script.write(REGISTERS.background, background)

    def downsample(self, level: _Level) -> Extent:
        """Return the samples of the level above."""
        coarse = self._layout.reserve(prod(halved(level.shape)))
        self.script.write(REGISTERS.mode, downsample=True)
        self.script.write_channels(REGISTERS, data=level.samples, new_states=coarse)
        self._launch(level.shape)
        return coarse

    def relax(self, trip: _Trip, level: _Level) -> None:
        plan, script = trip.plan, self.script
        if trip.first:
            plan.tables.write(script)
            script.write(REGISTERS.coupling, **plan.coupling)
            script.write(REGISTERS.lean, plan.lean)
            script.write(REGISTERS.tolerance, **plan.tolerance._asdict())
        floor, ceiling = plan.bounds if trip.last else ANY_STATE
        script.write(REGISTERS.floor, floor)
        script.write(REGISTERS.ceiling, ceiling)
        self._connect(trip, level)
        if trip.keys:
            script.write(REGISTERS.keys, trip.keys)
        script.write(REGISTERS.steps, trip.steps)
        self._launch(level.shape)

    def _connect(self, trip: _Trip, level: _Level) -> None:
        """Set the mode and the channels of a trip, and note where it leaves its field."""
        plan, depth = trip.plan, trip.plan.field == Data.SAMPLES
        old = self._fields.get(plan.field)
        inputs = {
            "states": old,
            "down": self._fields.get(Data.DOWN) if depth else None,
            "across": self._fields.get(Data.ACROSS) if depth else None,
        }
        lines = old.lines if old and old.level == plan.level else None
        self._planes[plan.field] = self._target(self._planes.get(plan.field), self._pixels)
        new_states = self._planes[plan.field].last(prod(level.shape))
        new_lines = self._target(lines, prod(level.shape)) if trip.writes_lines else None
        bonds = level.bonds if depth else None

        self.script.write(
            REGISTERS.mode,
            data=plan.field,
            seeded=plan.seeded and trip.first,
            guided=bonds is not None,
            reads_lines=lines is not None,
            writes_lines=trip.writes_lines,
            **{name: _source(field, plan.level) for name, field in inputs.items()},
        )
        self.script.write_channels(
            REGISTERS,
            lines=lines,
            data=level.samples if depth else self._fields[Data.SAMPLES].states,
            bonds=bonds,
            new_states=new_states,
            new_lines=new_lines,
            **{name: field.states for name, field in inputs.items() if field},
        )
        self._fields[plan.field] = _Field(plan.level, new_states, new_lines)
        if plan.kept and trip.last and new_lines:
            self.kept += [new_states, new_lines]

    def _target(self, plane: Extent | None, length: int) -> Extent:
        """A plane is rewritten where it lies, unless it is to be kept there."""
        return plane if plane and plane not in self.kept else self._layout.reserve(length)

    def _launch(self, shape: Shape) -> None:
        height, width = shape
        self.script.write(REGISTERS.width, width)
        self.script.write(REGISTERS.height, height)
        self.script.write(REGISTERS.pitch, pitch(width))
        self.script.launch()
        self.max_cycles += 40 * (height + self._stages + 1) * (width + 20)


def _source(field: _Field | None, level: int) -> Source:
    if field is None:
        return Source.FRESH
    return Source.STORED if field.level == level else Source.UPSAMPLED
