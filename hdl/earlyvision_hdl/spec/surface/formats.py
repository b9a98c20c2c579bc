"""The surface lattice's number formats and fixed tables.

A *grade* is a quarter of an octave. A line processor's input U and a link's resistance R are in grades:
the processor is V = 1/(1 + 2^(−U/4)), and its link conducts 1 − V = 2^(−R/4).
"""

import numpy as np

from ..formats import Format

STATE = Format(16)
"""A neuron's value f, or a sample d, in the job's own unit. A sample of 0 is missing."""

GRADES = 4
"""Grades in an octave."""

# What the guide says of a link.
LINK = Format(4)
CUT = LINK.highest
"""The code of a link that leaves the frame. The gateware sets it; a job's codes are lower."""
LINK_GRADES = 3
"""What one count of a link's code adds to U."""

# From the depth across a link to its strain m = |Δ| + η·|T|/4.
STRAIN = Format(16)
SLOPE_DROPPED_BITS = 2
"""T is summed from states without these low bits, which makes it T/4."""
ETA_SHIFT = Format(2)
"""η is 2 to the minus this, except that 0 stands for η = 0."""

# From the strain to the drive table.
CODES = 8
"""Logarithmic codes in an octave of strain. A strain of 0 has the code of 1."""
MANTISSA_BITS = 4
MANTISSA_CODES = np.floor(CODES * np.log2(1 + (np.arange(16) + 0.5) / 16)).astype(int)
"""The fraction of the code, from the four bits under the strain's leading one."""
THRESHOLD = Format(8, signed=True)
"""The code that a step puts at the drive table's first entry."""
DRIVE_ENTRIES = 128
FINE_ENTRIES = 64
"""The drive table has an entry for each of the first 64 codes over the threshold, then one for every two."""
DRIVE_SPAN = 2 * DRIVE_ENTRIES - FINE_ENTRIES
DRIVE_CODES = np.concatenate([np.arange(FINE_ENTRIES) + 0.5, np.arange(FINE_ENTRIES + 1, DRIVE_SPAN, 2)])
"""The middle of each entry, in codes over the threshold."""
DRIVE = Format(8, signed=True)
"""An entry: the strain's part of U."""
BOND = Format(5)
"""What a sample at either end of a link takes from U."""

# From U to the line processor.
SIGMOID_INPUT = Format(6, signed=True)
"""U saturates to this, and the sigmoid table lists its values from the lowest up."""
SIGMOID_ENTRIES = 1 << SIGMOID_INPUT.bits
LINE = Format(4)
LINE_FULL = LINE.highest
"""V = 1."""
EXCESS = Format(3)
"""R − max(U, 0)."""
SIGMOID_ENTRY = {"excess": EXCESS, "line": LINE}
RESISTANCE = Format(9, signed=True)
OPEN = RESISTANCE.highest
"""The resistance of a link that is not there. It is too far above any real one to conduct beside it."""
DATA_RESISTANCE = Format(8, signed=True)

# The neuron: f += ω·Σ c·Δ / Σ c.
CONDUCTANCE = Format(6)
CONDUCTANCES = np.append(np.rint(CONDUCTANCE.highest * 2 ** (-np.arange(31) / GRADES)), 0).astype(int)
"""c, by how far a link's resistance is over the neuron's lowest. Past the end it stays 0."""
PULL_DROPPED_BITS = 5
PULL = Format(18, signed=True)
"""Σ c·Δ without its low bits. Saturation only ever shortens a move of over a fifth of the state's range."""
TOTAL_DROPPED_BITS = 2
RECIPROCAL_FRACTION = 15
RECIPROCALS = np.rint(2**RECIPROCAL_FRACTION / np.maximum(4 * np.arange(79) + 2, 62)).astype(int)
"""1/Σ c, by Σ c without its low bits. The best link conducts 63, so Σ c is from 63 to 315."""
OMEGA = Format(5)
OMEGA_FRACTION = 4
MOVE_DROPPED_BITS = RECIPROCAL_FRACTION + OMEGA_FRACTION - PULL_DROPPED_BITS
