"""Section 2 of Yuille (1987): a membrane with analog line processors, in two dimensions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, expit

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Constants:
    data_cost: float  # C_d
    line_cost: float  # C_l
    gain_cost: float  # C_g
    sharpness: float  # λ


class Membrane:
    """The network of equations 2.3 and 2.4. `data` is NaN where there is no sample.

    `u` and `lines` are lists: the links between rows, then the links between columns.
    """

    def __init__(self, data: Floats, constants: Constants, start: Floats) -> None:
        self.constants = constants
        self._weight = constants.data_cost * ~np.isnan(data)
        self._data = np.nan_to_num(data)
        self.f = start.astype(np.float64)
        self.u = [np.zeros_like(difference) for difference in self._differences()]

    def _differences(self) -> list[Floats]:
        return [np.diff(self.f, axis=axis) for axis in (0, 1)]

    def _gain(self, u: Floats) -> Floats:
        """Equation 2.2."""
        v: Floats = expit(2 * self.constants.sharpness * u)
        return v

    def settled_u(self) -> list[Floats]:
        """Equation 2.11."""
        return [(d**2 - self.constants.line_cost) / self.constants.gain_cost for d in self._differences()]

    @property
    def lines(self) -> list[Floats]:
        return [self._gain(u) for u in self.u]

    def settled_lines(self) -> list[Floats]:
        """Equation 2.14: where the line processors come to rest if f stays as it is."""
        return [self._gain(u) for u in self.settled_u()]

    def force(self, lines: list[Floats]) -> Floats:
        """−½·∂E/∂f. Equation 2.13 says that it is 0 at rest."""
        force = self._weight * (self._data - self.f)
        down, across = (d * (1 - v) for d, v in zip(self._differences(), lines, strict=True))
        return (
            force + np.diff(down, axis=0, prepend=0, append=0) + np.diff(across, axis=1, prepend=0, append=0)
        )

    def energy(self) -> float:
        """Equation 2.3. The integral of the inverse gain is minus a line processor's entropy, over 2λ."""
        c = self.constants
        total = np.sum(self._weight * (self.f - self._data) ** 2)
        for difference, v in zip(self._differences(), self.lines, strict=True):
            integral = -(entr(v) + entr(1 - v)) / (2 * c.sharpness)
            total += np.sum(difference**2 * (1 - v) + c.line_cost * v + c.gain_cost * integral)
        return float(total)

    def step(self) -> None:
        """Follow equations 2.4 for one short time, in which neither half can overshoot and raise the energy.

        Given f, 2.4a is linear, and is solved exactly. The time is 1 over E's greatest curvature in f.
        """
        time = 1 / (2 * (8 + self.constants.data_cost))
        decay = np.exp(-self.constants.gain_cost * time)
        self.u = [rest + decay * (u - rest) for u, rest in zip(self.u, self.settled_u(), strict=True)]
        self.f = self.f + time * 2 * self.force(self.lines)
