"""Turns a flow job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from .. import lattice
from ..formats import pack
from ..job import Coding, Extent, Limits, Program
from ..layout import Layout, extent_registers, pack_bytes
from ..raster import Shape, halved, pitch
from ..script import Script
from ..steps import trips
from .plan import Laws, Level, Round
from .registers import MODE, Anchor, Register

_OTHER_SCANNERS = 5
"""The rows by which a trip outlasts its frame, besides one for each stage."""


def compile_program(
    frames: NDArray[np.uint8], levels: Sequence[Level], readout: Level | None, limits: Limits
) -> Program:
    layout = Layout(limits)
    _, height, width = frames.shape
    layout.check_frame(height, width)
    shapes = [halved((height, width), number) for number in range(len(levels))]
    engine = _Scripter(limits.stages)

    pairs = [[layout.store(pack_bytes(frame)) for frame in frames]]
    for shape in shapes[:-1]:
        pairs.append([layout.reserve((prod(halved(shape)) + 1) // 2) for _ in frames])
        for fine, coarse in zip(*pairs[-2:], strict=True):
            engine.downsample(shape, fine, coarse)

    # Rounds take turns with two planes, since each of a round's trips warps by the flow from before it.
    planes = [layout.reserve(2 * height * width).address for _ in range(2)]
    flow = None
    for level, shape, pair in reversed(list(zip(levels, shapes, pairs, strict=True))):
        engine.load(level.laws, shape)
        for number, round_ in enumerate(level.rounds):
            source = Anchor.STORED if number else Anchor.UPSAMPLED if flow else Anchor.ZERO
            planes.reverse()
            anchor, flow = flow, Extent(planes[0], 2 * prod(shape))
            engine.relax(round_, shape, pair, anchor, flow, anchor=source)
    assert flow is not None

    reads = [flow]
    if readout:
        reads.append(Extent(planes[1], (height * width + 1) // 2))
        engine.load(readout.laws, shapes[0])
        engine.relax(readout.rounds[0], shapes[0], pairs[0], flow, reads[1], lines_only=True)
    return layout.finish(engine.script, reads, engine.max_cycles, Coding.PAIRS)


class _Scripter:
    """Writes the script, one launch of the engine at a time."""

    def __init__(self, stages: int) -> None:
        self.script = Script()
        self.max_cycles = 0
        self._stages = stages
        self._loaded: dict[int, list[int]] = {}

    def downsample(self, shape: Shape, fine: Extent, coarse: Extent) -> None:
        self.script.set(Register.WIDTH, shape[::-1])
        self._launch(shape, pack(MODE, downsample=True), None, None, fine, None, coarse)

    def load(self, laws: Laws, shape: Shape) -> None:
        self._update(lattice.DRIVE_TABLE, laws.lines.drive_words())
        self._update(lattice.SIGMOID_TABLE, laws.lines.sigmoid_words())
        self._update(Register.BIAS_TABLE, laws.biases)
        self._update(Register.CORRECTION_TABLE, laws.corrections)
        self._update(Register.GAIN_TABLE, laws.gains)
        change, total = laws.change_taps.astype(np.uint16), laws.sum_taps.astype(np.uint16)
        self._update(Register.SEED_TAPS, [change[0], total[0], *change[1:], *total[1:]])
        self.script.set(lattice.PITCH, [pitch(shape[1]), *shape[::-1]])

    def relax(
        self, round_: Round, shape: Shape, pair: list[Extent], start: Extent | None, flow: Extent, **mode: int
    ) -> None:
        """The first trip starts from the anchor, the others work in place, and the last takes the median."""
        all_trips = trips(round_.steps, self._stages)
        for number, steps in enumerate(all_trips, 1):
            self._update(lattice.STEPS, steps)
            word = pack(MODE, resumed=number > 1, median=round_.median and number == len(all_trips), **mode)
            self._launch(shape, word, start, flow if number > 1 else None, *pair, flow)

    def _update(self, register: int, values: Iterable[int]) -> None:
        """Set registers, unless they hold `values` already."""
        words = list(values)
        if self._loaded.get(register) != words:
            self.script.set(register, words)
        self._loaded[register] = words

    def _launch(self, shape: Shape, mode: int, *channels: Extent | None) -> None:
        height, width = shape
        self.script.set(Register.MODE, [mode, *extent_registers(*channels)])
        self.script.launch()
        self.max_cycles += 40 * (height + self._stages + _OTHER_SCANNERS) * (width + 30)
