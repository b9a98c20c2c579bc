"""The plate engine: the pyramid and a chain of stages, between the frame store's channels."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline, add_mapping
from ..lib.streams import SkidBuffer, add_fork, add_skid_buffer
from ..lib.width_converters import add_down_converter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..raster.downsampler import SampleDownsampler
from ..spec.job import WORD_BITS
from ..spec.plate import formats
from ..spec.plate.registers import REGISTERS, Data
from .field_reader import FieldReader
from .sampler import Sampler
from .stage import Stage


class PlateEngine(Engine):
    """A launch either halves a frame of samples, or makes one trip with one field. `mode` says which.

    A trip may write over the planes that it reads, because writing trails reading.
    """

    register_map = REGISTERS

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.downsampler = downsampler = SampleDownsampler(line_width)
        m.submodules.chain = chain = Chain(
            {Sampler: 1, Stage: self.limits.stages}, ["state", "lines"], line_width
        )
        registers = Registers(m, self.control.registers)
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        mode, size = registers[REGISTERS.mode], registers.frame_size(line_width)
        background = registers[REGISTERS.background]

        channels = Channels(m, self)
        start = channels.start
        m.d.comb += channels.working.eq(chain.busy)
        set_frame(m, downsampler, *size, start & mode.downsample)
        set_frame(m, chain, *size, start & ~mode.downsample)

        fields = []
        for channel in (REGISTERS.states, REGISTERS.down, REGISTERS.across):
            m.submodules[f"{channel.name}_reader"] = reader = FieldReader(line_width)
            set_frame(m, reader, *size, start)
            wiring.connect(m, channels[channel], reader.i)
            m.d.comb += [
                reader.source.eq(mode[channel.name]),
                reader.slope.eq(mode.data != Data.SAMPLES if channel is REGISTERS.states else 1),
                reader.background.eq(background),
            ]
            fields.append(reader.o)
        states, down, across = fields
        data, lines = (
            add_skid_buffer(m, f"{each.name}_inlet", channels[each])
            for each in (REGISTERS.data, REGISTERS.lines)
        )
        codes = add_down_converter(m, "codes", channels[REGISTERS.bonds], clear=start)

        # A pixel for the chain is made of a word from each of those channels that are in use.
        pixel = chain.i.payload
        place = Signal.like(pixel.place)
        with m.If(start):
            m.d.sync += place.eq(0)
        with m.Elif(chain.taken):
            m.d.sync += place.eq(place + 1)
        m.d.comb += [
            pixel.state.eq(states.payload),
            pixel.lines.eq(Mux(mode.reads_lines, lines.payload, 0)),
            pixel.datum.eq(data.payload),
            Cat(pixel.north, pixel.west).eq(Mux(mode.guided, codes.payload, 0)),
            pixel.north_slope.eq(_rise(down.payload)),
            pixel.west_slope.eq(_rise(across.payload)),
            pixel.place.eq(place),
            chain.i.valid.eq(
                Cat(each.valid for each in (*fields, data)).all()
                & (lines.valid | ~mode.reads_lines)
                & (codes.valid | ~mode.guided)
            ),
            *(each.ready.eq(chain.taken) for each in (*fields, lines, codes)),
            downsampler.i.payload.eq(data.payload),
            downsampler.i.valid.eq(data.valid),
            data.ready.eq(downsampler.i.ready | chain.taken),
        ]

        floor, ceiling = registers[REGISTERS.floor], registers[REGISTERS.ceiling]
        for_states, for_lines = add_fork(m, chain.o, "for_states", "for_lines")
        clipped = add_mapping(
            m, "clipped", for_states, lambda pipe, each: _clip(pipe, each.pixel.state, floor, ceiling)
        )
        new_states, new_lines = (
            _add_outlet(m, each.name, channels[each]) for each in (REGISTERS.new_states, REGISTERS.new_lines)
        )
        m.d.comb += [
            new_states.payload.eq(Mux(mode.downsample, downsampler.o.payload, clipped.payload)),
            new_states.valid.eq(downsampler.o.valid | clipped.valid),
            downsampler.o.ready.eq(new_states.ready),
            clipped.ready.eq(new_states.ready),
            new_lines.payload.eq(for_lines.payload.pixel.lines),
            new_lines.valid.eq(for_lines.valid & mode.writes_lines),
            for_lines.ready.eq(new_lines.ready),
        ]
        return m


def _rise(slope: Value) -> Value:
    """Return the rise over one pixel that the state of a slope stands for."""
    return round_off((slope ^ formats.FLAT).as_signed(), formats.SLOPE_FRACTION)


def _clip(pipe: Pipeline, state: Value, floor: Value, ceiling: Value) -> Signal:
    state = pipe.register("unclipped", state)
    low, high = pipe.register("low", state < floor), pipe.register("high", state > ceiling)
    return pipe.register("clipped", Mux(low, floor, Mux(high, ceiling, pipe.register("compared", state))))


def _add_outlet(m: Module, name: str, sink: stream.Interface) -> stream.Interface:
    """Return a stream that feeds a write channel, through registers that keep its paths short."""
    m.submodules[f"{name}_outlet"] = buffer = SkidBuffer(WORD_BITS)
    wiring.connect(m, buffer.o, sink)
    return buffer.i
