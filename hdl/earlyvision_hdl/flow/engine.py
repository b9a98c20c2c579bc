"""The flow engine: the pyramid, the warp and two chains, between the frame store's channels."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.streams import SkidBuffer
from ..lib.width_converters import DownConverter, UpConverter, add_down_converter, add_up_converter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS, Anchor
from ..spec.job import WORD_BITS
from .blur import Blur
from .comparer import Comparer
from .constraint import Constraint
from .downsampler import FrameDownsampler
from .median import Median
from .pixels import CONSTRAINED, LANES, VECTOR, WARPED
from .stage import Stage
from .upsampler import FlowUpsampler
from .warp import Warp


class FlowEngine(Engine):
    """A launch either halves a frame, or makes one trip. `mode` says which.

    A trip warps the second frame by the anchor, derives each pixel's constraint in the front chain, and
    relaxes the flow in the back one. It may write over the states it reads, because writing trails reading.
    """

    register_map = REGISTERS

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.downsampler = downsampler = FrameDownsampler(line_width)
        m.submodules.upsampler = upsampler = FlowUpsampler(line_width)
        m.submodules.warp = warp = Warp(line_width)
        m.submodules.front = front = Chain(
            {Comparer: 1, Blur: formats.BLURS, Constraint: 1}, [*CONSTRAINED.members], line_width
        )
        m.submodules.back = back = Chain({Stage: self.limits.stages, Median: 1}, LANES, line_width)
        for chain in (front, back):
            wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)

        registers = Registers(m, self.control.registers)
        mode = registers[REGISTERS.mode]
        width, height = registers.frame_size(line_width)
        upsampling, stored = mode.anchor == Anchor.UPSAMPLED, mode.anchor == Anchor.STORED

        channels = Channels(m, self)
        start = channels.start
        m.d.comb += channels.working.eq(back.busy)
        trip = ~mode.downsample
        for block, wanted in (
            (downsampler, ~trip),
            (upsampler, upsampling),
            (warp, trip),
            (front, trip),
            (back, trip),
        ):
            set_frame(m, block, width, height, start & wanted)
        anchors, states = (
            add_up_converter(m, "anchors", channels[REGISTERS.anchors]),
            add_up_converter(m, "states", channels[REGISTERS.states]),
        )
        first = add_down_converter(m, "first", channels[REGISTERS.first], clear=start)
        second = add_down_converter(m, "second", channels[REGISTERS.second], clear=start)

        # Into the warp.
        wiring.connect(m, second, warp.frame)
        m.d.comb += [
            upsampler.i.payload.eq(anchors.payload),
            upsampler.i.valid.eq(anchors.valid),
            anchors.ready.eq(upsampler.i.ready | (stored & warp.i.ready)),
            upsampler.o.ready.eq(warp.i.ready),
            warp.i.payload.eq(Mux(upsampling, upsampler.o.payload, Mux(stored, anchors.payload, 0))),
            warp.i.valid.eq(Mux(upsampling, upsampler.o.valid, anchors.valid | ~stored)),
        ]

        # Into the front chain, or the downsampler.
        m.d.comb += [
            *(front.i.payload[name].eq(warp.o.payload[name]) for name in WARPED.members),
            front.i.payload.first.eq(first.payload),
            front.i.valid.eq(warp.o.valid & first.valid),
            warp.o.ready.eq(front.taken),
            downsampler.i.payload.eq(first.payload),
            downsampler.i.valid.eq(first.valid),
            first.ready.eq(front.taken | downsampler.i.ready),
        ]

        # Into the back chain.
        m.d.comb += [
            back.i.payload.eq(front.o.payload.pixel),
            back.i.valid.eq(front.o.valid & (states.valid | ~mode.resumed)),
            front.o.ready.eq(back.taken),
            states.ready.eq(back.taken),
        ]
        with m.If(mode.resumed):
            m.d.comb += [back.i.payload[lane].eq(VECTOR(states.payload)[lane]) for lane in LANES]

        # Out. Of each four words of two pixels, `lines_only` keeps the u of colour 0.
        m.submodules.pairs = pairs = UpConverter(formats.GREY.bits)
        m.submodules.halves = halves = DownConverter(WORD_BITS + 1)
        m.submodules.words = words = SkidBuffer(WORD_BITS)
        wiring.connect(m, downsampler.o, pairs.i)
        wiring.connect(m, words.o, channels[REGISTERS.results])
        result, unwanted = back.o.payload, halves.o.payload[-1]
        m.d.comb += [
            pairs.flush.eq(~downsampler.busy),
            halves.i.payload.eq(
                Cat(result.pixel.u, mode.lines_only & result.colour, result.pixel.v, mode.lines_only)
            ),
            halves.i.valid.eq(back.o.valid),
            back.o.ready.eq(halves.i.ready),
            halves.clear.eq(start),
            words.i.payload.eq(Mux(mode.downsample, pairs.o.payload, halves.o.payload)),
            words.i.valid.eq(pairs.o.valid | (halves.o.valid & ~unwanted)),
            pairs.o.ready.eq(words.i.ready),
            halves.o.ready.eq(words.i.ready),
        ]
        return m
