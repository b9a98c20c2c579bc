"""The flow engine: the pyramid, the search, the warp and the chains, between the frame store's channels."""

from copy import copy

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..lib.streams import SkidBuffer, add_fork, add_skid_buffer
from ..lib.width_converters import DownConverter, add_down_converter, add_up_converter
from ..raster.block import set_frame
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS, Anchor, Task
from ..spec.job import WORD_BITS
from .downsampler import FrameDownsampler
from .pixels import VECTOR, WARPED
from .row_cache import RowCache
from .search.matcher import Matcher
from .search.prober import CACHE_LANES
from .seeder import Seeder
from .solver import Solver
from .upsampler import FlowUpsampler
from .warp import Warp


class FlowEngine(Engine):
    """A launch does one `Task`. Only the blocks that it needs are started, and the others are never ready.

        first ──────────┬─ downsampler ───────────────────────────────────── results
        second ─────────┼─ downsampler ───────────────────────────────────── extras
                        ├─ matcher ⇄ row cache ───────────────────────────── results, extras
        anchors ─ seeder┴─ warp ⇄ row cache ─ solver ─────────────────────── results
                    │                           │
                 matches                      states

    A trip may write over the states that it reads, because writing trails reading.
    """

    register_map = REGISTERS

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.upsampler = upsampler = FlowUpsampler(line_width)
        m.submodules.seeder = seeder = Seeder(line_width)
        m.submodules.cache = cache = RowCache(line_width, formats.cache_pixels(line_width), CACHE_LANES)
        m.submodules.matcher = matcher = Matcher(line_width)
        m.submodules.warp = warp = Warp(line_width)
        m.submodules.solver = solver = Solver(line_width, self.limits.stages)
        for block in (matcher, solver):
            wiring.connect(m, wiring.flipped(self.control.registers), block.registers)

        registers, pipe = Registers(m, self.control.registers), Pipeline(m, Const(1))
        mode = registers[REGISTERS.mode]
        size = registers.frame_size(line_width)
        halving, searching, outlining = (
            pipe.register(task.name.lower(), mode.task == task)
            for task in (Task.HALVE, Task.SEARCH, Task.OUTLINE)
        )
        upsampling, stored = (
            pipe.register(anchor.name.lower(), mode.anchor == anchor)
            for anchor in (Anchor.UPSAMPLED, Anchor.STORED)
        )
        solving = pipe.register("solving", mode.task.matches(Task.RELAX, Task.OUTLINE))

        channels = Channels(m, self, strided={REGISTERS.results: (REGISTERS.runs, REGISTERS.stride)})
        start = pipe.valid("start", channels.start, 1)
        m.d.comb += channels.working.eq(matcher.busy | solver.busy)
        for block, wanted in (
            (upsampler, upsampling),
            (seeder, ~halving),
            (cache, ~halving),
            (matcher, searching),
            (warp, solving),
            (solver, solving),
        ):
            set_frame(m, block, *size, pipe.valid("block_start", channels.start & wanted, 1))
        anchors, states = (
            add_up_converter(m, each.name, channels[each]) for each in (REGISTERS.anchors, REGISTERS.states)
        )
        first, second = (
            _add_pixels(m, each.name, channels[each], start) for each in (REGISTERS.first, REGISTERS.second)
        )

        # The flow so far.
        m.submodules.anchor = anchor = SkidBuffer(VECTOR)
        wiring.connect(m, channels[REGISTERS.matches], seeder.matches)
        wiring.connect(m, anchor.o, seeder.i)
        m.d.comb += [
            upsampler.i.payload.eq(anchors.payload),
            upsampler.i.valid.eq(anchors.valid),
            anchors.ready.eq(upsampler.i.ready | (stored & anchor.i.ready)),
            upsampler.o.ready.eq(anchor.i.ready),
            anchor.i.payload.eq(Mux(upsampling, upsampler.o.payload, anchors.payload)),
            anchor.i.valid.eq(upsampler.o.valid | (stored & anchors.valid)),
            seeder.seeded.eq(mode.seeded),
            seeder.dead_zone.eq(mode.dead_zone),
            seeder.at_rest.eq(pipe.register("at_rest", mode.anchor == Anchor.ZERO)),
            *_offer(seeder.o, matcher.i, warp.i),
            seeder.o.ready.eq(matcher.i.ready | warp.i.ready),
        ]

        # The row cache holds the second frame for the warp, and its features for the matcher.
        m.d.comb += [
            cache.reach.eq(registers[REGISTERS.reach]),
            cache.i.payload.eq(Mux(searching, matcher.features.payload, second.payload)),
            cache.i.valid.eq(Mux(searching, matcher.features.valid, second.valid)),
            matcher.features.ready.eq(cache.i.ready),
            cache.port.request.eq(Mux(searching, matcher.cache.request, warp.cache.request)),
        ]
        for reader in (matcher.cache, warp.cache):
            m.d.comb += [
                getattr(reader, name).eq(getattr(cache.port, name)) for name in ("ready", "pixels", "visible")
            ]

        # The frames.
        halved, takers = {}, []
        for name, frame in (("first", first), ("second", second)):
            m.submodules[f"{name}_downsampler"] = downsampler = FrameDownsampler(line_width)
            set_frame(m, downsampler, *size, start & halving)
            m.d.comb += [
                downsampler.i.payload.eq(frame.payload),
                downsampler.i.valid.eq(frame.valid & halving),
            ]
            halved[name] = add_up_converter(m, f"{name}_halved", downsampler.o, flush=~downsampler.busy)
            takers.append(halving & downsampler.i.ready)
        wiring.connect(m, states, solver.states)
        m.d.comb += [
            *_offer(first, matcher.first),
            *_offer(second, matcher.second),
            *(solver.i.payload[name].eq(warp.o.payload[name]) for name in WARPED.members),
            solver.i.payload.first.eq(first.payload),
            solver.i.valid.eq(warp.o.valid & first.valid),
            warp.o.ready.eq(solver.i.ready & first.valid),
            first.ready.eq(takers[0] | matcher.first.ready | (solver.i.ready & warp.o.valid)),
            second.ready.eq(takers[1] | matcher.second.ready | (solving & cache.i.ready)),
        ]

        # Out. The lines need only the first of a pixel's two words.
        vectors = add_skid_buffer(m, "vectors", solver.o)
        m.submodules.halves = halves = DownConverter(WORD_BITS + 1)
        solved = stream.Signature(WORD_BITS).create(path=("solved",))
        m.d.comb += [
            halves.i.payload.eq(Cat(vectors.payload.u, 1, vectors.payload.v, ~outlining)),
            halves.i.valid.eq(vectors.valid),
            vectors.ready.eq(halves.i.ready),
            halves.clear.eq(start),
            solved.payload.eq(halves.o.payload),
            solved.valid.eq(halves.o.valid & halves.o.payload[-1]),
            halves.o.ready.eq(solved.ready),
        ]
        matches, confidences = add_fork(m, matcher.o, "matches", "confidences")
        _merge(m, "results", channels[REGISTERS.results], halved["first"], solved, matches)
        _merge(m, "extras", channels[REGISTERS.extras], halved["second"], _upper_word(confidences))
        return m


