"""One step down the pyramid, for flow."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..fixed import saturate, shape
from ..lattice.enlarger import Enlarger
from ..spec.flow.formats import FLOW
from ..spec.layout import SIDE
from ..streams import SkidBuffer
from .pixels import LANES, VECTOR

_SIGN = 1 << FLOW.bits - 1
"""Flipping this bit takes a signed number to an unsigned one of the same order, and back."""


class FlowEnlarger(wiring.Component):
    """An `Enlarger` for u and one for v, which run in step. It doubles the vectors too, with saturation."""

    width: Signal
    height: Signal
    start: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, line_width: int) -> None:
        self._line_width = line_width
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "start": In(1),
                "i": In(stream.Signature(VECTOR)),
                "o": Out(stream.Signature(VECTOR)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.doubled = doubled = SkidBuffer(VECTOR)
        wiring.connect(m, doubled.o, wiring.flipped(self.o))
        for lane in LANES:
            m.submodules[lane] = each = Enlarger(self._line_width)
            m.d.comb += [
                each.width.eq(self.width),
                each.height.eq(self.height),
                each.start.eq(self.start),
                each.i.payload.eq(self.i.payload[lane] ^ _SIGN),
                each.i.valid.eq(self.i.valid),
                each.o.ready.eq(doubled.i.ready),
                doubled.i.payload[lane].eq(saturate((each.o.payload ^ _SIGN).as_signed() << 1, FLOW)),
            ]
        m.d.comb += [self.i.ready.eq(each.i.ready), doubled.i.valid.eq(each.o.valid)]
        return m
