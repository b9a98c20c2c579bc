"""The flow network's constants. The symbols are those of docs/guides/flow.md.

`preset.json` has the shipped values, in a set for each effort.
"""

from dataclasses import dataclass, fields, replace

from ...choices import Effort
from ...fitting.constants import Constant, Constants
from ...fitting.preset import Preset, shipped


@dataclass(frozen=True)
class LevelConstants:
    high_pass: float  # h
    sharpening: float  # s
    gradient_gain: float  # G
    faint_gradient: float  # ε, in grey levels a pixel
    data_gain: float  # γ
    doubt: float  # κ, a pixel
    doubt_power: float  # b
    scale: float  # the t of a level's last step, in pixels
    opening: float  # a round's first t, over its last
    power: float  # a
    rest: float  # u0
    guide_gain: float  # g
    omega: float


_OF_A_LEVEL = [
    Constant("high_pass", 0, 1, 0.08),
    Constant("sharpening", 0, 3, 0.2),
    Constant("gradient_gain", 0.25, 3, 0.12),
    Constant("faint_gradient", 0.5, 16, 0.7),
    Constant("data_gain", 0.02, 4, 0.08),
    Constant("doubt", 0.5, 32, 1.2),
    Constant("doubt_power", 0.3, 3, 0.08),
    Constant("scale", 0.01, 4, 0.05),
    Constant("opening", 0.01, 2, 0.04),
    Constant("power", 0.5, 8, 0.3),
    Constant("rest", -8, -0.25, 0.4),
    Constant("guide_gain", 0, 6, 0.3),
    Constant("omega", 1, 1.9375, 0.05),
]
CONSTANTS = [
    *(each._replace(name=f"{level}_{each.name}") for level in ("finest", "coarse") for each in _OF_A_LEVEL),
    # The factors by which t and κ change from one coarse level to the next.
    Constant("scale_growth", 0.25, 4, 0.1),
    Constant("doubt_growth", 0.25, 4, 0.15),
    # When the illumination changes most, these are level 0's h and the factor on the coarse levels' ε.
    Constant("unsteady_high_pass", 0, 1, 0.04),
    Constant("unsteady_faintness", 0.05, 2, 0.08),
    # The contrast g0, in grey levels, above which an edge in the frame starts to favour a line.
    Constant("guide_knee", 1, 64, 2),
    # The factor by which t falls over a level's rounds.
    Constant("first_round_scale", 1, 128, 4),
    # Over this last share of a round's steps, the over-relaxation factor ω falls to 1.
    Constant("calming_share", 0.01, 1, 0.04),
]


def choose(effort: Effort, preset: Preset | None) -> Constants:
    return (preset or shipped("flow")).sets[effort]


def at_level(constants: Constants, number: int, unsteadiness: float) -> LevelConstants:
    """Return the constants for one pyramid level.

    In changing light the high-pass filter removes all shading, at some cost where objects move far.
    """
    prefix, unsteady_high_pass = ("coarse", 1) if number else ("finest", constants["unsteady_high_pass"])
    level = LevelConstants(*(constants[f"{prefix}_{field.name}"] for field in fields(LevelConstants)))
    level = replace(level, high_pass=level.high_pass + unsteadiness * (unsteady_high_pass - level.high_pass))
    if number == 0:
        return level
    return replace(
        level,
        faint_gradient=level.faint_gradient * constants["unsteady_faintness"] ** unsteadiness,
        scale=level.scale * constants["scale_growth"] ** (number - 1),
        doubt=level.doubt * constants["doubt_growth"] ** (number - 1),
    )
