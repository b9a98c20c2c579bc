"""The surface lattice's own number formats. `spec.lattice` has the rest."""

from ..formats import Format

SAMPLE_BIAS = Format(5)
"""What a sample at either end of a bond takes from U."""

# From the depth across a bond to its strain m = |Δ| + η·|T|/4.
SLOPE_DROPPED_BITS = 2
"""T is summed from states without these low bits, which makes it T/4."""
ETA_SHIFT = Format(2)
"""The slope's weight η is 2^−n for a shift of n, except that a shift of 0 stands for η = 0."""
