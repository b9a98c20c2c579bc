"""Reads and writes a PHY's registers over its two-wire management bus (IEEE 802.3, clause 22)."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out

from .ports import MdioPins

MDC_HZ = 2_000_000
"""A PHY takes up to 2.5 MHz, and may answer 300 ns after a rising edge."""
FRAME_BITS = 65
"""A preamble of 32 ones, the 32 bits of the frame, and one with the line let go."""
_PREAMBLE_BITS, _TURNAROUND = 32, 46
_START, _READ, _WRITE, _WRITE_TURNAROUND = 0b01, 0b10, 0b01, 0b10


class Mdio(wiring.Component):
    """Sends one frame after another, and pulses `done` after each. After a read, `value_read` then holds.

    The other inputs say what a frame is. They are sampled at the end of its preamble.
    """

    pins: wiring.PureInterface
    phy_address: Signal
    register: Signal
    write: Signal
    value: Signal
    value_read: Signal
    done: Signal

    def __init__(self, clock_hz: int) -> None:
        self._half_period = -(-clock_hz // (2 * MDC_HZ))
        frame = {"phy_address": In(5), "register": In(5), "write": In(1), "value": In(16)}
        super().__init__({"pins": Out(MdioPins), **frame, "value_read": Out(16), "done": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pins, line = self.pins, Signal()
        m.submodules.line = cdc.FFSynchronizer(pins.i, line)

        divider, edge = Signal(range(self._half_period)), Signal()
        m.d.sync += [edge.eq(divider == 0), divider.eq(Mux(divider == 0, self._half_period - 1, divider - 1))]

        # Both ends sample the line as MDC rises, and this one changes it as MDC falls.
        bit, bits = Signal(range(FRAME_BITS)), Signal(32, reset_less=True)
        m.d.sync += self.done.eq(0)
        with m.If(edge & pins.mdc):
            m.d.sync += [
                pins.mdc.eq(0),
                pins.o.eq((bit < _PREAMBLE_BITS) | bits[-1]),
                pins.oe.eq(bit < Mux(self.write, FRAME_BITS - 1, _TURNAROUND)),
            ]
        with m.Elif(edge):
            m.d.sync += [pins.mdc.eq(1), bit.eq(bit + 1)]
            with m.If(bit == FRAME_BITS - 1):
                m.d.sync += [bit.eq(0), self.value_read.eq(bits), self.done.eq(1)]
            with m.Elif(bit < _PREAMBLE_BITS):
                head = Cat(self.register, self.phy_address, Mux(self.write, _WRITE, _READ), Const(_START, 2))
                m.d.sync += bits.eq(Cat(self.value, Const(_WRITE_TURNAROUND, 2), head))
            with m.Else():
                m.d.sync += bits.eq(Cat(line, bits))
        return m
