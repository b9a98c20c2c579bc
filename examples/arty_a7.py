"""The Digilent Arty A7-35, as a board of your own.

earlyvision selftest --board examples/arty_a7.py:ArtyA7
earlyvision build examples/arty_a7.py:ArtyA7 surface
"""

# ruff: noqa: RUF012  # `Board` already declares `sizes` as a class variable.

from amaranth import ClockSignal, Instance, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import io
from amaranth_boards.arty_a7 import ArtyA7_35Platform

from earlyvision_firmware.boards import Board, Size, button

OSCILLATOR_HZ = 100_000_000
VCO_HZ = 1_000_000_000
"""At speed grade -1, the MMCM's oscillator runs from 600 to 1200 MHz."""


class ArtyA7(Board):
    name = "arty-a7-35"
    platform_class = ArtyA7_35Platform
    memory_words = 1 << 16  # 32 of the FPGA's 50 block RAMs
    sizes = {"surface": Size(stages=4, line_width=255)}

    clock_hz = 100_000_000
    clocks_hz = (50_000_000, 62_500_000, 100_000_000, 125_000_000)

    loader_name = "arty_a7_35t"
    usb_id = 0x0403, 0x6010

    def clock(self, m: Module, platform: Platform, clock_hz: int) -> Value:
        m.submodules.oscillator = oscillator = io.Buffer("i", platform.request("clk100", dir="-"))
        feedback, unbuffered, locked = Signal(), Signal(), Signal()
        m.submodules.mmcm = Instance(
            "MMCME2_BASE",
            p_CLKIN1_PERIOD=1e9 / OSCILLATOR_HZ,
            p_CLKFBOUT_MULT_F=VCO_HZ / OSCILLATOR_HZ,
            p_CLKOUT0_DIVIDE_F=VCO_HZ / clock_hz,
            i_CLKIN1=oscillator.i,
            i_CLKFBIN=feedback,
            i_RST=0,
            i_PWRDWN=0,
            o_CLKFBOUT=feedback,
            o_CLKOUT0=unbuffered,
            o_LOCKED=locked,
        )
        m.submodules.clock_buffer = Instance("BUFG", i_I=unbuffered, o_O=ClockSignal())
        return locked & ~button(m, platform, "rst")
