"""A serial line with eight data bits, no parity, one stop bit and no flow control."""

from fractions import Fraction

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec.packets import BITS_PER_BYTE

MIN_DIVISOR = 4


class _BitTimer(wiring.Component):
    """Ticks every `divisor` clocks on average, and never a whole clock from the ideal time.

    The first tick comes `delay` clocks after the last clock with `hold` high, rounded down.
    """

    hold: Signal
    tick: Signal

    def __init__(self, divisor: Fraction, delay: Fraction) -> None:
        self._divisor = divisor
        self._delay = delay
        super().__init__({"hold": In(1), "tick": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bit, clock = self._divisor.as_integer_ratio()
        first = int((self._delay - 2) * clock)
        time_left = Signal(range(-clock, bit), init=first)

        m.d.comb += self.tick.eq(time_left[-1])
        with m.If(self.hold):
            m.d.sync += time_left.eq(first)
        with m.Else():
            m.d.sync += time_left.eq(time_left + Mux(self.tick, bit - clock, -clock))
        return m


class Uart(wiring.Component):
    """Sends the bytes of `i` on `tx`, back to back, and offers those from `rx` on `o`.

    `divisor` is the clock over the baud rate, and need not be whole. A received byte is offered for one bit
    time at least, and is lost if it is not taken before the next begins. So is one without its stop bit.
    """

    rx: Signal
    tx: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, divisor: Fraction | int) -> None:
        if divisor < MIN_DIVISOR:
            raise ValueError(f"a bit of {float(divisor):.2f} clocks is shorter than {MIN_DIVISOR}")
        self._divisor = Fraction(divisor).limit_denominator(32)
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        self._receive(m)
        self._transmit(m)
        return m

    def _receive(self, m: Module) -> None:
        line = Signal(init=1)
        m.submodules.synchronizer = cdc.FFSynchronizer(self.rx, line, init=1)
        m.submodules.rx_timer = timer = _BitTimer(self._divisor, delay=self._divisor / 2)
        bits_left = Signal(range(8), name="rx_bits_left")

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        with m.FSM(name="rx"):
            with m.State("IDLE"):
                m.d.comb += timer.hold.eq(1)
                with m.If(~line):
                    m.next = "START"
            with m.State("START"), m.If(timer.tick):
                with m.If(line):  # a glitch
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += [self.o.valid.eq(0), bits_left.eq(7)]
                    m.next = "DATA"
            with m.State("DATA"), m.If(timer.tick):
                m.d.sync += [self.o.payload.eq(Cat(self.o.payload[1:], line)), bits_left.eq(bits_left - 1)]
                with m.If(bits_left == 0):
                    m.next = "STOP"
            with m.State("STOP"), m.If(timer.tick):
                m.d.sync += self.o.valid.eq(line)
                m.next = "IDLE"

    def _transmit(self, m: Module) -> None:
        m.submodules.tx_timer = timer = _BitTimer(self._divisor, delay=self._divisor)
        unsent = Signal(8, reset_less=True)
        bits_left = Signal(range(BITS_PER_BYTE), name="tx_bits_left")

        with m.If(timer.tick):
            with m.If(bits_left != 0):
                m.d.sync += [Cat(self.tx, unsent).eq(Cat(unsent, 1)), bits_left.eq(bits_left - 1)]
            with m.Else():
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += [self.tx.eq(0), unsent.eq(self.i.payload), bits_left.eq(BITS_PER_BYTE - 1)]