def _add_pixels(m: Module, name: str, words: stream.Interface, start: Signal) -> stream.Interface:
    """Return a frame's pixels. Three blocks take them, so a buffer keeps their `ready` from the channel."""
    return add_down_converter(m, name, add_skid_buffer(m, f"{name}_words", words), clear=start)


def _offer(source: stream.Interface, *sinks: stream.Interface) -> list[Value]:
    """Return the statements that put a stream's payload on offer to each of `sinks`."""
    return [each for sink in sinks for each in (sink.payload.eq(source.payload), sink.valid.eq(source.valid))]


def _upper_word(source: stream.Interface) -> stream.Interface:
    """Return a view of a stream, with its payload's first word left out."""
    view = copy(source)
    view.payload = Value.cast(source.payload)[WORD_BITS:]
    return view


def _merge(m: Module, name: str, sink: stream.Interface, *sources: stream.Interface) -> None:
    """Pass on the first word of each payload. Only one of the `sources` is at work in any launch."""
    m.submodules[f"{name}_buffer"] = buffer = SkidBuffer(WORD_BITS)
    wiring.connect(m, buffer.o, sink)
    for source in sources:
        m.d.comb += source.ready.eq(buffer.i.ready)
        with m.If(source.valid):
            m.d.comb += [buffer.i.payload.eq(source.payload), buffer.i.valid.eq(1)]
