"""The stereo engine: features, the cost volume, the occlusion check and the median, in one pipeline."""

from amaranth import Cat, Module
from amaranth.build import Platform
from amaranth.lib import wiring

from ..engine.base import Engine
from ..engine.channels import Channels
from ..engine.registers import Registers
from ..lib.streams import SkidBuffer
from ..raster.block import set_frame
from ..raster.chain import Chain
from ..spec.errors import InputError
from ..spec.job import WORD_BITS, Limits
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from ..store.port import PortParams
from .features import DESCRIBED, BondCoder, Describer
from .median import Median, Stacker
from .occlusion import OcclusionFiller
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
        line_width = self.limits.line_width
        m.submodules.front = front = Chain({BondCoder: 1, Describer: 1}, [*DESCRIBED.members], line_width)
        m.submodules.volume = volume = Volume(self.limits.stages, line_width)
        m.submodules.occlusions = occlusions = OcclusionFiller(line_width)
        m.submodules.back = back = Chain({Stacker: 1, Median: 1}, [*formats.RESULT], line_width)
        m.submodules.words = words = SkidBuffer(WORD_BITS)
        channels = Channels(m, self)
        left, right, start = channels[REGISTERS.left], channels[REGISTERS.right], channels.start
        m.d.comb += channels.working.eq(back.busy)

        registers = Registers(m, self.control.registers)
        width, height = registers.frame_size(line_width)
        for block in (front, volume, back):
            wiring.connect(m, wiring.flipped(self.control.registers), block.registers)
        for chain in (front, back):
            set_frame(m, chain, width, height, start)
        m.d.sync += [volume.last_column.eq(width - 1), occlusions.last_column.eq(width - 1)]

        wiring.connect(m, volume.o, occlusions.i)
        wiring.connect(m, words.o, channels[REGISTERS.results])
        m.d.comb += [
            front.i.payload.eq(Cat(left.payload, right.payload)),
            front.i.valid.eq(left.valid & right.valid),
            left.ready.eq(front.taken),
            right.ready.eq(front.taken),
            volume.i.payload.eq(front.o.payload.pixel),
            volume.i.valid.eq(front.o.valid),
            front.o.ready.eq(volume.i.ready),
            volume.room.eq(occlusions.room),
            back.i.payload.eq(occlusions.o.payload),
            back.i.valid.eq(occlusions.o.valid),
            occlusions.o.ready.eq(back.i.ready),
            words.i.payload.eq(back.o.payload.pixel),
            words.i.valid.eq(back.o.valid),
            back.o.ready.eq(words.i.ready),
        ]
        return m
