"""The plate engine: a chain of stages, between the frame store's channels."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.fixed import round_off
from ..lib.width_converters import DownConverter, add_up_converter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..spec.job import WORD_BITS
from ..spec.plate import formats
from ..spec.plate.registers import REGISTERS
from .sampler import Sampler
from .stage import Stage


class PlateEngine(Engine):
    """A launch makes one trip with one field. It may write over that field, as writing trails reading."""

    register_map = REGISTERS

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width = self.limits.line_width
        m.submodules.chain = chain = Chain(
            {Sampler: 1, Stage: self.limits.stages}, ["state", "lines"], line_width
        )
        m.submodules.words = words = DownConverter(WORD_BITS)
        channels = Channels(m, self)
        start = channels.start
        m.d.comb += channels.working.eq(chain.busy)
        field, data, down, across = inputs = [
            add_up_converter(m, f"{each.name}_pairs", channels[each])
            for each in (REGISTERS.field, REGISTERS.data, REGISTERS.down, REGISTERS.across)
        ]

        registers = Registers(m, self.control.registers)
        mode = registers[REGISTERS.mode]
        background = registers[REGISTERS.background]
        wiring.connect(m, wiring.flipped(self.control.registers), chain.registers)
        wiring.connect(m, words.o, channels[REGISTERS.results])

        pixel = chain.i.payload
        place = Signal.like(pixel.place)
        with m.If(start):
            m.d.sync += place.eq(0)
        with m.Elif(chain.taken):
            m.d.sync += place.eq(place + 1)
        set_frame(m, chain, *registers.frame_size(line_width), start)
        for slope, source in ((pixel.north_slope, down), (pixel.west_slope, across)):
            rise = (source.payload[:WORD_BITS] ^ formats.LEVEL).as_signed()
            m.d.comb += slope.eq(Mux(mode.sloped, round_off(rise, formats.SLOPE_FRACTION), 0))
        m.d.comb += [
            Cat(pixel.state, pixel.lines).eq(Mux(mode.fresh, background, field.payload)),
            Cat(pixel.datum, pixel.datum_lines).eq(data.payload),
            pixel.place.eq(place),
            chain.i.valid.eq(
                (field.valid | mode.fresh) & data.valid & ((down.valid & across.valid) | ~mode.sloped)
            ),
            *(each.ready.eq(chain.taken) for each in inputs),
            words.i.payload.eq(chain.o.payload.pixel),
            words.i.valid.eq(chain.o.valid),
            chain.o.ready.eq(words.i.ready),
        ]
        return m
