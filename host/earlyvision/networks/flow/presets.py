"""The flow network's constants. The symbols are those of docs/flow.md."""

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
    high_pass=0.821,
    sharpening=1.36,
    gradient_gain=0.917,
    faint_gradient=3.69,
    data_gain=0.542,
    doubt=6.43,
    doubt_power=0.693,
    scale=0.682,
    opening=0.112,
    power=1.99,
    rest=-2.42,
    guide_gain=1.97,
    omega=1.9375,
)
_COARSE = Preset(
    high_pass=0.649,
    sharpening=0.645,
    gradient_gain=1.25,
    faint_gradient=1.89,
    data_gain=0.89,
    doubt=18.2,
    doubt_power=1.13,
    scale=0.687,
    opening=0.922,
    power=2.22,
    rest=-1.91,
    guide_gain=2.39,
    omega=1.9375,
)
_SCALE_GROWTH, _DOUBT_GROWTH = 1.04, 0.915
"""From one coarse level to the next."""

GUIDE_KNEE = 4.8
"""g0, in grey levels."""
FIRST_ROUND_SCALE = 1.6
"""The factor by which t falls over a level's rounds."""
CALMING_SHARE = 0.222
"""Over this last part of a round, ω falls to 1."""


def at_level(number: int) -> Preset:
    if number == 0:
        return _FINEST
    scale, doubt = _SCALE_GROWTH ** (number - 1), _DOUBT_GROWTH ** (number - 1)
    return replace(_COARSE, scale=scale * _COARSE.scale, doubt=doubt * _COARSE.doubt)
