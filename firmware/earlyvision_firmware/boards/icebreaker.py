"""The 1BitSquared iCEBreaker: an iCE40 UP5K, whose 128 KB of SPRAM is the frame store."""

from collections.abc import Mapping
from typing import ClassVar

from amaranth import ClockSignal, Instance, Module, Signal, Value
from amaranth.build import Platform
from amaranth_boards.icebreaker import ICEBreakerPlatform

from earlyvision_hdl.store.base import Store
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.system import System

from .base import Board, button, light

_FROM_RAMS_ON = """
memory_libmap -lib +/ice40/brams.txt -lib +/ice40/spram.txt

# Yosys 0.71 permutes a RAM's contents with XORs, through which its unused, undefined bits spoil those in use.
setundef -zero -params t:$__ICE40_RAM4K_

synth_ice40 -device u -run map_ram:map_gates

# The design nearly fills the chip. A short adder is smaller without a carry chain, whose ends take cells.
techmap -map +/techmap.v t:$alu r:Y_WIDTH<=6 %i

# This recipe makes the fewest LUTs, when it may take a whole clock. Each enable needs tiles of its own.
scratchpad -copy abc9.script.flow3mfs abc9.script
scratchpad -set abc9.D 41000
synth_ice40 -device u -dffe_min_ce_use 8 -run map_gates:
"""


class Icebreaker(Board):
    clock_hz = 24_000_000
    memory_words = 1 << 16

    toolchain_options: ClassVar[Mapping[str, str]] = {
        # SPRAM and the DSP blocks have no initial contents, and Amaranth gives everything some.
        "script_after_read": "delete a:frame_store %m t:$meminit_v2 %i; setattr -unset init a:no_init %a",
        "synth_opts": "-dsp -device u -run :map_ram",
        "script_after_synth": _FROM_RAMS_ON,
        # Give up within seconds on a cell that has no place left.
        "nextpnr_opts": "--placer-heap-cell-placement-timeout 100",
    }
    loader_name = "ice40_generic"
    usb_id = 0x0403, 0x6010  # FT2232H, of whose two ports the second is the serial line
    loads_to_ram = False

    def store(self, words: int, clock_hz: int) -> Store:
        """Its port is direct, because the chip has no room for bursts."""
        return RamStore(PortParams((words - 1).bit_length(), burst_bits=0, direct=True), words)

    def clock(self, m: Module, platform: Platform, clock_hz: int) -> Value:
        locked = Signal()
        m.submodules.pll = Instance(
            "SB_PLL40_PAD",  # 12 MHz × 64 / 2⁵
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=0,
            p_DIVF=63,
            p_DIVQ=5,
            p_FILTER_RANGE=1,
            i_PACKAGEPIN=platform.request("clk12", dir="-").io,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=ClockSignal(),
            o_LOCK=locked,
        )
        return locked & ~button(m, platform, "button")

    def attach(self, m: Module, platform: Platform, system: System) -> None:
        light(m, platform, "led_r", 0, system.running)
        light(m, platform, "led_g", 0, system.memory_ready)


BOARDS = [Icebreaker("icebreaker", ICEBreakerPlatform)]
