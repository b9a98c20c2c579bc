"""The flow engine's own number formats and fixed tables. `spec.lattice` has the rest."""

import numpy as np

from .. import lattice
from ..formats import Format

GREY = Format(8)
FLOW = Format(16, signed=True)
"""A component of the flow, u or v, in pixels of its own pyramid level."""
FLOW_FRACTION = 9

# The warp.
WARP_FRACTION = 3
"""The second frame is sampled at the flow, rounded to so many fractional bits."""
WARP_DROPPED_BITS = FLOW_FRACTION - WARP_FRACTION
REACH = 36
"""The most rows up or down that the warp looks. Across, it reaches as far as `FLOW` does: 64 columns."""
GREY_FRACTION = 2
WARPED = Format(GREY.bits + GREY_FRACTION)

# The first frame, blurred as the warp blurred the second.
SOFTENING_FRACTION = 7
_PHASES = np.arange(1 << WARP_FRACTION) / (1 << WARP_FRACTION)
SOFTENINGS = np.rint(0.625 * _PHASES * (1 - _PHASES) * 2**SOFTENING_FRACTION).astype(int)
"""The share of the second derivative to add along an axis, by the warp's fraction along it."""

# The filters: polynomials in the blur [1 2 1]²/16, on the frames' difference and on their sum.
CHANNEL = Format(WARPED.bits + 1, signed=True)
"""The difference, or the sum less its middle value."""
BLURS = 2
TAP = Format(9, signed=True)
TAP_FRACTION = 6
FILTERED = Format(14, signed=True)
FILTERED_FRACTION = GREY_FRACTION + 1
FILTER_DROPPED_BITS = TAP_FRACTION + GREY_FRACTION - FILTERED_FRACTION

# The constraint n·w + c = 0, where n = k·∇.
GRADIENT_FRACTION = FILTERED_FRACTION + 2
"""∇ is a difference over two pixels, of the sum of two frames."""
ENERGY_FRACTION = 2
"""The fractional bits of |∇|², which then saturates to `lattice.STRAIN` and is coded like a strain."""
GAIN = Format(13)
GAIN_FRACTION = 13
GAIN_ENTRIES = lattice.STRAIN.bits * lattice.CODES
"""The gain table has an entry k for each code of |∇|²."""
CODED_ENERGIES = 2 ** ((np.arange(GAIN_ENTRIES) + 0.5) / lattice.CODES - ENERGY_FRACTION)
"""The |∇|² that each code stands for, in grey levels a pixel, squared."""
NORMAL = Format(7, signed=True)
NORMAL_FRACTION = 6
OFFSET = Format(18, signed=True)
"""The constraint's offset c, in the unit of `FLOW`."""

# The neuron: w += ω·(Σ c·Δ / Σ c − n·q).
BIAS = Format(6)
"""What a bond's code adds to U."""
CURRENT_DROPPED_BITS = 3
CURRENT = Format(18, signed=True)
"""The sum Σ c·Δ without its low bits. Saturation only ever shortens a move of over 8 pixels."""
GUARD_BITS = 2
"""Moves have these bits beyond `FLOW` until the last rounding, which keeps ties from adding up to a drift."""
PULL = Format(17, signed=True)
PULL_DROPPED_BITS = lattice.RECIPROCAL_FRACTION - CURRENT_DROPPED_BITS - GUARD_BITS
MOVE_DROPPED_BITS = lattice.OMEGA_FRACTION + GUARD_BITS
RESIDUAL = Format(10)
"""The size of the residual, |n·w + c|, in the unit of `FLOW`."""
_SIZES = np.arange(RESIDUAL.highest + 1)
_SHIFTS = np.maximum(np.frexp(_SIZES)[1] - 4, 0)
RESIDUAL_CODES = 8 * _SHIFTS + (_SIZES >> _SHIFTS)
"""Each of the first 16 residuals has a code of its own, and then each octave has 8."""
CODED_RESIDUALS = np.bincount(RESIDUAL_CODES, _SIZES) / np.bincount(RESIDUAL_CODES)
"""The residual that each code stands for."""
CORRECTION_ENTRIES = len(CODED_RESIDUALS)
CORRECTION = Format(10)
"""The size |q| of the move towards the constraint, with the guard bits."""
