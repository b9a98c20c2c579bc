"""Section 2 of Yuille (1987): a membrane with analog line processors, in two dimensions."""

import numpy as np

from .lines import Constants, Floats, LineNetwork


class Membrane(LineNetwork):
    """The network of equations 2.3 and 2.4. `data` is NaN where there is no sample."""

    def __init__(self, data: Floats, constants: Constants, start: Floats) -> None:
        super().__init__(constants, start, constants.data_cost)
        self.observe(data)

    def observe(self, data: Floats) -> None:
        self._weight = self.constants.data_cost * ~np.isnan(data)
        self._data = np.nan_to_num(data)

    def data_energy(self) -> float:
        return float(np.sum(self._weight * (self.f - self._data) ** 2))

    def data_force(self) -> Floats:
        return self._weight * (self._data - self.f)


class BinaryMembrane(Membrane):
    """Line processors that are on or off. A step visits every other one along each line.

    It is the hybrid network, which switches one if that lowers the energy. With a `seed` it is the stochastic
    one, which sets one as equation 2.16 says.
    """

    def __init__(self, data: Floats, constants: Constants, start: Floats, seed: int | None = None) -> None:
        super().__init__(data, constants, start)
        self._random = None if seed is None else np.random.default_rng(seed)
        self._parity = 0

    @property
    def lines(self) -> list[Floats]:
        return [(u > 0).astype(float) for u in self.u]

    def _step_lines(self) -> None:
        for u, rest in zip(self.u, self.settled_u(), strict=True):
            if self._random:  # under logistic noise, u > 0 has the probability g(u)
                rest += self._random.logistic(0, 1 / (2 * self.constants.sharpness), rest.shape)
            np.copyto(u, rest, where=np.indices(u.shape).sum(axis=0) % 2 == self._parity)
        self._parity ^= 1
