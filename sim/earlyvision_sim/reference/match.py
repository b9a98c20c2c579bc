"""Section 4 of Yuille (1987): a neuron for each pair of points, and incremental rigidity."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import entr, expit, logit

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Constants:
    """The defaults are those that the memo prints, for points from 1 to 10 apart. It prints no D."""

    columns: float = 50_000  # A
    rows: float = 50_000  # B
    total: float = 500_000  # C
    rigidity: float = 0  # D
    decay: float = 1  # F
    proximity: float = 50  # M
    sharpness: float = 1  # λ


class MatchNetwork:
    """Equation 4.10, with the rigidity term of equation 4.5 if D is not 0. It starts as equation 4.8 says."""

    def __init__(self, first: Floats, second: Floats, constants: Constants) -> None:
        self.constants = constants
        self._count = min(len(first), len(second))
        self._moves = cdist(first, second, "sqeuclidean")
        self._lengths = [cdist(points, points, "sqeuclidean") for points in (first, second)]
        self.u = np.full_like(self._moves, logit(1 / max(*self._moves.shape, 2)) / (2 * constants.sharpness))

    @property
    def matches(self) -> Floats:
        """Equation 4.4."""
        v: Floats = expit(2 * self.constants.sharpness * self.u)
        return v

    def _strains(self, v: Floats) -> Floats:
        """Σ_jb (L_ij − L_ab)²·V_jb, for each pair (i, a). The square is multiplied out, to keep to O(N³)."""
        first, second = self._lengths
        strains: Floats = (first**2 @ v.sum(axis=1))[:, np.newaxis] + second**2 @ v.sum(axis=0)
        return strains - 2 * first @ v @ second

    def energy(self) -> float:
        c, v = self.constants, self.matches
        return float(
            c.columns / 2 * np.sum(v * (v.sum(axis=0) - v))
            + c.rows / 2 * np.sum(v * (v.sum(axis=1, keepdims=True) - v))
            + c.total / 2 * (v.sum() - self._count) ** 2
            + c.rigidity / 2 * np.sum(v * self._strains(v))
            + c.proximity / 2 * np.sum(v * self._moves)
            - c.decay / (2 * c.sharpness) * np.sum(entr(v) + entr(1 - v))
        )

    def gradient(self) -> Floats:
        """∂E/∂V."""
        c, v = self.constants, self.matches
        rivals = c.columns * (v.sum(axis=0) - v) + c.rows * (v.sum(axis=1, keepdims=True) - v)
        costs = c.proximity / 2 * self._moves + (c.rigidity * self._strains(v) if c.rigidity else 0)
        gradient: Floats = rivals + c.total * (v.sum() - self._count) + costs + c.decay * self.u
        return gradient

    def step(self) -> None:
        """Follow equation 4.6 for as long as the stiffest term, C's, lets the energy fall."""
        c, v = self.constants, self.matches
        stiffness = 2 * c.sharpness * (c.total + c.columns + c.rows) * max(np.sum(v * (1 - v)), 1)
        self.u -= self.gradient() / stiffness


def deepen(model: Floats, points: Floats, start: Floats, sweeps: int, gain: float) -> Floats:
    """The depths of `points` that least change the distances of `model`, N×3: descent on equation 4.2."""
    wanted, z = cdist(model, model, "sqeuclidean") - cdist(points, points, "sqeuclidean"), start
    for _ in range(sweeps):
        gaps = z[:, np.newaxis] - z
        z = z - gain * np.sum((gaps**2 - wanted) * gaps, axis=1)
    return z
