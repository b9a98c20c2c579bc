"""The surface engine: the pyramid and the chain of stages, between the frame store's channels."""

from typing import ClassVar

from amaranth import Cat, Module, Mux
from amaranth.build import Platform
from amaranth.lib import stream, wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.fixed import shape
from ..lib.streams import SkidBuffer, add_fork
from ..lib.width_converters import add_down_converter, add_up_converter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..raster.downsampler import SampleDownsampler
from ..raster.scanner import Scanner
from ..spec.surface import formats
from ..spec.surface.program import is_solo
from ..spec.surface.registers import REGISTERS, Source
from .assessor import Assessor
from .limiter import Limiter
from .screen import Screen
from .solo import SoloStage
from .stage import Stage
from .upsampler import VoidUpsampler


class SurfaceEngine(Engine):
    """A launch either halves a frame of samples, or makes one trip through the chain. `mode` says which.

        samples, states, bonds → screen → stages → assessor → limiter → results, confidences

    A trip may write its states over those it reads, because writing trails reading. With one stage, a
    `SoloStage` stands for the screen, the stage and the assessor.
    """

    register_map = REGISTERS
    crowded: ClassVar[bool] = False
    """Whether the chip may have no RAM to spare. A resampler's can then lie far from its channel's, so a
    skid buffer goes between them."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.downsampler = downsampler = SampleDownsampler(line_width)
        m.submodules.upsampler = upsampler = VoidUpsampler(line_width)
        scanners: dict[type[Scanner], int] = {Screen: 1, Stage: self.limits.stages, Assessor: 1}
        if is_solo(self.limits):
            scanners = {SoloStage: 1}
        m.submodules.chain = chain = Chain(scanners, ["state", "confidence"], line_width)

        registers = Registers(m, self.control.registers)
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        mode = registers[REGISTERS.mode]
        width, height = registers.frame_size(line_width)
        background = registers[REGISTERS.background]
        upsampling, stored = mode.source == Source.UPSAMPLED, mode.source == Source.STORED

        channels = Channels(m, self)
        states, samples = self._relay(m, "states", channels[REGISTERS.states]), channels[REGISTERS.samples]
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
        codes = add_down_converter(m, "codes", channels[REGISTERS.bonds], clear=start)
        m.d.comb += [
            pixel.state.eq(Mux(upsampling, upsampler.o.payload, Mux(stored, states.payload, background))),
            pixel.sample.eq(Mux(mode.sampled, samples.payload, 0)),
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

        # The limiter watches the samples as they are halved, and otherwise takes the chain's states.
        m.submodules.limiter = limiter = Limiter()
        surface, assessed = add_fork(m, chain.o, "surface", "assessed")
        halved = self._relay(m, "halved", downsampler.o)
        wanted = ~(mode.even_only & surface.payload.colour)
        m.d.comb += [
            limiter.start.eq(start),
            limiter.measuring.eq(mode.measure),
            limiter.clipping.eq(mode.clip),
            limiter.i.payload.eq(Mux(mode.measure, samples.payload, surface.payload.pixel.state)),
            limiter.i.valid.eq(Mux(mode.measure, samples.valid, surface.valid & wanted)),
            surface.ready.eq(limiter.i.ready),
            results.payload.eq(Mux(mode.downsample, halved.payload, limiter.o.payload)),
            results.valid.eq(halved.valid | limiter.o.valid),
            halved.ready.eq(results.ready),
            limiter.o.ready.eq(results.ready),
        ]

        confidences = stream.Signature(shape(formats.CONFIDENCE)).create()
        m.d.comb += [
            confidences.payload.eq(assessed.payload.pixel.confidence),
            confidences.valid.eq(assessed.valid & mode.assess),
            assessed.ready.eq(confidences.ready),
        ]
        words = add_up_converter(m, "confidences", confidences, flush=~chain.busy)
        wiring.connect(m, words, channels[REGISTERS.confidences])
        return m

    def _relay(self, m: Module, name: str, words: stream.Interface) -> stream.Interface:
        if not self.crowded:
            return words
        m.submodules[f"{name}_relay"] = relay = SkidBuffer(words.payload.shape())
        wiring.connect(m, words, relay.i)
        return relay.o
