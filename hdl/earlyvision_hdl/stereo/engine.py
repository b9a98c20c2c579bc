"""The stereo engine: descriptors, the cost volume, the checks, the filler and the medians."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.streams import SkidBuffer
from ..lib.width_converters import DownConverter
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..spec.errors import InputError
from ..spec.job import WORD_BITS, Limits
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from ..store.port import PortParams
from .descriptors import DESCRIBED, Blur, Describer
from .filler import Filler
from .median import PIXELS, Median
from .support import Support
from .uniqueness import CHECKED
from .volume import Volume

_LANES = [2, 4, 8, formats.MAX_DISPARITIES // formats.BLOCKS]


class StereoEngine(Engine):
    """A launch takes a pair through in one trip. It has `limits.stages` lanes."""

    register_map = REGISTERS

    def __init__(self, limits: Limits, port: PortParams) -> None:
        if limits.stages not in _LANES or limits.line_width < 2:
            raise InputError(f"the stereo engine has one of {_LANES} lanes, and lines of at least 2")
        super().__init__(limits, port)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        line_width, line_cells = self.limits.line_width, (self.limits.line_width + 1) // 2
        m.submodules.front = front = Chain({Blur: 1, Describer: 1}, [*DESCRIBED.members], line_width)
        m.submodules.volume = volume = Volume(self.limits.stages, line_width)
        m.submodules.support = support = Chain({Support: 1}, [*CHECKED.members], line_cells)
        m.submodules.filler = filler = Filler(line_width)
        m.submodules.median = median = Chain({Median: 1}, PIXELS, line_cells)
        m.submodules.pixels = pixels = DownConverter(WORD_BITS)
        m.submodules.words = words = SkidBuffer(WORD_BITS)
        channels = Channels(m, self)
        left, right, start = channels[REGISTERS.left], channels[REGISTERS.right], channels.start

        # The registers are handed on a clock later, because the blocks lie all over the chip.
        bus = stream.Signature(self.control.registers.payload.shape(), always_ready=True).create()
        m.d.sync += [
            bus.valid.eq(self.control.registers.valid),
            bus.payload.eq(self.control.registers.payload),
        ]
        for block in (front, volume, support, filler, median):
            wiring.connect(m, bus, block.registers)
        width, height = Registers(m, self.control.registers).frame_size(line_width)
        cells, started = Signal(range(line_cells + 1)), Signal()
        m.d.sync += [cells.eq(width + 1 >> 1), started.eq(start)]
        for chain, length in ((front, width), (support, cells), (median, cells)):
            set_frame(m, chain, length, height, started)

        m.d.comb += [
            channels.working.eq(started | median.busy),
            volume.start.eq(started),
            front.i.payload.eq(Cat(left.payload, right.payload)),
            front.i.valid.eq(left.valid & right.valid),
            left.ready.eq(front.taken),
            right.ready.eq(front.taken),
        ]
        for source, sink in (
            (front, volume),
            (volume, support),
            (support, filler),
            (filler, median),
            (median, pixels),
        ):
            payload = source.o.payload.pixel if isinstance(source, Chain) else source.o.payload
            m.d.comb += [
                sink.i.payload.eq(payload),
                sink.i.valid.eq(source.o.valid),
                source.o.ready.eq(sink.i.ready),
            ]

        # In a frame of odd width, a row's last cell has only one pixel.
        column, spare = Signal.like(width, reset_less=False), Signal()
        with m.If(pixels.o.valid & pixels.o.ready):
            ends = column + 1 == width
            m.d.sync += [spare.eq(ends & width[0] & ~spare), column.eq(Mux(ends | spare, 0, column + 1))]
        m.d.comb += [
            words.i.payload.eq(pixels.o.payload),
            words.i.valid.eq(pixels.o.valid & ~spare),
            pixels.o.ready.eq(words.i.ready),
        ]
        wiring.connect(m, words.o, channels[REGISTERS.results])
        return m
