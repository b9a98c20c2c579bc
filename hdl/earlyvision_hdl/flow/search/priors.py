"""Takes each block's prior from the flow so far."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ...lib.fixed import round_off, saturate
from ...lib.streams import SkidBuffer
from ...raster.block import FrameBlock
from ...spec.flow import formats, search
from ..pixels import VECTOR
from .blocks import STEP, add_block_phase


def _is_sampled(phase: Value, last: Value) -> Value:
    """A block that the frame's edge cuts short of its centre is sampled at that edge."""
    return Mux(last, phase <= search.CENTRE, phase == search.CENTRE)


class PriorSampler(FrameBlock):
    """After `start`, takes a frame of flow, and gives the vector at each block's centre, in whole pixels.

    A pixel a clock, and stalls lose nothing. `busy` is high until the last pixel has been taken.
    """

    busy: Signal

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, VECTOR, STEP, busy=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        raster = self.add_raster(m)
        m.submodules.buffer = buffer = SkidBuffer(STEP)
        wiring.connect(m, buffer.o, wiring.flipped(self.o))
        sampled = _is_sampled(add_block_phase(m, raster), raster.last_row)
        sampled &= _is_sampled(raster.column[: search.BLOCK_BITS], raster.last_column)
        m.d.comb += [
            self.busy.eq(raster.active),
            self.i.ready.eq(raster.active & buffer.i.ready),
            raster.step.eq(self.i.valid & self.i.ready),
            buffer.i.valid.eq(self.i.valid & raster.active & sampled),
        ]
        for lane, form in (("u", search.ACROSS), ("v", search.DOWN)):
            whole = round_off(self.i.payload[lane], formats.FLOW_FRACTION)
            m.d.comb += buffer.i.payload[lane].eq(saturate(whole, form))
        return m
