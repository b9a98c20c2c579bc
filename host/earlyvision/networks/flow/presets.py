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
    high_pass=0.779,
    sharpening=1.27,
    gradient_gain=0.984,
    faint_gradient=2.59,
    data_gain=0.395,
    doubt=9.89,
    doubt_power=0.784,
    scale=0.159,
    opening=0.181,
    power=2.14,
    rest=-3.49,
    guide_gain=1.99,
    omega=1.9375,
)
_COARSE = Preset(
    high_pass=0.6,
    sharpening=0.721,
    gradient_gain=1.37,
    faint_gradient=3.42,
    data_gain=0.99,
    doubt=12.2,
    doubt_power=1.0,
    scale=0.478,
    opening=0.062,
    power=3.11,
    rest=-2.75,
    guide_gain=2.41,
    omega=1.9375,
)
_SCALE_GROWTH, _DOUBT_GROWTH = 1.2, 1.28
"""From one coarse level to the next."""

GUIDE_KNEE = 8.4
"""g0, in grey levels."""
FIRST_ROUND_SCALE = 9.41
"""The factor by which t falls over a level's rounds."""
CALMING_SHARE = 0.101
"""Over this last part of a round, ω falls to 1."""


def at_level(number: int) -> Preset:
    if number == 0:
        return _FINEST
    scale, doubt = _SCALE_GROWTH ** (number - 1), _DOUBT_GROWTH ** (number - 1)
    return replace(_COARSE, scale=scale * _COARSE.scale, doubt=doubt * _COARSE.doubt)
