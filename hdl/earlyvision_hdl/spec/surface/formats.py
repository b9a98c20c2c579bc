"""The surface network's own number formats. `spec.lattice` has the rest.

States and samples rise towards the sensor, so "nearer" means greater. A state of 0 is a void.
"""

from ..formats import Format
from ..lattice import CODES

# From the depth across a bond to its strain m = |Δ| + η·|T|/4.
SLOPE_DROPPED_BITS = 2
"""T is summed from states without these low bits, which makes it T/4."""
ETA = Format(2)
"""The slope's weight η is 0, ¼, ½ or 1."""

# What else drives a line processor.
SAMPLE_BIAS = Format(6, signed=True)
"""What a sample at either end of a bond takes from U."""
OFFSET = Format(6, signed=True)
"""What a bond's direction, or its leading to a nearer neighbour, adds to the step's threshold."""

# The outlier neuron, which releases a sample that lies far from the surface.
MISFIT_DROPPED_BITS = 2
"""The misfit is the logarithmic code of |d − f| without these low bits, so it counts half-octaves."""
MISFITS = 32
RELEASE = Format(7)
"""What the outlier neuron adds to the data resistance."""

# The screen, which compares each sample with the eight around it.
COUNT = Format(3)
"""A number of neighbours, in which 8 counts as 7."""
DOUBT = Format(4)
"""The screen's verdict. Like a bond's code, each count adds `lattice.BIAS_PER_CODE` to a resistance."""
DOUBT_FIELDS = ("plain", "lone", "mixed", "lone_and_mixed")
"""The doubts in an entry of the screen's table, by whether the sample is lone and whether it is mixed."""

# The confidence.
CONFIDENCE = Format(8)
CONFIDENCE_PER_OCTAVE = 16
"""What the confidence loses when the expected error doubles."""
LOG_DROPPED_BITS = 1
"""The logarithms that make the confidence lack this low bit, so they count quarter-octaves."""
CONFIDENCE_PER_RISE = CONFIDENCE_PER_OCTAVE // (CODES >> LOG_DROPPED_BITS)
RANGE_DROPPED_BITS = 8
RANGES = 32
"""A state's range is the logarithm of its high byte."""
CREDIT = Format(9)
"""The confidence of a sampled pixel on level ground, before it saturates."""
PENALTY = Format(7)
"""What a pixel's confidence loses for having no sample."""
GAP = Format(4)
"""The distance to a sample, in bonds. The confidence also loses its square, shifted right by `GAP_SHIFT`."""
GAP_SHIFT = Format(2)
