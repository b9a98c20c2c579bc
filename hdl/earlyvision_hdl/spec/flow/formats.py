"""The flow engine's own number formats and fixed tables. `spec.lattice` has the rest."""

import numpy as np

from .. import lattice
from ..formats import Format

GREY = Format(8)
FLOW = Format(16, signed=True)
"""A component of the flow, u or v, in pixels of its own pyramid level."""
FLOW_FRACTION = 7

# The warp.
WARP_FRACTION = 3
"""The second frame is sampled at the flow, rounded to so many fractional bits."""
WARP_DROPPED_BITS = FLOW_FRACTION - WARP_FRACTION
REACH = Format(7)
"""How many rows up or down the second frame is read. Across, it is read as far as `FLOW` goes."""
GREY_FRACTION = 2
WARPED = Format(GREY.bits + GREY_FRACTION)

DEAD_ZONE = Format(8)
"""A vector whose u and v are both no larger than this, in the unit of `FLOW`, starts a round as 0."""

# The row cache, which holds the rows of the second frame that are within reach.
SPARE_ROWS = 6
"""The rows that it needs besides twice the reach: the centre, and those that filling may be ahead."""
_CACHE_PIXELS, _MIN_REACH = 1 << 16, 22


def greatest_reach(width: int) -> int:
    """Return the reach that every engine has at this width, if it takes such frames at all."""
    return min(max(_MIN_REACH, (_CACHE_PIXELS // width - SPARE_ROWS) // 2), REACH.highest)


def cache_pixels(line_width: int) -> int:
    """Return the size of cache that has `greatest_reach` at every width up to this one."""
    least, most = (line_width * (2 * reach + SPARE_ROWS) for reach in (_MIN_REACH, REACH.highest))
    return min(max(_CACHE_PIXELS, least), most)


LATTICE_WIDTH = 1024
"""The widest row that the chains hold. A wider frame goes through them in strips, which overlap."""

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
GAIN_FRACTION = 12
GAIN_CODES = lattice.CODES // 2
GAIN_ENTRIES = lattice.STRAIN.bits * GAIN_CODES
"""The gain table has an entry k for every two codes of |∇|²."""
CODED_ENERGIES = 2 ** ((np.arange(GAIN_ENTRIES) + 0.5) / GAIN_CODES - ENERGY_FRACTION)
"""The |∇|² that each entry stands for, in grey levels a pixel, squared."""
NORMAL = Format(7, signed=True)
NORMAL_FRACTION = 6
OFFSET = Format(19, signed=True)
"""The constraint's offset c, in pixels."""
OFFSET_FRACTION = NORMAL_FRACTION + WARP_FRACTION

# The neuron: w += ω·(Σ c·Δ / Σ c − n·q).
BIAS = Format(6)
"""What a bond's code adds to U."""
CURRENT_DROPPED_BITS = 3
CURRENT = Format(18, signed=True)
"""The sum Σ c·Δ without its low bits. Saturation only ever shortens a move of over 26 pixels."""
GUARD_BITS = 2
"""Moves have these bits beyond `FLOW` until the last rounding, which keeps ties from adding up to a drift."""
PULL = Format(17, signed=True)
PULL_DROPPED_BITS = lattice.RECIPROCAL_FRACTION - CURRENT_DROPPED_BITS - GUARD_BITS
MOVE_DROPPED_BITS = lattice.OMEGA_FRACTION + GUARD_BITS
RESIDUAL = Format(9)
"""The size of the residual, |n·w + c|, in the unit of `FLOW`."""
_SIZES = np.arange(RESIDUAL.highest + 1)
_SHIFTS = np.maximum(np.frexp(_SIZES)[1] - 3, 0)
RESIDUAL_CODES = 4 * _SHIFTS + (_SIZES >> _SHIFTS)
"""Each of the first 8 residuals has a code of its own, and then each octave has 4."""
CODED_RESIDUALS = np.bincount(RESIDUAL_CODES, _SIZES + 0.5 * (_SIZES > 0)) / np.bincount(RESIDUAL_CODES)
"""The residual that each code stands for. A size is rounded down, but 0 must give no move."""
CORRECTION_ENTRIES = len(CODED_RESIDUALS)
CORRECTION = Format(10)
"""The size |q| of the move towards the constraint, with the guard bits."""

# The read-out of the lines: V = ½ + drive + reward, where the drive is log2 of the strain over a threshold.
LINE_THRESHOLD = Format(12)
"""The strain, in the unit of `FLOW`, at which a line is half on where nothing moves."""
SPEED_DROPPED_BITS = 5
"""The threshold rises by |u| + |v| without these bits, since a fast surface has steep and uneven flow."""
LINE_DRIVE = Format(6, signed=True)
"""In codes of strain, of which each is worth one count of V."""
LINE_HALF = 1 << lattice.LINE.bits - 1
CONTINUITY_STEPS = 4
REWARD = Format(6, signed=True)
REWARD_ENTRIES = 1 << lattice.LINE.bits
"""A line's reward is looked up from the mean, over its two ends, of the strongest line that it meets."""
