"""The flow network's constants. The symbols are those of docs/guides/flow.md."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Preset:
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


_FINEST = Preset(
    high_pass=0.831,
    sharpening=1.64,
    gradient_gain=1.04,
    faint_gradient=3.34,
    data_gain=0.306,
    doubt=6.22,
    doubt_power=0.868,
    scale=0.173,
    opening=0.179,
    power=2.56,
    rest=-3.66,
    guide_gain=2.01,
    omega=1.9375,
)
_COARSE = Preset(
    high_pass=0.245,
    sharpening=0.876,
    gradient_gain=1.33,
    faint_gradient=4.5,
    data_gain=1.05,
    doubt=8.4,
    doubt_power=0.855,
    scale=0.346,
    opening=0.119,
    power=3.76,
    rest=-4.78,
    guide_gain=2.14,
    omega=1.9375,
)
_SCALE_GROWTH, _DOUBT_GROWTH = 0.936, 1.38
"""The factors by which t and κ change from one coarse level to the next."""
_UNSTEADY_FINEST, _UNSTEADY_FAINTNESS = 0.95, 0.45
"""When the illumination changes most, these are level 0's h and the factor on the coarse levels' ε."""

GUIDE_KNEE = 10.8
"""The contrast g0, in grey levels, above which an edge in the frame starts to favour a line."""
FIRST_ROUND_SCALE = 22.0
"""The factor by which t falls over a level's rounds."""
CALMING_SHARE = 0.118
"""Over this last share of a round's steps, the over-relaxation factor ω falls to 1."""


def at_level(number: int, unsteadiness: float) -> Preset:
    """Return the constants for one pyramid level.

    In changing light the high-pass filter removes all shading, at some cost where objects move far.
    """
    if number == 0:
        return replace(
            _FINEST, high_pass=_FINEST.high_pass + unsteadiness * (_UNSTEADY_FINEST - _FINEST.high_pass)
        )
    return replace(
        _COARSE,
        high_pass=_COARSE.high_pass + unsteadiness * (1 - _COARSE.high_pass),
        faint_gradient=_COARSE.faint_gradient * _UNSTEADY_FAINTNESS**unsteadiness,
        scale=_COARSE.scale * _SCALE_GROWTH ** (number - 1),
        doubt=_COARSE.doubt * _DOUBT_GROWTH ** (number - 1),
    )
