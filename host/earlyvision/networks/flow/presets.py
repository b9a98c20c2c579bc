"""The flow network's constants. The symbols are those of docs/guides/flow.md.

`preset.json` has the shipped values. Each effort has a set for small motion and one for large motion.
"""

from dataclasses import dataclass, fields

from ...choices import Effort
from ...fitting.constants import Constant, Constants

TOP = "top"
"""With large motion, the coarsest level searches the whole range, and has constants of its own."""
_LEVELS = "level0", "level1", "level2", "coarse", TOP


@dataclass(frozen=True)
class LatticeConstants:
    high_pass: float  # h
    sharpening: float  # s
    gradient_gain: float  # G
    faint_gradient: float  # ε without noise, in grey levels a pixel
    noise_gain: float  # the part of ε that comes from the noise, over the noise's σ
    gain_power: float  # m
    data_gain: float  # γ
    doubt: float  # κ, a pixel
    doubt_power: float  # b
    doubt_fall: float  # f
    scale: float  # the t of a level's last step, in pixels
    first_scale: float  # the factor by which t falls over a level's rounds
    opening: float  # a round's first t, over its last
    power: float  # a
    rest: float  # u0
    guide_gain: float  # g
    omega: float


@dataclass(frozen=True)
class SearchConstants:
    """Penalties are in features, and their slopes in features a pixel."""

    threshold: float
    prior_slope: float
    prior_cap: float
    rest_slope: float
    rest_cap: float
    neighbour_slope: float
    neighbour_cap: float
    kept_misfit: float
    good_misfit: float
    margin: float
    max_disagreement: float
    dead_zone: float  # in pixels of the next finer level, which starts from this one's flow


_OF_A_LATTICE = [
    Constant("high_pass", 0, 1, 0.02),
    Constant("sharpening", 0, 3, 0.06),
    Constant("gradient_gain", 0.25, 3, 0.04),
    Constant("faint_gradient", 0.25, 16, 0.12),
    Constant("noise_gain", 0, 4, 0.05),
    Constant("gain_power", 0.25, 4, 0.06),
    Constant("data_gain", 0.02, 4, 0.04),
    Constant("doubt", 0.5, 64, 0.7),
    Constant("doubt_power", 0.3, 3, 0.04),
    Constant("doubt_fall", 0.25, 3, 0.03),
    Constant("scale", 0.02, 4, 0.025),
    Constant("first_scale", 1, 256, 3),
    Constant("opening", 0.01, 2, 0.012),
    Constant("power", 0.5, 8, 0.15),
    Constant("rest", -12, -0.25, 0.2),
    Constant("guide_gain", 0, 12, 0.2),
    Constant("omega", 1, 1.9375, 0.02),
]
_OF_A_SEARCH = [
    Constant("threshold", 0, 32, 0.3),
    *(
        constant
        for name, step in (("prior", 0.3), ("rest", 0.1), ("neighbour", 0.25))
        for constant in (Constant(f"{name}_slope", 0, 15, step), Constant(f"{name}_cap", 0, 127, 1.5))
    ),
    Constant("kept_misfit", 0, 1.95, 0.04),
    Constant("good_misfit", 0, 1.95, 0.03),
    Constant("margin", 0, 255, 0.7),
    Constant("max_disagreement", 0, 63, 2),
    Constant("dead_zone", 0, 1.5, 0.02),
]
CONSTANTS = [
    *(
        each._replace(name=f"{level}_{each.name}", sets="*-large" if level == TOP else "*")
        for level in _LEVELS
        for each in _OF_A_LATTICE + _OF_A_SEARCH * (level != "level0")
    ),
    # The contrast g0, in grey levels, above which an edge in the frame starts to favour a line.
    Constant("guide_knee", 1, 64, 1),
    # Over this last share of a round's steps, the over-relaxation factor ω falls to 1.
    Constant("calming_share", 0.01, 1, 0.015),
]


def set_name(effort: Effort, *, large: bool) -> str:
    return f"{effort}-{'large' if large else 'small'}"


def level_name(number: int) -> str:
    return _LEVELS[min(number, _LEVELS.index("coarse"))]


def lattice_constants(values: Constants, level: str) -> LatticeConstants:
    return LatticeConstants(*(values[f"{level}_{field.name}"] for field in fields(LatticeConstants)))


def search_constants(values: Constants, level: str) -> SearchConstants:
    return SearchConstants(*(values[f"{level}_{field.name}"] for field in fields(SearchConstants)))
