"""Bytes to and from the two-bit pins of a PHY at 100 Mbit/s."""

from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from ...spec.ethernet import PREAMBLE
from .ports import BYTE_CLOCKS, BYTE_OR_END, ArrivingBytes, RmiiPins, Symbols

_FIFO_DEPTH = 16
_STOPPED_BITS = 6
"""The PHY's clock has stopped if its heartbeat stays the same for 2 to the power of this many clocks."""


class Rmii(wiring.Component):
    """Gives each frame that arrives on `o`, from after its preamble, and sends the symbols of `i`.

    Once a frame has begun, `i` must keep up with the wire. The pins have a clock of their own, which need
    not run. While it does not, `clocked` is low, `i` is discarded, and a frame that had begun is ended.
    """

    pins: wiring.PureInterface
    i: stream.Interface
    o: stream.Interface
    clocked: Signal

    def __init__(self) -> None:
        super().__init__(
            {"pins": Out(RmiiPins), "i": In(Symbols), "o": Out(ArrivingBytes), "clocked": Out(1)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.domains.rmii = domain = ClockDomain(reset_less=True, local=True)
        m.d.comb += domain.clk.eq(self.pins.ref_clk)
        m.submodules.arriving = arriving = AsyncFIFO(
            width=BYTE_OR_END.size, depth=_FIFO_DEPTH, w_domain="rmii", r_domain="sync"
        )
        m.submodules.leaving = leaving = AsyncFIFO(
            width=len(self.i.payload.as_value()), depth=_FIFO_DEPTH, w_domain="sync", r_domain="rmii"
        )
        self._receive(m, arriving)
        phase = self._transmit(m, leaving)

        heartbeat, before, still = Signal(), Signal(), Signal(_STOPPED_BITS)
        m.submodules.heartbeat = cdc.FFSynchronizer(phase[-1], heartbeat)
        m.d.sync += [before.eq(heartbeat), still.eq(still + 1)]
        with m.If(heartbeat != before):
            m.d.sync += [still.eq(0), self.clocked.eq(1)]
        with m.Elif(still.all()):
            m.d.sync += self.clocked.eq(0)

        turn = Signal(BYTE_CLOCKS, init=1)
        m.d.comb += arriving.r_en.eq(turn[0])
        m.d.sync += [
            turn.eq(turn.rotate_left(1)),
            self.o.payload.eq(arriving.r_data),
            self.o.valid.eq(turn[0] & (arriving.r_rdy | ~self.clocked)),
        ]
        with m.If(~self.clocked):
            m.d.sync += self.o.payload.eq(BYTE_OR_END.const({"end": 1}))

        m.d.comb += [
            leaving.w_data.eq(self.i.payload),
            leaving.w_en.eq(self.i.valid & self.clocked),
            self.i.ready.eq(leaving.w_rdy | ~self.clocked),
        ]
        return m

    def _receive(self, m: Module, fifo: AsyncFIFO) -> None:
        byte, carrier, phase = Signal(8), Signal(), Signal(2)
        m.d.rmii += [byte.eq(Cat(byte[2:], self.pins.rxd)), carrier.eq(self.pins.crs_dv), phase.eq(phase + 1)]
        m.d.comb += fifo.w_data.eq(Cat(byte, ~carrier))

        with m.FSM(domain="rmii"):
            with m.State("PREAMBLE"):
                m.d.rmii += phase.eq(0)
                with m.If(carrier & (byte == PREAMBLE[-1])):
                    m.next = "FRAME"
            # Near a frame's end CRS_DV may drop in each nibble's first half, so only the second counts.
            with m.State("FRAME"), m.If(phase[0]):
                m.d.comb += fifo.w_en.eq(phase[1] | ~carrier)
                with m.If(~carrier):
                    m.next = "PREAMBLE"

    def _transmit(self, m: Module, fifo: AsyncFIFO) -> Signal:
        """Return the count of the pairs of bits in each byte."""
        byte, phase = Signal(8), Signal(2)
        m.d.comb += [self.pins.txd.eq(byte), fifo.r_en.eq(phase == 0)]
        m.d.rmii += [byte.eq(byte >> 2), phase.eq(phase + 1)]
        with m.If(fifo.r_en):
            m.d.rmii += Cat(byte, self.pins.tx_en).eq(0)
            with m.If(fifo.r_rdy):
                m.d.rmii += Cat(byte, self.pins.tx_en).eq(fifo.r_data)
        return phase
