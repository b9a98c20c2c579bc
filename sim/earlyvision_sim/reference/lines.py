"""What the networks of the memo's sections 2 and 3 share: smoothness that analog line processors break."""

from abc import ABC, abstractmethod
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
    continuity: float = 0.0  # C_c: what each pair of neighbours along a line takes from the energy

    @property
    def temperature(self) -> float:
        """The T at which equation 2.16 is equation 2.14."""
        return self.gain_cost / (2 * self.sharpness)


def beside(lines: list[Floats]) -> list[Floats]:
    """For each line processor, the sum of the two next to it along its line."""
    down, across = np.pad(lines[0], ((0, 0), (1, 1))), np.pad(lines[1], ((1, 1), (0, 0)))
    return [down[:, :-2] + down[:, 2:], across[:-2] + across[2:]]


class LineNetwork(ABC):
    """Neurons `f` on a lattice, which is their last two axes. Any others share the line processors.

    `u` and `lines` are lists: the bonds between rows, then the bonds between columns.
    """

    def __init__(self, constants: Constants, start: Floats, data_curvature: float) -> None:
        """`data_curvature` bounds the second derivative of half the data's energy at any pixel."""
        self.constants = constants
        self.f = start.astype(np.float64)
        self.u = [np.zeros_like(strain) for strain in self._strains()]
        self._time = 1 / (2 * (8 + data_curvature))

    @abstractmethod
    def data_energy(self) -> float: ...

    @abstractmethod
    def data_force(self) -> Floats:
        """−½·∂/∂f of the data's energy."""

    def _differences(self) -> list[Floats]:
        return [np.diff(self.f, axis=axis) for axis in (-2, -1)]

    def _strains(self) -> list[Floats]:
        """The squared difference along each bond."""
        return [np.sum(d**2, axis=tuple(range(d.ndim - 2))) for d in self._differences()]

    def _gain(self, u: Floats) -> Floats:
        """Equation 2.2."""
        v: Floats = expit(2 * self.constants.sharpness * u)
        return v

    def settled_u(self) -> list[Floats]:
        """Equation 2.11, with the help of the neighbours along each line."""
        c, strains = self.constants, self._strains()
        if c.continuity:
            strains = [m + c.continuity * v for m, v in zip(strains, beside(self.lines), strict=True)]
        return [(strain - c.line_cost) / c.gain_cost for strain in strains]

    @property
    def lines(self) -> list[Floats]:
        return [self._gain(u) for u in self.u]

    def settled_lines(self) -> list[Floats]:
        """Equation 2.14: where the line processors come to rest if f stays as it is."""
        return [self._gain(u) for u in self.settled_u()]

    def force(self, lines: list[Floats]) -> Floats:
        """−½·∂E/∂f. Equation 2.13 says that it is 0 at rest."""
        force = self.data_force()
        for axis, difference, v in zip((-2, -1), self._differences(), lines, strict=True):
            force += np.diff(difference * (1 - v), axis=axis, prepend=0, append=0)
        return force

    def energy(self, lines: list[Floats] | None = None) -> float:
        """Equation 2.3, by default with its own lines. For binary ones it is equation 2.1.

        The integral of the inverse gain is minus a line processor's entropy, over 2λ.
        """
        c, total, lines = self.constants, self.data_energy(), lines or self.lines
        for strain, v, helpers in zip(self._strains(), lines, beside(lines), strict=True):
            cost = c.line_cost - c.continuity * helpers / 2
            total += np.sum(strain * (1 - v) + cost * v - c.temperature * (entr(v) + entr(1 - v)))
        return float(total)

    def step(self) -> None:
        """Follow equations 2.4 for one short time, in which neither half can overshoot and raise the energy.

        Given f, 2.4a is linear, and is solved exactly. The time is 1 over E's greatest curvature in f.
        """
        self._step_lines()
        self.f = self.f + self._time * 2 * self.force(self.lines)

    def _step_lines(self) -> None:
        decay = np.exp(-self.constants.gain_cost * self._time)
        self.u = [rest + decay * (u - rest) for u, rest in zip(self.u, self.settled_u(), strict=True)]
