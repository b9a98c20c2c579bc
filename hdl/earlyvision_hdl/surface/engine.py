"""The surface engine: the pyramid and the chain of stages, between the frame store's channels."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring

from ..engine import Engine
from ..fixed import shape, struct
from ..lattice.chain import Chain
from ..lattice.enlarger import Enlarger
from ..lattice.reducer import SampleReducer
from ..registers import Registers
from ..spec.job import Limits
from ..spec.layout import SIDE
from ..spec.surface import formats
from ..spec.surface.registers import MODE, Register, Source
from ..store.port import PortParams
from ..store.reader import Reader
from ..store.writer import Writer
from .stage import Stage


class SurfaceEngine(Engine):
    """A launch either halves a frame of samples, or makes one trip through the stages. `MODE` says which.

    A trip may write its states over those it reads, because writing trails reading.
    """

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self._limits = limits
        self._port = port
        super().__init__(port, channels=4)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self._limits.line_width
        m.submodules.states = states = Reader(self._port)
        m.submodules.samples = samples = Reader(self._port)
        m.submodules.links = links = Reader(self._port)
        m.submodules.results = results = Writer(self._port)
        m.submodules.reducer = reducer = SampleReducer(line_width)
        m.submodules.enlarger = enlarger = Enlarger(line_width)
        m.submodules.chain = chain = Chain({Stage: self._limits.stages}, ["state"], line_width)

        registers = Registers(m, self.control.registers)
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        mode = registers.register("mode", Register.MODE, struct(MODE))
        width = registers.register("width", Register.WIDTH, range(line_width + 1))
        height = registers.register("height", Register.HEIGHT, shape(SIDE))
        background = registers.register("background", Register.BACKGROUND, shape(formats.STATE))
        enlarging, stored = mode.source == Source.ENLARGED, mode.source == Source.STORED

        start = Signal()
        m.d.sync += start.eq(self.control.launch)
        channels: dict[Register, Reader | Writer] = {
            Register.STATE_CHANNEL: states,
            Register.SAMPLE_CHANNEL: samples,
            Register.LINK_CHANNEL: links,
            Register.RESULT_CHANNEL: results,
        }
        for (first, channel), port in zip(channels.items(), self.memory, strict=True):
            name = first.name.lower()
            wiring.connect(m, channel.memory, wiring.flipped(port))
            m.d.comb += [
                channel.address.eq(registers.register(f"{name}_address", first, channel.address.shape())),
                channel.length.eq(registers.register(f"{name}_length", first + 2, channel.length.shape())),
                channel.start.eq(start),
            ]
        for block, wanted in ((reducer, mode.reduce), (enlarger, enlarging), (chain, ~mode.reduce)):
            m.d.comb += [block.width.eq(width), block.height.eq(height), block.start.eq(start & wanted)]
        busy = Cat(chain.busy, *(channel.busy for channel in channels.values())).any()
        m.d.sync += self.control.busy.eq(self.control.launch | start | busy)

        # A pixel for the chain is a state, a sample and a byte of link codes, from those channels in use.
        taking, pixel = chain.i.ready, chain.i.payload
        state = Mux(enlarging, enlarger.o.payload, Mux(stored, states.o.payload, background))
        sampled = mode.sampled & samples.o.payload.any()
        seed = Mux(sampled, samples.o.payload | 1, state & ~1)
        codes = self._bytes(m, links.o, start, taking & mode.guided)
        m.d.comb += [
            pixel.state.eq(Mux(mode.seeded, seed, state)),
            pixel.sample.eq(samples.o.payload),
            pixel.sampled.eq(sampled),
            Cat(pixel.north, pixel.west).eq(Mux(mode.guided, codes.payload, 0)),
            chain.i.valid.eq(
                Mux(enlarging, enlarger.o.valid, states.o.valid | ~stored)
                & (samples.o.valid | ~mode.sampled)
                & (codes.valid | ~mode.guided)
            ),
            enlarger.i.payload.eq(states.o.payload),
            enlarger.i.valid.eq(states.o.valid),
            enlarger.o.ready.eq(taking),
            states.o.ready.eq(Mux(enlarging, enlarger.i.ready, taking)),
            reducer.i.payload.eq(samples.o.payload),
            reducer.i.valid.eq(samples.o.valid),
            samples.o.ready.eq(reducer.i.ready | taking),
        ]

        wanted = ~(mode.even_only & chain.o.payload.colour)
        m.d.comb += [
            results.i.payload.eq(Mux(mode.reduce, reducer.o.payload, chain.o.payload.pixel.state)),
            results.i.valid.eq(reducer.o.valid | (chain.o.valid & wanted)),
            reducer.o.ready.eq(results.i.ready),
            chain.o.ready.eq(results.i.ready | ~wanted),
        ]
        return m

    @staticmethod
    def _bytes(m: Module, words: stream.Interface, start: Signal, take: Signal) -> stream.Interface:
        """The bytes of `words`, low one first. A word is let go at its low byte, as the last has no other."""
        codes = stream.Signature(8).create()
        high, holding = Signal(8, reset_less=True), Signal()
        m.d.comb += [
            codes.payload.eq(Mux(holding, high, words.payload[:8])),
            codes.valid.eq(holding | words.valid),
            words.ready.eq(take & ~holding),
        ]
        with m.If(start):
            m.d.sync += holding.eq(0)
        with m.Elif(take):
            m.d.sync += [holding.eq(~holding), high.eq(words.payload[8:])]
        return codes
