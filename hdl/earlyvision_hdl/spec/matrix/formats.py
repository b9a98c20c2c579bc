"""The matrix engine's number formats."""

from ..formats import Format

MAX_NEURONS = 256

INPUT = Format(16, signed=True)
"""An element of x, a target, or a neuron's V."""
WEIGHT = Format(27, signed=True)
FINE_BITS = 9
"""A product leaves out these low bits of a weight. They gather the delta rule's small steps."""

# For each row: y = Σ W·x >> shift, and then its move, (y + bias − state) >> rate.
SHIFT = Format(5)
OUTPUT = Format(32, signed=True)
STATE = Format(30, signed=True)
"""A neuron's u, or its bias I."""
DRIVE = Format(32, signed=True)
RATE = Format(5)

# The delta rule: the state is 0, the bias is minus the target, and W −= move·x.
TARGET_SHIFT = 8
FACTOR = Format(18, signed=True)
UPDATE_DROPPED_BITS = 14

# Hopfield's dynamics: the state takes its move, and V is the sigmoid table's for it.
SIGMOID_INPUT = Format(22, signed=True)
SIGMOID_ENTRIES = 128
BETWEEN_BITS = 15
"""These low bits of the sigmoid's input interpolate from one entry to the next."""
RISE = Format(16, signed=True)

REPEATS = Format(16)
