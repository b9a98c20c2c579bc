"""The match engine's registers. All are write-only words, and keep their values between launches."""

from enum import IntEnum

from ..formats import FLAG, Format


class Register(IntEnum):
    LAST_FIRST = 0x00
    """The index of the first set's last point."""
    LAST_SECOND = 0x01
    SLACK = 0x02
    """Two words: what it costs to leave a point unmatched."""
    TOLERANCE = 0x04
    BONUS_SHIFT = 0x05
    GAIN = 0x06
    SWEEPS = 0x07
    KEY = 0x08
    MODE = 0x09
    PAIR_CHANNEL = 0x0A
    """Points as x and y, or sweeps as 1/T and ω·T. Each channel takes `layout.extent_registers`."""
    PREDECESSOR_CHANNEL = 0x0E
    RESULT_CHANNEL = 0x12
    PREDICTION_CHANNEL = 0x16


class Operation(IntEnum):
    """What a launch does."""

    LOAD_FIRST = 1
    """Take a set of points from the pair channel, with potentials of 0."""
    LOAD_SECOND = 2
    LOAD_BOTH = 3
    ANNEAL = 4
    """Make each sweep of the pair channel: update the first set's potentials, and then the second's."""
    DEEPEN = 5
    """Take the next frame's points, and the reports of their predecessors. Give depths and predictions."""
    STIFFEN = 6
    """Work out every pair's bonus."""
    REPORT = 8
    """Give the report of each point of the first set, at the last sweep's T."""
    WEIGH = 9
    """Hand every pair's V to the rigidity unit."""
    MEASURE_FIRST = 10
    """Hand it every pair's length, as those within the first set."""
    MEASURE_SECOND = 11


MODE = {"operation": Format(4), "rigid": FLAG}  # `rigid` adds the bonuses
