"""The stereo engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum


class Register(IntEnum):
    """Those that follow `lattice.PITCH`."""

    WIDTH = 0x101
    HEIGHT = 0x102
    LAST_DISPARITY = 0x103
    CAPS = 0x104
    PENALTIES = 0x105
    LEFT_CHANNEL = 0x106
    """This and the other channels take the four registers of `layout.extent_registers`."""
    RIGHT_CHANNEL = 0x10A
    RESULT_CHANNEL = 0x10E
    GATE_TABLE = 0x120
    """`formats.GATES` for each code of a bond. A bond that is `CUT` has 0."""
