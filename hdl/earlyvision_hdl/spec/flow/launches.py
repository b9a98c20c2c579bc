"""Writes a flow job's script, one launch of the engine at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ..errors import InputError
from ..job import Extent
from ..raster import Shape, halved, pitch
from ..registers import Entry
from ..script import Script
from . import formats
from .plan import Level, Outlines
from .registers import REGISTERS, Anchor, Task
from .search import BLOCK_BITS, MAX_PROBES, Search

_OTHER_SCANNERS = 5
"""Those that a trip has besides its stages. The chain that finds the lines is no longer."""
assert formats.BLURS + 3 == _OTHER_SCANNERS > formats.CONTINUITY_STEPS

Halving = tuple[Extent | None, Extent | None]
"""A level of a frame's pyramid, and the next coarser one."""


@dataclass(frozen=True)
class Sources:
    """What a launch reads at one level of the pyramid."""

    shape: Shape
    first: Extent
    second: Extent
    origin: Anchor
    anchors: Extent | None
    matches: Extent | None = None
    dead_zone: int = 0

    @property
    def channels(self) -> dict[str, Extent | None]:
        return {name: getattr(self, name) for name in ("first", "second", "anchors", "matches")}


def strips(width: int, strip_width: int, scanners: int) -> Iterator[tuple[range, range]]:
    """Yield the columns of each strip, and those of them that come out as they would from a whole frame.

    Each scanner spoils one more column beside a cut. Strips start at even columns, to keep the colours.
    """
    overlap, done = scanners + scanners % 2, 0
    if strip_width % 2 or not 2 * overlap < strip_width <= formats.LATTICE_WIDTH:
        raise InputError(f"strips are of an even width, from {2 * overlap + 2} to {formats.LATTICE_WIDTH}")
    while done < width:
        left = max(0, done - overlap)
        right = min(width, left + strip_width)
        kept = range(done, right if right == width else right - overlap)
        yield range(left, right), kept
        done = kept.stop


class Launches:
    def __init__(self, stages: int, strip_width: int) -> None:
        self.script = Script()
        self.max_cycles = 0
        self._scanners, self._strip_width = stages + _OTHER_SCANNERS, strip_width
        self._loaded: dict[Entry, list[int]] = {}

    def halve(self, shape: Shape, firsts: Halving, seconds: Halving) -> None:
        self.script.write(REGISTERS.mode, task=Task.HALVE)
        self._launch(shape, 1, first=firsts[0], second=seconds[0], results=firsts[1], extras=seconds[1])

    def load(self, level: Level) -> None:
        constants = level.constants
        self._update(REGISTERS.sigmoid, excess=constants.lines.excess, line=constants.lines.line)
        self._update(REGISTERS.drives, constants.lines.drive)
        self._update(REGISTERS.gains, constants.gains)
        self._update(REGISTERS.corrections, constants.corrections)
        self._update(REGISTERS.biases, constants.biases)
        self._update(REGISTERS.seed_taps, [constants.change_taps[0], constants.sum_taps[0]])
        self._update(REGISTERS.change_taps, constants.change_taps[1:])
        self._update(REGISTERS.sum_taps, constants.sum_taps[1:])
        self._update(REGISTERS.reach, level.reach)

    def search(self, sources: Sources, search: Search, matches: Extent, confidence: Extent) -> None:
        words = [probe.word() for probe in search.probes]
        slopes, caps = zip(*search.penalties, strict=True)
        self._update(REGISTERS.probes, words + [0] * (MAX_PROBES - len(words)))
        self._update(REGISTERS.penalties, slope=slopes, cap=caps)
        self._update(REGISTERS.pitch, pitch(sources.shape[1]))
        self._update(REGISTERS.block_pitch, pitch(halved(sources.shape, BLOCK_BITS)[1]))
        self._update(REGISTERS.probing, last_probe=len(words) - 1, threshold=search.threshold)
        self._update(REGISTERS.misfits, kept=search.kept_misfit, good=search.good_misfit)
        self._update(REGISTERS.replacing, margin=search.margin, max_disagreement=search.max_disagreement)
        self.script.write(REGISTERS.mode, task=Task.SEARCH, anchor=sources.origin)
        self._launch(sources.shape, 1, results=matches, extras=confidence, **sources.channels)
        self.max_cycles += 10 * len(words) * matches.length

    def relax(
        self, sources: Sources, steps: Sequence[int], states: Extent | None, results: Extent, *, median: bool
    ) -> None:
        self._update(REGISTERS.steps, steps)
        self._in_strips(sources, states, results, task=Task.RELAX, resumed=states is not None, median=median)

    def outline(self, sources: Sources, outlines: Outlines, lines: Extent) -> None:
        self._update(REGISTERS.line_threshold, outlines.threshold)
        self._update(REGISTERS.rewards, outlines.rewards)
        self._in_strips(sources, None, lines, task=Task.OUTLINE)

    def _in_strips(self, sources: Sources, states: Extent | None, results: Extent, **mode: Any) -> None:
        """Each strip reads the whole of its sources, and writes its own part of every row."""
        height, width = sources.shape
        words = results.length // (height * width)
        mode |= {"anchor": sources.origin, "seeded": bool(sources.matches), "dead_zone": sources.dead_zone}
        for strip, kept in strips(width, self._strip_width, self._scanners):
            runs, run = 1, results
            if len(kept) < width:
                runs, run = height, Extent(results.address + words * kept.start, words * len(kept))
                self._update(REGISTERS.stride, words * width)
            self._update(REGISTERS.strip_left, strip.start)
            self._update(REGISTERS.strip_width, len(strip))
            self._update(REGISTERS.kept_left, kept.start - strip.start)
            self._update(REGISTERS.kept_width, len(kept))
            self._update(REGISTERS.pitch, pitch(len(strip)))
            self.script.write(REGISTERS.mode, **mode)
            self._launch(sources.shape, runs, states=states, results=run, **sources.channels)

    def _update(self, entry: Entry, value: Any = None, **fields: ArrayLike) -> None:
        """Write an entry, unless it holds the same words already."""
        words = entry.words(value, **fields)
        if self._loaded.get(entry) != words:
            self.script.set(entry.address, words)
        self._loaded[entry] = words

    def _launch(self, shape: Shape, runs: int, **channels: Extent | None) -> None:
        height, width = shape
        for channel in REGISTERS.channels:
            self._update(channel, channels.get(channel.name))
        self._update(REGISTERS.runs, runs)
        self._update(REGISTERS.width, width)
        self._update(REGISTERS.height, height)
        self.script.launch()
        self.max_cycles += 40 * (height + self._scanners) * (width + 30)
