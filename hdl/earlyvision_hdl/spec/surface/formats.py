"""The surface lattice's own number formats. `spec.lattice` has the rest."""

from .. import lattice
from ..formats import Format

STATE = Format(16)
"""A neuron's value f, or a sample d, in the job's own unit. A sample of 0 is missing."""

BIAS_PER_CODE = 3
"""What one count of a bond's code adds to U."""
SAMPLE_BIAS = Format(5)
"""What a sample at either end of a bond takes from U."""

# From the depth across a bond to its strain m = |Δ| + η·|T|/4.
SLOPE_DROPPED_BITS = 2
"""T is summed from states without these low bits, which makes it T/4."""
ETA_SHIFT = Format(2)
"""η is 2 to the minus this, except that 0 stands for η = 0."""

# The neuron: f += ω·Σ c·Δ / Σ c.
DATA_RESISTANCE = Format(8, signed=True)
PULL_DROPPED_BITS = 5
PULL = Format(18, signed=True)
"""Σ c·Δ without its low bits. Saturation only ever shortens a move of over a fifth of the state's range."""
MOVE_DROPPED_BITS = lattice.RECIPROCAL_FRACTION + lattice.OMEGA_FRACTION - PULL_DROPPED_BITS
