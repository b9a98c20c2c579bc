"""The Radiona ULX3S: an ECP5 in four sizes, with 32 MB of SDRAM."""

from collections.abc import Mapping
from typing import ClassVar

from amaranth import Cat, Module, Value
from amaranth.build import Attrs, Pins, Platform, Resource
from amaranth.lib import io
from amaranth_boards import ulx3s

from earlyvision_hdl.store.sdram.chip import PORT, Timings
from earlyvision_hdl.store.sdram.controller import SdramStore
from earlyvision_hdl.system import System

from . import ecp5, ulx3s_ethernet
from .base import Board, button
from .ecp5_pads import DelayedBus

_OSCILLATOR_HZ = 25_000_000

_ESP32_PULL_UPS = Resource(
    "esp32_pull_ups", 0, Pins("L2 F1", dir="i"), Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
)
"""The ESP32's stock firmware loads its own bitstream if its GPIO0 stays low, as an unused pin would pull it.

GPIO0 is on L2 up to board v3.0.8, and on F1 from v3.1.6. A weak pull-up on the other pin does no harm.
"""


class Ulx3s(Board):
    clock_hz = 100_000_000
    clocks_hz = ecp5.pll_clocks(_OSCILLATOR_HZ, 25_000_000, 130_000_000)
    memory_words = 1 << PORT.address_bits
    fifo_bytes = 4096
    coded = True
    ethernet = True
    registered_pads = ("sdram",)

    # With the usual weight of 10, the placer can leave a RAM or a small block far from the logic around it.
    toolchain_options: ClassVar[Mapping[str, str]] = {"nextpnr_opts": "--placer-heap-timingweight 45"}
    loader_name = "ulx3s"
    usb_id = 0x0403, 0x6015  # FT231X
    bootloader_bytes = 0x20_0000

    def platform(self, *, vendor_cells: bool) -> Platform:
        platform = self.platform_class()
        platform.add_resources([_ESP32_PULL_UPS, *ulx3s_ethernet.RESOURCES])
        if vendor_cells:
            platform.get_multiplier = ecp5.registered_multiplier
        return platform

    def store(self, words: int, clock_hz: int) -> SdramStore:
        return SdramStore(Timings(clock_hz))

    def clock(self, m: Module, platform: Platform, clock_hz: int) -> Value:
        m.submodules.oscillator = oscillator = io.Buffer("i", platform.request("clk25", dir="-"))
        locked = ecp5.pll(m, oscillator.i, _OSCILLATOR_HZ, clock_hz)
        return locked & ~button(m, platform, "button_pwr")

    def attach(self, m: Module, platform: Platform, system: System) -> None:
        super().attach(m, platform, system)

        m.submodules.esp32_pull_ups = io.Buffer("i", platform.request("esp32_pull_ups", dir="-"))
        if system.has_phy:
            ulx3s_ethernet.attach(m, platform, system.phy)

        # Every pin has a DDR pad, the clock's included, so that all are delayed alike.
        sdram, pins = platform.request("sdram", dir="-"), system.pins
        m.submodules.sdram_clock = clock = io.DDRBuffer("o", sdram.clk)
        m.d.comb += [clock.o[0].eq(0), clock.o[1].eq(1)]

        outputs = sdram.we + sdram.cas + sdram.ras + sdram.ba + sdram.a + sdram.dqm + sdram.cs + sdram.clk_en
        levels = Cat(pins.command.as_value(), pins.bank, pins.address, pins.mask.replicate(2), 1, 1)
        m.submodules.sdram_control = control = io.DDRBuffer("o", outputs)
        m.submodules.sdram_data = data = DelayedBus(sdram.dq)
        m.d.comb += [
            data.o.eq(pins.data),
            data.oe.eq(pins.drive),
            data.delay_reset.eq(pins.delay_reset),
            data.delay_step.eq(pins.delay_step),
        ]
        for half in range(2):
            m.d.comb += [control.o[half].eq(levels), pins.samples[half].eq(data.i[half])]


class _LargeUlx3s(Ulx3s):
    """On so large a chip, the electrostatic placer gives shorter wires than the usual one."""

    toolchain_options: ClassVar[Mapping[str, str]] = {"nextpnr_opts": "--placer static"}


BOARDS = [
    _LargeUlx3s("ulx3s-85f", ulx3s.ULX3S_85F_Platform),
    Ulx3s("ulx3s-45f", ulx3s.ULX3S_45F_Platform),
    Ulx3s("ulx3s-25f", ulx3s.ULX3S_25F_Platform),
    Ulx3s("ulx3s-12f", ulx3s.ULX3S_12F_Platform),
]
