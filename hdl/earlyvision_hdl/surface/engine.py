"""The surface engine: the pyramid and the chain of stages, between the frame store's channels."""

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.width_converters import add_down_converter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..raster.downsampler import SampleDownsampler
from ..raster.upsampler import Upsampler
from ..spec.surface.registers import REGISTERS, Source
from .stage import Stage


class SurfaceEngine(Engine):
    """A launch either halves a frame of samples, or makes one trip through the stages. `mode` says which.

    A trip may write its states over those it reads, because writing trails reading.
    """

    register_map = REGISTERS

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.downsampler = downsampler = SampleDownsampler(line_width)
        m.submodules.upsampler = upsampler = Upsampler(line_width)
        m.submodules.chain = chain = Chain({Stage: self.limits.stages}, ["state"], line_width)

        registers = Registers(m, self.control.registers)
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        mode = registers[REGISTERS.mode]
        width, height = registers.frame_size(line_width)
        background = registers[REGISTERS.background]
        upsampling, stored = mode.source == Source.UPSAMPLED, mode.source == Source.STORED

        channels = Channels(m, self)
        states, samples = channels[REGISTERS.states], channels[REGISTERS.samples]
        results, start = channels[REGISTERS.results], channels.start
        m.d.comb += channels.working.eq(chain.busy)
        for block, wanted in (
            (downsampler, mode.downsample),
            (upsampler, upsampling),
            (chain, ~mode.downsample),
        ):
            set_frame(m, block, width, height, start & wanted)

        # A pixel for the chain is a state, a sample and a byte of bond codes, from those channels in use.
        taking, pixel = chain.taken, chain.i.payload
        state = Mux(upsampling, upsampler.o.payload, Mux(stored, states.payload, background))
        sampled = mode.sampled & samples.payload.any()
        seed = Mux(sampled, samples.payload | 1, state & ~1)
        codes = add_down_converter(m, "codes", channels[REGISTERS.bonds], clear=start)
        m.d.comb += [
            pixel.state.eq(Mux(mode.seeded, seed, state)),
            pixel.sample.eq(samples.payload),
            pixel.sampled.eq(sampled),
            Cat(pixel.north, pixel.west).eq(Mux(mode.guided, codes.payload, 0)),
            chain.i.valid.eq(
                Mux(upsampling, upsampler.o.valid, states.valid | ~stored)
                & (samples.valid | ~mode.sampled)
                & (codes.valid | ~mode.guided)
            ),
            codes.ready.eq(taking),
            upsampler.i.payload.eq(states.payload),
            upsampler.i.valid.eq(states.valid),
            upsampler.o.ready.eq(taking),
            states.ready.eq(Mux(upsampling, upsampler.i.ready, taking)),
            downsampler.i.payload.eq(samples.payload),
            downsampler.i.valid.eq(samples.valid),
            samples.ready.eq(downsampler.i.ready | taking),
        ]

        wanted = ~(mode.even_only & chain.o.payload.colour)
        m.d.comb += [
            results.payload.eq(Mux(mode.downsample, downsampler.o.payload, chain.o.payload.pixel.state)),
            results.valid.eq(downsampler.o.valid | (chain.o.valid & wanted)),
            downsampler.o.ready.eq(results.ready),
            chain.o.ready.eq(results.ready | ~wanted),
        ]
        return m
