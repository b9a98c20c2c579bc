"""One step down the pyramid, for flow."""

from amaranth import Module
from amaranth.build import Platform
from amaranth.lib import wiring

from ..lib.fixed import saturate
from ..lib.streams import SkidBuffer
from ..raster.block import FrameBlock, set_frame
from ..raster.upsampler import Upsampler
from ..spec.flow.formats import FLOW
from .pixels import LANES, VECTOR

_SIGN = 1 << FLOW.bits - 1
"""Flipping this bit takes a signed number to an unsigned one of the same order, and back."""


class FlowUpsampler(FrameBlock):
    """An `Upsampler` for u and one for v, which run in step. It doubles the vectors too, with saturation."""

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, VECTOR, VECTOR)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.doubled = doubled = SkidBuffer(VECTOR)
        wiring.connect(m, doubled.o, wiring.flipped(self.o))
        for lane in LANES:
            m.submodules[lane] = each = Upsampler(self.line_width)
            set_frame(m, each, self.width, self.height, self.start)
            m.d.comb += [
                each.i.payload.eq(self.i.payload[lane] ^ _SIGN),
                each.i.valid.eq(self.i.valid),
                each.o.ready.eq(doubled.i.ready),
                doubled.i.payload[lane].eq(saturate((each.o.payload ^ _SIGN).as_signed() << 1, FLOW)),
            ]
        m.d.comb += [self.i.ready.eq(each.i.ready), doubled.i.valid.eq(each.o.valid)]
        return m
