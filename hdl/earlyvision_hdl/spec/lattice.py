"""The number formats and fixed tables that the surface, flow and plate lattices share.

A line processor's input U and a bond's resistance R are in quarter-octaves:
the processor is V = 1/(1 + 2^(−U/4)), and its bond conducts 1 − V = 2^(−R/4).
"""

import numpy as np

from .formats import Format

QUARTERS = 4
"""The number of quarter-octaves in an octave."""

BONDS = 4
"""A neuron has a bond to each of its neighbours: west, north, south and east, in that order."""
# The neuron of a scalar field, which the surface and the plate share.
STATE = Format(16)
"""A neuron's value f, or a sample d, in the job's own unit. A sample of 0 is missing."""
DATA_RESISTANCE = Format(8, signed=True)
"""The resistance of the data term, which ties a neuron to its sample as a fifth bond."""
BIAS_PER_CODE = 3
"""What one count of a bond's code adds to U."""

# From the strain on a bond to the drive table.
STRAIN = Format(16)
CODES = 8
"""The number of logarithmic codes in an octave of strain. A strain of 0 has the same code as 1."""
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
BIAS = Format(7, signed=True)
"""The rest of U."""

# From U to the line processor.
SIGMOID_INPUT = Format(6, signed=True)
"""U saturates to this, and the sigmoid table lists its values from the lowest up."""
SIGMOID_ENTRIES = 1 << SIGMOID_INPUT.bits
LINE = Format(4)
LINE_FULL = LINE.highest
"""The value that stands for V = 1, a line that is fully on."""
EXCESS = Format(3)
"""The part of the resistance that comes from the sigmoid table, R − max(U, 0)."""

RESISTANCE = Format(9, signed=True)
OPEN = RESISTANCE.highest
"""The resistance of a bond that is not there. It is too far above any real one to conduct beside it."""

# From a neuron's resistances to the weights c/Σ c of its bonds.
CONDUCTANCE = Format(6)
CONDUCTANCES = np.append(np.rint(CONDUCTANCE.highest * 2 ** (-np.arange(31) / QUARTERS)), 0).astype(int)
"""The conductance c, by how far a bond's resistance is over the neuron's lowest. Past the end it is 0."""
TOTAL_DROPPED_BITS = 2
RECIPROCAL_FRACTION = 15
RECIPROCALS = np.rint(2**RECIPROCAL_FRACTION / np.maximum(4 * np.arange(79) + 2, 62)).astype(int)
"""The table of 1/Σ c, by Σ c without its low bits. The best bond conducts 63, so Σ c is from 63 to 315."""
OMEGA = Format(5)
OMEGA_FRACTION = 4

# The move of a scalar field's neuron: f += ω·Σ c·Δ / Σ c.
PULL_DROPPED_BITS = 5
PULL = Format(18, signed=True)
"""The sum Σ c·Δ without its low bits. Saturation shortens only moves of over a fifth of the state's range."""
MOVE_DROPPED_BITS = RECIPROCAL_FRACTION + OMEGA_FRACTION - PULL_DROPPED_BITS
