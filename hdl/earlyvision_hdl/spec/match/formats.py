"""The match engine's number formats and fixed tables. A *cost* is a squared distance, in a coarser unit."""

import numpy as np

from ..formats import Format

MAX_POINTS = 256
COORDINATE = Format(16, signed=True)

# The neuron of a pair: V = 2^((u + v + bonus − cost)/T).
COST_DROPPED_BITS = 6
COST = Format(18)
POTENTIAL = Format(20, signed=True)
"""The dual variable u or v of a point in the first or the second set. The slack has this format too."""
ENERGY = Format(18, signed=True)
SHARPNESS = Format(16)
SHARPNESS_FRACTION = 21
"""The fractional bits of the inverse temperature 1/T."""
EXPONENT = Format(9, signed=True)
EXPONENT_FRACTION = 5
EXPONENT_OF_ONE = 128
"""The exponent is offset so that its range is from 2^−12 to 2^4."""
ACTIVITY_FRACTION = 12
_OCTAVES = (np.arange(EXPONENT.lowest, EXPONENT.highest + 1) - EXPONENT_OF_ONE) / 2**EXPONENT_FRACTION
ACTIVITIES = np.rint(2 ** (_OCTAVES + ACTIVITY_FRACTION) * (_OCTAVES[0] < _OCTAVES)).astype(int)
"""The table of V, from the lowest exponent up. The first entry is 0."""

# A point's potential: u −= ω·T·log2(its slack's V + Σ V).
TOTAL = Format(10)
TOTAL_FRACTION = 8
LOGARITHM_FRACTION = 6
_TOTALS = np.maximum(np.arange(TOTAL.highest + 1), 0.5) / 2**TOTAL_FRACTION
LOGARITHMS = np.rint(np.log2(_TOTALS) * 2**LOGARITHM_FRACTION).astype(int)
STEP = Format(16)
"""The step of a potential's update, ω·T."""

# What is reported.
STRENGTH = Format(ACTIVITY_FRACTION)
"""The strength of a match is its V, saturated to just under 1."""
WEAKEST = round(0.22 * 2**ACTIVITY_FRACTION)
SLOTS = 4
"""A point's report is a word for each of its last so many matches of `WEAKEST` or more, latest first."""
SLOT = {"partner": Format(8), "strength": Format(8)}
"""An empty slot is 0."""

# Rigidity: bonus_ia = Σ_jb V_jb·max(tolerance − |length_ij − length_ab|, 0) >> shift.
MAX_RIGID_POINTS = 64
LENGTH = Format(COST.bits // 2)
"""The root of a cost, rounded down."""
TOLERANCE = Format(7)
BONUS_SHIFT = Format(4)
BONUS = Format(16)

# Depth: z_i −= gain·Σ_j (L_ij − L_ij before)·(z_i − z_j), where L is a squared distance in space.
RADIUS_BITS = 12
"""The host makes an object's radius 2 to this power."""
PRODUCT_DROPPED_BITS = 10
"""These low bits are dropped from every product of two differences, before it is added to anything."""
STRETCH = Format(18, signed=True)
FORCE = Format(18, signed=True)
FORCE_DROPPED_BITS = 2 * (RADIUS_BITS - PRODUCT_DROPPED_BITS)
GAIN = Format(16)
GAIN_FRACTION = 16
SWEEPS = Format(10)
NUDGE = 16
"""A flat model is a saddle point, so each frame moves every depth this far, by the parity of index & key."""
KEY = Format(8)
SPIN_FRACTION = 12
"""The fractional bits of the image's motion for each unit of depth, which lies between −1 and 1."""
