"""Section 3 of Yuille (1987): Horn and Schunck's flow, with analog line processors."""

import numpy as np

from .lines import Constants, Floats, LineNetwork


class MotionNetwork(LineNetwork):
    """The network of equations 3.1 and 3.2, from no flow. `f` is 2×H×W: u and v.

    The data term is C_d·(∇I·f + I_t)², with the I_t of equation 1.2 that 3.1 leaves out. The derivatives are
    central, and half way between the frames. It has no pyramid, so it follows about a pixel of motion.
    """

    def __init__(self, first: Floats, second: Floats, constants: Constants) -> None:
        self._gradient = np.array(np.gradient((first + second) / 2)[::-1])
        self._change = second - first
        steepest = float(np.sum(self._gradient**2, axis=0).max())
        super().__init__(constants, np.zeros_like(self._gradient), constants.data_cost * steepest)

    def _residual(self) -> Floats:
        residual: Floats = np.sum(self._gradient * self.f, axis=0) + self._change
        return residual

    def data_energy(self) -> float:
        return self.constants.data_cost * float(np.sum(self._residual() ** 2))

    def data_force(self) -> Floats:
        return -self.constants.data_cost * self._residual() * self._gradient
