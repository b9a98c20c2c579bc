"""Turns the match engine's jobs into the data and the script that run them."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..formats import pack
from ..job import Extent, Limits, Program
from ..layout import Layout
from ..script import Script
from . import formats
from .plan import Frame, Phase, Points, Shapes
from .registers import REGISTERS, Operation

_LATENCY = 100
"""A generous bound on the clocks that a point, or a pass over the pairs, costs beyond its pairs."""


def compile_match(
    first: Points, second: Points, phases: Sequence[Phase], shapes: Shapes | None, limits: Limits
) -> Program:
    engine = _ScriptWriter(limits)
    if shapes:
        if max(len(first), len(second)) > formats.MAX_RIGID_POINTS:
            raise InputError(f"rigidity takes up to {formats.MAX_RIGID_POINTS} points: use fewer")
        engine.script.write(REGISTERS.tolerance, shapes.tolerance)
        for points, measure in (
            (shapes.first, Operation.MEASURE_FIRST),
            (shapes.second, Operation.MEASURE_SECOND),
        ):
            engine.count(len(points), len(points))
            engine.launch(Operation.LOAD_BOTH, pairs=engine.store(points))
            engine.launch(measure)
    report = engine.layout.reserve(formats.SLOTS * len(first))
    engine.match(engine.store(first), engine.store(second), phases, report)
    return engine.layout.finish(engine.script, [report], engine.max_cycles)


def compile_structure(
    frames: Sequence[Frame], sweeps: int, gain: int, phase: Phase | None, limits: Limits
) -> Program:
    engine = _ScriptWriter(limits)
    layout = engine.layout
    all_depths = layout.reserve(sum(len(frame.points) for frame in frames))
    all_reports = layout.reserve(
        formats.SLOTS * sum(len(frame.points) for frame in frames if frame.predecessors is None)
    )
    predictions = layout.reserve(2 * max(len(frame.points) for frame in frames))
    depths, report = Extent(all_depths.address, 0), Extent(all_reports.address, 0)

    engine.script.write(REGISTERS.gain, gain)
    engine.script.write(REGISTERS.last_sweep, sweeps - 1)
    for frame in frames:
        count, points = len(frame.points), engine.store(frame.points)
        if frame.predecessors is None:
            assert phase is not None
            predecessors = report = report.following(formats.SLOTS * count)
            engine.match(points, predictions, [phase], report)
        else:
            slots = np.zeros((count, formats.SLOTS), np.uint16)
            slots[:, 0] = np.where(
                frame.predecessors < 0, 0, frame.predecessors | pack(formats.SLOT, strength=255)
            )
            predecessors = layout.store(slots)
        depths, predictions = depths.following(count), Extent(predictions.address, 2 * count)
        engine.count(count, count)
        engine.script.write(REGISTERS.key, frame.key)
        engine.launch(
            Operation.DEEPEN,
            passes=sweeps,
            pairs=points,
            predecessors=predecessors,
            results=depths,
            predictions=predictions,
        )
    return layout.finish(engine.script, [all_depths, all_reports], engine.max_cycles)


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, limits: Limits) -> None:
        self.layout, self.script = Layout(limits), Script()
        self.max_cycles = 0
        self._limits = limits
        self._pairs = self._rows = 0
        self._rigid = False
        self._stored_phases: dict[int, Extent] = {}

    def store(self, points: Points) -> Extent:
        if len(points) > self._limits.line_width:
            raise InputError(
                f"a set has {len(points)} points, over this device's {self._limits.line_width}: use fewer"
            )
        return self.layout.store(points.astype(np.uint16))

    def count(self, first: int, second: int) -> None:
        self.script.write(REGISTERS.last_first, first - 1)
        self.script.write(REGISTERS.last_second, second - 1)
        self._rows, self._pairs = first, first * second

    def match(self, first: Extent, second: Extent, phases: Sequence[Phase], report: Extent) -> None:
        self.count(first.length // 2, second.length // 2)
        self.launch(Operation.LOAD_FIRST, pairs=first)
        self.launch(Operation.LOAD_SECOND, pairs=second)
        for phase in phases:
            if phase.bonus_shift is not None:
                self.script.write(REGISTERS.bonus_shift, phase.bonus_shift)
                self.launch(Operation.WEIGH)
                self.launch(Operation.STIFFEN, passes=self._pairs)
                self._rigid = True
            if id(phase) not in self._stored_phases:
                words = np.array([(sweep.sharpness, sweep.step) for sweep in phase.sweeps], np.uint16)
                self._stored_phases[id(phase)] = self.layout.store(words)
            self.script.write(REGISTERS.slack, phase.slack)
            self.launch(Operation.ANNEAL, pairs=self._stored_phases[id(phase)], passes=2 * len(phase.sweeps))
        self.launch(Operation.REPORT, results=report)

    def launch(self, operation: Operation, passes: int = 1, **channels: Extent) -> None:
        self.script.write(REGISTERS.mode, operation=operation, rigid=self._rigid)
        self.script.write_channels(REGISTERS, **channels)
        self.script.launch()
        self.max_cycles += 2 * passes * (self._pairs + _LATENCY) + _LATENCY * (self._rows + 10)
