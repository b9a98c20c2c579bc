"""The surface engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum

from ..formats import Format
from . import formats


class Register(IntEnum):
    DRIVE_TABLE = 0x000
    SIGMOID_TABLE = 0x080
    STEPS = 0x0C0
    """A `STEP` word for each stage, first stage first."""
    PITCH = 0x100
    COUPLING = 0x101
    WIDTH = 0x102
    HEIGHT = 0x103
    BACKGROUND = 0x104
    MODE = 0x105
    STATE_CHANNEL = 0x106
    """This and the other channels take the four registers of `layout.extent_registers`."""
    SAMPLE_CHANNEL = 0x10A
    LINK_CHANNEL = 0x10E
    RESULT_CHANNEL = 0x112


class Action(IntEnum):
    """What a step does to the pixels of its colour."""

    RELAX = 0
    """Move towards equilibrium. With ω = 0 nothing moves, so a `STEP` word of 0 idles a stage."""
    SPREAD = 1
    """An odd state is a filled one. An unfilled pixel relaxes to its filled neighbours, and is filled."""
    READ_LINES = 2
    """Replace the state by the pixel's line processors: west, north, south and east from the low end."""


class Source(IntEnum):
    """Where a trip's states come from."""

    STORED = 0
    ENLARGED = 1
    """The state channel holds the next coarser level."""
    BACKGROUND = 2


FLAG = Format(1)

STEP = {"action": Format(2), "colour": FLAG, "omega": formats.OMEGA, "threshold": formats.THRESHOLD}

COUPLING = {
    "data_resistance": formats.DATA_RESISTANCE,
    "bond": formats.BOND,
    "eta_shift": formats.ETA_SHIFT,
}

MODE = {
    "reduce": FLAG,  # halve the sample channel's frame instead of making a trip through the stages
    "source": Format(2),
    "seeded": FLAG,  # start pixels at their samples, made odd, and make all other states even
    "sampled": FLAG,  # read the sample channel; otherwise there are no samples
    "guided": FLAG,  # read the link channel, a byte a pixel, north low and west high; otherwise codes are 0
    "even_only": FLAG,  # write only the pixels of colour 0
}
