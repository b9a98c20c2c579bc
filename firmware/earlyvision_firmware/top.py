"""The whole of an image, as it goes into a bitstream."""

from fractions import Fraction

from amaranth import ClockDomain, Elaboratable, Module, Signal
from amaranth.build import Platform
from amaranth.lib import cdc, io, wiring

from earlyvision_hdl.link.uart import Uart

from .images import Image

RESET_BITS = 9
"""A reset lasts `2**RESET_BITS` clocks, which outlasts the 3 µs for which an iCE40's RAMs read as zero."""


class Top(Elaboratable):
    """Adds the board's clock, a reset, the UART and the pads to an image's system."""

    def __init__(self, image: Image) -> None:
        self.image = image

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        image, board = self.image, self.image.board

        m.domains.sync = sync = ClockDomain()
        m.domains.reset = reset = ClockDomain(reset_less=True, local=True)
        m.d.comb += reset.clk.eq(sync.clk)
        good = Signal()
        m.submodules.good = cdc.FFSynchronizer(
            board.clock(m, platform, image.clock_hz), good, o_domain="reset"
        )
        waited = Signal(RESET_BITS + 1)
        resetting = Signal(init=1)
        m.d.reset += resetting.eq(~waited[-1])
        m.d.comb += sync.rst.eq(resetting)
        with m.If(~good):
            m.d.reset += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.reset += waited.eq(waited + 1)

        m.submodules.system = system = image.system()
        m.submodules.uart = uart = Uart(Fraction(image.clock_hz, image.identity.baud))
        wiring.connect(m, uart.o, system.i)
        wiring.connect(m, system.o, uart.i)

        serial = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer("i", serial.rx)
        m.submodules.tx = tx = io.Buffer("o", serial.tx)
        m.d.comb += [uart.rx.eq(rx.i), tx.o.eq(uart.tx)]

        board.attach(m, platform, system)
        return m
