"""What the controller knows of the chip: its shape, commands, timings and pins."""

from dataclasses import dataclass

from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from ...spec.job import WORD_BITS
from ..port import PortParams

BANK_BITS = 2
ROW_BITS = 13
COLUMN_BITS = 9

PORT = PortParams(address_bits=BANK_BITS + ROW_BITS + COLUMN_BITS, burst_bits=7)
"""Bursts of 128 words outweigh the few clocks that a bank conflict or a turn of the bus costs."""

CAS_LATENCY = 3
MODE = CAS_LATENCY << 4 | 0b111
"""Full-page bursts: one command moves any number of words, which frees the command bus for other banks."""

ALL_BANKS = 1 << 10
"""The address of a precharge that closes every bank."""

START_UP_REFRESHES = 8


class Command(enum.Enum, shape=3):  # type: ignore[call-arg]
    """From the lowest bit: WE, CAS and RAS, where 1 is asserted. The chip is always selected."""

    NOP = 0b000
    STOP = 0b001
    READ = 0b010
    WRITE = 0b011
    ACTIVATE = 0b100
    PRECHARGE = 0b101
    REFRESH = 0b110
    SET_MODE = 0b111


@dataclass(frozen=True)
class Timings:
    """A clock, and the slowest figures among the chips that ULX3S boards carry, in nanoseconds."""

    clock_hz: int
    t_rp: int = 20
    t_rcd: int = 20
    """This is no shorter than tRRD, which is met because an access comes between any two activates."""
    t_wr: int = 20
    t_rfc: int = 70
    t_ras: int = 44
    t_refi: int = 7_800
    power_up: int = 200_000

    def at_least(self, nanoseconds: int) -> int:
        """Return the fewest clocks that last at least that long."""
        return -(-nanoseconds * self.clock_hz // 10**9)

    def at_most(self, nanoseconds: int) -> int:
        """Return the most clocks that fit in that time."""
        return nanoseconds * self.clock_hz // 10**9


class Pins(wiring.Signature):
    """The chip's pins, as the controller sees them through registered pads.

    The pads delay all outputs alike, save that `drive` may be a clock early or late. The chip's clock is
    the design's, inverted. `samples` is the data bus at a rising edge and at the falling edge after it.

    The bus reaches those registers through a delay line. That has no taps while `delay_reset` is high, and
    otherwise gains one each time that `delay_step` falls.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "command": Out(Command),
                "bank": Out(BANK_BITS),
                "address": Out(ROW_BITS),
                "mask": Out(1, init=1),
                "data": Out(WORD_BITS),
                "drive": Out(1),
                "delay_reset": Out(1, init=1),
                "delay_step": Out(1),
                "samples": In(WORD_BITS).array(2),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pins)
