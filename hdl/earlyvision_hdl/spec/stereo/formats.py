"""The stereo engine's number formats. A neuron's value is a cost: the lower, the more active."""

from ..formats import FLAG, Format

BLOCKS = 8
"""The most clocks that a pixel's disparities take, so a device has this many for each of its lanes."""
MAX_DISPARITIES = 128

COLOUR = {"y": Format(8), "blue": Format(4), "red": Format(4)}
"""A pixel of either picture, in one word: its luma, and its differences of colour, offset by 8."""
CHROMA_SHIFT = 2
"""A step of colour counts for 2 to this power of luma."""

# What it costs to match two pixels: three distances, each capped.
CENSUS_BITS = 24
COLOUR_DROPPED_BITS = 2
CAPS = {"census": Format(4), "colour": Format(3), "slope": Format(3), "outside": Format(5)}
"""`outside` is the whole cost where the match would lie off the right picture."""

# What the neighbours add.
PENALTIES = {"across": Format(6), "down": Format(4)}
"""The cost of a change of one disparity between neighbours."""
GATES = {"across": Format(6), "down": Format(5)}
"""The cost of any greater change. It is an entry of the line processors' table, by the bond's code."""
ABOVE_DROPPED_BITS = 4
"""These bits are dropped from the sum 3·[1 2 1] over the three pixels above."""
COLUMN = Format(5)
"""The column cost A: the matching cost plus the message from above, less the pixel's least such sum."""
MESSAGE = GATES["across"]
"""What comes from the left or the right."""
PATH = Format(7)
"""A plus one message."""
FLOOR = Format(3)
"""How much of a path's least value can be taken out at a pixel."""
TOTAL = Format(8)
"""A plus both messages."""

FRACTION = 4
DISPARITY = Format(7 + FRACTION)
RESULT = {"disparity": DISPARITY, "occluded": FLAG}
