"""The surface engine: the pyramid and the chain of stages, between the frame store's channels."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import add_channels
from ..engine.registers import Registers
from ..lib.fixed import shape, struct
from ..lib.width_converters import add_down_converter
from ..raster.block import aim
from ..raster.chain import Chain
from ..raster.downsampler import SampleDownsampler
from ..raster.upsampler import Upsampler
from ..spec.surface import formats
from ..spec.surface.registers import MODE, Register, Source
from ..store.reader import Reader
from ..store.writer import Writer
from .stage import Stage


class SurfaceEngine(Engine):
    """A launch either halves a frame of samples, or makes one trip through the stages. `MODE` says which.

    A trip may write its states over those it reads, because writing trails reading.
    """

    channels = 4

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.downsampler = downsampler = SampleDownsampler(line_width)
        m.submodules.upsampler = upsampler = Upsampler(line_width)
        m.submodules.chain = chain = Chain({Stage: self.limits.stages}, ["state"], line_width)

        registers = Registers(m, self.control.registers)
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        mode = registers.register("mode", Register.MODE, struct(MODE))
        width, height = registers.frame_size(Register.WIDTH, line_width)
        background = registers.register("background", Register.BACKGROUND, shape(formats.STATE))
        upsampling, stored = mode.source == Source.UPSAMPLED, mode.source == Source.STORED

        states, samples, bonds = (Reader(self.port) for _ in range(3))
        results = Writer(self.port)
        start = add_channels(m, self, Register.STATE_CHANNEL, [states, samples, bonds, results], chain.busy)
        for block, wanted in (
            (downsampler, mode.downsample),
            (upsampler, upsampling),
            (chain, ~mode.downsample),
        ):
            aim(m, block, width, height, start & wanted)

        # A pixel for the chain is a state, a sample and a byte of bond codes, from those channels in use.
        taking, pixel = chain.i.ready, chain.i.payload
        state = Mux(upsampling, upsampler.o.payload, Mux(stored, states.o.payload, background))
        sampled = mode.sampled & samples.o.payload.any()
        seed = Mux(sampled, samples.o.payload | 1, state & ~1)
        codes = add_down_converter(m, "codes", bonds.o, clear=start)
        m.d.comb += [
            pixel.state.eq(Mux(mode.seeded, seed, state)),
            pixel.sample.eq(samples.o.payload),
            pixel.sampled.eq(sampled),
            Cat(pixel.north, pixel.west).eq(Mux(mode.guided, codes.payload, 0)),
            chain.i.valid.eq(
                Mux(upsampling, upsampler.o.valid, states.o.valid | ~stored)
                & (samples.o.valid | ~mode.sampled)
                & (codes.valid | ~mode.guided)
            ),
            codes.ready.eq(taking),
            upsampler.i.payload.eq(states.o.payload),
            upsampler.i.valid.eq(states.o.valid),
            upsampler.o.ready.eq(taking),
            states.o.ready.eq(Mux(upsampling, upsampler.i.ready, taking)),
            downsampler.i.payload.eq(samples.o.payload),
            downsampler.i.valid.eq(samples.o.valid),
            samples.o.ready.eq(downsampler.i.ready | taking),
        ]

        wanted = ~(mode.even_only & chain.o.payload.colour)
        m.d.comb += [
            results.i.payload.eq(Mux(mode.downsample, downsampler.o.payload, chain.o.payload.pixel.state)),
            results.i.valid.eq(downsampler.o.valid | (chain.o.valid & wanted)),
            downsampler.o.ready.eq(results.i.ready),
            chain.o.ready.eq(results.i.ready | ~wanted),
        ]
        return m
