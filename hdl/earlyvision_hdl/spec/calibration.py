"""The settings of the SDRAM's read capture, and what a board reports of its search among them.

A setting is a clock edge, rising or falling, and a delay on the data pads. Setting 0 samples latest. Each
next one delays the data by `TAPS_PER_STEP` more taps, until the delay line is used up. The delay then returns
to none, and the edge before takes over.
"""

import struct
from dataclasses import astuple, dataclass
from typing import Self

from .job import WORD_BITS

EDGES = 16
TAPS = 128
"""The number of taps in the delay line of an ECP5's pad."""
TAP_NS = 0.025
"""A tap's nominal delay. Only the reported margin relies on it, and the gateware does not."""
TAPS_PER_STEP = 8
STEPS = TAPS // TAPS_PER_STEP
SETTINGS = EDGES * STEPS

MIN_WINDOW = 9
"""Four settings on either side of the middle span 0.8 ns, and still 0.5 ns with taps a third shorter."""

_WORDS = struct.Struct("<HHH")


@dataclass(frozen=True)
class Calibration:
    setting: int
    """The one in use. It is the middle of the window, or the lower of two middles."""
    window: int
    """How many settings in a row read the test pattern correctly, or 0 after a fault."""
    dead_mask: int
    """A bit for each data line that no setting read correctly."""

    @property
    def dead_lines(self) -> list[int]:
        return [line for line in range(WORD_BITS) if self.dead_mask >> line & 1]

    def margin_ns(self, clock_hz: int) -> float:
        """Return the time from the setting in use to the nearer end of the window, with nominal taps."""
        if not self.window:
            return 0.0
        first = self.setting - (self.window - 1) // 2
        settings = first, self.setting, first + self.window - 1
        latest, chosen, earliest = (_lead_ns(setting, clock_hz) for setting in settings)
        return min(chosen - latest, earliest - chosen)

    def pack(self) -> bytes:
        return _WORDS.pack(*astuple(self))

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        return cls(*_WORDS.unpack(payload))


def _lead_ns(setting: int, clock_hz: int) -> float:
    """Return how much earlier than setting 0 a setting samples each word."""
    edge, step = divmod(setting, STEPS)
    return edge * 0.5e9 / clock_hz + step * TAPS_PER_STEP * TAP_NS
