"""Lays a flow job's planes out in the frame store, and orders its launches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..job import Coding, Extent, Limits, Program
from ..layout import Layout, pack_bytes
from ..raster import halved
from ..steps import trips
from .launches import Halving, Launches, Sources
from .plan import MAX_LEVELS, Level, Outlines
from .registers import Anchor
from .search import BLOCK_BITS


@dataclass(frozen=True, eq=False)
class _Pyramid:
    """A frame, and where its levels lie. It has room for as many as any job has."""

    frame: NDArray[np.uint8]
    whole: Extent
    levels: Sequence[Extent]
    built: int = 1
    """How many of the levels are there."""

    def halving(self, number: int) -> Halving:
        """Return the level of this number and the next, unless that is there already."""
        return (None, None) if number + 1 < self.built else (self.levels[number], self.levels[number + 1])

    @classmethod
    def store(cls, layout: Layout, frame: NDArray[np.uint8]) -> "_Pyramid":
        lengths = [(prod(halved(frame.shape, number)) + 1) // 2 for number in range(MAX_LEVELS)]
        whole = layout.store(pack_bytes(frame), room=sum(lengths[1:]))
        levels = [Extent(whole.address + sum(lengths[:n]), length) for n, length in enumerate(lengths)]
        return cls(frame, whole, levels)


def compile_program(
    frames: NDArray[np.uint8],
    levels: Sequence[Level],
    outlines: Outlines | None,
    strip_width: int,
    limits: Limits,
    previous: Program | None,
) -> Program:
    layout = Layout(limits)
    _, height, width = frames.shape
    layout.check_frame(height, width)
    shapes = [halved((height, width), number) for number in range(len(levels))]
    engine = Launches(limits.stages, strip_width)

    kept = previous.kept if previous else None
    reused = kept is not None and np.array_equal(kept.frame, frames[0])
    first = kept if kept and reused else _Pyramid.store(layout, frames[0])
    second = _Pyramid.store(layout, frames[1])
    for number, shape in enumerate(shapes[:-1]):
        engine.halve(shape, first.halving(number), second.halving(number))

    matches, confidence = (layout.reserve(prod(halved(shapes[1], BLOCK_BITS))) for _ in range(2))
    planes = _Planes(layout, 2 * height * width)
    flow = None
    for number, level in reversed(list(enumerate(levels))):
        shape, pair = shapes[number], (first.levels[number], second.levels[number])
        engine.load(level)
        origin = Anchor.UPSAMPLED if flow else Anchor.ZERO
        for round_ in level.rounds:
            sources = Sources(shape, *pair, origin, flow)
            if round_.search:
                matches, confidence = (
                    replace(each, length=prod(halved(shape, BLOCK_BITS))) for each in (matches, confidence)
                )
                engine.search(sources, round_.search, matches, confidence)
            sources = replace(sources, matches=matches if round_.search else None, dead_zone=round_.dead_zone)

            # Every trip warps by the flow from before the round. A trip overwrites the last one's states,
            # unless a later strip has yet to read them.
            all_trips, states = trips(round_.steps, limits.stages), None
            for count, steps in enumerate(all_trips, 1):
                results = planes.besides(2 * prod(shape), flow, states if shape[1] > strip_width else None)
                engine.relax(
                    sources, steps, states, results, median=round_.median and count == len(all_trips)
                )
                states = results
            origin, flow = Anchor.STORED, states
    assert flow is not None

    reads = [flow, confidence]
    if outlines:
        reads.append(planes.besides(height * width, flow))
        sources = Sources(shapes[0], first.levels[0], second.levels[0], Anchor.STORED, flow)
        engine.outline(sources, outlines, reads[-1])
    program = layout.finish(engine.script, reads, engine.max_cycles, [Coding.PAIRS])
    return replace(program, kept=replace(second, built=len(levels)))


class _Planes:
    """The planes that the flow moves between. One is reserved only when all the others are in use."""

    def __init__(self, layout: Layout, words: int) -> None:
        self._layout, self._words = layout, words
        self._addresses: list[int] = []

    def besides(self, length: int, *used: Extent | None) -> Extent:
        taken = {extent.address for extent in used if extent}
        if taken >= set(self._addresses):
            self._addresses.append(self._layout.reserve(self._words).address)
        return Extent(next(address for address in self._addresses if address not in taken), length)
