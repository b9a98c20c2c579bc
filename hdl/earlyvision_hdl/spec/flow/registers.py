"""The flow engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum

from ..formats import FLAG, Format


class Register(IntEnum):
    """Those that follow `lattice.PITCH`."""

    WIDTH = 0x101
    HEIGHT = 0x102
    MODE = 0x103
    ANCHOR_CHANNEL = 0x104
    """The flow to warp by. This and the other channels take the four registers of `layout.extent_registers`.

    A plane of flow has u and then v for each pixel. A frame has two pixels a word, low byte first.
    """
    STATE_CHANNEL = 0x108
    FIRST_CHANNEL = 0x10C
    SECOND_CHANNEL = 0x110
    RESULT_CHANNEL = 0x114
    SEED_TAPS = 0x118
    """The filters' highest taps: the difference's, and then the sum's."""
    CHANGE_TAPS = 0x11A
    """The difference's other taps, from the highest down."""
    SUM_TAPS = 0x11C
    BIAS_TABLE = 0x130
    CORRECTION_TABLE = 0x140
    GAIN_TABLE = 0x180


class Anchor(IntEnum):
    """Where the flow to warp by comes from."""

    STORED = 0
    UPSAMPLED = 1
    """The anchor channel holds the next coarser level."""
    ZERO = 2


MODE = {
    "downsample": FLAG,  # halve the first channel's frame instead of making a trip through the stages
    "anchor": Format(2),
    "resumed": FLAG,  # the stages start from the state channel, and not from the anchor
    "median": FLAG,  # filter the result
    "lines_only": FLAG,  # write only u, of only the pixels of colour 0
}
