"""The plate engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum

from ..formats import FLAG, Format
from ..surface.formats import DATA_RESISTANCE
from . import formats


class Register(IntEnum):
    """Those that follow `lattice.PITCH`."""

    WIDTH = 0x101
    HEIGHT = 0x102
    COUPLING = 0x103
    BACKGROUND = 0x104
    MODE = 0x105
    FIELD_CHANNEL = 0x106
    """This and the other channels take the four registers of `layout.extent_registers`."""
    DATA_CHANNEL = 0x10A
    DOWN_CHANNEL = 0x10E
    ACROSS_CHANNEL = 0x112
    RESULT_CHANNEL = 0x116
    KEYS = 0x140
    """For each stage's hash RNG, first stage first."""


class Data(IntEnum):
    """What the data channel's field gives as samples."""

    SAMPLES = 0
    """Its states, where they are not 0. Its second word has the codes of the north bond and the west one."""
    DOWN = 1
    """Its slope along each intact north bond."""
    ACROSS = 2


COUPLING = {"data_resistance": DATA_RESISTANCE, "continuity": formats.CONTINUITY, "binary": FLAG}

MODE = {
    "data": Format(2),
    "fresh": FLAG,  # start at the background with no lines, and not from the field channel
    "seeded": FLAG,  # start pixels at their samples, made odd, and make all other states even
    "sloped": FLAG,  # take the down and the across channel's slopes out of each bond's Δ
}
