"""What the plate lattice has beyond the surface's number formats.

It relaxes one *field* at a time: the depth, or its slope down or across. A pixel of a field is two words, its
state and its four line processors, which it keeps from step to step.
"""

from ..formats import Format

SLOPE_FRACTION = 3
LEVEL = 1 << 15
"""The state of a slope of 0."""
INTACT = 8
"""A bond whose line processor is under this gives a sample of the slope."""

CONTINUITY = Format(6)
CONTINUITY_DROPPED_BITS = 5
"""These bits are dropped from continuity·ΣV, over the two bonds that continue a line, before it joins U."""

BROKEN = 120
"""The resistance of a binary line processor that is on. One that is off has none."""
HASH_BITS = 18
HASH_FACTORS = (0x2C1B5, 0x1E36D)
"""A bond's number, from its pixel's place and its side, is mixed with the key and multiplied by each."""
KEY = Format(16)
DRAW_BITS = 8
