"""The surface network's constants, for sparse and for dense samples, and the blend between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...choices import Effort
from ...fitting.constants import Constant
from ...fitting.preset import Preset as FittedPreset
from ...fitting.preset import shipped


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
"""A preset file holds the base-2 logarithms of these fields, and of their `coarse_` counterparts."""

CONSTANTS = [
    *(
        Constant(f"{level}{name}", -10, 8, 0.5)
        for level in ("", "coarse_")
        for name in ("data_weight", "scale", "opening")
    ),
    Constant("power", 0.5, 4, 0.1),
    Constant("rest", -8, -0.25, 0.3),
    Constant("sample_bias", 0, 3.75, 0.3),
    Constant("eta_shift", 0, 3, 0.5),
    Constant("omega", 1, 1.9375, 0.05),
    Constant("guide_gain", 0, 8, 0.2, "*-guided"),
    Constant("coarse_guide_gain", 0, 8, 0.4, "*-guided"),
    Constant("guide_knee", 0, 7, 0.4, "*-guided"),
]


def set_name(effort: Effort, guided: bool, dense: bool) -> str:
    return f"{effort}/{'dense' if dense else 'sparse'}{'-guided' if guided else ''}"


def denseness(density: float) -> float:
    """Return the dense preset's share of the blend: 0 up to a density of 1/16, rising to 1 at about 70%."""
    return float(np.clip(np.log2(16 * density) / 3.5, 0, 1))


def choose(effort: Effort, guided: bool, density: float, fitted: FittedPreset | None = None) -> Preset:
    sparse, dense = (
        (fitted or shipped("surface")).sets[set_name(effort, guided, each)] for each in (False, True)
    )
    share = denseness(density)
    blend: dict[str, Any] = {}
    for name in sparse:
        value = sparse[name] + (dense[name] - sparse[name]) * share
        blend[name] = 2**value if name.removeprefix("coarse_") in _RATIOS else value
    return Preset(**{**blend, "eta_shift": round(blend["eta_shift"])})
