"""Section 5 of Yuille (1987): one disparity a pixel, with line processors. It fails on random dots."""

import numpy as np

from .lines import Constants, Floats, LineNetwork


class StereoNetwork(LineNetwork):
    """Equation 5.2 in two dimensions, over μ, from a disparity of 0. So C_d is 1/μ, and C_l is τ/μ.

    A line processor also switches off the match at its bond's first pixel: half of it, as a pixel has two
    such bonds. The right picture is taken at x − f, with linear interpolation.
    """

    def __init__(self, left: Floats, right: Floats, constants: Constants) -> None:
        self._left, self._right = left, right
        steepest = float(np.abs(np.diff(right, axis=1)).max(initial=0))
        super().__init__(constants, np.zeros_like(left), constants.data_cost * steepest**2)

    def _mismatch(self) -> tuple[Floats, Floats]:
        """L − R, and its derivative by the disparity."""
        last = self._right.shape[1] - 1
        x = np.arange(last + 1) - self.f
        whole = np.floor(x).clip(0, last - 1).astype(int)
        before, after = (np.take_along_axis(self._right, whole + step, 1) for step in (0, 1))
        seen = before + (after - before) * (x - whole).clip(0, 1)
        return self._left - seen, (after - before) * ((x >= 0) & (x <= last))

    def _strains(self) -> list[Floats]:
        share = self.constants.data_cost / 2 * self._mismatch()[0] ** 2
        down, across = super()._strains()
        return [down + share[:-1], across + share[:, :-1]]

    def data_energy(self) -> float:
        """The bonds' strains hold all of it."""
        return 0.0

    def data_force(self) -> Floats:
        down, across = (1 - v for v in self.lines)
        weight = (np.pad(down, ((0, 1), (0, 0))) + np.pad(across, ((0, 0), (0, 1)))) / 2
        mismatch, slope = self._mismatch()
        force: Floats = -self.constants.data_cost * weight * mismatch * slope
        return force
