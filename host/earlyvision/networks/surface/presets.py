"""The surface network's constants, for sparse and for dense samples, and the blend between them."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...choices import Effort


@dataclass(frozen=True)
class Preset:
    """The symbols are those of docs/guides/surface.md. `coarse` values are level 1's."""

    data_weight: float  # C_d
    scale: float  # τ: the last step's t, over σ
    opening: float  # α: the first step's t, over the last's
    coarse_data_weight: float
    coarse_scale: float
    coarse_opening: float
    power: float  # a
    rest: float  # u0
    sample_bias: float  # s
    eta_shift: int  # −log2 η
    omega: float
    guide_gain: float = 0.0  # g
    coarse_guide_gain: float = 0.0
    guide_knee: float = 1.0  # g0


_RATIOS = {"data_weight", "scale", "opening", "guide_knee"}
"""These fields and their `coarse_` counterparts are blended geometrically, and the others linearly."""

# By effort and by whether there is a guide: the sparse preset, then the dense one.
_PRESETS = {
    ("full", False): (
        Preset(0.19, 0.1, 0.061, 4.0, 0.5, 0.042, 1.16, -1.4, 1.75, 1, 1.9375),
        Preset(0.029, 0.091, 0.12, 1.6, 0.35, 0.14, 1.75, -2.4, 0.0, 2, 1.875),
    ),
    ("full", True): (
        Preset(0.3, 0.18, 0.31, 4.1, 9.0, 1.0, 1.21, -1.6, 2.25, 3, 1.9375, 1.2, 3.4, 8.9),
        Preset(0.016, 0.083, 0.11, 1.5, 0.68, 0.052, 1.60, -2.4, 0.0, 3, 1.6875, 0.89, 2.4, 19.0),
    ),
    ("quick", False): (
        Preset(0.21, 0.13, 0.083, 4.0, 0.5, 0.042, 1.16, -1.3, 1.75, 1, 1.9375),
        Preset(0.025, 0.099, 0.16, 1.8, 0.32, 0.12, 1.75, -2.6, 0.0, 2, 1.9375),
    ),
    ("quick", True): (
        Preset(0.31, 0.23, 0.34, 28.0, 8.6, 1.0, 1.23, -1.1, 2.5, 3, 1.9375, 1.1, 3.1, 6.3),
        Preset(0.023, 0.11, 0.14, 1.5, 0.58, 0.08, 1.72, -2.9, 0.0, 3, 1.9375, 1.1, 2.6, 22.0),
    ),
}


def denseness(density: float) -> float:
    """Return the dense preset's share of the blend: 0 up to a density of 1/16, rising to 1 at about 70%."""
    return float(np.clip(np.log2(16 * density) / 3.5, 0, 1))


def choose(effort: Effort, guided: bool, density: float) -> Preset:
    sparse, dense = _PRESETS[effort, guided]
    share = denseness(density)
    blend: dict[str, Any] = {}
    for field in fields(Preset):
        a, b = getattr(sparse, field.name), getattr(dense, field.name)
        is_ratio = field.name.removeprefix("coarse_") in _RATIOS
        blend[field.name] = a * (b / a) ** share if is_ratio else a + (b - a) * share
    return Preset(**{**blend, "eta_shift": round(blend["eta_shift"])})
