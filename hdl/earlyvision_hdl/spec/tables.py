"""A line processor's tables, and how they and a step's threshold are derived from real-valued formulas."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import lattice
from .formats import check_table
from .lattice_registers import LatticeRegisters
from .script import Script

_CODES_UNDER_SCALE = 4 * lattice.CODES

_RATIOS = 2 ** ((lattice.DRIVE_CODES - _CODES_UNDER_SCALE) / lattice.CODES)
"""The strain at each entry of the drive table, over a step's scale t: from 1/16 to 2^20."""


@dataclass(frozen=True)
class Tables:
    drive: NDArray[np.int64]
    """The strain's part of U, at each of `DRIVE_CODES`."""
    excess: NDArray[np.int64]
    """The resistance R less max(U, 0), for each value of `SIGMOID_INPUT`."""
    line: NDArray[np.int64]
    """The line processor's value V, for each value of `SIGMOID_INPUT`."""

    def __post_init__(self) -> None:
        check_table("drive", self.drive, lattice.DRIVE, lattice.DRIVE_ENTRIES)
        check_table("excess", self.excess, lattice.EXCESS, lattice.SIGMOID_ENTRIES)
        check_table("line", self.line, lattice.LINE, lattice.SIGMOID_ENTRIES)

    def write(self, script: Script) -> None:
        script.write(LatticeRegisters.sigmoid, excess=self.excess, line=self.line)
        script.write(LatticeRegisters.drives, self.drive)


def threshold(scale: float) -> int:
    """Return the threshold of a step whose scale t is nearest `scale`."""
    code = round(lattice.CODES * np.log2(scale)) - _CODES_UNDER_SCALE
    return min(max(code, lattice.THRESHOLD.lowest), lattice.THRESHOLD.highest)


def sigmoid_tables(octaves: NDArray[np.float64]) -> Tables:
    """Return the tables of V = 1/(1 + 2^−u), where `octaves` gives u for each entry of the drive table."""
    drive = np.rint(lattice.QUARTERS * octaves).clip(lattice.DRIVE.lowest, lattice.DRIVE.highest)
    u = (np.arange(lattice.SIGMOID_ENTRIES) + lattice.SIGMOID_INPUT.lowest) / lattice.QUARTERS
    excess = np.rint(lattice.QUARTERS * np.log2(1 + 2 ** -np.abs(u)))
    line = np.rint(lattice.LINE_FULL / (1 + 2**-u))
    return Tables(drive.astype(np.int64), excess.astype(np.int64), line.astype(np.int64))


def robust_tables(power: float, rest: float) -> Tables:
    """Return tables for u = (a/2)·log2(1 + (m/t)²) + u0, in which conductance falls as m to the `power` a."""
    return sigmoid_tables(power / 2 * np.log2(1 + _RATIOS**2) + rest)


def half_on(power: float, rest: float) -> float:
    """Return the m/t at which `robust_tables` give V = ½. `rest` must be negative."""
    return float(np.sqrt(2 ** (-2 * rest / power) - 1))


def memo_tables(line_cost: float, gain_cost: float, sharpness: float) -> tuple[Tables, int]:
    """Return the tables of the memo's equation 2.14 for C_l, C_g and λ, and the threshold for its steps."""
    code = threshold(np.sqrt(line_cost))
    strains = 2 ** ((code + lattice.DRIVE_CODES) / lattice.CODES)
    return sigmoid_tables(2 * sharpness * (strains**2 - line_cost) / gain_cost / np.log(2)), code
