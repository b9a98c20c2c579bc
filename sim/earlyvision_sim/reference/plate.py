"""The thin plate of section 2 of Yuille (1987), with gradient processors beside the line processors."""

import numpy as np

from .lines import Constants, Floats
from .surface import Membrane


class SlopedMembrane(Membrane):
    """A membrane that is at rest when its differences are `rises`: those between rows, then columns."""

    rises: tuple[Floats | float, Floats | float] = (0.0, 0.0)

    def _differences(self) -> list[Floats]:
        return [each - rise for each, rise in zip(super()._differences(), self.rises, strict=True)]


class Plate:
    """The depth follows two slope fields. Each is a weak membrane on the depth's unbroken differences."""

    def __init__(self, data: Floats, on_depth: Constants, on_slopes: Constants, start: Floats) -> None:
        self.depth = SlopedMembrane(data, on_depth, start)
        level = [np.zeros_like(np.diff(start, axis=axis)) for axis in (0, 1)]
        self.slopes = [Membrane(each, on_slopes, each) for each in level]

    def step(self) -> None:
        self.depth.step()
        for axis, (slope, lines) in enumerate(zip(self.slopes, self.depth.lines, strict=True)):
            slope.observe(np.where(lines < 0.5, np.diff(self.depth.f, axis=axis), np.nan))
            slope.step()
        self.depth.rises = self.slopes[0].f, self.slopes[1].f
