"""Section 2 of Yuille (1987): a membrane with analog line processors, in two dimensions."""

import numpy as np

from .lines import Constants, Floats, LineNetwork


class Membrane(LineNetwork):
    """The network of equations 2.3 and 2.4. `data` is NaN where there is no sample."""

    def __init__(self, data: Floats, constants: Constants, start: Floats) -> None:
        super().__init__(constants, start, constants.data_cost)
        self._weight = constants.data_cost * ~np.isnan(data)
        self._data = np.nan_to_num(data)

    def data_energy(self) -> float:
        return float(np.sum(self._weight * (self.f - self._data) ** 2))

    def data_force(self) -> Floats:
        return self._weight * (self._data - self.f)
