"""The surface engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum

from ..formats import FLAG, Format
from . import formats


class Register(IntEnum):
    """Those that follow `lattice.PITCH`."""

    COUPLING = 0x101
    WIDTH = 0x102
    HEIGHT = 0x103
    BACKGROUND = 0x104
    MODE = 0x105
    STATE_CHANNEL = 0x106
    """This and the other channels take the four registers of `layout.extent_registers`."""
    SAMPLE_CHANNEL = 0x10A
    BOND_CHANNEL = 0x10E
    RESULT_CHANNEL = 0x112


class Source(IntEnum):
    """Where a trip's states come from."""

    STORED = 0
    UPSAMPLED = 1
    """The state channel holds the next coarser level."""
    BACKGROUND = 2


COUPLING = {
    "data_resistance": formats.DATA_RESISTANCE,
    "sample_bias": formats.SAMPLE_BIAS,
    "eta_shift": formats.ETA_SHIFT,
}

MODE = {
    "downsample": FLAG,  # halve the sample channel's frame instead of making a trip through the stages
    "source": Format(2),
    "seeded": FLAG,  # start pixels at their samples, made odd, and make all other states even
    "sampled": FLAG,  # read the sample channel; otherwise there are no samples
    "guided": FLAG,  # read the bond channel, a byte a pixel, north low and west high; otherwise codes are 0
    "even_only": FLAG,  # write only the pixels of colour 0
}
