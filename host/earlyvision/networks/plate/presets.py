"""The plate's constants for each kind of scene, and the blend between them.

They were fitted on generated roofs, floors and steps, and `SCAN_LINES` on KITTI's LiDAR and a generated road.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np


class Levels(NamedTuple):
    """A constant at level 0, at level 1, and the factor by which it grows at each level above that."""

    fine: float
    coarse: float
    growth: float = 1.0

    def at(self, level: int) -> float:
        return self.coarse * self.growth ** (level - 1) if level else self.fine


_CREASE_NOISES, _CREASE_SLOPES = Levels(0.11, 0.19, 1.7), Levels(0.15, 0.19, 2.6)
_CREASE_OPENING = Levels(1.0, 0.16)


@dataclass(frozen=True, kw_only=True)
class Preset:
    edge_noises: Levels
    edge_slopes: Levels
    """The depth's line processors are half on at a strain of so many σ plus so many typical slopes."""
    opening: Levels
    """That strain at the first step of a level, over its value at the last."""
    data_weight: Levels
    """The depth's C_d, times the density of the level's samples."""
    power: float
    rest: float
    """A bond's conductance falls as its strain to the `power`. With no strain U is −`rest` octaves."""
    omega: float
    guide_gain: Levels
    slope_weight: Levels
    """A slope's C_d."""
    slope_tolerance: Levels
    """A rise is an outlier if it differs from the slope by this many times the strain of an edge."""
    slope_power: float = 3.0
    crease_noises: Levels = _CREASE_NOISES
    crease_slopes: Levels = _CREASE_SLOPES
    crease_opening: Levels = _CREASE_OPENING
    """These four are the same for the slopes. Here σ is divided by the distance between samples."""
    spreads: bool = True
    """Sparse samples first spread over the pixels nearest to them."""
    one_sided: bool = False
    """Near surfaces win over far ones, and thin objects keep their corners."""


_SLOPED_SPARSE = Preset(
    edge_noises=Levels(0.052, 0.2, 0.77),
    edge_slopes=Levels(0.0052, 0.11, 4.2),
    opening=Levels(0.37, 0.48),
    data_weight=Levels(0.0082, 0.72, 44.0),
    power=1.2,
    rest=1.3,
    omega=1.94,
    guide_gain=Levels(1.0, 1.0),
    slope_weight=Levels(0.045, 0.043, 0.94),
    slope_tolerance=Levels(65.0, 9.2, 0.7),
    slope_power=3.6,
    crease_noises=Levels(0.16, 0.32, 2.0),
    crease_slopes=Levels(0.31, 0.39, 2.2),
    crease_opening=Levels(0.86, 0.22),
)
_SLOPED_DENSE = Preset(
    edge_noises=Levels(0.049, 0.32, 1.2),
    edge_slopes=Levels(0.008, 0.21, 4.7),
    opening=Levels(0.56, 0.43),
    data_weight=Levels(0.013, 1.8, 30.0),
    power=1.38,
    rest=1.5,
    omega=1.8,
    guide_gain=Levels(1.0, 1.0),
    slope_weight=Levels(0.06, 0.044, 0.73),
    slope_tolerance=Levels(41.0, 4.3, 0.58),
)
_LEVEL_SPARSE = Preset(
    edge_noises=Levels(0.063, 1.0, 2.3),
    edge_slopes=Levels(0.0062, 0.21, 4.7),
    opening=Levels(1.2, 0.95),
    data_weight=Levels(0.001, 0.82, 8.0),
    power=1.16,
    rest=2.8,
    omega=1.94,
    guide_gain=Levels(1.0, 1.0),
    slope_weight=Levels(0.0025, 0.0047, 1.8),
    slope_tolerance=Levels(9.3, 0.63, 0.48),
)
_LEVEL_SPARSE_GUIDED = Preset(
    edge_noises=Levels(0.46, 38.0, 2.5),
    edge_slopes=Levels(0.0014, 0.21, 4.7),
    opening=Levels(0.61, 0.69),
    data_weight=Levels(0.0059, 1.3, 8.9),
    power=1.31,
    rest=6.4,
    omega=1.94,
    guide_gain=Levels(1.1, 2.2),
    slope_weight=Levels(0.00025, 0.00073, 2.9),
    slope_tolerance=Levels(2.0, 0.022, 0.36),
    spreads=False,
)
_LEVEL_DENSE = Preset(
    edge_noises=Levels(0.11, 0.39, 1.7),
    edge_slopes=Levels(0.022, 0.21, 4.7),
    opening=Levels(0.55, 0.24),
    data_weight=Levels(0.0094, 0.7, 7.4),
    power=1.6,
    rest=4.7,
    omega=1.94,
    guide_gain=Levels(0.77, 2.4),
    slope_weight=Levels(0.0072, 0.017, 2.3),
    slope_tolerance=Levels(4.4, 1.4, 0.61),
)
SCAN_LINES = Preset(
    edge_noises=Levels(2.6, 1.1, 0.61),
    edge_slopes=Levels(1.4, 1.3, 1.4),
    opening=Levels(1.6, 15.0),
    data_weight=Levels(1.8, 2.5, 5.1),
    power=1.77,
    rest=6.8,
    omega=1.55,
    guide_gain=Levels(0.5, 0.5),
    slope_weight=Levels(0.17, 0.097, 0.58),
    slope_tolerance=Levels(1.9, 2.5, 0.9),
    crease_noises=Levels(0.012, 0.021, 1.7),
    crease_slopes=Levels(0.23, 0.56, 2.4),
    crease_opening=Levels(0.5, 0.5),
    spreads=False,
    one_sided=True,
)

_SPARSE, _DENSE = 1 / 16, 0.7
"""The densities between which the presets are blended."""
_LEVEL, _SLOPED = 0.12, 0.6
"""The same for the typical slope over σ."""


def choose(density: float, steepness: float, *, guided: bool) -> Preset:
    """Return the preset for scattered samples. `steepness` is the typical slope over σ."""
    denseness = _share(density, _SPARSE, _DENSE)
    level = _blend(_LEVEL_SPARSE_GUIDED if guided else _LEVEL_SPARSE, _LEVEL_DENSE, denseness)
    sloped = _blend(_SLOPED_SPARSE, _SLOPED_DENSE, denseness)
    return _blend(level, sloped, _share(steepness, _LEVEL, _SLOPED))


def _share(value: float, low: float, high: float) -> float:
    """Return how far `value` lies from `low` to `high` on a logarithmic scale, from 0 to 1."""
    return float(np.log(np.clip(value, low, high) / low) / np.log(high / low))


def _blend(first: Preset, second: Preset, share: float) -> Preset:
    """Blend the numbers geometrically, and take the flags from the nearer preset."""
    blend: dict[str, Any] = {}
    for field in fields(Preset):
        a, b = getattr(first, field.name), getattr(second, field.name)
        if isinstance(a, bool):
            blend[field.name] = b if share > 0.5 else a
        else:
            mean = np.power(a, 1 - share) * np.power(b, share)
            blend[field.name] = Levels(*mean) if isinstance(a, Levels) else float(mean)
    return Preset(**blend)
