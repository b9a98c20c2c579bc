"""Tables and thresholds from real-valued laws, in the lattice's formats."""

import numpy as np
from numpy.typing import NDArray

from . import formats
from .plan import Tables

_CODES_UNDER_SCALE = 4 * formats.CODES

_RATIOS = 2 ** ((formats.DRIVE_CODES - _CODES_UNDER_SCALE) / formats.CODES)
"""The strain at each entry of the drive table, over a step's scale t: from 1/16 to 2^20."""


def threshold(scale: float) -> int:
    """The threshold of a step whose scale t is nearest `scale`."""
    code = round(formats.CODES * np.log2(scale)) - _CODES_UNDER_SCALE
    return int(np.clip(code, formats.THRESHOLD.lowest, formats.THRESHOLD.highest))


def resistance(conductance: float) -> int:
    """The data resistance nearest a conductance C_d."""
    grades = round(-formats.GRADES * np.log2(conductance))
    return int(np.clip(grades, formats.DATA_RESISTANCE.lowest, formats.DATA_RESISTANCE.highest))


def sigmoid_tables(octaves: NDArray[np.float64]) -> Tables:
    """The tables of V = 1/(1 + 2^−u), where `octaves` gives u for each entry of the drive table."""
    drive = np.rint(formats.GRADES * octaves).clip(formats.DRIVE.lowest, formats.DRIVE.highest)
    u = (np.arange(formats.SIGMOID_ENTRIES) + formats.SIGMOID_INPUT.lowest) / formats.GRADES
    excess = np.rint(formats.GRADES * np.log2(1 + 2 ** -np.abs(u)))
    line = np.rint(formats.LINE_FULL / (1 + 2**-u))
    return Tables(drive.astype(np.int64), excess.astype(np.int64), line.astype(np.int64))


def robust_tables(power: float, rest: float) -> Tables:
    """u = (a/2)·log2(1 + (m/t)²) + u0: a link's conductance falls as the strain to the `power` a."""
    return sigmoid_tables(power / 2 * np.log2(1 + _RATIOS**2) + rest)


def memo_tables(line_cost: float, gain_cost: float, sharpness: float) -> tuple[Tables, int]:
    """Equation 2.14 of the memo for C_l, C_g and λ, and the threshold that its steps must have."""
    code = threshold(np.sqrt(line_cost))
    strains = 2 ** ((code + formats.DRIVE_CODES) / formats.CODES)
    return sigmoid_tables(2 * sharpness * (strains**2 - line_cost) / gain_cost / np.log(2)), code
