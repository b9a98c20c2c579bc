"""Turns a flow job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..job import Coding, Extent, Limits, Program
from ..layout import Layout, pack_bytes
from ..raster import Shape, halved, pitch
from ..registers import Entry
from ..script import Script
from ..steps import trips
from .plan import Constants, Level, Round
from .registers import REGISTERS, Anchor

_OTHER_SCANNERS = 5
"""The rows by which a trip outlasts its frame, besides one for each stage."""


def compile_program(
    frames: NDArray[np.uint8], levels: Sequence[Level], readout: Level | None, limits: Limits
) -> Program:
    layout = Layout(limits)
    _, height, width = frames.shape
    layout.check_frame(height, width)
    shapes = [halved((height, width), number) for number in range(len(levels))]
    engine = _ScriptWriter(limits.stages)

    pairs = [[layout.store(pack_bytes(frame)) for frame in frames]]
    for shape in shapes[:-1]:
        pairs.append([layout.reserve((prod(halved(shape)) + 1) // 2) for _ in frames])
        for fine, coarse in zip(*pairs[-2:], strict=True):
            engine.downsample(shape, fine, coarse)

    # Rounds take turns with two planes, since each of a round's trips warps by the flow from before it.
    planes = [layout.reserve(2 * height * width).address for _ in range(2)]
    flow = None
    for level, shape, pair in reversed(list(zip(levels, shapes, pairs, strict=True))):
        engine.load(level.constants, shape)
        for number, round_ in enumerate(level.rounds):
            source = Anchor.STORED if number else Anchor.UPSAMPLED if flow else Anchor.ZERO
            planes.reverse()
            anchor, flow = flow, Extent(planes[0], 2 * prod(shape))
            engine.relax(round_, shape, pair, anchor, flow, anchor=source)
    assert flow is not None

    reads = [flow]
    if readout:
        reads.append(Extent(planes[1], (height * width + 1) // 2))
        engine.load(readout.constants, shapes[0])
        engine.relax(readout.rounds[0], shapes[0], pairs[0], flow, reads[1], lines_only=True)
    return layout.finish(engine.script, reads, engine.max_cycles, Coding.PAIRS)


class _ScriptWriter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, stages: int) -> None:
        self.script = Script()
        self.max_cycles = 0
        self._stages = stages
        self._loaded: dict[Entry, list[int]] = {}

    def downsample(self, shape: Shape, fine: Extent, coarse: Extent) -> None:
        self._set_size(shape)
        self.script.write(REGISTERS.mode, downsample=True)
        self._launch(shape, first=fine, results=coarse)

    def load(self, constants: Constants, shape: Shape) -> None:
        self._update(REGISTERS.sigmoid, excess=constants.lines.excess, line=constants.lines.line)
        self._update(REGISTERS.drives, constants.lines.drive)
        self._update(REGISTERS.biases, constants.biases)
        self._update(REGISTERS.corrections, constants.corrections)
        self._update(REGISTERS.gains, constants.gains)
        self._update(REGISTERS.seed_taps, [constants.change_taps[0], constants.sum_taps[0]])
        self._update(REGISTERS.change_taps, constants.change_taps[1:])
        self._update(REGISTERS.sum_taps, constants.sum_taps[1:])
        self._set_size(shape)
        self.script.write(REGISTERS.pitch, pitch(shape[1]))

    def relax(
        self, round_: Round, shape: Shape, pair: list[Extent], start: Extent | None, flow: Extent, **mode: int
    ) -> None:
        """The first trip starts from the anchor, the others work in place, and the last takes the median."""
        all_trips, (first, second) = trips(round_.steps, self._stages), pair
        for number, steps in enumerate(all_trips, 1):
            resumed, median = number > 1, round_.median and number == len(all_trips)
            self._update(REGISTERS.steps, steps)
            self.script.write(REGISTERS.mode, resumed=resumed, median=median, **mode)
            states = flow if resumed else None
            self._launch(shape, anchors=start, states=states, first=first, second=second, results=flow)

    def _update(self, entry: Entry, value: ArrayLike | None = None, **fields: ArrayLike) -> None:
        """Write an entry, unless it holds the same words already."""
        words = entry.words(value, **fields)
        if self._loaded.get(entry) != words:
            self.script.set(entry.address, words)
        self._loaded[entry] = words

    def _set_size(self, shape: Shape) -> None:
        self.script.write(REGISTERS.width, shape[1])
        self.script.write(REGISTERS.height, shape[0])

    def _launch(self, shape: Shape, **channels: Extent | None) -> None:
        height, width = shape
        self.script.write_channels(REGISTERS, **channels)
        self.script.launch()
        self.max_cycles += 40 * (height + self._stages + _OTHER_SCANNERS) * (width + 30)
