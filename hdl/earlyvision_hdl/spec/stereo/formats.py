"""The stereo engine's number formats. A neuron's value is a cost: the lower, the more active.

A *cell* is two pixels of a row, of which the first is in an even column. That one is matched, and the median
at the end gives each of the two its own disparity. Inside the engine, disparities count from the least one.
"""

from ..formats import FLAG, Format

MAX_DISPARITIES = 256
DISPARITY_STEP = 16
"""The network has a multiple of this many disparities. A match beyond those asked for is dropped."""
BLOCKS = 16
"""The most clocks that a cell's disparities take, so a device has this many for each of its lanes."""
OFFSET = Format(11, signed=True)
"""The least disparity."""

PIXEL = {"luma": Format(10), "blue": Format(3), "red": Format(3)}
"""A pixel of either picture, in one word: R + 2G + B, and its differences of colour, offset by 4."""
BLUR = Format(3)
BLUR_FRACTION = 4
MAX_BLUR = 5
"""The weight of each neighbour in the blur is up to this many sixteenths."""

# A pixel's descriptor.
COLOUR = {"grey": Format(6), "blue": PIXEL["blue"], "red": PIXEL["red"]}
GREY_DROPPED_BITS = PIXEL["luma"].bits - COLOUR["grey"].bits
CHROMA_SHIFT = 1
"""The *contrast* of two colours is |Δgrey| + 2·(|Δblue| + |Δred|)."""
CONTRAST = Format(7)
CENSUS_REACH = 3
CENSUS_TAPS = [(down, right) for down in range(-3, 4) for right in range(-3, 4) if (down + right) % 2]
"""Every other pixel of a 7×7 window. The census says which of them are darker than the centre."""
GRADIENTS = {"slope": (0, (1,)), "shading": (2, (2, 3))}
"""For each horizontal gradient, the rows that it sums above and below, and the columns to each side."""
GAIN = Format(7)
GAIN_FRACTIONS = {"slope": 6, "shading": 8}
GRADIENT = Format(7, signed=True)
TEXTURE = Format(7)
"""The sum of the sizes of a pixel's gradients."""

# What it costs to match two pixels: four distances, each capped.
CAPS = {"census": Format(4), "colour": Format(3), "slope": Format(3), "shading": Format(3)}
COLOUR_DROPPED_BITS = 1
OUTSIDE = Format(5)
"""The whole cost where the match would lie off the right picture."""
COST = Format(6)

# What the neighbours add.
PENALTIES = {"across": Format(5), "down": Format(4)}
"""The cost of a change of one disparity between neighbours."""
GATES = {"across": Format(7), "down": Format(5)}
"""The cost of any greater change. It is an entry of the line processors' table, by the bond's code."""
MEMORY = Format(5)
MEMORY_FRACTION = 7
"""The sum [1 3 1] over the three cells above is multiplied by the memory, with this many fraction bits."""
COLUMN = Format(5)
"""The column cost A: the matching cost plus the message from above, less the cell's least such sum."""
PATH = Format(8)
"""The path cost F: A plus the message from the cell before."""
FLOOR_LAG = 3
"""A path's least value is known only this many cells later."""

# From the winners to the result.
FRACTION = 4
WHOLE = Format((MAX_DISPARITIES - 1).bit_length())
DISPARITY = Format(WHOLE.bits + FRACTION)
SUPPORT_REACH = (3, 1)
"""The rows and the cells, to each side, that may support a match."""
TOLERANCE = Format(8)
"""A difference between disparities, with their fraction."""
SHARE = Format(5)
"""A share of a window, as a fraction of 2 to the power of its bits."""
MEDIAN_REACH = (7, 4)
"""The rows, and then the cells, to each side in the two weighted medians."""

CONFIDENCE = Format(3)
TRUSTED_DROPPED_BITS, TEXTURED_DROPPED_BITS = 4, 1
"""The confidence is the lesser of two counts in the medians' window, each without its low bits."""
RESULT = {"disparity": DISPARITY, "occluded": FLAG, "confidence": CONFIDENCE}


def padded(disparities: int) -> int:
    """Return how many disparities the network has when it is asked for `disparities`."""
    return -(-disparities // DISPARITY_STEP) * DISPARITY_STEP
